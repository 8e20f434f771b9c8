// Says that a slow form is on its way, stops it being sent twice, and leads to the first mistake.

function showBusy(form, busy) {
  form.toggleAttribute("data-sent", busy);
  for (const note of form.querySelectorAll("[data-busy]")) note.textContent = busy ? note.dataset.busy : "";
}

// Long enough to absorb a double click, short enough that a stopped upload can be sent again.
const RESEND_AFTER_MS = 3000;

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("form.setup:not([hx-post])")) return;
  if (form.hasAttribute("data-sent")) return event.preventDefault();
  showBusy(form, true);
  setTimeout(() => form.removeAttribute("data-sent"), RESEND_AFTER_MS);
});
window.addEventListener("pageshow", () => {
  for (const form of document.querySelectorAll("form.setup")) showBusy(form, false);
});

// A plan that lags behind the presets' form must not be launched.
const presets = document.querySelector("#presets");
let isChanged = false;

function showStale(stale, words = "Checking the system and working out the cost…") {
  document.querySelector("#plan").inert = stale;
  document.querySelector("#plan-status").textContent = stale ? words : "";
}

presets?.addEventListener("input", () => showStale((isChanged = true)));
presets?.addEventListener("htmx:beforeRequest", () => {
  isChanged = false;
  showStale(true);
});
presets?.addEventListener("htmx:afterRequest", ({ detail }) => {
  if (detail.successful) showStale(isChanged);
  else showStale(true, "The server did not answer. Reload the page to try again.");
});

document.querySelector('form.setup [aria-invalid="true"]')?.focus();
// Once a worker has read an upload, its form goes on its way.
document.querySelector("form[data-send]")?.requestSubmit();
