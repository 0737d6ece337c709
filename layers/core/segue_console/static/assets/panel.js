import { Chat } from "./chat.js";
import { fill, h, icon } from "./dom.js";
import { Stream } from "./stream.js";

/** The customer's chat, under a header that says who is answering. */
export function panel(client, words, title, button) {
  const stream = new Stream(client);
  const chat = new Chat(stream, words, "user", ({ mode }) => words[mode]);
  const [avatar, who] = [h("span.round"), h("small")];
  const header = h("header", {}, avatar, h("", {}, h("strong", {}, title), who), button);
  const draw = () => {
    const { handover } = chat;
    header.classList.toggle("with-person", !!handover);
    fill(avatar, icon(handover ? "person" : "chat"));
    fill(who, handover ? (handover.operator ?? words.waiting) : words.assistant);
  };
  draw();
  stream.on("events", draw);
  stream.on("reset", draw);
  return { chat, stream, node: h("section.panel", { lang: words.locale, "aria-label": title }, header, chat.node) };
}
