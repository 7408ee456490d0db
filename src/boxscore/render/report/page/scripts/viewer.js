// One picture at full size, with a list of its shapes.

import { currentView, goTo, OPENING } from "./address.js";
import { compared, LETTERS, MODELS, settings, truth } from "./data.js";
import { byId, closest, html, inputById, queryAll, tableHead, tableRow, thousands } from "./dom.js";
import { detectedName, entriesOn, extentOf, labelledName, marksOf, scoreOf, STATES } from "./entries.js";
import { cardAt, cardCount, opened, pageSize, signed, talliesOf } from "./gallery.js";
import { closeUp, Scene, wholeOf } from "./scene.js";
import { Zoom } from "./zoom.js";

const SHAPES_IN_VIEW = 1500;
const MOST_ROWS = 1000;
const viewer = /** @type {HTMLDialogElement} */ (byId("viewer"));

/**
 * What is open.
 * @type {{ key: string, zoom: Zoom, entries: Entry[], rows: HTMLElement[], light: (key: string) => void } | null}
 */
let shown = null;
/**
 * The views of the cards before and after it.
 * @type {(View | null)[]}
 */
let neighbours = [];

/** @param {Entry} entry */
function entryRow(entry) {
  const verdict = signed(entry.state, entry.reason || STATES[entry.state]);
  const row = tableRow(
    verdict,
    detectedName(entry),
    labelledName(entry),
    scoreOf(entry),
    entry.overlap?.toFixed(2) ?? "",
  );
  row.tabIndex = -1;
  row.onclick = () => focusOn(currentView().focus === entry.key ? "" : entry.key);
  return row;
}

/** @param {View} view @param {string} key */
function build(view, key) {
  const { iou, scores, ignored } = view;
  const chosen = inputById("everything").checked ? { ...OPENING, iou, scores, ignored } : view;
  const tallies = talliesOf(chosen, view.open);
  const sides = MODELS.map((model) => {
    const { listed, context } = entriesOn(chosen, model, view.open);
    const [all, scene] = [[...listed, ...context], new Scene(view.open, marksOf(listed, context), SHAPES_IN_VIEW)];
    const entries = all.filter((entry, at) => at < MOST_ROWS || entry.key === view.focus);
    const rows = entries.map(entryRow);
    const table = html(
      "table",
      {},
      tableHead(["Verdict", "Detected", "Labelled", "Score", settings.overlap]),
      html("tbody", {}, ...rows),
    );
    const rest =
      all.length > entries.length
        ? `${thousands(all.length - entries.length)} more are not listed. Raise the score, or filter.`
        : "";
    const title = html("span", { class: "name" }, compared ? `${LETTERS[model]} · ${settings.models[model].name}` : "");
    const list = html(
      "div",
      { class: "list" },
      html("p", { class: "tally" }, title, ...tallies[model]),
      html("div", { class: "scroller" }, table, html("p", { class: "muted note" }, rest)),
    );
    return { scene, entries, rows, pane: html("div", { class: "pane" }, scene.frame, list) };
  });
  byId("viewer-name").textContent = truth.names[view.open];
  byId("viewer-body").replaceChildren(...sides.map(({ pane }) => pane));
  if (!viewer.open) viewer.showModal();
  if (!viewer.contains(document.activeElement) || shown === null) byId("viewer-body").focus();

  let lit = "";
  const zoom = new Zoom(
    wholeOf(view.open),
    sides.map(({ scene }) => scene.frame),
    () => {
      const pixels = sides[0].scene.frame.clientWidth;
      for (const { scene } of sides) scene.show(zoom.region, pixels, lit);
      byId("zoom-fit").textContent = `${zoom.factor.toFixed(zoom.factor < 10 ? 1 : 0)}×`;
    },
  );
  const light = (/** @type {string} */ entry) => {
    lit = entry;
    zoom.draw();
  };
  const [entries, rows] = [sides.flatMap((side) => side.entries), sides.flatMap((side) => side.rows)];
  rows.forEach((row, at) => {
    row.onmouseenter = () => light(entries[at].key);
    row.onmouseleave = () => light(currentView().focus);
  });
  return { key, zoom, entries, rows, light };
}

