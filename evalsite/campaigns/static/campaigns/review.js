// Two changes make one flash, so this is under one flash a second.
const FLICKER_MS = 600;
const PLAYING = "counterproof-flicker";
const USES_ARROWS = "input, select, textarea, .table-scroll, pre, [contenteditable]";

document.addEventListener("keydown", (event) => {
  const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  if (!event.key?.startsWith("Arrow") || modified || event.target.closest(USES_ARROWS)) return;
  const hasDraft = [...document.querySelectorAll("textarea")].some((area) => area.value !== area.defaultValue);
  if (!hasDraft) document.querySelector(`a[aria-keyshortcuts="${event.key}"]`)?.click();
});

for (const button of document.querySelectorAll("[data-copy]")) {
  button.addEventListener("click", async () => {
    const field = document.getElementById(button.dataset.copy);
    field.select();
    try {
      await navigator.clipboard.writeText(field.value);
      button.textContent = "Copied";
    } catch {
      // Browsers offer no clipboard over plain HTTP, except on loopback.
      button.textContent = "Selected: copy it now";
    }
  });
}

const flicker = document.getElementById("flicker");
if (flicker) setUpFlicker(flicker);

function setUpFlicker(figure) {
  const [play, swap] = figure.querySelectorAll("button");
  const stillness = matchMedia("(prefers-reduced-motion: reduce)");
  let timer = null;

  function change() {
    figure.dataset.showing = figure.dataset.showing === "original" ? "artifact" : "original";
  }

  function run(playing) {
    clearInterval(timer);
    timer = playing ? setInterval(change, FLICKER_MS) : null;
    play.textContent = playing ? "Pause" : "Play";
    sessionStorage.setItem(PLAYING, playing ? "yes" : "");
  }

  play.addEventListener("click", () => run(timer === null));
  swap.addEventListener("click", () => {
    run(false);
    change();
  });
  // A held key would otherwise press a button some thirty times a second.
  figure.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
  stillness.addEventListener("change", () => run(false));
  // It carries on from case to case, but never starts by itself for someone who asked for less motion.
  run(Boolean(sessionStorage.getItem(PLAYING)) && !stillness.matches);
}
