// The search box for class lists that are too long for one key each. Only what is typed affects the order.

const STEPS = { ArrowDown: 1, ArrowUp: -1, PageDown: 8, PageUp: -8 };

function plain(text) {
  return text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[\s_,-]+/g, " ").trim();
}

// The whole name, then whole words, then its start, then the start of a word, then anywhere.
function closeness(name, query) {
  const padded = ` ${name} `;
  return [name === query, padded.includes(` ${query} `), name.startsWith(query), padded.includes(` ${query}`), true].indexOf(true);
}

function matching(names, query) {
  if (!query) return [...names.keys()];
  const words = query.split(" ");
  const found = [...names].filter(([, name]) => words.every((word) => name.includes(word)));
  return found.sort(([, first], [, second]) => closeness(first, query) - closeness(second, query)).map(([option]) => option);
}

export function attachSearch(box, list, hint, choose) {
  const names = new Map([...list.children].map((option) => [option, plain(option.textContent)]));
  let matches = [...names.keys()];
  let marked = null;
  let typed = false;

  function mark(option) {
    marked?.removeAttribute("aria-selected");
    marked = option;
    if (!option) return box.removeAttribute("aria-activedescendant");
    option.setAttribute("aria-selected", "true");
    box.setAttribute("aria-activedescendant", option.id);
    option.scrollIntoView({ block: "nearest" });
  }

  function update() {
    const query = plain(box.value);
    matches = matching(names, query);
    list.replaceChildren(...matches);
    list.scrollTop = 0;
    mark(query ? matches[0] : null);
    const count = `${matches.length.toLocaleString("en")} found`;
    hint.textContent = !matches.length ? "No class has that in its name." : query ? `${count}. Enter takes the marked one.` : "";
  }

  box.addEventListener("input", () => {
    typed = true;
    update();
  });
  box.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    if (event.key === "Enter" && marked && !event.repeat) choose(marked);
    if (!(event.key in STEPS)) return;
    event.preventDefault();
    mark(matches[Math.min(matches.length - 1, Math.max(0, matches.indexOf(marked) + STEPS[event.key]))]);
  });

  return {
    box,
    hasBeenUsed: () => typed,
    reset() {
      box.value = "";
      typed = false;
      update();
    },
  };
}
