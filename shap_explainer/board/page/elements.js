// Changing the page in place, so that focus, selection and the pointer's target outlive an update.
"use strict";
const byId = (id) => document.getElementById(id);
const fromTemplate = (id) => document.importNode(byId(id).content.firstElementChild, true);
const percent = (value) => (Number.isFinite(value) ? `${Math.round(100 * value)}%` : "unknown");
const metres = (value) => `${Math.round(value).toLocaleString("en")} m`;
const sentence = (text) => text && text[0].toUpperCase() + text.slice(1) + (/[.!?]$/.test(text) ? "" : ".");

// Text from robots goes in only here and through `add`, so it stays text.
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const drawnFrom = new WeakMap();
function redrawIfChanged(element, data, draw) {
  const text = JSON.stringify(data);
  if (drawnFrom.get(element) === text) return;
  drawnFrom.set(element, text);
  element.replaceChildren();
  draw(element);
}

// Each kind of badge has its own sign and word, so that colour is never needed.
const VERDICT_KINDS = { ENOUGH: "go", MARGINAL: "look", SHORT: "act", UNKNOWN: "unknown" };
function setBadge(element, word, kind = VERDICT_KINDS[word] ?? "none") {
  setText(element, word);
  element.dataset.kind = kind;
}

// One element for each item, by its `id`.
class KeyedList {
  // A pointer that has rested this long is about to click nothing.
  static HOLD_MS = 30000;

  constructor(parent, create, update) {
    Object.assign(this, { parent, create, update, elements: new Map(), items: [], isHeld: false });
  }

  // While it is pointed at, the list keeps its order and its heights. Its words stay current.
  holdUnderPointer() {
    const release = () => {
      this.isHeld = false;
      for (const element of this.elements.values()) element.style.height = "";
      this.show(this.items);
    };
    this.parent.addEventListener("pointerleave", release);
    this.parent.addEventListener("pointermove", () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(release, KeyedList.HOLD_MS);
      if (this.isHeld) return;
      this.isHeld = true;
      const heights = [...this.elements.values()].map((element) => [element, element.getBoundingClientRect().height]);
      for (const [element, height] of heights) element.style.height = `${height}px`;
    });
    return this;
  }

  show(items) {
    this.items = items;
    const ids = new Set(items.map((item) => item.id));
    for (const [id, element] of this.elements) {
      element.classList.toggle("gone", !ids.has(id));
      if (ids.has(id) || this.isHeld) continue;
      element.remove();
      this.elements.delete(id);
    }
    for (const item of items) {
      if (!this.elements.has(item.id)) this.elements.set(item.id, this.parent.appendChild(this.create(item)));
      this.update(this.elements.get(item.id), item);
    }
    if (!this.isHeld) this.arrange(items.map((item) => this.elements.get(item.id)));
  }

  // An element loses the focus when it is moved, so the others move around that one.
  arrange(elements) {
    let next = null;
    for (const element of elements.reverse()) {
      const isPlaced = element.nextElementSibling === next;
      if (!isPlaced && element.contains(document.activeElement)) {
        while (element.nextElementSibling !== next) element.before(element.nextElementSibling);
      } else if (!isPlaced) this.parent.insertBefore(element, next);
      next = element;
    }
  }
}
