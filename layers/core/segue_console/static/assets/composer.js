import { h, icon } from "./dom.js";

export function composer(words, send) {
  const input = h("textarea", { rows: 1, placeholder: words.write, "aria-label": words.write, enterkeyhint: "send" });
  // Pressing the button must not take the focus, or a phone's keyboard closes.
  const button = h("button.round", { "aria-label": words.send, onmousedown: () => false }, icon("send"));
  const form = h("form.composer", {}, input, button);

  input.oninput = () => {
    input.setCustomValidity([...input.value].length > 10_000 ? words.tooLong : "");
    input.style.height = "";
    if (input.value) input.style.height = `${input.scrollHeight}px`;
  };
  input.onkeydown = (event) => {
    // Safari ends a composition before its Enter, and marks that key as 229.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    form.requestSubmit();
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    const text = input.value.trim();
    if (text) send({ text });
    input.value = "";
    input.oninput();
  };
  return form;
}
