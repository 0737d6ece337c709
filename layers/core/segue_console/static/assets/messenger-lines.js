// What the desk adds to a transcript for a messenger: files, places, and news that came late.
import { problemText, words } from "./console-words.js";
import { h, icon, link } from "./dom.js";

// A customer chooses a file and its type. Any other type could run as a page, as SVG can, so it is only saved.
const PICTURES = ["image/jpeg", "image/png", "image/gif", "image/webp"];
const blobs = new FinalizationRegistry(URL.revokeObjectURL);

/** The `extras` of a Chat. */
export function messengerLines({ client, watched: sender_id }) {
  function attachment(given, index, { message_id }) {
    if (given.type === "location" && [given.latitude, given.longitude].every(Number.isFinite)) return place(given);
    if (!given.media_id || !/^[^?]*\/v1\/media\?/.test(given.url)) return null;
    // Anyone can write an attachment's url, so it is never called. The token goes only to this page's own API.
    return file(given, () => client.call("GET", "media", { sender_id, message_id, index }));
  }
  return { attachment, annotate };
}

function place({ latitude, longitude, name }) {
  const map = `https://www.openstreetmap.org/?mlat=${latitude}&mlon=${longitude}`;
  const where = h("small", {}, link(map, `${latitude}, ${longitude}`));
  return h(".card", {}, icon("pin"), h("", {}, h("strong", { dir: "auto" }, name || words.location), where));
}

function file({ type, name }, fetchFile) {
  const kind = Object.hasOwn(words.files, type) ? type : "file";
  const button = h("button.link", { onclick: open }, kind === "image" ? words.showFile : words.saveFile);
  const problem = h("small.undelivered", { role: "status" });
  const title = h("strong", { dir: "auto" }, name || words.files[kind]);
  const node = h(".card.file", {}, icon("file"), h("", {}, title, button, problem));

  async function open() {
    if (node.ariaBusy) return;
    [node.ariaBusy, problem.textContent] = [true, ""];
    try {
      const blob = await fetchFile();
      const [mediaType] = blob.type.split(";");
      if (!(PICTURES.includes(mediaType) && (await show(blob, mediaType)))) save(blob, mediaType);
    } catch (error) {
      problem.textContent = problemText(error);
    }
    node.ariaBusy = null;
  }

  /** Returns false if it is no picture after all. */
  async function show(blob, mediaType) {
    const image = h("img", { alt: name || words.files.image });
    image.src = address(blob, mediaType, image);
    const isPicture = await image.decode().then(
      () => true,
      () => false,
    );
    if (!isPicture) return false;
    const [picture, hadFocus] = [link(image.src, image), button.matches(":focus")];
    node.replaceWith(picture);
    if (hadFocus) picture.focus();
    return true;
  }

  function save(blob, mediaType) {
    const download = name || [kind, /^(?:audio|video|image)\/(\w+)$/.exec(mediaType)?.[1]].filter(Boolean).join(".");
    h("a", { href: address(blob, "application/octet-stream", node), download }).click();
  }

  return node;
}

/** An address for the blob as this type, which lasts as long as `owner` does. */
function address(blob, type, owner) {
  const url = URL.createObjectURL(new Blob([blob], { type }));
  blobs.register(owner, url);
  return url;
}

/** `nodeAt(n)` is the node of line n, if that is in the page. */
function annotate(lines, nodeAt) {
  const mark = (n, name, text) => {
    const node = nodeAt(n);
    if (node && !node.querySelector(`:scope > .${name}`)) node.append(h(`small.${name}`, {}, text));
  };
  lines.forEach(({ event, sent_at, old_button }, n) => {
    if (sent_at) mark(n, "sent-at", words.sentAt(new Date(sent_at).toLocaleString()));
    if (old_button) mark(n, "old-button", words.oldButton);
    if (!(event?.late && event.segment_id)) return;
    const isNamed = (line) => (line.role === "human" ? line.message_id : line.segment_id) === event.segment_id;
    const named = lines.slice(0, n).flatMap((line, m) => (isNamed(line) ? [m] : []));
    // An agent may use an id again, and the parts of a person's long message share one.
    if (named.length) mark(named.at(-1), "undelivered", named.length > 1 ? words.maybeUndelivered : words.undelivered);
  });
}
