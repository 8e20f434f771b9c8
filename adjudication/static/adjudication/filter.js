// The search box for class lists that are too long for one key each. It hides classes and never reorders them.

export function attachFilter(box, buttons, hint, choose) {
  const names = new Map(buttons.map((button) => [button, button.textContent.trim().toLowerCase()]));
  let meant = null;

  function update() {
    const query = box.value.trim().toLowerCase();
    for (const [button, name] of names) button.hidden = !name.includes(query);
    const matches = buttons.filter((button) => !button.hidden);
    const exact = matches.filter((button) => names.get(button) === query);
    meant = query ? [exact, matches].find((found) => found.length === 1)?.[0] : null;
    hint.textContent = meant
      ? `Press Enter to answer “${meant.textContent.trim()}”.`
      : `${matches.length.toLocaleString("en")} of ${buttons.length.toLocaleString("en")} classes`;
  }

  box.addEventListener("input", update);
  box.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && meant && !event.repeat && !event.isComposing) choose(meant);
  });

  return function reset() {
    box.value = "";
    update();
    buttons[0].parentElement.scrollTop = 0;
    // On a phone, focus would raise the keyboard over the item.
    if (matchMedia("(pointer: fine)").matches) box.focus({ preventScroll: true });
  };
}
