import { Chat } from "./chat.js";
import { noteFor, widgetWords, words } from "./console-words.js";
import { fill, h } from "./dom.js";
import { BEFORE_ANY_MESSAGE, dialogueView, followState } from "./state.js";
import { Stream } from "./stream.js";

/** One conversation at the desk: the transcript, who has it, and what the bot had collected. */
export function conversation(client, sender_id) {
  const stream = new Stream(client, sender_id);
  const ownWords = { user: words.customer, welcome: words.unknown, noConversation: words.noConversation };
  const chat = new Chat(stream, { ...widgetWords, ...ownWords }, "human", noteFor);
  const [status, problem, collected] = [h("small"), h("p.trouble", { role: "alert" }), h(".state", { tabindex: 0 })];
  const button = h("button.button", { disabled: "", onclick: switchMode });

  async function switchMode(click) {
    // The second half of a double click would undo the first.
    if (click.detail > 1) return;
    const mode = chat.handover ? "BOT_ACTIVE" : "HUMAN_ACTIVE";
    fill(problem);
    try {
      await client.call("POST", "mode", { sender_id, mode, reason: "desk" });
      stream.sync();
    } catch (error) {
      fill(problem, error.status ? error.message : words.unreachable);
    }
  }

  function draw() {
    const { handover } = chat;
    const person = handover?.operator ? words.withOperator(handover.operator) : words.replyToTake;
    fill(status, handover ? person : words.withBot);
    fill(button, handover ? words.handBack : words.takeOver);
  }

  const showState = ({ dialogue }) => fill(collected, dialogueView(dialogue));
  draw();
  showState(BEFORE_ANY_MESSAGE);
  followState(stream, showState);
  stream.on("events", draw);
  stream.on("read", () => (button.disabled = false));
  const back = h("a.link.back", { href: "#desk" }, words.back);
  const header = h("header", {}, back, h("", {}, h("h2", {}, sender_id), status), button);
  const nodes = [
    h("section.box.talk", {}, header, problem, chat.node),
    h("aside.box.collected", {}, h("header", {}, h("h2", {}, words.collected)), collected),
  ];
  return { chat, stream, nodes };
}
