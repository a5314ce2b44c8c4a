// Lines of the diff: moving among them, writing on one, and showing more.
import { goTo, neighbour } from "./cursor.js";
import { all, around, on, one, toast } from "./dom.js";
import { openForm } from "./forms.js";
import { load, reloadPart } from "./live.js";

/**
 * Moves by one line, from within a file.
 * @param {1 | -1} direction
 * @returns {boolean} Whether the focus was in one.
 */
export function stepLine(direction) {
  const file = around(document.activeElement, ".file");
  // An unchanged line of the split view is one line, though it is shown twice.
  if (file) goTo(neighbour(`#${file.id} .ln:not(.pairing > .kept:first-child) > button`, direction, document.activeElement));
  return file !== null;
}

/** @param {1 | -1} direction */
export function stepFile(direction) {
  const heading = neighbour(".file > summary", direction, around(document.activeElement, "#files *"));
  heading?.focus({ preventScroll: true });
  heading?.parentElement?.scrollIntoView();
}

/** @param {HTMLElement} button Its data-line is negative for a line that only the base has. */
function write(button) {
  const { path = "", name } = around(button, ".file")?.dataset ?? {};
  const line = Number(button.dataset.line);
  if (line < 0 && around(button, ".since")) return toast("That line is in an earlier run. Show the whole change to write on removed lines.");
  const place = { path: JSON.parse(path), line: Math.abs(line), side: line < 0 ? "base" : "head" };
  openForm("write", `${name}:${place.line}${line < 0 ? " (base)" : ""}`, JSON.stringify(place));
}

/** @param {HTMLElement} button */
async function expand(button) {
  const part = around(button, "[data-src]");
  if (!part) return;
  part.dataset.src += `&show=${button.dataset.show}`;
  await reloadPart(part);
  const first = Number.parseInt(button.dataset.show ?? "", 10);
  all(`[data-line="${first}"]`, part).at(-1)?.focus({ preventScroll: true });
}

export function startDiff() {
  on("click", "[data-line]", write);
  on("click", "[data-show]", expand);
  // A file that is loaded before the jump does not push itself out of view.
  on("click", ".tree a[href^='#']", async (link) => {
    const file = one(link.getAttribute("href") ?? "");
    const part = file && one("[data-src]", file);
    if (part) await load(part);
    file?.scrollIntoView();
  });
  const target = document.getElementById(location.hash.slice(1));
  if (target && one("#diff")) {
    target.focus({ preventScroll: true });
    target.scrollIntoView({ block: target.matches(".file") ? "start" : "center" });
  }
}
