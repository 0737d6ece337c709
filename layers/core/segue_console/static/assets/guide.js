import { language, widgetWords, words } from "./console-words.js";
import { fill, h } from "./dom.js";
import { card } from "./message.js";
import { SAMPLES } from "./samples.js";
import { section } from "./state.js";

// Long enough to see the plan on the timeline, and shorter than the bot's pause.
const DEMO_PAUSE_MS = 600;

/** Things for a newcomer to try, in the language that the bot turns out to speak. `serverSection` goes among them. */
export function guide(chat, serverSection) {
  const node = h("aside.guide");
  const demo = h("button.button", { onclick: demonstrate }, words.demo);
  let spoken = sessionStorage.botLanguage ?? language;
  let demonstrating = false;
  // The generation of the newest message, now and when the demonstration began.
  let newest = 0;
  let began;

  function send(content) {
    demonstrating = false;
    chat.send(content);
    chat.node.scrollIntoView({ block: "nearest" });
  }

  function demonstrate() {
    send({ text: SAMPLES[spoken].longAnswer });
    demonstrating = true;
    began = newest;
  }

  function draw() {
    const { sayings, cards } = SAMPLES[spoken];
    const say = (text) => h("button.chip", { onclick: () => send({ text }) }, text);
    const show = (object) => h("button.sample", { onclick: () => send({ object }) }, card(object, widgetWords));
    fill(
      node,
      h("section.demo", {}, h("h2", {}, words.demoHint), demo),
      section(words.thingsToSay, h(".options", {}, sayings.map(say))),
      serverSection,
      section(words.sampleCards, h(".samples", {}, cards.map(show))),
    );
  }

  chat.stream.on("events", (events) => {
    demo.disabled = !!chat.handover;
    newest = events.findLast(({ role }) => role)?.generation ?? newest;
    const reply = events.findLast(({ type, content }) => type === "bot_message" && content);
    // The first letter decides, because a reply may quote the customer.
    const letter = reply?.content.match(/\p{L}/u)?.[0];
    const heard = letter && (/\p{Script=Han}/u.test(letter) ? "zh" : "en");
    if (!heard || heard === spoken) return;
    sessionStorage.botLanguage = spoken = heard;
    draw();
    if (demonstrating) demonstrate();
  });

  function onState({ generation, planned }) {
    // An older plan, such as the greeting's, is not the answer that is to be interrupted.
    if (!demonstrating || !planned.length || generation <= began) return;
    setTimeout(() => demonstrating && send({ text: SAMPLES[spoken].interruption }), DEMO_PAUSE_MS);
  }

  chat.form.addEventListener("submit", () => (demonstrating = false));
  draw();
  return { node, onState };
}
