import { words } from "./console-words.js";
import { fill, h } from "./dom.js";
import { deskAddress } from "./queue.js";
import { BEFORE_ANY_MESSAGE, dialogueView, followState, section } from "./state.js";
import { Timeline } from "./timeline.js";

const MODES = ["BOT_ACTIVE", "BOT_SENDING", "INTERRUPTED", "HUMAN_ACTIVE"];

/** What Segue knows of the conversation that an operator's `stream` watches. */
export function inspector(stream, onState) {
  const timeline = new Timeline();
  const body = h(".state", { tabindex: 0 });
  const toDesk = h("a.link", { href: deskAddress(stream.watched) }, words.openDesk);

  function draw({ mode, generation, dialogue }) {
    const modes = MODES.map((name) => h(`li.${name}`, { "aria-current": name === mode }, name));
    toDesk.hidden = mode !== "HUMAN_ACTIVE";
    const count = section(words.generation, h("p.generation", {}, `${generation}`));
    fill(body, h(".now", {}, section(words.mode, h("ul.modes", {}, modes)), count), dialogueView(dialogue));
  }

  draw(BEFORE_ANY_MESSAGE);
  stream.on("events", (events) => timeline.add(events));
  stream.on("reset", () => timeline.clear());
  followState(stream, (state, seq) => {
    draw(state);
    timeline.plan(state, seq);
    onState(state);
  });
  return h(
    ".inspector",
    {},
    h("section.box", {}, h("header", {}, h("h2", {}, words.state), toDesk, h("code", {}, stream.watched)), body),
    h("section.box", {}, h("header", {}, h("h2", {}, words.timeline)), timeline.node),
  );
}
