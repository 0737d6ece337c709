import { composer } from "./composer.js";
import { fill, h } from "./dom.js";
import { message } from "./message.js";
import { Transcript } from "./transcript.js";

const TYPING_MS = 20_000;

/** One side of a conversation: "user" in the widget, "human" at the desk. */
export class Chat {
  // Null while the bot has the conversation, else {operator}.
  handover = null;
  #unsent = new Map();
  #queue = Promise.resolve();
  #typingTimer;

  /** `noteFor` words the events that are not messages. `extras` is what only the desk draws. */
  constructor(stream, words, role, noteFor, extras = {}) {
    Object.assign(this, { stream, words, role, noteFor });
    this.outbox = h(".outbox", { "aria-live": "polite" });
    this.options = h(".options");
    this.typing = h(".typing", { role: "img", "aria-label": words.typing, hidden: "" }, h("i"), h("i"), h("i"));
    const past = {
      exists: () => stream.before,
      read: async () => (await stream.earlier()).flatMap((event) => this.#plainLines(event)),
    };
    this.transcript = new Transcript(words, past, extras, this.outbox, h(".next", {}, this.typing, this.options));
    this.form = composer(words, (content) => this.send(content));
    const trouble = h("p.trouble", { role: "status" });
    this.node = h(`.chat.as-${role}`, {}, this.transcript.node, trouble, this.form);

    stream.on("opened", (mode) => (this.handover = mode === "HUMAN_ACTIVE" ? {} : null));
    stream.on("events", (events) => this.#show(events));
    stream.on("typing", () => this.#setTyping(!this.handover));
    stream.on("read", (error) => {
      this.node.classList.add("ready");
      if (!error !== !trouble.textContent) fill(trouble, error && words.offline);
    });
    stream.on("reset", () => {
      this.handover = null;
      this.#unsent.clear();
      this.transcript.clear();
      this.#setTyping(false);
      [this.outbox, this.options].forEach((node) => fill(node));
    });
  }

  focus() {
    this.form[0].focus();
  }

  /** All that was written here and is not in the conversation yet. */
  get draft() {
    return [...[...this.#unsent.values()].map(({ text }) => text), this.form[0].value].filter(Boolean).join("\n");
  }

  write(draft) {
    this.form[0].value = draft;
    this.form[0].oninput();
  }

  /** Asks for the bot's greeting, if it has one or `always` is set. The welcome line gives way to it. */
  async greet(always) {
    const { client } = this.stream;
    let wait = 0;
    this.node.classList.add("greeting");
    try {
      const { sender_id, greeting } = await client.grant();
      if ((greeting || always) && !this.#unsent.size) {
        await client.call("POST", "triggers", { sender_id, name: "chat_opened" });
        wait = TYPING_MS;
      }
    } catch (error) {
      // 409: a person has the chat.
      if (error.status !== 409) console.warn("Segue:", error);
    }
    setTimeout(() => this.node.classList.remove("greeting"), wait);
  }

  send(content) {
    const message_id = `web_${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;
    const row = message({ ...content, role: this.role, content: content.text }, this.words);
    this.#unsent.set(message_id, { row, text: content.text });
    this.outbox.append(row);
    fill(this.options);
    this.transcript.node.scrollTop = 0;
    this.#post({ ...content, message_id }, row);
  }

  // One at a time, so that a burst keeps its order. A retry keeps its message_id, so it is stored once.
  #post(fields, row) {
    const { stream, words } = this;
    this.#queue = this.#queue.then(async () => {
      try {
        const sender_id = stream.watched ?? (await stream.client.grant()).sender_id;
        const call = this.role === "user" ? "messages" : "human-messages";
        const { seq } = await stream.client.call("POST", call, { ...fields, sender_id });
        if (seq > stream.seq) stream.sync();
      } catch (error) {
        console.warn("Segue:", error);
        const why = error.status === 429 ? words.tooFast : words.notSent?.(error);
        const retry = h("button.retry", {}, why ?? words.retry);
        retry.onclick = (click) => {
          this.#keepFocus(click);
          retry.remove();
          this.#post(fields, row);
        };
        row.append(retry);
      }
    });
  }

  #show(events) {
    const newest = events.at(-1);
    const justSent = this.#unsent.has(newest.message_id);
    this.transcript.add(events.flatMap((event) => this.#lines(event)));
    // Without a socket there are no typing frames, but a message just sent is being answered.
    if (newest.role !== "user") this.#setTyping(false);
    else if (justSent) this.#setTyping(!this.handover);
    const last = events.findLast(({ role, mode }) => role || mode);
    if (!last || this.role !== "user") return;
    const choose = (text) => (click) => {
      this.#keepFocus(click);
      this.send({ text });
    };
    fill(
      this.options,
      last.options?.map((text) => h("button.chip", { onclick: choose(text) }, text)),
    );
  }

  #plainLines(event) {
    if (event.role) return [event];
    const note = this.noteFor(event);
    return note ? [{ type: event.mode ?? event.type, note, event }] : [];
  }

  #lines(event) {
    const { role, mode, operator = this.words.human, message_id } = event;
    if (mode) this.handover = mode === "HUMAN_ACTIVE" ? {} : null;
    if (!role) return this.#plainLines(event);
    if (role === this.role) {
      this.#unsent.get(message_id)?.row.remove();
      this.#unsent.delete(message_id);
    }
    if (role !== "human" || !this.handover || this.handover.operator === operator) return [event];
    this.handover = { operator };
    return [{ type: "HUMAN_ACTIVE", note: operator + this.words.joined }, event];
  }

  #setTyping(on) {
    clearTimeout(this.#typingTimer);
    this.typing.hidden = !on;
    if (on) this.#typingTimer = setTimeout(() => this.#setTyping(false), TYPING_MS);
  }

  // The button is about to go. A click with no detail came from the keyboard.
  #keepFocus(click) {
    if (!click.detail) this.focus();
  }
}
