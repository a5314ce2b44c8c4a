import { startCursor } from "./cursor.js";
import { startDiff } from "./diff.js";
import { all, on, one } from "./dom.js";
import { startForms } from "./forms.js";
import { startKeys } from "./keys.js";
import { hooks, startLive } from "./live.js";
import { startMarks } from "./marks.js";

/** Hides the rows whose name or text lacks a word of the search field. */
function sieve() {
  const field = one("#sieve");
  if (!(field instanceof HTMLInputElement)) return;
  const words = field.value.toLowerCase().split(/\s+/);
  const rows = all(field.dataset.sieve ?? "");
  for (const row of rows) {
    const text = (row.dataset.name ?? row.textContent ?? "").toLowerCase();
    row.hidden = !words.every((word) => text.includes(word));
  }
  one("#sieved")?.toggleAttribute("hidden", !field.value || rows.some((row) => !row.hidden));
}

/** Choosing the system's own theme goes back to following the system. */
function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  if (root.dataset.theme === system) delete root.dataset.theme;
  // biome-ignore lint/suspicious/noDocumentCookie: not every browser has the Cookie Store API on plain HTTP.
  document.cookie = `tribunal_theme=${root.dataset.theme ?? ""}; Path=/; Max-Age=31536000; SameSite=Lax`;
}

on("input", "#sieve", sieve);
on("keydown", "#sieve", (_, event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  const here = one("tr:not([hidden]) [data-item], .file:not([hidden]) > summary");
  if (here) here.focus();
  // The tree also has the files of other pages.
  else one(".tree a:not([hidden])")?.click();
});
hooks.after.push(sieve);
on("click", "#theme", switchTheme);
on("click", "body", (_, { target }) => {
  for (const menu of all(".menu[open]")) {
    if (!menu.contains(/** @type {Node} */ (target)) || target instanceof HTMLButtonElement) menu.removeAttribute("open");
  }
});
startLive();
startForms();
startCursor();
startMarks();
startDiff();
startKeys();
document.body.dataset.ready = "";
