import { noteFor, words } from "./console-words.js";
import { fill, h } from "./dom.js";

const KEPT_EVENTS = 100;
const seconds = (ms) => (ms / 1000).toFixed(1);

/** The newest events, with the segments still to come and those that never will. */
export class Timeline {
  #events = [];
  // By generation, then segment id. The log publishes no undelivered text, so this is its only source.
  #plans = new Map();
  #sending = null;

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
    this.#plans.clear();
  }

  plan({ generation, planned }) {
    const plan = this.#plans.get(generation) ?? new Map();
    for (const segment of planned) plan.set(segment.segment_id, segment);
    this.#plans.set(generation, plan);
    this.#sending = generation;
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
    const { type, content, object, timestamp } = event;
    const text = content || object?.title || object?.id;
    const gap = before && `+${seconds(timestamp - before.timestamp)} s`;
    if (type === "bot_message") return row("delivered", words.delivered, text, gap);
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
    const last = this.#events.at(-1);
    if (last?.type !== "bot_message" || last.generation !== this.#sending) return [];
    const delivered = this.#events.filter(({ generation }) => generation === last.generation).map((e) => e.segment_id);
    const segments = [...this.#plans.get(last.generation).values()];
    return segments.map(({ segment_id, text }, n) => {
      const pause = segments[n - 1]?.delay_after;
      return (
        !delivered.includes(segment_id) && row("planned", words.planned, text, pause && words.after(seconds(pause)))
      );
    });
  }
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
