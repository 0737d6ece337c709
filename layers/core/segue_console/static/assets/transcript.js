import { h } from "./dom.js";
import { message } from "./message.js";

const PAGE = 100;

/** Holds the lines that have been read, and keeps only the newest in the page. */
export class Transcript {
  #lines = [];

  /** `past` gives older lines: {exists(), read()}. `footer` goes below the messages. */
  constructor(words, past, extras, ...footer) {
    Object.assign(this, { words, past, extras });
    this.log = h(".log", { role: "log", "aria-label": words.messages, "data-empty": words.welcome });
    this.earlier = h("button.chip.earlier", { hidden: "", onclick: () => this.#showEarlier() }, words.earlier);
    this.node = h(".transcript", { tabindex: 0 }, h("", {}, this.earlier, this.log, footer));
  }

  /** A line is a message event, or {type, note, event}. */
  add(lines) {
    const { log } = this;
    // A screen reader is not made to read out the past.
    log.ariaLive = lines.length > 10 ? "off" : "polite";
    this.#lines = this.#lines.concat(lines);
    if (lines.length > PAGE) log.replaceChildren();
    log.append(...this.#draw(lines.slice(-PAGE)));
    // The scroller is reversed: 0 is the bottom, and it stays there by itself.
    while (this.node.scrollTop > -1 && log.childElementCount > 2 * PAGE) log.firstChild.remove();
    this.#drawn();
  }

  clear() {
    this.#lines = [];
    this.log.replaceChildren();
    this.earlier.hidden = true;
  }

  get #undrawn() {
    return this.#lines.length - this.log.childElementCount;
  }

  async #showEarlier() {
    if (!this.#undrawn) {
      const lines = await this.past.read();
      this.#lines.unshift(...lines);
    }
    this.log.ariaLive = "off";
    this.log.prepend(...this.#draw(this.#lines.slice(0, this.#undrawn).slice(-PAGE)));
    this.#drawn();
  }

  #drawn() {
    this.earlier.hidden = !this.#undrawn && !this.past.exists();
    this.extras.annotate?.(this.#lines, (n) => this.log.children[n - this.#undrawn]);
  }

  #draw(lines) {
    return lines.map((line) =>
      line.note ? h(`p.note.${line.type}`, {}, line.note) : message(line, this.words, this.extras.attachment),
    );
  }
}
