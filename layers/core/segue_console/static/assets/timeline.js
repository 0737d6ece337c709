import { noteFor, words } from "./console-words.js";
import { fill, h } from "./dom.js";

const KEPT_EVENTS = 100;
const seconds = (ms) => (ms / 1000).toFixed(1);

/** The newest events, with the segments still to come and those that never will. */
export class Timeline {
  #events = [];
  // By generation, then segment id. The log publishes no undelivered text, so this is its only source.
  #plans = new Map();
  // The segments that the newest state had still to send. Replies to triggers share a generation, and may share ids.
  #sending = { planned: [] };

  constructor() {
    this.list = h("ol", { "data-empty": words.noEvents });
    this.node = h(".timeline", { tabindex: 0, role: "group", "aria-label": words.timeline }, this.list);
  }

  add(events) {
    this.#events = this.#events.concat(events).slice(-KEPT_EVENTS);
    for (const generation of this.#plans.keys()) {
      if (generation < this.#events[0].generation) this.#plans.delete(generation);
    }
    this.#draw();
  }

  clear() {
    this.#events = [];
    this.#sending = { planned: [] };
    this.#plans.clear();
  }

  plan({ generation, planned }, seq) {
    const plan = this.#plans.get(generation) ?? new Map();
    planned.forEach(({ segment_id: id, text }, n) => {
      // The first segment's pause is known only from an earlier state of the same reply.
      const pause = n ? planned[n - 1].delay_after : this.#sending.planned.includes(id) && plan.get(id)?.pause;
      plan.set(id, { text: text || id, pause });
    });
    this.#plans.set(generation, plan);
    this.#sending = { generation, seq, planned: planned.map(({ segment_id }) => segment_id) };
    this.#draw();
  }

  #draw() {
    fill(
      this.list,
      this.#events.flatMap((event, n) => this.#rows(event, this.#events[n - 1])),
      this.#toCome(),
    );
  }

  #rows(event, before) {
    const { type, content, object, image, timestamp } = event;
    const text = content || object?.title || object?.id || image;
    const gap = before && `+${seconds(timestamp - before.timestamp)} s`;
    if (type === "bot_message") {
      const opening = speaksFirst(event, before) && h("li.mark", {}, words.speaksFirst);
      return [opening, row("delivered", words.delivered, text, gap)];
    }
    if (type === "human_message") return row("by-person", words.person, text, gap);
    if (type === "user_message")
      return row("by-customer", words.customer, text, `${words.generation} ${event.generation}`);
    // An interruption carries the generation that it begins, not the one that it ends.
    const plan = this.#plans.get(before?.generation);
    const lost = [event.segment_id, ...(event.dropped ?? [])].filter(Boolean);
    const dropped = lost.map((id) => row("dropped", words.dropped, h("s", {}, plan?.get(id)?.text ?? id)));
    return [...dropped, h(`li.mark.${type}`, {}, noteFor(event))];
  }

  // The state and the events are read apart, so either may be the newer.
  #toCome() {
    const { generation, seq, planned } = this.#sending;
    if (this.#events.at(-1)?.generation !== generation) return [];
    const delivered = this.#events.filter((event) => event.seq > seq).map(({ segment_id }) => segment_id);
    return planned
      .filter((id) => !delivered.includes(id))
      .map((id) => this.#plans.get(generation).get(id))
      .map(({ text, pause }) => row("planned", words.planned, text, pause && words.after(seconds(pause))));
  }
}

/** A greeting and a nudge have no event of their own. */
function speaksFirst({ request_id }, before) {
  return before?.type === "session_started" || (before?.type === "bot_message" && before.request_id !== request_id);
}

function row(status, label, text, detail) {
  return h(
    `li.${status}`,
    {},
    h(`span.tag.${status}`, {}, label),
    h("p", { dir: "auto" }, text),
    h("small", {}, detail),
  );
}
