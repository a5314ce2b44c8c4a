// The keyboard. A control takes a key by listing it in data-key; the rest are bound here.
import { arriving, current, readPane, step } from "./cursor.js";
import { stepFile, stepLine } from "./diff.js";
import { all, around, isTextField, one } from "./dom.js";
import { decide, select, undo, unselect } from "./marks.js";

/** One that returns false leaves the key to the page's controls. @type {Record<string, () => unknown>} */
const bindings = {
  j: () => step(1),
  k: () => step(-1),
  ArrowDown: () => (around(document.activeElement, "#list") ? step(1) : stepLine(1)),
  ArrowUp: () => (around(document.activeElement, "#list") ? step(-1) : stepLine(-1)),
  "]": () => stepFile(1),
  "[": () => stepFile(-1),
  s: () => decide("stage"),
  d: () => decide("dismiss"),
  t: () => decide("want"),
  p: () => decide("promote"),
  g: () => decide("regroup"),
  u: undo,
  x: () => select(around(current(), "li")),
  X: () => select(around(current(), ".group")),
};

/**
 * The control that has a key. One inside an item has it only while that item is the current one.
 * @param {string} key
 * @param {ParentNode} within
 */
function controlFor(key, within) {
  const item = current();
  const controls = all(`[data-key~="${CSS.escape(key)}"]`, within);
  return controls.find((control) => item?.contains(control)) ?? controls.find((control) => !around(control, "[data-item], form[hidden]"));
}

/** @param {HTMLElement | undefined} control */
function activate(control) {
  if (control?.matches("input, select, summary")) control.focus();
  if (control instanceof HTMLInputElement) control.select();
  else control?.click();
}

/**
 * @param {KeyboardEvent} event
 * @param {HTMLFormElement} form
 */
function inDialog(event, form) {
  const choice = isTextField(event.target) ? undefined : controlFor(event.key, form);
  const sends = event.key === "Enter" && (event.ctrlKey || event.metaKey);
  if (!sends && (!choice || event.ctrlKey || event.metaKey || event.altKey)) return;
  event.preventDefault();
  choice?.click();
  one("footer .primary", form)?.click();
}

function leave() {
  const menu = one(".menu[open]");
  const field = document.activeElement;
  if (menu) {
    menu.removeAttribute("open");
    one("summary", menu)?.focus();
  } else if (field instanceof HTMLInputElement && field.type === "search") {
    // The browser empties it first.
    if (!field.value) field.blur();
  } else if (around(field, "#pane")) {
    readPane(false);
  } else {
    unselect();
  }
}

/** Set while a key waits for the pane. What is typed meanwhile is meant for its form, and must not mark findings. */
let waiting = false;

/** @param {KeyboardEvent} event */
function press(event) {
  const { key, target } = event;
  const form = one("dialog[open] form");
  if (event.isComposing) return;
  if (form instanceof HTMLFormElement) return inDialog(event, form);
  if (key === "Escape") return leave();
  // AltGr, which some layouts need for brackets, also counts as Ctrl and Alt.
  const chord = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
  if (chord || waiting || isTextField(target) || (key === "Enter" && around(target, "a, button, summary"))) return;
  // A held key may move, but never marks one finding after another.
  if (event.repeat && !/^([jk[\]]|Arrow.*)$/.test(key)) return;
  if (Object.hasOwn(bindings, key) && bindings[key]() !== false) return event.preventDefault();
  const control = controlFor(key, document);
  if (!control) return;
  event.preventDefault();
  if (!arriving || !around(control, "#pane")) return activate(control);
  waiting = true;
  arriving.then(() => {
    waiting = false;
    activate(controlFor(key, document));
  });
}

export function startKeys() {
  document.addEventListener("keydown", press);
}
