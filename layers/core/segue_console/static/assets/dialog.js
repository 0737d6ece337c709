import { Client, fetchJson } from "./client.js";
import { h, icon } from "./dom.js";
import { panel } from "./panel.js";

/** The chat as a shop's page shows it, on a token from the shop's own server. */
export function dialog({ tokenUrl, title }, words, { close, onNews }) {
  const closer = h("button.round.close", { "aria-label": words.close, onclick: close }, icon("close"));
  const { chat, stream, node } = panel(new Client(() => tokenFrom(tokenUrl)), words, title || words.title, closer);
  let pastIsRead = false;

  node.role = "dialog";
  node.onkeydown = (event) => {
    // The shop's shortcuts must not fire while the customer types.
    event.stopPropagation();
    if (event.key === "Escape" && !event.isComposing) close();
  };
  stream.on("read", (error) => (pastIsRead ||= !error));
  stream.on("events", (events) => node.hidden && pastIsRead && events.some(({ source }) => source) && onNews());
  stream.start();
  return { node, chat };
}

async function tokenFrom(url) {
  const grant = await fetchJson(url, { method: "POST", headers: { "content-type": "application/json" }, body: "{}" });
  const missing = ["sender_id", "token", "expires_at", "websocket_url"].find((name) => !grant[name]);
  if (missing) throw new Error(`${url} answered without ${missing}`);
  return grant;
}
