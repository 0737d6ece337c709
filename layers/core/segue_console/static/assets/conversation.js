import { Chat } from "./chat.js";
import { noteFor, notSent, widgetWords, words } from "./console-words.js";
import { fill, h } from "./dom.js";
import { messengerLines } from "./messenger-lines.js";
import { modeButtons } from "./mode-buttons.js";
import { BEFORE_ANY_MESSAGE, dialogueView, followState } from "./state.js";
import { Stream } from "./stream.js";

/** One conversation at the desk: the transcript, who has it, and what the bot had collected. */
export function conversation(client, sender_id) {
  const stream = new Stream(client, sender_id);
  const ownWords = { user: words.customer, welcome: words.unknown, notSent };
  const chat = new Chat(stream, { ...widgetWords, ...ownWords }, "human", noteFor, messengerLines(stream));
  const [status, collected, buttons] = [h("small"), h(".state", { tabindex: 0 }), modeButtons(chat)];
  // Only its row in the list says who has taken it without writing, and whether it is a follow-up.
  let row, hasTasks, isRead;

  function draw() {
    const { handover } = chat;
    const operator = handover && (row?.operator ?? handover.operator);
    const isFollowUp = !handover && row?.mode === "BOT_ACTIVE";
    if (handover) fill(status, operator ? words.withOperator(operator) : words.replyToTake);
    else fill(status, words.withBot, isFollowUp && ` · ${words.followUp}`);
    if (!isRead) return;
    buttons.offer({
      takeOver: !operator,
      handBack: handover,
      closeTasks: handover && hasTasks,
      closeFollowUp: isFollowUp,
    });
  }

  function showState({ dialogue }) {
    hasTasks = dialogue.active_task || dialogue.paused_tasks.length;
    fill(collected, dialogueView(dialogue));
    draw();
  }

  function showRow(listed) {
    row = listed;
    draw();
  }

  showState(BEFORE_ANY_MESSAGE);
  followState(stream, showState);
  stream.on("events", draw);
  stream.on("read", () => {
    isRead = true;
    draw();
  });
  const back = h("a.link.back", { href: "#desk" }, words.back);
  const header = h("header", {}, back, h("", {}, h("h2", {}, sender_id), status), buttons.node);
  const nodes = [
    h("section.box.talk", {}, header, buttons.problem, chat.node),
    h("aside.box.collected", {}, h("header", {}, h("h2", {}, words.collected)), collected),
  ];
  return { chat, stream, nodes, showRow };
}
