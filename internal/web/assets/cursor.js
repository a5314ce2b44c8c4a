// The item that keys act on, and the finding that the pane shows.
import { read } from "./api.js";
import { all, around, isTextField, make, on, one, reasonOf } from "./dom.js";
import { hooks, keepingFocus, refresh } from "./live.js";
import { morph } from "./morph.js";

/** The item with the focus or, failing that, the finding in the pane. */
export function current() {
  return around(document.activeElement, "[data-item]") ?? one("[data-item][aria-current]");
}

/**
 * The next or previous visible element that matches, counted from one in the page.
 * @param {string} selector
 * @param {1 | -1} direction
 * @param {Element | null} from
 */
export function neighbour(selector, direction, from) {
  const side = direction > 0 ? Node.DOCUMENT_POSITION_FOLLOWING : Node.DOCUMENT_POSITION_PRECEDING;
  const candidates = direction > 0 ? all(selector) : all(selector).reverse();
  return candidates.find((item) => (!from || from.compareDocumentPosition(item) & side) && item.checkVisibility());
}

/** @param {HTMLElement | null | undefined} item */
export function goTo(item) {
  if (!item) return;
  for (let fold = around(item.parentElement, "details"); fold && !item.matches("summary"); fold = around(fold.parentElement, "details")) {
    fold.setAttribute("open", "");
  }
  item.focus({ preventScroll: true });
  item.scrollIntoView({ block: "nearest" });
  if (!item.matches("#list a")) return;
  // The summary gives way where it pushes the pane off the screen.
  const [pane, toolbar] = [one("#pane"), one("#filters")].map((part) => part?.getBoundingClientRect());
  if (pane && toolbar && pane.bottom > innerHeight && toolbar.top > 0) scrollBy(0, toolbar.top - 8);
  show(item);
}

/**
 * Goes to a row that a write is about to move, and follows it to where it ends up.
 * @param {() => HTMLElement | null} row
 */
export async function returnTo(row) {
  const link = row();
  // A closed finding may be on another page until then.
  if (!link) return refresh().then(() => isTextField(document.activeElement) || goTo(row()));
  if (around(link, closedGroup)) {
    around(document.activeElement, "[data-item]")?.blur();
    show(link);
  } else goTo(link);
  const id = chosen;
  await refresh();
  if (id === chosen && !isTextField(document.activeElement)) goTo(one("#list [aria-current]"));
}

/** @param {1 | -1} direction */
export function step(direction) {
  const inPage = around(document.activeElement, "#files *, #page [data-item]") && document.activeElement;
  const from = inPage || current();
  const closed = from?.parentElement?.id === place.row && around(from, closedGroup);
  const next = closed ? document.getElementById(place[direction]) : null;
  goTo(next && !around(next, closedGroup) ? one("a", next) : neighbour("#page [data-item]", direction, from));
}

const closedGroup = ".group:has(> summary[data-item])";

/** The current row and those around it, while it was open. If someone closes it, the keys go on from there. */
let place = { row: "", 1: "", "-1": "" };

function keepPlace() {
  const link = one("#list [aria-current]");
  if (!link || around(link, closedGroup)) return;
  const links = all("#list a[data-item]");
  /** @param {number} offset */
  const row = (offset) => links[links.indexOf(link) + offset]?.parentElement?.id ?? "";
  place = { row: row(0), 1: row(1), "-1": row(-1) };
}

/** Set while the pane still shows another finding than the list points at. @type {Promise<void> | null} */
export let arriving = null;

/** The id of the finding that the visitor chose, or was first shown. */
let chosen = "";

/**
 * The page is named too, or the list would follow a finding that someone closes to its last page.
 * @param {URL} url
 */
function addChoice(url) {
  if (!chosen) return;
  url.searchParams.set("finding", chosen);
  const page = one("#list")?.dataset.page;
  if (page) url.searchParams.set("page", page);
}

/** @param {HTMLElement} link A row of the list. */
function show(link) {
  const id = around(link, "[data-finding]")?.dataset.finding ?? "";
  for (const other of all("#list [aria-current]")) Object.assign(other, { ariaCurrent: null, tabIndex: -1 });
  link.ariaCurrent = "true";
  link.removeAttribute("tabindex");
  chosen = id;
  const url = new URL(location.href);
  addChoice(url);
  history.replaceState(null, "", url);
  keepPlace();
  arriving ??= loadPane().finally(() => {
    arriving = null;
  });
}

/** Holding a key down costs one load at a time, and skips the findings passed over. */
async function loadPane() {
  for (let id = ""; id !== chosen && chosen; ) {
    id = chosen;
    const query = new URLSearchParams({ finding: id, run: new URLSearchParams(location.search).get("run") ?? "" });
    try {
      const [have, want] = [one("#pane"), one("#pane", await read(`${location.pathname}/finding?${query}`))];
      if (!have || !want || id !== chosen) continue;
      const unfolded = all(".fold[open]", have).map((fold) => fold.id);
      if (!document.getElementById(`shown-${id}`)) have.scrollTop = 0;
      for (const fold of all(".fold", want)) fold.toggleAttribute("open", unfolded.includes(fold.id));
      keepingFocus(() => morph(have, want));
    } catch (error) {
      // Keys must not act on a finding that is no longer the chosen one.
      const back = make("button", { className: "quiet back", onclick: () => readPane(false) }, "← All findings");
      const why = make("p", { role: "alert" }, `This finding did not load. ${reasonOf(error)}`);
      one("#pane")?.replaceChildren(make("div", { className: "empty" }, back, why, make("button", { onclick: refresh }, "Try again")));
    }
  }
}

/** On a narrow screen, the pane takes the list's place while it is being read. @param {boolean} reading */
export function readPane(reading) {
  document.body.classList.toggle("reading", reading);
  const target = one(reading ? "#pane" : "#list [aria-current]");
  target?.focus({ preventScroll: true });
  target?.scrollIntoView({ block: "nearest" });
}

export function startCursor() {
  if (!one("#triage")) return;
  const remember = () => {
    chosen ||= one("#pane [data-finding]")?.dataset.finding ?? "";
    keepPlace();
  };
  remember();
  hooks.after.push(remember);
  hooks.before.push(addChoice);
  document.addEventListener("filter", () => {
    chosen = "";
  });
  on("click", "#list a[data-item]", (link, event) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    show(link);
    readPane(true);
  });
  on("click", "[data-back]", () => readPane(false));
  if (new URLSearchParams(location.search).has("finding")) {
    // First, so that a narrow screen does not scroll to a list that it then hides.
    document.body.classList.add("reading");
    one("#list [aria-current]")?.scrollIntoView({ block: "nearest" });
  }
}
