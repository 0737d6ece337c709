import { coalesced } from "./client.js";

// API Gateway closes a socket that is idle for 10 minutes.
const PING_MS = 240_000;
const PAGE = 100;

/**
 * A conversation's events, each once and in order. The log is the truth; the socket only makes it prompt.
 * Emits "opened" (the mode, before the first batch), "events" (a batch), "reset" (forget all), "typing"
 * and "read" (null, or why the log cannot be read).
 */
export class Stream extends EventTarget {
  seq = 0;
  // Where the events that have not been read end, or null.
  before = null;
  #running;
  #socket;
  #timer;
  #failures = 0;
  #refusals = 0;
  #connectAt = 0;
  #pingAt = 0;
  #heardAt = Date.now();

  /** `watched` is for operators. A customer's token comes with its own sender_id. */
  constructor(client, watched) {
    super();
    Object.assign(this, { client, watched });
  }

  on(name, listener) {
    this.addEventListener(name, (event) => listener(event.detail));
  }

  start() {
    this.#running = new AbortController();
    const { signal } = this.#running;
    for (const name of ["online", "visibilitychange"]) addEventListener(name, this.sync, { signal });
    this.sync();
  }

  stop() {
    this.#running?.abort();
    this.#running = null;
    this.#socket?.close();
  }

  sync = coalesced(async () => {
    clearTimeout(this.#timer);
    if (!this.#running) return;
    try {
      const grant = await this.client.grant();
      const sender = this.watched ?? grant.sender_id;
      // Someone else has signed in to the shop.
      if (this.sender && this.sender !== sender) {
        this.#socket?.close();
        this.#reset();
      }
      this.sender = sender;
      await this.#catchUp();
      if (this.#running) this.#keepSocket(grant.websocket_url);
      this.#failures = 0;
      this.#emit("read", null);
    } catch (error) {
      if (!this.#failures++) console.warn("Segue:", error);
      this.#emit("read", error);
    }
    this.#timer = setTimeout(this.sync, this.#pause() * (document.hidden ? 4 : 1));
  });

  // A push can be lost, so the log is read even while the socket is open.
  #pause() {
    if (this.#failures) return 500 + backoff(this.#failures);
    if (this.#socket?.readyState === WebSocket.OPEN) return 15_000;
    return Date.now() - this.#heardAt < 120_000 ? 1000 : 5000;
  }

  /** The page of events before the oldest one read. */
  async earlier() {
    const { before } = this;
    const page = await this.#pageBefore(before);
    if (before !== this.before) return [];
    this.before = page.next;
    return page.events;
  }

  #pageBefore(before) {
    return this.client.call("GET", "events", { sender_id: this.sender, before, limit: PAGE });
  }

  async #catchUp() {
    if (!this.seq) {
      const { events, next, mode } = await this.#pageBefore(Number.MAX_SAFE_INTEGER);
      // The socket may have begun the chain meanwhile.
      if (!this.seq) {
        this.before = next;
        this.#emit("opened", mode);
        return this.#accept(events);
      }
    }
    const pages = [];
    for (let after = this.seq; after !== null;) {
      const page = await this.client.call("GET", "events", { sender_id: this.sender, after, limit: 1000 });
      pages.push(page.events);
      after = page.next;
    }
    this.#accept(pages.flat());
  }

  #accept(events) {
    const fresh = events.filter(({ seq }) => seq > this.seq);
    if (!fresh.length) return;
    // A chain that starts again was erased.
    const start = fresh.findLastIndex(({ prev_seq }) => !prev_seq);
    if (start >= 0 && this.seq) this.#reset();
    this.seq = fresh.at(-1).seq;
    this.#heardAt = Date.now();
    this.#emit("events", fresh.slice(Math.max(start, 0)));
  }

  #reset() {
    this.seq = 0;
    this.before = null;
    this.#emit("reset");
  }

  #keepSocket(address) {
    const url = new URL(address);
    if (this.watched) url.searchParams.set("sender_id", this.watched);
    const socket = this.#socket;
    // A socket falls silent when its token expires, so a new token needs a new one.
    if (socket?.url !== url.href || socket.readyState > WebSocket.OPEN) {
      socket?.close();
      if (Date.now() >= this.#connectAt) this.#connect(url);
    } else if (socket.readyState === WebSocket.OPEN && Date.now() >= this.#pingAt) {
      this.#pingAt = Date.now() + PING_MS;
      socket.send('{"type":"ping"}');
    }
  }

  #connect(url) {
    const socket = (this.#socket = new WebSocket(url));
    const opened = Date.now();
    this.#pingAt = opened + PING_MS;
    socket.onopen = this.sync;
    socket.onclose = () => {
      if (socket !== this.#socket || !this.#running) return;
      this.#refusals = Date.now() - opened > 30_000 ? 0 : this.#refusals + 1;
      this.#connectAt = Date.now() + backoff(this.#refusals);
      this.sync();
    };
    socket.onmessage = ({ data }) => {
      const frame = JSON.parse(data);
      if (frame.type === "typing") this.#emit("typing");
      else if (frame.prev_seq === this.seq) this.#accept([frame]);
      else if (frame.seq > this.seq) this.sync();
    };
  }

  #emit(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }
}

const backoff = (tries) => Math.min(250 * 2 ** tries, 30_000) * (0.5 + Math.random() / 2);
