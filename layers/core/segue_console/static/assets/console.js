import { widgetWords, words } from "./console-words.js";
import { desk } from "./desk.js";
import { fill, h } from "./dom.js";
import { playground } from "./playground.js";
import { currentSession, operatorClient, signIn, signOut } from "./session.js";
import { signInForm } from "./sign-in.js";

const fragment = () => new URLSearchParams(location.hash.slice(1));

async function start() {
  let problem = sessionStorage.signedOut;
  delete sessionStorage.signedOut;
  // Signing out by choice gives no reason, and leaves nothing for the next person.
  if (problem === "") delete sessionStorage.drafts;
  const fields = fragment();
  const key = fields.get("key");
  if (key !== null) {
    fields.delete("key");
    history.replaceState(null, "", location.pathname + (fields.size ? `#${fields}` : ""));
    await signIn(key, "").catch(({ message }) => (problem = message));
  }
  const session = currentSession();
  if (session) workspace(session);
  else fill(document.body, bar(), h("main", {}, signInForm(problem, start)));
}

function workspace(session) {
  const client = operatorClient(session);
  const badge = h("span.count");
  const onWaiting = (count) => {
    fill(badge, count > 0 && count.toLocaleString());
    document.title = count ? `(${count}) Segue` : "Segue";
  };
  const views = { ...(session.isKey && { playground: playground(session, client) }), desk: desk(client, onWaiting) };
  const names = Object.keys(views);
  const links = names.map((name) => h("a", { href: `#${name}` }, words[name], name === "desk" && badge));
  const leave = h("button.quiet", { onclick: () => signOut() }, words.signOut);
  fill(
    document.body,
    bar(h("nav", {}, links), leave),
    h(
      "main",
      {},
      Object.values(views).map(({ node }) => node),
    ),
  );

  // #playground, #desk, or #desk=SENDER for one conversation.
  function route() {
    const shown = names.find((name) => fragment().has(name)) ?? names[0];
    names.forEach((name, n) => {
      views[name].node.hidden = name !== shown;
      links[n].ariaCurrent = name === shown ? "page" : null;
    });
    if (shown === "playground") views.playground.greet();
    views.desk.open(fragment().get("desk"));
  }
  addEventListener("hashchange", route);
  route();
}

function bar(nav, leave) {
  const { code, name } = words.otherLanguage;
  function onclick() {
    sessionStorage.language = code;
    location.reload();
  }
  const brand = h("h1.brand", {}, h("img", { src: "assets/logo.svg", alt: "" }), h("span", {}, "Segue"));
  return h("header.bar", {}, brand, nav, h(".tools", {}, h("button.quiet", { lang: code, onclick }, name), leave));
}

// Pasting a sign-in address into an open console changes only the fragment. If it names no place, the old one stays.
addEventListener("hashchange", ({ oldURL }) => {
  if (!fragment().has("key")) return;
  if (fragment().size === 1) history.replaceState(null, "", `${location.hash}&${new URL(oldURL).hash.slice(1)}`);
  location.reload();
});
document.documentElement.lang = widgetWords.locale;
start();
