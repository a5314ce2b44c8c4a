import { around, on } from "./dom.js";

/** @typedef {Record<string, any>} Fields */

/** An operation's refusal, or a failure to reach the server. */
export class Refusal extends Error {
  /**
   * @param {string} detail
   * @param {number} [status]
   * @param {string[]} [fields] The fields at fault.
   */
  constructor(detail, status = 0, fields = []) {
    super(detail);
    this.status = status;
    this.fields = fields;
  }
}

const signedOut = "You are signed out. Sign in again in another tab, and what you typed here stays.";

/**
 * @param {string} url
 * @param {RequestInit} [options]
 */
async function request(url, options) {
  const response = await fetch(url, { ...options, redirect: "manual" }).catch(() => {
    throw new Refusal("The server does not answer. Check that tribunal serve is running, and try again.");
  });
  if (response.type === "opaqueredirect" || response.status === 401) throw new Refusal(signedOut, 401);
  return response;
}

/**
 * Reads a page, or a part of one.
 * @param {string} url
 */
export async function read(url) {
  const response = await request(url);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (!response.ok) throw new Refusal(page.getElementById("problem")?.textContent ?? response.statusText, response.status);
  return page;
}

/** Counts the writes that were begun and that ended. A page read between the two is out of date. */
export const writes = { begun: 0, ended: 0, queue: Promise.resolve() };

/**
 * Calls an operation by its route, such as "POST /api/runs/{run_id}/notes".
 * Calls go out one at a time, so marks are stored in the order of their keys.
 * @param {string} route
 * @param {Fields} fields
 * @returns {Promise<Fields>}
 */
export function call(route, fields) {
  writes.begun++;
  const answer = writes.queue.then(() => send(route, fields));
  const end = () => void writes.ended++;
  writes.queue = answer.then(end, end);
  return answer;
}

/**
 * @param {string} route
 * @param {Fields} fields
 */
async function send(route, fields) {
  const [method, pattern] = route.split(" ");
  const body = method === "DELETE" ? null : JSON.stringify(fields);
  const response = await request(fill(pattern, fields), { method, body, headers: { "Content-Type": "application/json" } });
  const answer = await response.json().catch(() => ({ detail: response.statusText }));
  if (!response.ok) throw new Refusal(answer.detail, response.status, answer.fields);
  return answer;
}

/**
 * Puts fields in place of the names in a path's braces.
 * @param {string} pattern
 * @param {Fields} fields
 */
export function fill(pattern, fields) {
  return pattern.replace(/{(\w+)}/g, (_, name) => encodeURIComponent(fields[name]));
}

// A link waits for the marks that are on their way, so the next page has them.
on("click", "a[href]", async (link, event) => {
  if (writes.begun === writes.ended || around(link, "#list") || event.metaKey || event.ctrlKey || event.shiftKey) return;
  event.preventDefault();
  await writes.queue;
  link.click();
});
addEventListener("beforeunload", (event) => {
  if (writes.begun > writes.ended) event.preventDefault();
});