/** @param {string} focus */
const focusOn = (focus) => goTo({ ...currentView(), focus }, viewer);

/** @param {View} view @param {Listing} listing */
function placeIn(view, { items, images }) {
  if (view.layout !== "crops") return images.indexOf(view.open);
  const [model, item] = view.focus.split(".").map(Number);
  const at = items[model]?.indexOf(item) ?? -1;
  return at < 0 || model === items.length - 1 ? at : at + items[1].length;
}

/** @param {View} view @param {Listing} listing @param {string} key Tells whether what is listed has changed. */
export function drawViewer(view, listing, key) {
  if (view.open < 0) {
    if (viewer.open) viewer.close();
    return void (shown = null);
  }
  const own = `${key} ${view.open} ${inputById("everything").checked}`;
  const isNew = shown?.key !== own;
  const { zoom, entries, rows, light } = (shown = shown?.key === own ? shown : build(view, own));
  const at = entries.findIndex((entry) => entry.key === view.focus);
  zoom.region = at < 0 ? zoom.fitted : closeUp(view.open, extentOf(entries[at]), zoom.aspect, 1.2);
  light(view.focus);
  rows.forEach((row, place) => (row.ariaCurrent = place === at ? "true" : null));
  rows[at]?.scrollIntoView({ block: "nearest" });
  byId("viewer-entry").textContent =
    at < 0
      ? ""
      : queryAll("th, td", rows[at])
          .map((cell) => cell.textContent)
          .join(" ");

  const [place, count] = [placeIn(view, listing), cardCount(view, listing)];
  if (place < 0 && !isNew) return;
  neighbours = [place - 1, place + 1].map((other) =>
    place >= 0 && other >= 0 && other < count
      ? opened({ ...view, page: Math.floor(other / pageSize(view)) + 1 }, cardAt(view, listing, other))
      : null,
  );
  byId("viewer-place").textContent = place < 0 ? "" : `${thousands(place + 1)} of ${thousands(count)}`;
  ["previous", "next"].forEach((id, side) => (byId(id).ariaDisabled = String(!neighbours[side])));
}

/** @param {number} by */
function stepEntry(by) {
  const keys = ["", ...(shown?.entries.map(({ key }) => key) ?? [])];
  focusOn(keys.at((Math.max(keys.indexOf(currentView().focus), 0) + by) % keys.length) ?? "");
}

/** @param {number} side */
function stepCard(side) {
  const neighbour = neighbours[side];
  if (neighbour) goTo(neighbour, viewer);
}

/** @param {number} across @param {number} down */
const pan = (across, down) => shown?.zoom.adjust(1, undefined, [across / 8, down / 8]);

/** @type {Record<string, () => unknown>} */
const KEYS = {
  ArrowDown: () => stepEntry(1),
  ArrowUp: () => stepEntry(-1),
  ArrowLeft: () => stepCard(0),
  ArrowRight: () => stepCard(1),
  "Shift+ArrowLeft": () => pan(1, 0),
  "Shift+ArrowRight": () => pan(-1, 0),
  "Shift+ArrowUp": () => pan(0, 1),
  "Shift+ArrowDown": () => pan(0, -1),
  "+": () => shown?.zoom.adjust(1.5),
  "=": () => shown?.zoom.adjust(1.5),
  "-": () => shown?.zoom.adjust(1 / 1.5),
  0: () => shown?.zoom.moveTo(shown.zoom.fitted),
};

viewer.onkeydown = (event) => {
  const action = KEYS[event.shiftKey && event.key.startsWith("Arrow") ? `Shift+${event.key}` : event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
};
viewer.onclick = (event) => {
  const key = closest(event, "[data-key]")?.dataset.key;
  if (key) KEYS[key]();
  else if (event.target === viewer) viewer.close();
};
byId("close").onclick = () => viewer.close();
viewer.onclose = () => !viewer.open && currentView().open >= 0 && goTo({ ...currentView(), open: -1, focus: "" });
byId("everything").oninput = () => focusOn(currentView().focus);
