// Forms and buttons that call an operation. A form opens as a copy, in a dialog
// outside the part of the page that live updates touch.
import { call, fill, Refusal } from "./api.js";
import { all, around, make, on, one, reasonOf, toast } from "./dom.js";
import { refresh, reloadPart } from "./live.js";

/** @typedef {import("./api.js").Fields} Fields */
/** @typedef {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} Control */

/** The latest dialog of each form and subject. @type {Map<string, HTMLDialogElement>} */
const dialogs = new Map();

/**
 * Whether a dialog holds changes that were neither sent nor cancelled.
 * @param {HTMLDialogElement} dialog
 */
function isDraft(dialog) {
  return !dialog.returnValue && controls(dialog).some(isChanged);
}

/** @param {ParentNode} form */
function controls(form) {
  return /** @type {Control[]} */ (all(":is(input, textarea, select)[name]", form));
}

/** @param {Control} control */
function isChanged(control) {
  if (control instanceof HTMLSelectElement)
    return (
      control.selectedIndex !==
      Math.max(
        0,
        [...control.options].findIndex((option) => option.defaultSelected),
      )
    );
  if (control instanceof HTMLInputElement && control.type === "checkbox") return control.checked !== control.defaultChecked;
  return control.value !== control.defaultValue.replace(/\r\n?/g, "\n");
}

/** @param {Control} control */
function valueFor(control) {
  if (control instanceof HTMLInputElement && control.type === "checkbox") return control.checked;
  return control.type === "number" ? Number(control.value) : control.value;
}

/**
 * A form's fields. An edit sends only what was changed, and expects what was there.
 * @param {HTMLElement} form
 */
function fieldsOf(form) {
  /** @type {Fields} */
  const fields = {};
  for (const control of controls(form)) {
    const { name, dataset } = control;
    const value = valueFor(control);
    if (dataset.was !== undefined) {
      if (!isChanged(control)) continue;
      fields[name] = value;
      fields.expect = { ...fields.expect, [name]: JSON.parse(dataset.was) };
    } else if (control.type === "radio") {
      if (control.matches(":checked")) fields[name] = value;
    } else if (value && dataset.list !== undefined) {
      const items = control.value.split(",").map((item) => item.trim());
      fields[name] = [...(fields[name] ?? []), ...items.filter(Boolean)];
    } else if (value) {
      fields[name] = value;
    }
  }
  return fields;
}

/** The page's form with an id. Those that come by the hundred are in templates, since a browser studies each live form to fill it in. */
function original(id = "") {
  const element = document.getElementById(id);
  return element instanceof HTMLTemplateElement ? one("form", element.content) : element;
}

/**
 * Fills a menu from a list that the page holds once, however many forms offer it.
 * @param {HTMLSelectElement} menu
 */
function addOptions(menu) {
  const shared = /** @type {HTMLOptionElement[]} */ (all(`#${menu.dataset.options} option`));
  const others = shared.filter(({ value }) => value !== menu.value && value !== menu.dataset.except);
  menu.append(...others.map(({ text, value }) => new Option(text, value)));
}

/**
 * Opens the form with this id.
 * @param {string} id
 * @param {string} [about] Words for its subject.
 * @param {string} [fields] JSON of fields that its call also gets.
 */
export function openForm(id, about = "", fields = "{}") {
  const key = id + fields;
  let dialog = dialogs.get(key);
  if (!dialog || !isDraft(dialog)) {
    const form = /** @type {HTMLElement | undefined} */ (original(id)?.cloneNode(true));
    if (!form) return null;
    form.removeAttribute("id");
    form.hidden = false;
    Object.assign(form.dataset, { copyOf: id, about, fields });
    for (const subject of all("[data-subject]", form)) subject.textContent = about || subject.textContent;
    for (const menu of all("select[data-options]", form)) addOptions(/** @type {HTMLSelectElement} */ (menu));
    const made = make("dialog", { ariaLabel: one("h2", form)?.textContent ?? "" }, form);
    made.addEventListener("close", () => {
      if (!isDraft(made)) made.remove();
    });
    dialog = document.body.appendChild(made);
  }
  dialogs.set(key, dialog);
  dialog.showModal();
  // Not autofocus, which browsers would also try on each hidden form that an update brings.
  one("[data-first]", dialog)?.focus();
  return dialog;
}

/** The answer that each form with no call of its own gives. @type {WeakMap<HTMLElement, (fields: Fields) => void>} */
const answers = new WeakMap();

/**
 * Asks with a form that has no call of its own. Cancelling never answers.
 * @param {string} id
 * @param {string} about
 * @param {string[]} ids Of its subjects. A draft comes back only for the same ones.
 * @param {(fields: Fields) => void} answer
 */
export function ask(id, about, ids, answer) {
  const dialog = openForm(id, about, JSON.stringify({ ids }));
  if (dialog) answers.set(dialog, answer);
}

/**
 * @param {HTMLElement} form
 * @param {SubmitEvent} event
 */
