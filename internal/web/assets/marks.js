// Decisions on findings. Each shows at once, and the server's answer then confirms or corrects it.
import { call } from "./api.js";
import { current, goTo, neighbour, returnTo } from "./cursor.js";
import { all, around, make, on, one, reasonOf, toast } from "./dom.js";
import { ask } from "./forms.js";
import { hooks, refresh } from "./live.js";

/** @typedef {import("./api.js").Fields} Fields */
/** @typedef {{id: string, marks: Fields}} Target A finding, with its data-marks before the decision. */

/** Each entry takes one decision back. @type {(() => void)[]} */
const undos = [];

const ticked = () => /** @type {HTMLInputElement[]} */ (all("#list input:checked"));

/**
 * The findings that a decision is for: that of its button, else the selected ones, else the current one.
 * @param {HTMLElement} [button]
 * @returns {Target[]}
 */
function targets(button) {
  const pointed = around(button, "[data-finding]");
  const here = around(current(), "[data-finding]") ?? around(document.activeElement, "[data-finding]");
  const elements = pointed ? [pointed] : ticked().length > 0 ? ticked().map((box) => box.parentElement) : [here];
  return elements.flatMap((element) => (element ? { id: element.dataset.finding ?? "", marks: JSON.parse(element.dataset.marks ?? "") } : []));
}

/** @param {Target[]} findings */
const counted = (findings) => (findings.length === 1 ? "1 finding" : `${findings.length} findings`);

/**
 * @param {string} id
 * @param {Fields} marks
 */
function paint(id, marks) {
  const names = [marks.dismiss && "dismissed", marks.post !== "held" && marks.post, marks.follow_up !== "none" && marks.follow_up];
  for (const element of all(`[data-finding="${CSS.escape(id)}"]`)) {
    element.dataset.marks = JSON.stringify(marks);
    one(".marks", element)?.replaceChildren(...names.filter(Boolean).map((name) => make("span", { className: `badge ${name}` }, name)));
  }
}

/**
 * What a marking is expected to make of a finding's marks.
 * @param {Fields} marks
 * @param {Fields} marking
 */
function foresee(marks, { undismiss, ...marking }) {
  const next = { ...marks, ...(undismiss && { dismiss: undefined }), ...marking };
  if (marking.post === "staged" && (next.dismiss || marks.post === "posted")) return marks;
  if (marking.post === "staged" && next.follow_up === "wanted") next.follow_up = "none";
  if (next.post === "staged" && (next.dismiss || next.follow_up === "wanted")) next.post = "held";
  return next;
}

/**
 * The marking that leads from some marks back to earlier ones.
 * @param {Fields} now
 * @param {Fields} was
 */
function wayBack(now, was) {
  return {
    ...(now.dismiss !== was.dismiss && (was.dismiss ? { dismiss: was.dismiss, note: was.note } : { undismiss: true })),
    ...(now.post !== was.post && { post: was.post, post_url: was.post_url, ...(was.private && { note: "Undo" }) }),
    ...(now.follow_up !== was.follow_up && { follow_up: was.follow_up, ticket_url: was.ticket_url }),
  };
}

/** The most findings that one call may name. */
const batch = 1000;

/**
 * @param {Target[]} findings
 * @param {Fields} marking
 */
async function store(findings, marking) {
  const { route, fields } = JSON.parse(one("#forms")?.dataset.mark ?? "");
  for (const { id, marks } of findings) paint(id, foresee(marks, marking));
  for (let i = 0; i < findings.length; i += batch) {
    const some = findings.slice(i, i + batch);
    const ids = some.map(({ id }) => id);
    /** @type {Fields[]} */
    const declined = await call(route, { ...fields, ...marking, finding_ids: ids }).then(
      (answer) => answer.declined,
      (error) => ids.map((id) => ({ finding_id: id, reason: reasonOf(error) })),
    );
    const unchanged = some.filter(({ id }) => declined.some((refused) => refused.finding_id === id));
    for (const { id, marks } of unchanged) paint(id, marks);
    if (declined.length > 0) toast(`${counted(unchanged)} not marked: ${declined[0].reason}`, { failed: true });
  }
  refresh();
}

/**
 * @param {Target[]} findings
 * @param {Fields} marking
 * @param {string} words
 */
function mark(findings, marking, words) {
  decided(findings, words, () => {
    const steps = findings.map(({ id, marks }) => {
      const now = foresee(marks, marking);
      return { id, marks: now, back: JSON.stringify(wayBack(now, marks)) };
    });
    for (const [back, alike] of Map.groupBy(steps, (step) => step.back)) {
      if (back !== "{}") store(alike, JSON.parse(back));
    }
  });
  store(findings, marking);
}

