// What the page says. Every sentence that does not depend on an answer is in the template.

const page = document.getElementById("reader");
const answerControls = page.querySelectorAll("button[data-answer]");

export function setText(id, text) {
  const element = document.getElementById(id);
  if (element.textContent !== text) element.textContent = text;
}

// Each element that has the attribute lists the values for which it is shown.
export function showOnly(kind, name) {
  for (const element of page.querySelectorAll(`[data-${kind}]`)) element.hidden = !element.dataset[kind].split(" ").includes(name);
}

export function state() {
  return page.dataset.state;
}

export function setState(name) {
  page.dataset.state = name;
  // Unlike `disabled`, this leaves the keyboard's focus where it is.
  for (const button of answerControls) button.setAttribute("aria-disabled", !["reading", "resolving"].includes(name));
}

export function showPanel(name) {
  const panel = page.querySelector(`section[data-panel="${name}"]`);
  if (!panel.hidden) return;
  showOnly("panel", name);
  panel.querySelector("h2").focus({ preventScroll: true });
}

export function showCount(answered) {
  const quota = Number(page.dataset.quota);
  setText("answered", `${answered.toLocaleString("en")}${quota ? ` of ${quota.toLocaleString("en")}` : ""} answered`);
  if (quota) document.getElementById("progress").value = answered;
}

export function offerUndo(given) {
  for (const offer of page.querySelectorAll(".reader-undo")) {
    offer.hidden = given === null;
    offer.lastElementChild.textContent = given;
  }
  document.getElementById("save").hidden = given === null;
}

export function announce(text) {
  setText("announcer", text);
}

export function showFeedback({ right, sentence, outcome }) {
  document.getElementById("feedback").className = `notice ${right ? "success" : "warning"}`;
  setText("feedback", sentence);
  setText("outcome", outcome);
  showOnly("stage", "feedback");
  document.getElementById("continue").focus();
}

export function showVotes({ own, votes }) {
  const template = document.getElementById("vote").content.firstElementChild;
  const rows = votes.map(({ answer, comment }) => {
    const row = template.cloneNode(true);
    row.firstElementChild.textContent = answer;
    row.lastElementChild.textContent = comment;
    return row;
  });
  document.getElementById("votes").replaceChildren(...rows);
  setText("own", own);
  announce(`The readers said: ${votes.map(({ answer, comment }) => `${answer}. ${comment}`).join(" ")}`);
}

export function showCompletion({ code, returnUrl }) {
  setText("code", code);
  Object.assign(document.getElementById("return"), { href: returnUrl, hidden: !returnUrl });
}
