// The reader's page. Answers are taken only while data-state is "reading".

import { attachFilter } from "./filter.js";
import { pause, post } from "./server.js";
import { showImage, showText } from "./stimulus.js";

// Nobody reads a new item this fast, so a press within this time was meant for the one before.
const SETTLE_MS = 300;
const POLL_MS = 3000;

const page = document.getElementById("reader");
const buttons = [...page.querySelectorAll("button[value]")];
const filterBox = document.getElementById("filter");
const classButtons = [...document.getElementById("classes").children];
const showStimulus = page.dataset.medium === "text" ? showText : showImage;
const resetFilter = filterBox && attachFilter(filterBox, classButtons, document.getElementById("matches"), choose);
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

async function showItem(turn) {
  const reveal = () => showOnly("panel", "reading");
  if (!(await showStimulus(document.getElementById("stimulus"), turn.stimulusUrl, reveal))) {
    showOnly("problem", "offline");
    return setTimeout(askForItem, POLL_MS);
  }
  answerUrl = turn.answerUrl;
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
  // A button that kept the focus after a click would look like a suggestion for the next item.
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
