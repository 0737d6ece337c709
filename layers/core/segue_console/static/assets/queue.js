import { coalesced } from "./client.js";
import { reasonText, widgetWords, words } from "./console-words.js";
import { fill, h } from "./dom.js";

const PAGE = 50;
const relative = new Intl.RelativeTimeFormat(widgetWords.locale, { style: "narrow" });
export const deskAddress = (sender) => `#${new URLSearchParams({ desk: sender })}`;

/** The conversations that need a person. All are read; only a page of them is drawn. */
export class Queue {
  #groups = { waiting: [], taken: [] };
  #group = "waiting";
  #shown = PAGE;
  #rows = new Map();
  #selected;
  #timer;

  /** `onRead` gets the number that wait, after each read. */
  constructor(client, onRead) {
    Object.assign(this, { client, onRead });
    this.tabs = Object.keys(this.#groups).map((name) =>
      h("button", { value: name, onclick: () => this.#choose(name) }, words[name], h("span.count")),
    );
    this.filter = h("input", { type: "search", placeholder: words.find, "aria-label": words.find, maxlength: 256 });
    this.filter.oninput = () => this.#choose(this.#group);
    this.trouble = h("p.trouble", { role: "status" });
    this.list = h(".rows");
    this.more = h("button.quiet", { onclick: () => this.#choose(this.#group, this.#shown + PAGE) });
    this.byId = h("a.link");
    const onsubmit = (event) => {
      event.preventDefault();
      (this.list.firstChild ?? this.byId).click();
    };
    const header = h("form", { onsubmit }, h(".tabs", {}, this.tabs), this.filter);
    this.node = h(".queue.box", {}, header, this.trouble, h(".scroll", {}, this.list, this.more, this.byId));
    this.refresh();
  }

  select(sender) {
    this.#selected = sender;
    this.#draw();
  }

  find(sender) {
    return [...this.#groups.waiting, ...this.#groups.taken].find(({ sender_id }) => sender_id === sender);
  }

  refresh = coalesced(async () => {
    clearTimeout(this.#timer);
    let all = [];
    try {
      for (let after = "0"; after !== null;) {
        const page = await this.client.call("GET", "handovers", { after, limit: 1000 });
        all = all.concat(page.conversations);
        after = page.next;
      }
      this.#groups = { waiting: all.filter((row) => !row.operator), taken: all.filter((row) => row.operator) };
      this.onRead(this.#groups.waiting.length);
      fill(this.trouble);
      this.#draw();
    } catch {
      fill(this.trouble, widgetWords.offline);
    }
    // A long list is read less often, so that an open desk costs about the same however many wait.
    this.#timer = setTimeout(this.refresh, (2000 + 5 * all.length) * (document.hidden ? 4 : 1));
  });

  #choose(group, shown = PAGE) {
    [this.#group, this.#shown] = [group, shown];
    this.#draw();
  }

  #draw() {
    for (const tab of this.tabs) {
      tab.ariaPressed = tab.value === this.#group;
      fill(tab.lastChild, this.#groups[tab.value].length.toLocaleString());
    }
    const typed = this.filter.value.trim();
    const matches = (row) => `${row.sender_id}\n${row.operator ?? ""}`.toLowerCase().includes(typed.toLowerCase());
    const found = this.#groups[this.#group].filter(matches);
    this.#place(found.slice(0, this.#shown));
    this.list.dataset.empty = typed ? "" : words.nobody[this.#group];
    fill(this.more, words.more(found.length - this.#shown)).hidden = found.length <= this.#shown;
    Object.assign(fill(this.byId, words.openById(typed)), { hidden: !typed, href: deskAddress(typed) });
  }

  // A row that stays is left in the page, so that a poll never takes the focus or a click from it.
  #place(conversations) {
    const rows = new Map(conversations.map(({ sender_id: id }) => [id, this.#rows.get(id) ?? blankRow(id)]));
    for (const [id, row] of this.#rows) if (!rows.has(id)) row.remove();
    this.#rows = rows;
    conversations.forEach(({ sender_id, since, reason, operator, mode, unanswered }, n) => {
      const row = rows.get(sender_id);
      row.ariaCurrent = sender_id === this.#selected;
      row.children[1].textContent = ago(since);
      const why = operator ? words.withOperator(operator) : reasonText(reason);
      const details = [mode === "BOT_ACTIVE" && words.followUp, why, unanswered && words.unanswered(unanswered)];
      row.children[2].textContent = details.filter(Boolean).join(" · ");
      if (this.list.children[n] !== row) this.list.insertBefore(row, this.list.children[n] ?? null);
    });
  }
}

const blankRow = (sender) => h("a.row", { href: deskAddress(sender) }, h("strong", {}, sender), h("small"), h("small"));

function ago(time) {
  const minutes = (Date.now() - time) / 60_000;
  const [unit, size] =
    [
      ["day", 1440],
      ["hour", 60],
      ["minute", 1],
    ].find(([, size]) => minutes >= size) ?? [];
  return unit ? relative.format(-Math.floor(minutes / size), unit) : words.now;
}
