// The order of events on the reader's page. A card is an item that has been fetched and decoded.

import { attachControls, focusQuestion, openComment, resetControls } from "./controls.js";
import * as display from "./display.js";
import { Outbox } from "./outbox.js";
import { post, postOnce } from "./server.js";
import * as stimulus from "./stimulus.js";

// Nobody reads a new item this fast, so a press within this time was meant for the one before.
const SETTLE_MS = 250;
const UNDO_MS = 4000;
const POLL_MS = 3000;
// Finding nothing means searching the whole study, so the pause is also at least this many times the last search.
const POLL_RATIO = 20;
const LONGEST_POLL_MS = 30000;

const page = document.getElementById("reader");
const edition = Number(page.dataset.edition);
const reason = document.getElementById("reason");
const outbox = new Outbox({ onReply, onFailure: failure("unsaved"), onRelease: () => display.offerUndo(null) });

let ready = [];
let shown = null;
let undoable = null;
let asking = false;
let settling = null;
let presented = 0;
let saved = 0;

// An answer that is held or on its way is counted too, or the count would lag behind each press.
function count(answered = saved) {
  saved = answered;
  display.showCount(saved + outbox.counted);
}

function failure(problem) {
  return ({ signedOut }) => {
    // That an answer is not saved matters more than that the next item has not come.
    const unsaved = !page.querySelector("[data-problem=unsaved]").hidden;
    display.showOnly("problem", signedOut ? "signed-out" : unsaved ? "unsaved" : problem);
  };
}

function clearProblem(name) {
  page.querySelector(`[data-problem=${name}]`).hidden = true;
}

function onReply(reply) {
  display.showOnly("problem", reply === null ? "refused" : reply.late ? "late" : null);
  count(reply?.answered);
  if (display.state() === "saving") ask();
}

// Fetching the next item

async function ask() {
  if (asking) return;
  asking = true;
  // The server limits how many items a page may hold, so those on their way go first. The last can bring the next.
  const brought = shown && (await outbox.carry(turnFields(heldTokens(), true)))?.turn;
  if (!brought) await outbox.emptied();
  const holding = heldTokens();
  const ahead = Boolean(brought || shown);
  const started = performance.now();
  const turn = await nextTurn(holding, ahead, brought);
  const parts = turn.item && (await stimulus.load(turn.item, failure("offline")));
  asking = false;
  ["offline", "signed-out"].forEach(clearProblem);
  if (parts) ready.push({ ...turn.item, parts, seconds: 0 });
  if (shown) return;
  if (ready.length) advance();
  // The last few items are not given out ahead, but the reader is now waiting for one.
  else if (ahead) ask();
  else if (outbox.tokens.length) display.showPanel("saving");
  else if (holding.length) ask();
  else if (turn.item) setTimeout(askWhenVisible, POLL_MS);
  else rest(turn, performance.now() - started);
}

function heldTokens() {
  return [...outbox.tokens, ...[shown, ...ready].filter(Boolean).map((card) => card.token)];
}

function turnFields(holding, ahead) {
  return [...holding.map((token) => ["holding", token]), ...(ahead ? [["ahead", "1"]] : [])];
}

async function nextTurn(holding, ahead, brought) {
  const turn = brought || (await post(page.dataset.nextUrl, turnFields(holding, ahead), failure("offline")));
  if (!turn) return { status: "excluded" };
  if (!holding.length) count(turn.answered);
  if (turn.edition === edition) return turn;
  ready = [];
  return { status: "briefing" };
}

// A tab that nobody is looking at should not take a seat.
function askWhenVisible() {
  if (document.hidden) document.addEventListener("visibilitychange", askWhenVisible, { once: true });
  else ask();
}

function rest({ status, completion }, searched) {
  clearTimeout(settling);
  if (status === "briefing") return location.reload();
  if (completion) display.showCompletion(completion);
  display.setState(completion ? "completed" : status);
  display.showPanel(display.state());
  if (!completion) setTimeout(askWhenVisible, Math.min(LONGEST_POLL_MS, Math.max(POLL_MS, POLL_RATIO * searched)));
}

// Showing it

