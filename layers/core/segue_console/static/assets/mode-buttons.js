import { problemText, words } from "./console-words.js";
import { fill, h } from "./dom.js";

// Some buttons go only when the list shows the change. Until then a pressed button stays disabled.
const LIST_LAG_MS = 3000;
// What each button sends to POST /v1/mode, by the name of its words.
const REQUESTS = {
  // First, so that the buttons to its right do not move when it goes.
  takeOver: { mode: "HUMAN_ACTIVE" },
  closeFollowUp: { mode: "BOT_ACTIVE" },
  closeTasks: { mode: "BOT_ACTIVE", close_tasks: true },
  handBack: { mode: "BOT_ACTIVE" },
};

/** The desk's buttons that pass a conversation between the bot and people. `offer` takes {name: isOffered}. */
export function modeButtons(chat) {
  const { stream } = chat;
  const problem = h("p.trouble", { role: "alert" });
  const buttons = Object.keys(REQUESTS).map((name) => h("button.button", { name, hidden: "", onclick }, words[name]));

  async function onclick({ target: button, detail: clicks }) {
    // The second half of a double click may land on the button that undoes the first.
    if (clicks > 1) return;
    // A click with no detail came from the keyboard, and its button is about to go.
    if (!clicks) chat.focus();
    button.disabled = true;
    fill(problem);
    try {
      await stream.client.call("POST", "mode", { ...REQUESTS[button.name], sender_id: stream.watched, reason: "desk" });
      stream.sync();
      setTimeout(() => (button.disabled = false), LIST_LAG_MS);
    } catch (error) {
      fill(problem, problemText(error));
      button.disabled = false;
    }
  }

  const offer = (offered) => buttons.forEach((button) => (button.hidden = !offered[button.name]));
  return { node: h(".mode-buttons", {}, buttons), problem, offer };
}
