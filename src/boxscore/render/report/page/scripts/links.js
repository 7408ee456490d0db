// Links that carry a count. It is taken from the link's own address, so it is what following the link shows.

import { addressOf, currentView, goTo, viewAt } from "./address.js";
import { byId, closest, html, nounFor, thousands } from "./dom.js";
import { itemCount, listingOf, select } from "./selection.js";
import { loadVerdicts } from "./standing.js";

/**
 * Writes the count, and any `data-noun`, into a link's `data-count` element. Its verdicts must be loaded.
 * @param {HTMLElement} link
 */
function recount(link) {
  const view = viewAt(link.getAttribute("href") ?? "");
  const figure = /** @type {HTMLElement} */ (link.querySelector("[data-count]") ?? link);
  const count = figure.dataset.count === "images" ? listingOf(view).images.length : itemCount(select(view));
  figure.textContent = figure.dataset.noun
    ? `${thousands(count)} ${nounFor(count, figure.dataset.noun)}`
    : thousands(count);
  link.dataset.value = String(count);
}

/** @param {HTMLElement} link @param {View} view */
export function pointAt(link, view) {
  link.setAttribute("href", addressOf(view));
  recount(link);
  return link;
}

/** @param {View} view @param {string} [unit] `items` or `images`. */
export const countLink = (view, unit = "items") => pointAt(html("a", { "data-count": unit }), view);

/**
 * Counts the links that Python wrote into the page.
 * @param {HTMLElement[]} links
 */
export async function countWritten(links) {
  for (const link of links) {
    await loadVerdicts(viewAt(link.getAttribute("href") ?? ""));
    recount(link);
  }
}

addEventListener("click", (event) => {
  const link = closest(event, "a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const address = link.getAttribute("href") ?? "";
  if (!address.includes("=")) return byId(address.slice(1)).scrollIntoView();
  // How things are drawn is the reader's choice, and no part of what a link counted.
  const { layout, hits, ignored } = currentView();
  const view = viewAt(address);
  goTo({ ...view, layout, hits, ignored }, view.open < 0 ? null : byId("viewer"));
  if (view.open >= 0 || link.closest(".controls")) return;
  byId("mistakes").scrollIntoView();
  byId("status").focus({ preventScroll: true });
});
