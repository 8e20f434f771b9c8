// A page that has stopped updating must not look as if all were well.
document.addEventListener("htmx:afterRequest", (event) => {
  document.getElementById("stale").hidden = Boolean(event.detail.successful);
});

// On a narrow screen a table scrolls sideways, and an update would send it back to its start.
let scrolled = [];
document.addEventListener("htmx:beforeSwap", () => {
  scrolled = [...document.querySelectorAll(".table-scroll")].map((table) => [table.id, table.scrollLeft]);
});
document.addEventListener("htmx:afterSwap", () => {
  for (const [id, left] of scrolled) document.getElementById(id)?.scrollTo({ left });
});
