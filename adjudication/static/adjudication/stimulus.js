// Puts an item on the page. Each function calls `reveal` once it has the item, and resolves to whether it had.

import { pause } from "./server.js";

// A screen reader announces a change only in a region that was already on the page.
const ANNOUNCE_MS = 50;

// Decoded off the page and then swapped in, so that nothing flashes between two items.
export async function showImage(shown, url, reveal) {
  const image = Object.assign(new Image(), { id: shown.id, className: shown.className, alt: shown.alt, src: url });
  image.hidden = await image.decode().then(() => false, () => true);
  shown.replaceWith(image);
  if (!image.hidden) reveal();
  return !image.hidden;
}

export async function showText(shown, url, reveal) {
  const text = await fetchText(url);
  if (text === null || !shown.offsetParent) shown.textContent = "";
  if (text === null) return false;
  reveal();
  await pause(ANNOUNCE_MS);
  shown.textContent = text;
  // After a long text, the next would otherwise begin above the top of the window.
  if (shown.getBoundingClientRect().top < 0) shown.parentElement.scrollIntoView();
  return true;
}

async function fetchText(url) {
  try {
    const response = await fetch(url, { redirect: "error", signal: AbortSignal.timeout(20000) });
    return response.ok ? await response.json() : null;
  } catch {
    return null;
  }
}
