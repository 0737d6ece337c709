import { h, icon } from "./dom.js";
import { chatWords } from "./words.js";

/** Puts the round button on a shop's page. Most visitors never press it, so the chat is loaded only when one does. */
export async function mount(options) {
  const words = chatWords(options.language || document.documentElement.lang || navigator.language);
  const launcher = h("button.round.launcher", { "aria-label": words.open, onclick: () => open() }, icon("chat"));
  const root = await attach(launcher);
  let loading;

  async function load() {
    const [{ dialog }] = await Promise.all([import("./dialog.js"), addStyles(root, "chat.css")]);
    const loaded = dialog(options, words, { close, onNews: () => markUnread(true) });
    root.append(loaded.node);
    return loaded;
  }
  function markUnread(unread) {
    launcher.classList.toggle("unread", unread);
    launcher.ariaLabel = unread ? words.unread : words.open;
  }
  async function show(visible) {
    const { node, chat } = await (loading ??= load());
    node.hidden = !visible;
    launcher.hidden = visible;
    markUnread(false);
    remembered(visible ? "open" : "closed");
    return chat;
  }
  async function greet() {
    const chat = await show(true);
    chat.greet("greeting" in options);
    return chat;
  }
  async function open() {
    (await greet()).focus();
  }
  async function close() {
    if (!loading) return;
    await show(false);
    launcher.focus();
  }
  async function send(content) {
    if (!(content?.text || content?.object || content?.attachments)) {
      throw new TypeError("Segue.send takes {text}, {object} or {attachments}");
    }
    (await show(true)).send(content);
  }

  if (remembered() === "open") greet();
  else if (remembered()) show(false);
  return { open, close, send };
}

// The shadow root keeps the shop's styles out, and the widget's in.
async function attach(launcher) {
  const root = h("segue-chat").attachShadow({ mode: "open" });
  await addStyles(root, "base.css", "launcher.css");
  root.append(launcher);
  if (!document.body) await new Promise((done) => addEventListener("DOMContentLoaded", done));
  document.body.append(root.host);
  return root;
}

// A constructed sheet needs no style-src in the page's policy.
async function addStyles(root, ...names) {
  const sheet = async (name) => new CSSStyleSheet().replace(await (await fetch(new URL(name, import.meta.url))).text());
  root.adoptedStyleSheets.push(...(await Promise.all(names.map(sheet))));
}

// Carries the chat from page to page, where storage is allowed.
function remembered(state) {
  try {
    return state ? sessionStorage.setItem("segue-chat", state) : sessionStorage.getItem("segue-chat");
  } catch {}
}
