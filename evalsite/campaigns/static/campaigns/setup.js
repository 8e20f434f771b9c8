// Says that a slow form is on its way, stops it being sent twice, and leads to the first mistake.

function showBusy(form, busy) {
  form.toggleAttribute("data-sent", busy);
  for (const note of form.querySelectorAll("[data-busy]")) note.textContent = busy ? note.dataset.busy : "";
}

// Long enough to absorb a double click, short enough that a stopped upload can be sent again.
const RESEND_AFTER_MS = 3000;

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("form.setup")) return;
  if (form.hasAttribute("data-sent")) return event.preventDefault();
  showBusy(form, true);
  setTimeout(() => form.removeAttribute("data-sent"), RESEND_AFTER_MS);
});
window.addEventListener("pageshow", () => {
  for (const form of document.querySelectorAll("form.setup")) showBusy(form, false);
});

document.querySelector('form.setup [aria-invalid="true"]')?.focus();
// Once a worker has read an upload, its form goes on its way.
document.querySelector("form[data-send]")?.requestSubmit();