/**
 * Sets one field of findings. Undoing it expects that nobody has changed the field since.
 * @param {Target[]} findings
 * @param {string} name
 * @param {string} value
 * @param {string} words
 */
function edit(findings, name, value, words) {
  const { route } = JSON.parse(one("#forms")?.dataset.edit ?? "");
  /** @param {boolean} back */
  const write = (back) => {
    for (const { id, marks } of findings) {
      const [from, to] = back ? [value, marks[name]] : [marks[name], value];
      paint(id, { ...marks, [name]: to });
      call(route, { finding_id: id, [name]: to, expect: { [name]: from } }).catch((error) => toast(reasonOf(error), { failed: true }));
    }
    refresh();
  };
  decided(findings, words, () => write(true));
  write(false);
}

/**
 * Moves on to the next finding, and offers the way back.
 * @param {Target[]} findings
 * @param {string} words
 * @param {() => void} takeBack
 */
function decided(findings, words, takeBack) {
  /** @param {Target} finding */
  const row = ({ id }) => one(`#finding-${CSS.escape(id)} a`);
  const last = row(findings[findings.length - 1]);
  unselect();
  if (last) goTo(neighbour("#list a[data-item]", 1, last));
  undos.push(() => {
    toast(`Undone: ${words.toLowerCase()} ${counted(findings)}.`);
    takeBack();
    returnTo(() => row(findings[0]));
  });
  toast(`${words} ${counted(findings)}.`, { undo });
}

export function undo() {
  (undos.pop() ?? (() => toast("There is nothing to undo.")))();
}

/**
 * @param {Target[]} findings
 * @param {string} form
 * @param {(fields: Fields) => void} answer
 */
function askAbout(findings, form, answer) {
  const ids = findings.map(({ id }) => id);
  ask(form, counted(findings), ids, answer);
}

/** Each decision is its own opposite where all its findings already have it. @type {Record<string, (findings: Target[]) => void>} */
const decisions = {
  stage(findings) {
    /** @param {Fields} [more] */
    const stage = (more) => mark(findings, { post: "staged", ...more }, "Staged");
    if (findings.every(({ marks }) => marks.post !== "held")) mark(findings, { post: "held" }, "Held");
    else if (findings.some(({ marks }) => marks.private)) askAbout(findings, "disclose", stage);
    else stage();
  },
  dismiss(findings) {
    if (findings.every(({ marks }) => marks.dismiss)) mark(findings, { undismiss: true }, "Restored");
    else askAbout(findings, "dismiss", (marking) => mark(findings, marking, "Dismissed"));
  },
  want(findings) {
    if (findings.every(({ marks }) => marks.follow_up !== "none")) mark(findings, { follow_up: "none" }, "No ticket for");
    else mark(findings, { follow_up: "wanted" }, "A ticket is wanted for");
  },
  promote(findings) {
    askAbout(findings, "promote", ({ section }) => edit(findings, "section", section, section ? "Promoted" : "Demoted"));
  },
  regroup(findings) {
    askAbout(findings, "regroup", ({ fix_group: name = "" }) => edit(findings, "fix_group", name, name ? "Grouped" : "Ungrouped"));
  },
};

/**
 * @param {string} decision
 * @param {HTMLElement} [button]
 * @returns {boolean} Whether there was a finding to decide on.
 */
export function decide(decision, button) {
  const findings = one("#forms[data-mark]") ? targets(button) : [];
  if (findings.length > 0) decisions[decision](findings);
  return findings.length > 0;
}

function showCount() {
  one("#bulk output")?.replaceChildren(`${ticked().length} selected`);
}

/**
 * Ticks every finding in an element or, if all are ticked, none.
 * @param {HTMLElement | null} within
 */
export function select(within) {
  const boxes = /** @type {HTMLInputElement[]} */ (within ? all("li > input", within) : []);
  const tick = boxes.some((box) => !box.checked);
  for (const box of boxes) box.checked = tick;
  showCount();
}

export function unselect() {
  for (const box of ticked()) box.checked = false;
}

export function startMarks() {
  on("click", "button[data-mark]", (button) => decide(button.dataset.mark ?? "", button));
  on("click", "[data-select-group]", (button) => select(around(button, ".group")));
  on("click", "[data-unselect]", unselect);
  on("change", "#list", showCount);
  hooks.after.push(showCount);
}