function advance() {
  shown = ready.shift() ?? null;
  if (shown) present(shown);
  else awaitNext();
  // What follows a practice item or a dispute depends on how it ends, so neither is looked past.
  if (!shown || (shown.stage === "reading" && !ready.length)) ask();
}

// If the next item comes at once, nothing should flash between the two.
function awaitNext() {
  display.setState("saving");
  clearTimeout(settling);
  settling = setTimeout(() => display.showPanel("saving"), SETTLE_MS);
}

function present(card) {
  display.showPanel("task");
  display.showOnly("stage", card.stage);
  display.setText("practice", card.practice ?? "");
  stimulus.show(card.parts);
  resetControls(card.comment);
  focusQuestion();
  card.since = performance.now();
  const texts = card.parts.map(([, content]) => content).filter((content) => typeof content === "string");
  display.announce(`Item ${(card.number ??= ++presented)}. ${texts.join(" The original: ")}`);
  if (card.review) return review(card.review);
  openAfterSettling("reading");
}

function openAfterSettling(state) {
  display.setState("loading");
  clearTimeout(settling);
  settling = setTimeout(() => display.setState(state), SETTLE_MS);
}

// Answering it

function nameOf(control) {
  return (control.firstElementChild ?? control).textContent;
}

function choose(control) {
  if (display.state() === "resolving") return propose(control);
  if (display.state() !== "reading") return;
  control.classList.add("chosen");
  clearProblem("late");
  shown.seconds += (performance.now() - shown.since) / 1000;
  shown.comment = document.getElementById("comment").value;
  const fields = { answer: control.dataset.answer, comment: shown.comment, edition, seconds: shown.seconds.toFixed(3) };
  const entry = { token: shown.token, url: shown.answerUrl, fields };
  if (shown.stage !== "reading") return sendAtOnce(entry);
  const skips = "skips" in control.dataset;
  outbox.hold({ ...entry, counts: !skips }, UNDO_MS);
  count();
  undoable = shown;
  display.offerUndo(skips ? "the skip" : `“${nameOf(control)}”`);
  advance();
}

async function sendAtOnce(entry) {
  display.setState("sending");
  const reply = await outbox.send(entry);
  if (reply?.review) return review(reply.review);
  if (!reply?.feedback) return advance();
  display.showFeedback(reply.feedback);
  openAfterSettling("feedback");
}

function undo() {
  display.offerUndo(null);
  if (!outbox.retract()) return;
  count();
  if (shown) ready.unshift(Object.assign(shown, { comment: document.getElementById("comment").value }));
  ready.unshift(undoable);
  advance();
}

// Resolving a dispute

function review(told) {
  display.showVotes(told);
  display.showOnly("stage", "resolving");
  resetControls();
  reason.form.reset();
  reason.form.hidden = true;
  focusQuestion();
  openAfterSettling("resolving");
}

function propose(control) {
  page.querySelector(".chosen")?.classList.remove("chosen");
  control.classList.add("chosen");
  shown.proposal = control.dataset.answer;
  display.setText("resolve", control.dataset.resolves ?? `Resolve as “${nameOf(control)}”`);
  reason.form.hidden = false;
  reason.focus();
}

function resolve(event) {
  event.preventDefault();
  if (display.state() !== "resolving") return;
  reason.form.hidden = true;
  sendAtOnce({ token: shown.token, url: shown.resolveUrl, fields: { answer: shown.proposal, reason: reason.value } });
}

attachControls(choose, {
  undo,
  comment: openComment,
  save: () => outbox.release(),
  continue: () => display.state() === "feedback" && advance(),
  instructions: () => document.getElementById("instructions").showModal(),
  "zoom-in": () => stimulus.changeZoom(1),
  "zoom-out": () => stimulus.changeZoom(-1),
});
reason?.form.addEventListener("submit", resolve);
reason?.addEventListener("keydown", (event) => event.key === "Escape" && focusQuestion());
// Others need not wait for these seats to lapse. An answer on its way still needs its own.
addEventListener("pagehide", () => shown && !outbox.tokens.length && postOnce(page.dataset.leaveUrl, {}).catch(() => {}));

display.setState("loading");
outbox.recover().then(askWhenVisible);
