import { widgetWords, words } from "./console-words.js";
import { fill, h } from "./dom.js";
import { guide } from "./guide.js";
import { inspector } from "./inspector.js";
import { panel } from "./panel.js";
import { customerClient } from "./session.js";
import { shopServer, signedInCustomer } from "./shop-server.js";
import { Stream } from "./stream.js";

/** The widget, on a customer's token as on a shop's page, beside an inspector on an operator's. */
export function playground(session, operator) {
  const node = h(".playground");
  let chat, streams;

  function begin() {
    const sender = (sessionStorage.sender ??= `playground-${crypto.randomUUID().slice(0, 8)}`);
    const button = h("button.button", { onclick: restart }, words.restart);
    const widget = panel(customerClient(session, sender, signedInCustomer()), widgetWords, widgetWords.title, button);
    const watcher = new Stream(operator, sender);
    chat = widget.chat;
    const tips = guide(chat, shopServer(session, sender, chat, restart));
    fill(node, tips.node, widget.node, inspector(watcher, tips.onState));
    streams = [widget.stream, watcher];
    streams.forEach((stream) => stream.start());
  }

  function restart() {
    streams.forEach((stream) => stream.stop());
    delete sessionStorage.sender;
    begin();
    chat.greet();
    chat.focus();
  }

  begin();
  return { node, greet: () => chat.greet() };
}
