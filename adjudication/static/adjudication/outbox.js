// Answers that the server has not confirmed. They are kept in the browser, so they outlast the tab.

import { post, postOnce } from "./server.js";

// One key for each answer, so that two tabs never write over each other.
const PREFIX = `outbox:${document.getElementById("reader").dataset.owner}:`;

// A browser may refuse storage. Answers then last as long as the tab.
export function withStorage(action) {
  try {
    return action(localStorage);
  } catch {
    return null;
  }
}

function leftOver() {
  const read = (storage) => Object.keys(storage).filter((key) => key.startsWith(PREFIX)).map((key) => JSON.parse(storage[key]));
  return (withStorage(read) ?? []).sort((first, second) => first.given - second.given);
}

export class Outbox {
  #entries = new Map();
  #held = null;
  #timer = null;
  #sent = Promise.resolve();
  #waiting = null;

  constructor({ onReply, onFailure, onRelease }) {
    Object.assign(this, { onReply, onFailure, onRelease });
    // A tab that goes out of sight may never run again. The entry stays until a reply is seen.
    addEventListener("pagehide", () => this.#entries.forEach(({ url, fields }) => postOnce(url, fields).catch(() => {})));
    document.addEventListener("visibilitychange", () => document.hidden && this.release());
  }

  get tokens() {
    return [...this.#entries.keys()];
  }

  // How many of the entries will add to the reader's count.
  get counted() {
    return [...this.#entries.values()].filter((entry) => entry.counts).length;
  }

  // Sends what earlier tabs left. The server may have counted those already.
  recover() {
    for (const entry of leftOver()) this.send({ ...entry, counts: false });
    return this.emptied();
  }

  // Resolves to the server's reply. Entries go in the order given.
  send(entry) {
    this.#keep(entry);
    const parcel = (this.#waiting = { entry, extra: [] });
    this.#sent = this.#sent.then(() => this.#deliver(parcel));
    return this.#sent;
  }

  // If the last entry to be sent has not left yet, it takes these fields along, and this resolves to its reply.
  carry(fields) {
    if (!this.#waiting) return null;
    this.#waiting.extra = fields;
    return this.#sent;
  }

  // Sends the entry after a while, or as soon as another is held.
  hold(entry, milliseconds) {
    this.release();
    this.#keep(entry);
    this.#held = entry;
    this.#timer = setTimeout(() => this.release(), milliseconds);
  }

  release() {
    const entry = this.#takeHeld();
    if (!entry) return;
    this.send(entry);
    this.onRelease();
  }

  // Whether there was still an entry to take back.
  retract() {
    const entry = this.#takeHeld();
    if (!entry) return false;
    // Another tab that has opened since will have sent it.
    const stillHere = !entry.stored || withStorage((storage) => PREFIX + entry.token in storage);
    this.#forget(entry);
    return stillHere;
  }

  // Resolves once everything that is no longer held has been answered.
  emptied() {
    return this.#sent;
  }

  #takeHeld() {
    const entry = this.#held;
    clearTimeout(this.#timer);
    this.#held = null;
    return entry;
  }

  #keep(entry) {
    entry.given ??= Date.now();
    this.#entries.set(entry.token, entry);
    entry.stored = withStorage((storage) => (storage[PREFIX + entry.token] = JSON.stringify(entry))) !== null;
  }

  #forget(entry) {
    this.#entries.delete(entry.token);
    withStorage((storage) => storage.removeItem(PREFIX + entry.token));
  }

  async #deliver(parcel) {
    const { entry, extra } = parcel;
    if (this.#waiting === parcel) this.#waiting = null;
    const reply = await post(entry.url, [...Object.entries(entry.fields), ...extra], this.onFailure);
    this.#forget(entry);
    this.onReply(reply);
    return reply;
  }
}