async function submit(form, event) {
  event.preventDefault();
  const dialog = /** @type {HTMLDialogElement} */ (form.parentElement);
  const button = /** @type {HTMLButtonElement | null} */ (event.submitter);
  const typed = button?.hasAttribute("data-alone") ? { [button.name]: button.value } : fieldsOf(form);
  const sender = button?.dataset.call ? button : form;
  if (!sender.dataset.call || (one("[data-was]", form) && !typed.expect)) {
    dialog.close("sent");
    return answers.get(dialog)?.(typed);
  }
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  one(".refusal", form)?.replaceChildren();
  try {
    await perform(sender, { ...JSON.parse(form.dataset.fields ?? "{}"), ...typed }, () => dialog.close("sent"));
  } catch (error) {
    if (error instanceof Refusal && error.status === 409 && error.fields.length > 0) await showConflict(form, error.fields);
    else one(".refusal", form)?.replaceChildren(reasonOf(error));
    outdate(sender);
  }
  form.ariaBusy = null;
}

/**
 * Makes the call that an element describes.
 * @param {HTMLElement} sender
 * @param {Fields} more
 * @param {() => void} [done]
 */
async function perform(sender, more, done) {
  const { dataset } = sender;
  const { route, fields } = JSON.parse(dataset.call ?? "");
  const answer = await call(route, { ...fields, ...more });
  done?.();
  if (dataset.then) return location.assign(fill(dataset.then, answer));
  // A later run may have taken the page over. What was written is shown where it went.
  if (dataset.home && dataset.home !== original(dataset.copyOf)?.dataset.home) return location.assign(dataset.home);
  if (dataset.done) toast(dataset.done);
  outdate(sender);
  refresh();
}

/**
 * Loads again the part that a call names, which depends on more than the store.
 * @param {HTMLElement} sender
 */
function outdate(sender) {
  const part = document.getElementById(sender.dataset.outdates ?? "");
  if (part) reloadPart(part);
}

/**
 * Shows what someone else wrote in the meantime. Having seen it, the visitor may save over it.
 * @param {HTMLElement} form
 * @param {string[]} names
 */
async function showConflict(form, names) {
  await refresh();
  const latest = controls(original(form.dataset.copyOf) ?? make("form", {}));
  const refusal = one(".refusal", form);
  refusal?.replaceChildren(make("strong", {}, "Someone changed this while you were editing. Nothing was saved."));
  for (const mine of controls(form).filter(({ name }) => names.includes(name))) {
    const theirs = latest.find(({ name }) => name === mine.name);
    if (!theirs) continue;
    mine.dataset.was = theirs.dataset.was;
    const take = () => Object.assign(mine, mine.type === "checkbox" ? { checked: valueFor(theirs) } : { value: theirs.value }).focus();
    const label = mine.parentElement?.firstChild?.textContent?.trim() || mine.name;
    refusal?.append(
      make("p", {}, `${label} is now:`, make("button", { type: "button", onclick: take }, "Use theirs")),
      make("pre", {}, String(valueFor(theirs))),
    );
  }
  refusal?.append(make("p", {}, "Save again to replace it with yours."));
  for (const part of [one("footer", form), refusal]) part?.scrollIntoView({ block: "nearest" });
}

/** @param {HTMLElement} button */
function openFrom(button) {
  const from = around(button, "dialog form");
  const { about, fields } = (from ?? button).dataset;
  // One form can lead to another on the same subject, which takes its text along.
  if (from) /** @type {HTMLDialogElement} */ (from.parentElement).close("sent");
  const carried = one("[data-carry]", openForm(button.dataset.dialog ?? "", about, fields) ?? button);
  if (from && carried instanceof HTMLTextAreaElement) carried.value ||= controls(from)[0].value;
}

/** @param {HTMLElement} button */
async function press(button) {
  if (button.ariaBusy || around(button, "dialog")) return;
  button.ariaBusy = "true";
  await perform(button, {}).catch((error) => toast(reasonOf(error), { failed: true }));
  button.ariaBusy = null;
}

/**
 * Puts a form of filters in the address, and shows the result.
 * @param {HTMLElement} form
 */
function query(form) {
  const given = [...new FormData(/** @type {HTMLFormElement} */ (form))].filter(([, value]) => value);
  const url = new URL(location.pathname, location.href);
  url.search = String(new URLSearchParams(/** @type {string[][]} */ (given)));
  history.replaceState(null, "", url);
  document.dispatchEvent(new Event("filter"));
  return refresh();
}

export function startForms() {
  on("click", "[data-dialog]", openFrom);
  on("click", "[data-close]", (button) => button.closest("dialog")?.close("cancelled"));
  on("click", "button[data-call]", press);
  on("submit", "dialog form", submit);
  on("input", "form[data-query]", query);
  on("submit", "form[data-query]", async (form, event) => {
    event.preventDefault();
    await query(form);
    one("[data-item][aria-current]")?.focus();
  });
  addEventListener("beforeunload", (event) => {
    if ([...dialogs.values()].some(isDraft)) event.preventDefault();
  });
}
