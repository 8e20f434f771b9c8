// Turns clicks and keys into answers and commands. A button's key is its `aria-keyshortcuts`.

import { withStorage } from "./outbox.js";
import { attachSearch } from "./search.js";

const page = document.getElementById("reader");
const comment = document.getElementById("comment");
const keyed = [...page.querySelectorAll("[aria-keyshortcuts]")];
const keysOn = document.getElementById("keys-on");
let search = null;

export function attachControls(choose, commands) {
  const box = document.getElementById("search");
  search = box && attachSearch(box, document.getElementById("classes"), document.getElementById("matches"), choose);
  const press = (control) => (control.dataset.command ? commands[control.dataset.command]() : choose(control));

  attachKeySwitch();
  page.addEventListener("click", (event) => {
    const control = event.target.closest("[data-answer], [data-command]");
    if (!control) return;
    // An answer that kept the focus would look like a suggestion for the next item.
    if (event.detail > 0) control.blur();
    if (event.detail <= 1 || control.dataset.command?.startsWith("zoom")) press(control);
  });
  document.addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
    const control = controlFor(event);
    if (!control) return;
    event.preventDefault();
    press(control);
  });
  comment.addEventListener("keydown", (event) => {
    if (event.isComposing || event.shiftKey || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    focusQuestion();
  });
}

// Speech input and screen readers send letters of their own, which must not answer for the reader.
function attachKeySwitch() {
  keysOn.checked = !withStorage((storage) => storage.getItem("keys-off"));
  keysOn.addEventListener("change", () =>
    withStorage((storage) => (keysOn.checked ? storage.removeItem("keys-off") : storage.setItem("keys-off", "1"))),
  );
}

function controlFor(event) {
  if (!keysOn.checked) return null;
  const modified = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (event.repeat || event.defaultPrevented || modified || page.querySelector("dialog[open]") || isTyping(event)) return null;
  const key = event.key.toLowerCase();
  return keyed.find((control) => control.offsetParent && control.getAttribute("aria-keyshortcuts").toLowerCase().split(" ").includes(key));
}

// In the search box a key is a command only before any text. One Backspace too many must not undo an answer.
function isTyping({ target, key }) {
  if (target === search?.box) return key === "Backspace" ? search.hasBeenUsed() : target.value !== "";
  return target.matches("textarea, input");
}

export function focusQuestion() {
  // On a phone, the search box would raise the keyboard over the item.
  const target = search && matchMedia("(pointer: fine)").matches ? search.box : document.getElementById("question");
  target.focus({ preventScroll: true });
}

export function openComment() {
  comment.parentElement.hidden = false;
  comment.focus();
}

export function resetControls(text = "") {
  page.querySelector(".chosen")?.classList.remove("chosen");
  comment.value = text;
  comment.parentElement.hidden = !text;
  search?.reset();
}
