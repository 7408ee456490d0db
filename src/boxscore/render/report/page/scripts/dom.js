// Building elements and wording numbers. Children are nodes or text, never markup.

/** @typedef {Record<string, string | number | boolean>} Attributes */

/** @template {Element} E @param {E} node @param {Attributes} attributes @param {(Node | string)[]} children */
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
  node.append(...children);
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function html(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {(Node | string)[]} children
 */
export function svg(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * The security policy forbids the `style` attribute.
 * @template {HTMLElement} E
 * @param {E} node
 * @param {Attributes} properties
 */
export function styled(node, properties) {
  for (const [name, value] of Object.entries(properties)) node.style.setProperty(name, String(value));
  return node;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));
/** @param {string} selector @param {ParentNode} within */
export const queryAll = (selector, within = document) =>
  /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);
/** @param {Event} event @param {string} selector */
export const closest = (event, selector) =>
  /** @type {HTMLElement | null} */ (/** @type {Element} */ (event.target).closest(selector));

/** @param {Node | string} heading @param {(Node | string)[]} cells */
export const tableRow = (heading, ...cells) =>
  html("tr", {}, html("th", { scope: "row" }, heading), ...cells.map((cell) => html("td", {}, cell)));
/** @param {string[]} titles */
export const tableHead = (titles) =>
  html("thead", {}, html("tr", {}, ...titles.map((title) => html("th", { scope: "col" }, title))));

export const thousands = new Intl.NumberFormat("en").format;
export const byName = new Intl.Collator("en", { numeric: true }).compare;
/** @param {number} count @param {string} noun A singular, or a singular and a plural with | between them. */
export const nounFor = (count, noun) => (count === 1 ? noun.split("|")[0] : (noun.split("|")[1] ?? `${noun}s`));
/** @param {number | null} share */
export const percent = (share) =>
  share === null || isNaN(share) ? "–" : (100 * share).toFixed(1).replace("-0.0", "0.0");
/** @param {number} score */
export function scoreText(score) {
  const size = Math.abs(score);
  return size < 1e6 && (size >= 0.01 || !size) ? score.toFixed(2) : score.toPrecision(2);
}
/** @param {number} value @param {number} low @param {number} high */
export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
