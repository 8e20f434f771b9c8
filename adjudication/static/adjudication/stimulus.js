// Fetches and decodes an item off the page, and puts it on the page without resampling it.

import { get } from "./server.js";

const MOST_ZOOM = 3;
const LEAST_ZOOM = -3;

const isText = document.getElementById("reader").dataset.medium === "text";
const slots = { stimulus: document.getElementById("stimulus"), reference: document.getElementById("reference") };
let zoom = 0;

async function decodeImage(response) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(await response.blob()) });
  try {
    await image.decode();
    return image;
  } finally {
    URL.revokeObjectURL(image.src);
  }
}

// A small file comes with its item, in base64.
function loadPart(item, name, onFailure) {
  const read = isText ? (response) => response.json() : decodeImage;
  const fetched = () => get(item[`${name}Url`], read, onFailure);
  if (!item[name]) return fetched();
  return read(new Response(Uint8Array.from(atob(item[name]), (byte) => byte.charCodeAt(0)))).catch(fetched);
}

// Resolves to what `show` takes, or to null if the item is no longer this reader's.
export async function load(item, onFailure) {
  const names = Object.keys(slots).filter((name) => slots[name]);
  const parts = await Promise.all(names.map((name) => loadPart(item, name, onFailure)));
  return parts.includes(null) ? null : names.map((name, index) => [slots[name], parts[index]]);
}

export function show(parts) {
  for (const [slot, content] of parts) {
    if (!isText) Object.assign(content, { alt: slot.dataset.alt, className: "pixels", draggable: false });
    slot.replaceChildren(content);
  }
  if (!isText) resize();
  // After a long text, the next would otherwise begin above the top of the window.
  else if (parts.some(([slot]) => slot.getBoundingClientRect().top < 0)) scrollTo(0, 0);
}

export function changeZoom(step) {
  zoom = Math.min(MOST_ZOOM, Math.max(LEAST_ZOOM, zoom + step));
  resize();
}

// Screen pixels for each pixel of the image: a whole number, unless the image is too large for its frame.
function scaleOf(image, frame) {
  const room = frame.getBoundingClientRect();
  const fit = devicePixelRatio * Math.min(room.width / image.naturalWidth, room.height / image.naturalHeight);
  if (fit < 1) return zoom > 0 ? 2 ** (zoom - 1) : fit;
  return Math.max(1, Math.floor(Math.floor(fit) * 2 ** zoom));
}

function resize() {
  for (const frame of Object.values(slots)) {
    const image = frame?.firstElementChild;
    if (!image || !frame.offsetParent) continue;
    const scale = scaleOf(image, frame);
    image.style.width = `${(image.naturalWidth * scale) / devicePixelRatio}px`;
    image.style.height = `${(image.naturalHeight * scale) / devicePixelRatio}px`;
    frame.scrollTo((frame.scrollWidth - frame.clientWidth) / 2, (frame.scrollHeight - frame.clientHeight) / 2);
    document.getElementById("scale").textContent = scale < 1 ? "Reduced to fit. Zoom in for every pixel." : `${scale}× size`;
  }
}

function scrollTogether(leader, follower) {
  leader.addEventListener("scroll", () => follower.scrollTo(leader.scrollLeft, leader.scrollTop));
}

if (!isText) {
  new ResizeObserver(resize).observe(slots.stimulus, { box: "border-box" });
  addEventListener("resize", resize);
}
if (!isText && slots.reference) {
  scrollTogether(slots.stimulus, slots.reference);
  scrollTogether(slots.reference, slots.stimulus);
}
