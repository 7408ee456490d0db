// Draws the view that the address holds, whenever that changes.

import { addressOf, currentView, OPENING } from "./address.js";
import { drawConfusion, drawCosts, drawLineCharts } from "./charts.js";
import { drawClassCounts, drawClassPanel } from "./classes.js";
import { drawControls } from "./controls.js";
import { downloadCsv } from "./csv.js";
import { loadOutlines, settings } from "./data.js";
import { byId, queryAll } from "./dom.js";
import { drawGallery, pageOf } from "./gallery.js";
import { remembering } from "./groups.js";
import { countWritten } from "./links.js";
import { listingOf } from "./selection.js";
import { loadVerdicts } from "./standing.js";
import { drawViewer } from "./viewer.js";

const PAUSE_EVERY_MS = 15;
/** @type {(key: string, make: () => Listing) => Listing} */
const listings = remembering(1);
/**
 * What each region of the page was last drawn for.
 * @type {Map<unknown, string>}
 */
const drawnFor = new Map();
const writtenLinks = queryAll("a[href]:has([data-count]), a[href][data-count]");
let latestTurn = 0;
let lastWidth = 0;

const pause = () => new Promise((resume) => setTimeout(resume));

async function render() {
  const [view, turn] = [currentView(), ++latestTurn];
  const closed = { ...view, open: -1, focus: "" };
  const width = (lastWidth = innerWidth);
  document.body.ariaBusy = "true";
  await loadVerdicts(view);
  if (turn !== latestTurn) return;
  const selected = addressOf({ ...closed, page: 1, layout: OPENING.layout });
  const listing = listings(selected, () => listingOf(view));
  await loadOutlines([...pageOf(view, listing).cards.map(({ image }) => image), ...(view.open < 0 ? [] : [view.open])]);
  if (turn !== latestTurn) return;

  drawControls(view);
  if (drawnFor.get(drawGallery) !== `${addressOf(closed)} ${width}`) {
    drawGallery(closed, listing);
    drawnFor.set(drawGallery, `${addressOf(closed)} ${width}`);
  }
  drawViewer(view, listing, `${selected} ${innerWidth} ${innerHeight}`);
  dispatchEvent(new Event("gallerydrawn"));
  await renderSummaries(view, turn, width);
}

/**
 * These follow the gallery, in short spells, so that the next filter need not wait for them.
 * @param {View} view
 * @param {number} turn
 * @param {number} width
 */
async function renderSummaries(view, turn, width) {
  const { iou, scores, model } = view;
  /** @type {[(view: View) => Iterable<unknown> | void, string][]} */
  const regions = [
    [drawClassPanel, `${view.class} ${iou} ${scores} ${width}`],
    [drawClassCounts, `${iou} ${scores}`],
    [drawLineCharts, `${width}`],
    [drawCosts, `${iou}`],
    [drawConfusion, `${iou} ${model}`],
  ];
  for (const name of queryAll("[data-overlap]")) name.textContent = `${settings.overlap} ${settings.ious[iou]}`;
  let resumed = -Infinity;
  const isOvertaken = async () => {
    if (performance.now() - resumed > PAUSE_EVERY_MS) resumed = await pause().then(() => performance.now());
    return turn !== latestTurn;
  };
  for (const [draw, key] of regions) {
    if (await isOvertaken()) return;
    if (drawnFor.get(draw) === key) continue;
    drawnFor.delete(draw);
    for (const _ of draw(view) ?? []) if (await isOvertaken()) return;
    drawnFor.set(draw, key);
  }
  await countWritten(writtenLinks.filter((link) => !link.dataset.value));
  if (turn === latestTurn) document.body.ariaBusy = "false";
}

addEventListener("viewchange", render);
// A phone changes the height when it scrolls or shows its keyboard.
addEventListener("resize", () => (innerWidth !== lastWidth || currentView().open >= 0) && render());
// Coming back to the page, a browser may put old values into the controls.
addEventListener("pageshow", render);
byId("download").onclick = () => downloadCsv(currentView());

const [arrival] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
if (location.hash.includes("=") && arrival?.type === "navigate") {
  addEventListener("gallerydrawn", () => byId("mistakes").scrollIntoView(), { once: true });
}
render();
