import { problemText, words } from "./console-words.js";
import { fill, h } from "./dom.js";
import { CUSTOMER, NOTICE } from "./samples.js";
import { ask } from "./session.js";
import { section } from "./state.js";

export const signedInCustomer = () => (sessionStorage.asCustomer ? CUSTOMER : undefined);

/** What only a shop's server may do, with the API key: say who the customer is, and have the bot speak first. */
export function shopServer(session, sender_id, chat, restart) {
  const problem = h("p.problem", { role: "alert" });

  function switchCustomer() {
    sessionStorage.asCustomer = signedInCustomer() ? "" : "yes";
    restart();
  }

  async function sendNotice() {
    fill(problem);
    try {
      await ask(session, "POST", "triggers", { ...NOTICE, sender_id, channel: "web" });
      chat.node.scrollIntoView({ block: "nearest" });
    } catch (error) {
      fill(problem, problemText(error));
    }
  }

  const buttons = [
    h("button.chip", { onclick: switchCustomer }, signedInCustomer() ? words.asGuest : words.signInAs(CUSTOMER.name)),
    h("button.chip", { onclick: sendNotice }, words.sendNotice),
  ];
  return section(words.asServer, h(".options", {}, buttons), problem);
}
