// Keeps the page like the one that the server would send now.
import { read, writes } from "./api.js";
import { all, around, make, one, reasonOf } from "./dom.js";
import { morph, morphChildren } from "./morph.js";

/** What others add to a refresh: parameters for its address, and work once it is shown. */
export const hooks = {
  /** @type {((url: URL) => void)[]} */
  before: [],
  /** @type {(() => void)[]} */
  after: [],
};

function address() {
  const url = new URL(location.href);
  for (const hook of hooks.before) hook(url);
  return url.href;
}

/** @type {Promise<void> | null} */
let refreshing = null;
let again = false;

/** Loads the page again. Many calls share one load, which starts after the last of them. */
export function refresh() {
  again = true;
  refreshing ??= (async () => {
    while (again) {
      await writes.queue;
      again = false;
      await reload().then(
        () => warn(""),
        (error) => warn(`This page may be out of date. ${reasonOf(error)}`),
      );
    }
    refreshing = null;
  })();
  return refreshing;
}

/** The latest event that the page shows, and the milliseconds that loading it took. */
let loaded = { event: 0, took: 0 };

async function reload() {
  const [url, ended, began] = [address(), writes.ended, performance.now()];
  const { body } = await read(url);
  const [have, want] = [one("#page"), one("#page", body)];
  if (writes.begun !== ended || url !== address()) again = true;
  else if (have && want) {
    keepingFocus(() => morph(have, want));
    loaded = { event: Number(new URL(body.dataset.live ?? "", url).searchParams.get("after")), took: performance.now() - began };
  }
  await Promise.all([...near].filter((part) => part.isConnected).map(load));
}

/**
 * Runs a change to the page, and gives the focus back if its element had to move.
 * @param {() => void} change
 */
export function keepingFocus(change) {
  const focused = document.activeElement;
  const owners = [around(focused, "[id]"), around(focused, "#page > * [id]:has([data-item])")].map((owner) => owner?.id);
  change();
  for (const hook of hooks.after) hook();
  for (const part of all("[data-src]")) watcher.observe(part);
  if (document.activeElement !== document.body || focused === document.body) return;
  const owner = owners.map((id) => document.getElementById(id ?? "")).find(Boolean);
  const heir = focused?.isConnected ? focused : owner && (owner.matches("[tabindex]") ? owner : one("[data-item]", owner));
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}

/** @param {string} text */
function warn(text) {
  const banner = one("#offline");
  if (banner) Object.assign(banner, { textContent: text, hidden: !text });
}

/** The parts that are on the screen, or nearly. @type {Set<HTMLElement>} */
const near = new Set();

const watcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      const part = /** @type {HTMLElement} */ (target);
      near[isIntersecting ? "add" : "delete"](part);
      if (isIntersecting) load(part);
    }
  },
  { rootMargin: "600px" },
);

/** The latest load of each part. @type {WeakMap<HTMLElement, Promise<Document>>} */
const loads = new WeakMap();

/**
 * Loads a part of the page from its data-src, if it is marked data-stale.
 * @param {HTMLElement} part
 */
export async function load(part) {
  if (!part.hasAttribute("data-stale")) return void (await loads.get(part)?.catch(() => {}));
  part.removeAttribute("data-stale");
  const loading = read(part.dataset.src ?? "");
  loads.set(part, loading);
  try {
    const { body } = await loading;
    if (loads.get(part) === loading) keepingFocus(() => morphChildren(part, body));
  } catch (error) {
    part.replaceChildren(
      make("p", { className: "loading" }, `${reasonOf(error)} `, make("button", { onclick: () => reloadPart(part) }, "Try again")),
    );
  }
}

/** @param {HTMLElement} part */
export function reloadPart(part) {
  part.setAttribute("data-stale", "");
  return load(part);
}

/** Milliseconds between two refreshes that events cause. Watching a large run leaves the server most of its time. */
const pace = () => Math.min(Math.max(250, 2 * loaded.took), 2000);

/** @param {string} stream */
function follow(stream) {
  /** @type {EventSource | undefined} */
  let source;
  /** The latest event that waits for a refresh, or 0. */
  let due = 0;
  /** @param {number} event */
  const soon = (event) => {
    const waiting = due > 0;
    due = Math.max(due, event);
    if (waiting) return;
    setTimeout(async () => {
      await refreshing;
      // The visitor's own writes have been loaded by now.
      if (due > loaded.event) refresh();
      due = 0;
    }, pace());
  };
  // A browser allows a host few connections, so only a visible tab holds one.
  const connect = () => {
    source?.close();
    if (document.hidden) return;
    const url = new URL(stream, location.href);
    const resumes = source !== undefined;
    if (resumes) url.searchParams.delete("after");
    const opened = new EventSource(url);
    opened.onmessage = ({ lastEventId }) => soon(Number(lastEventId));
    opened.onopen = resumes ? () => soon(Number.POSITIVE_INFINITY) : null;
    opened.onerror = () => {
      opened.close();
      setTimeout(() => refresh().then(connect), 2000);
    };
    source = opened;
  };
  document.addEventListener("visibilitychange", connect);
  connect();
}

export function startLive() {
  for (const part of all("[data-src]")) watcher.observe(part);
  if (document.body.dataset.live) follow(document.body.dataset.live);
}
