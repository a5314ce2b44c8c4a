/**
 * @param {string} selector
 * @param {ParentNode} [within]
 * @returns {HTMLElement[]}
 */
export function all(selector, within = document) {
  return /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
}

/**
 * @param {string} selector
 * @param {ParentNode} [within]
 * @returns {HTMLElement | null}
 */
export function one(selector, within = document) {
  return within.querySelector(selector);
}

/**
 * The nearest element that matches, at or around a node.
 * @param {EventTarget | null | undefined} node
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
export function around(node, selector) {
  return node instanceof Element ? node.closest(selector) : null;
}

/**
 * Handles an event on every element that matches, now or later.
 * @template {keyof DocumentEventMap} T
 * @param {T} type
 * @param {string} selector
 * @param {(element: HTMLElement, event: DocumentEventMap[T]) => unknown} handle
 */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = around(event.target, selector);
    if (element) handle(element, event);
  });
}

/**
 * Makes an element. Strings become text, never markup.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Partial<HTMLElementTagNameMap[T]>} properties
 * @param {...(Node | string)} children
 */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {EventTarget | null} node */
export function isTextField(node) {
  // The field of a dialog that has just closed keeps the focus until the next frame.
  return around(node, "textarea, select, input:not([type=checkbox], [type=radio])")?.checkVisibility() ?? false;
}

let toastTimer = 0;

/**
 * Says what happened. A failure stays until the next message, or a click.
 * @param {string} text
 * @param {{failed?: boolean, undo?: () => void}} [options]
 */
export function toast(text, { failed, undo } = {}) {
  const clear = () => one("#toast")?.replaceChildren();
  const note = make("p", { className: failed ? "failed" : "" }, text);
  if (undo) note.append(make("button", { onclick: undo }, "Undo ", make("kbd", {}, "u")));
  if (failed) note.append(make("button", { onclick: clear }, "Close"));
  one("#toast")?.replaceChildren(note);
  clearTimeout(toastTimer);
  if (!failed) toastTimer = setTimeout(clear, 6000);
}

/** @param {unknown} error */
export function reasonOf(error) {
  return error instanceof Error ? error.message : String(error);
}
