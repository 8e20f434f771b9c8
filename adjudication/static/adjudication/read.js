// The reader's page. Answers are taken only while data-state is "reading".

import { attachFilter } from "./filter.js";
import { pause, post } from "./server.js";

// Nobody reads a new image this fast, so a press within this time was meant for the one before.
const SETTLE_MS = 300;
const POLL_MS = 3000;

const page = document.getElementById("reader");
const buttons = [...page.querySelectorAll("button[value]")];
const filterBox = document.getElementById("filter");
const resetFilter = filterBox && attachFilter(filterBox, buttons.slice(0, -1), document.getElementById("matches"), choose);
const unsavedKey = `unsaved:${location.pathname}`;
let answerUrl = null;

function setState(state) {
  page.dataset.state = state;
  // Unlike `disabled`, this leaves the keyboard's focus where it is.
  for (const button of buttons) button.setAttribute("aria-disabled", state !== "reading");
}

function showOnly(kind, name) {
  for (const element of page.querySelectorAll(`[data-${kind}]`)) element.hidden = element.dataset[kind] !== name;
}

function reportFailure(problem) {
  return ({ signedOut }) => showOnly("problem", signedOut ? "signed-out" : problem);
}

function showCount(answered) {
  const count = document.getElementById("answered");
  const text = `${answered.toLocaleString("en")} answered`;
  if (count.textContent !== text) count.textContent = text;
}

// Decoded off the page and then swapped in, so that nothing flashes between two items.
async function loadImage(url) {
  const shown = document.getElementById("stimulus");
  const image = Object.assign(new Image(), { id: shown.id, className: shown.className, alt: shown.alt, src: url });
  image.hidden = await image.decode().then(() => false, () => true);
  shown.replaceWith(image);
  return !image.hidden;
}

async function showItem(turn) {
  if (!(await loadImage(turn.stimulusUrl))) {
    showOnly("problem", "offline");
    return setTimeout(askForItem, POLL_MS);
  }
  answerUrl = turn.answerUrl;
  showOnly("panel", "reading");
  resetFilter?.();
  await pause(SETTLE_MS);
  setState("reading");
}

function showIdle(status) {
  showOnly("panel", status);
  setState(status);
  if (status !== "withdrawn") setTimeout(askWhenVisible, POLL_MS);
}

function showTurn(turn) {
  page.querySelector(".chosen")?.classList.remove("chosen");
  showOnly("problem", turn?.late ? "late" : null);
  if (!turn) return showIdle("withdrawn");
  showCount(turn.answered);
  return turn.status === "reading" ? showItem(turn) : showIdle(turn.status);
}

async function askForItem() {
  showTurn(await post(page.dataset.nextUrl, {}, reportFailure("offline")));
}

// A tab that nobody is looking at should not take a seat.
function askWhenVisible() {
  if (document.hidden) document.addEventListener("visibilitychange", askWhenVisible, { once: true });
  else askForItem();
}

async function save(unsaved) {
  setState("saving");
  sessionStorage.setItem(unsavedKey, JSON.stringify(unsaved));
  const turn = await post(unsaved.url, { answer: unsaved.answer }, reportFailure("unsaved"));
  sessionStorage.removeItem(unsavedKey);
  return turn ? showTurn(turn) : askForItem();
}

function choose(button) {
  if (page.dataset.state !== "reading") return;
  button.classList.add("chosen");
  save({ url: answerUrl, answer: button.value });
}

function onClick(event) {
  // A button that kept the focus after a click would look like a suggestion for the next image.
  if (event.detail > 0) event.currentTarget.blur();
  if (event.detail <= 1) choose(event.currentTarget);
}

function onKey(event) {
  if (event.repeat && event.key === "Enter") event.preventDefault();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const button = buttons.find((each) => each.getAttribute("aria-keyshortcuts") === event.key.toLowerCase());
  if (!button) return;
  event.preventDefault();
  choose(button);
}

for (const button of buttons) button.addEventListener("click", onClick);
document.addEventListener("keydown", onKey);

setState("loading");
const leftOver = sessionStorage.getItem(unsavedKey);
if (leftOver) save(JSON.parse(leftOver));
else askWhenVisible();
