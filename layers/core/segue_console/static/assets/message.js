import { h, icon, link, linked } from "./dom.js";

export const asText = (value) => (typeof value === "string" ? value : JSON.stringify(value));

export function facts(values) {
  const rows = Object.entries(values ?? {});
  const cells = ([name, value]) => [h("dt", {}, name), h("dd", {}, linked(asText(value)))];
  return rows.length > 0 && h("dl.facts", {}, rows.flatMap(cells));
}

export function card({ type, id, title, attributes }, words) {
  const name = `${Object.hasOwn(words.cards, type) ? words.cards[type] : type} ${id}`;
  const heading = h("", {}, h("strong", {}, title || name), title && h("small", {}, name));
  return h(".card", {}, icon(type === "order" ? "box" : "tag"), heading, facts(attributes));
}

function picture(src, words) {
  const onerror = () => node.replaceWith(h("p.bubble", {}, link(src)));
  const node = link(src, h("img", { onerror, alt: words.image, referrerpolicy: "no-referrer", src }));
  return node;
}

const bubble = (text) => text && h("p.bubble", { dir: "auto" }, linked(text));

/** `attachment(given, index, event)` may draw one in its own way. */
export function message(event, words, attachment) {
  const { role, content, image, object, attachments = [], operator, timestamp } = event;
  const time = new Date(timestamp ?? Date.now()).toLocaleString(words.locale);
  return h(
    `.message.${role}`,
    { title: time },
    h("small.speaker", {}, operator ?? words[role]),
    /^https?:/i.test(image) && picture(image, words),
    object && card(object, words),
    bubble(content),
    attachments.map((given, index) => attachment?.(given, index, event) ?? bubble(given.url)),
  );
}
