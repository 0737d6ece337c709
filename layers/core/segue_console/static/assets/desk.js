import { words } from "./console-words.js";
import { conversation } from "./conversation.js";
import { fill, h, icon } from "./dom.js";
import { Queue } from "./queue.js";

// Conversations left lately keep their drafts and unsent messages.
const KEPT = 20;

export function desk(client, onWaiting) {
  const queue = new Queue(client, (waiting) => {
    onWaiting(waiting);
    showRow();
  });
  const work = h(".work");
  const blank = h(".box.blank", {}, icon("person"), h("h2", {}, words.choose), h("p", {}, words.chooseHint));
  const kept = new Map();
  const drafts = new Map(JSON.parse(sessionStorage.drafts ?? "[]"));
  let current;

  // A token that runs out reloads the page, and must not cost a half-written reply.
  addEventListener("pagehide", () => {
    const all = [...drafts, ...[...kept].map(([sender, { chat }]) => [sender, chat.draft])];
    sessionStorage.drafts = JSON.stringify(all.filter(([, text]) => text));
  });

  const showRow = () => current?.showRow(queue.find(current.stream.watched));

  function recall(sender) {
    const found = kept.get(sender) ?? conversation(client, sender);
    kept.delete(sender);
    kept.set(sender, found);
    if (kept.size > KEPT) kept.delete(kept.keys().next().value);
    return found;
  }

  function open(sender) {
    current?.stream.stop();
    current = sender ? recall(sender) : null;
    current?.stream.start();
    fill(work, current?.nodes ?? blank);
    queue.select(sender);
    showRow();
    if (drafts.has(sender)) current.chat.write(drafts.get(sender));
    drafts.delete(sender);
    // On a phone, the keyboard would cover what there is to read first.
    if (!matchMedia("(pointer: coarse)").matches) current?.chat.focus();
  }

  return { node: h(".desk", {}, queue.node, work), open };
}
