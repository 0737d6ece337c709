// A conversation's mode and DialogueState, for the inspector and the desk.
import { coalesced } from "./client.js";
import { widgetWords, words } from "./console-words.js";
import { h } from "./dom.js";
import { asText, card, facts } from "./message.js";

export const BEFORE_ANY_MESSAGE = { mode: "BOT_ACTIVE", generation: 0, dialogue: { paused_tasks: [] }, planned: [] };

/** Calls `listener(state, seq)` whenever the state has changed. The state knows of all events up to `seq`. */
export function followState(stream, listener) {
  let known;
  const read = coalesced(async () => {
    const { seq } = stream;
    if (!seq) return;
    // A failed read is made again after the stream's next one.
    const state = await stream.client.call("GET", "state", { sender_id: stream.watched }).catch(() => null);
    if (!state || JSON.stringify(state) === known) return;
    known = JSON.stringify(state);
    listener(state, seq);
  });
  stream.on("events", read);
  // A reply with no segments changes the state and makes no event.
  stream.on("read", read);
}

export function dialogueView({ active_task, paused_tasks, active_system_flow, focused_object, session_slots }) {
  const asked = active_system_flow?.slot_name;
  const tasks = paused_tasks.map((paused) => task(paused, "paused")).reverse();
  if (active_task) tasks.unshift(task(active_task, "active", asked && { [asked]: words.collecting }));
  const shared = slotList(session_slots ?? {});
  return [
    section(words.tasks, tasks.length ? h("ol.tasks", {}, tasks) : h("p.none", {}, words.noTask)),
    section(words.focused, focused_object ? card(focused_object, widgetWords) : h("p.none", {}, words.noFocus)),
    shared && section(words.sessionSlots, h(".session-slots", {}, shared)),
  ];
}

export const section = (title, ...content) => h("section", {}, h("h3", {}, title), ...content);

function task({ flow_id, step_id, slots }, status, open) {
  const heading = h("header", {}, h("code", {}, flow_id), h(`span.tag.${status}`, {}, words[status]));
  const step = step_id && h("small", {}, h("code", {}, step_id));
  return h("li.task", {}, heading, step, slotList({ ...slots, ...open }));
}

const slotList = (slots) => facts(Object.fromEntries(flat(slots)));

/** A list on one line, with each choice as its label. */
function brief(value) {
  return Array.isArray(value) && value.length ? value.map((item) => asText(item?.label ?? item)).join(", ") : value;
}

/** Plain values first, then {order: {price: 5}} as order.price. */
function flat(values, prefix = "") {
  const rows = Object.entries(values).map(([name, value]) => [prefix + name, brief(value)]);
  const nested = ([, value]) => value instanceof Object && !Array.isArray(value);
  const inner = rows.filter(nested).flatMap(([name, value]) => flat(value, `${name}.`));
  return [...rows.filter((row) => !nested(row)), ...inner];
}
