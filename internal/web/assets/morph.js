/**
 * Makes an element like another, and keeps every node that can stay. What a
 * visitor did stays too: typing, ticks, focus, folds, and parts loaded since.
 * @param {Element} have
 * @param {Element} want
 */
export function morph(have, want) {
  if (have.hasAttribute("data-src") && want.hasAttribute("data-src") && samePart(have, want)) {
    const version = want.getAttribute("data-version") ?? "";
    if (have.getAttribute("data-version") !== version) {
      have.setAttribute("data-version", version);
      have.setAttribute("data-stale", "");
    }
    return;
  }
  for (const { name } of [...have.attributes]) {
    if (name !== "open" && !want.hasAttribute(name)) have.removeAttribute(name);
  }
  for (const { name, value } of want.attributes) {
    if (name !== "open" && have.getAttribute(name) !== value) have.setAttribute(name, value);
  }
  // isEqualNode does not look into a template, so its data-version must tell when it changes.
  if (have instanceof HTMLTemplateElement && want instanceof HTMLTemplateElement) have.content.replaceChildren(want.content);
  else morphChildren(have, want);
}

/**
 * A part's address gains parameters at its end as the visitor unfolds more of it.
 * @param {Element} have
 * @param {Element} want
 */
function samePart(have, want) {
  return `${have.getAttribute("data-src")}&`.startsWith(`${want.getAttribute("data-src")}&`);
}

/**
 * @param {Element} have
 * @param {Element} want
 */
export function morphChildren(have, want) {
  const wanted = [...want.childNodes];
  const ids = new Set(wanted.map(idOf));
  /** @type {Map<string, ChildNode>} */
  const byID = new Map();
  for (const child of [...have.childNodes]) {
    if (!ids.has(idOf(child))) child.remove();
    else if (idOf(child)) byID.set(idOf(child), child);
  }
  let at = have.firstChild;
  for (const next of wanted) {
    let match = byID.get(idOf(next));
    byID.delete(idOf(next));
    if (!idOf(next) && at && !idOf(at) && at.nodeName === next.nodeName) match = at;
    if (!match) {
      have.insertBefore(next, at);
      continue;
    }
    // Dropping what lies between, and not moving the match, keeps its focus and scroll.
    while (at && at !== match && !idOf(at)) at = drop(at);
    if (match === at) at = at.nextSibling;
    else have.insertBefore(match, at);
    if (match.isEqualNode(next)) continue;
    if (match instanceof Element && next instanceof Element) morph(match, next);
    else match.nodeValue = next.nodeValue;
  }
  while (at) at = drop(at);
}

/** @param {ChildNode} node */
function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}

/** @param {Node} node */
function idOf(node) {
  return node instanceof Element ? (node.getAttribute("id") ?? "") : "";
}
