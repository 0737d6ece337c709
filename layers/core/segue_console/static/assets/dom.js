// All content becomes text nodes here. Nothing is ever parsed as HTML.

/** h("button.primary", { onclick }, "Send"). Children that are false or null are left out. */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag || "div");
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) node[name] = value;
    else node.setAttribute(name, value);
  }
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat().filter(Boolean));
  return node;
}

const ICONS = {
  chat: "M6 4h12a3 3 0 0 1 3 3v7a3 3 0 0 1-3 3h-6l-5 4v-4H6a3 3 0 0 1-3-3V7a3 3 0 0 1 3-3zM8 9h8M8 13h4",
  close: "M6 6l12 12M18 6L6 18",
  send: "M12 19V5M6 11l6-6 6 6",
  person: "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM5 20c1-6 13-6 14 0",
  box: "M12 3l8 4v10l-8 4-8-4V7zM4 7l8 4 8-4M12 11v10",
  tag: "M4 4h8l9 9-8 8-9-9zM8.5 8.5h.1",
  pin: "M12 21l-6-8a7 7 0 1 1 12 0zM12 9.5h.1",
  file: "M6 3h8l5 5v13H6zM13 3v6h6",
};

export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.ariaHidden = true;
  path.setAttribute("d", ICONS[name]);
  svg.append(path);
  return svg;
}

export const link = (href, label = href) => h("a", { href, target: "_blank", rel: "noreferrer" }, label);

/** Only http and https addresses become links, and they show where they lead. */
export function linked(text) {
  const parts = text.split(/(https?:\/\/[!#-;=?-~]*[\w/=#-])/);
  return parts.map((part, n) => (n % 2 ? link(part) : part));
}
