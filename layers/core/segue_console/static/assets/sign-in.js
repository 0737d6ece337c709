import { words } from "./console-words.js";
import { fill, h } from "./dom.js";
import { signIn } from "./session.js";

export function signInForm(problem, done) {
  const credential = h("input", { type: "password", required: "", autofocus: "", autocomplete: "off" });
  const name = h("input", { maxlength: 256, autocomplete: "name" });
  const alert = h("p.problem", { role: "alert" }, problem);
  const button = h("button.button.primary", {}, words.signIn);

  async function onsubmit(event) {
    event.preventDefault();
    button.disabled = true;
    await signIn(credential.value, name.value).then(done, ({ message }) => fill(alert, message));
    button.disabled = false;
  }

  return h(
    "form.sign-in.box",
    { onsubmit },
    h("h2", {}, words.signInTitle),
    h("label", {}, words.credential, credential, h("small", {}, words.credentialHint)),
    h("label", {}, words.name, name, h("small", {}, words.nameHint)),
    alert,
    button,
  );
}
