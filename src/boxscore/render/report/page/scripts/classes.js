// The class table, and the panel of the chosen class.

import { addressOf, ALL_SCORES, OPENING, refine } from "./address.js";
import { classCurve } from "./curve.js";
import { compared, detections, LETTERS, MODELS, settings } from "./data.js";
import { byId, byName, closest, html, inputById, percent, queryAll, tableHead, tableRow } from "./dom.js";
import { countLink, pointAt } from "./links.js";
import { drawPlot } from "./plot.js";
import { SHOWS } from "./shows.js";
import { ERROR_CODES, Standing } from "./standing.js";

const classBody = /** @type {HTMLTableElement} */ (byId("class-table")).tBodies[0];
const classHeadings = /** @type {HTMLTableCellElement[]} */ (queryAll("#class-table thead th"));
const visibleRows = () => [...classBody.rows].filter((row) => !row.hidden);

/** What is undefined comes last in either direction. */
function sortRows() {
  const column = classHeadings.findIndex((heading) => heading.ariaSort);
  if (column < 0) return;
  const sign = classHeadings[column].ariaSort === "ascending" ? 1 : -1;
  const keyed = [...classBody.rows].map((row) => {
    const cell = row.cells[column];
    return { row, text: cell.textContent ?? "", value: Number((cell.querySelector("a") ?? cell).dataset.value) };
  });
  keyed.sort((a, b) =>
    column ? +isNaN(a.value) - +isNaN(b.value) || sign * (a.value - b.value) : sign * byName(a.text, b.text),
  );
  if (keyed.some(({ row }, at) => row !== classBody.rows[at])) classBody.append(...keyed.map(({ row }) => row));
}

/** @param {HTMLElement} heading */
function sortBy(heading) {
  const first = heading.classList.contains("count") ? "descending" : "ascending";
  const direction = heading.ariaSort ? (heading.ariaSort === "ascending" ? "descending" : "ascending") : first;
  for (const other of classHeadings) other.ariaSort = other === heading ? direction : null;
  sortRows();
}

/**
 * One row at a time takes the Tab key; the arrow keys move between them.
 * @param {HTMLElement | undefined} row
 */
function makeTabStop(row) {
  for (const stop of queryAll("[tabindex='0']", classBody)) stop.tabIndex = -1;
  for (const stop of row ? queryAll("button, a", row) : []) stop.tabIndex = 0;
}

/**
 * The counts follow the score and the overlap, but not the other filters. Yields after each row, as there may be many.
 * @param {View} view
 */
export function* drawClassCounts({ iou, scores }) {
  byId("class-score").textContent = String(scores[0]);
  for (const row of [...classBody.rows]) {
    for (const link of queryAll("a", row))
      pointAt(link, { ...OPENING, iou, scores, class: Number(row.dataset.class), show: link.dataset.show ?? "" });
    yield;
  }
  sortRows();
}

/** @param {View} view @param {number} label @param {number} model */
function adviceFor(view, label, model) {
  const [threshold, outcome] = detections[model].advice[label] ?? [null, ""];
  const title = compared ? `Threshold for ${LETTERS[model]}: ` : "Suggested threshold: ";
  const use = html("button", { class: "action" }, "Use it");
  use.hidden = threshold === null || threshold < ALL_SCORES[model] || threshold === view.scores[model];
  use.onclick = () => refine({ class: label, scores: view.scores.with(model, threshold ?? 0) });
  const where = view.iou && threshold !== null ? `At ${settings.overlap} ${settings.ious[0]}. ` : "";
  return html(
    "p",
    {},
    title,
    html("b", {}, String(threshold ?? "none")),
    use,
    html("span", { class: "muted" }, where + outcome),
  );
}

/** @param {View} view */
export function drawClassPanel(view) {
  const label = view.class < 0 ? Number(classBody.rows[0]?.dataset.class) : view.class;
  if (isNaN(label)) return;
  const chosen = [...classBody.rows].find((row) => Number(row.dataset.class) === label);
  classBody.querySelector("[aria-current]")?.removeAttribute("aria-current");
  chosen?.setAttribute("aria-current", "true");
  makeTabStop(chosen && !chosen.hidden ? chosen : visibleRows()[0]);

  const verdicts = MODELS.map((model) => new Standing(view, model).verdicts);
  const own = { ...OPENING, iou: view.iou, scores: view.scores, class: label };
  byId("class-name").textContent = settings.classes[label];
  const aps = verdicts.map(({ classAps }) => percent(classAps[label]));
  byId("class-ap").textContent = `AP ${aps.join(" to ")} at ${settings.overlap} ${settings.ious[view.iou]}`;
  drawPlot(byId("class-curve"), classCurve(view, label), 220);
  byId("class-advice").replaceChildren(...MODELS.map((model) => adviceFor(view, label, model)));
  const rows = ERROR_CODES.map((show, kind) => {
    const cells = MODELS.flatMap((model) => [
      countLink({ ...own, show, scores: ALL_SCORES, model: compared ? model : -1 }),
      percent(verdicts[model].classCosts[ERROR_CODES.length * label + kind]),
    ]);
    return tableRow(SHOWS[show].title, ...(compared ? [] : [countLink({ ...own, show })]), ...cells);
  });
  const everyScore = settings.models.some(({ isCut }) => isCut) ? "All held" : "All scores";
  const titles = compared
    ? [everyScore, "A", "AP cost", "B", "AP cost"]
    : ["Mistakes", `≥ ${view.scores[0]}`, everyScore, "AP cost"];
  byId("class-mistakes").replaceChildren(tableHead(titles), html("tbody", {}, ...rows));
  byId("class-link").setAttribute("href", addressOf(own));
}

/** @param {HTMLElement} row */
const chooseClass = (row) => refine({ class: Number(row.dataset.class), true: -1, detected: -1 }, classBody);

for (const heading of classHeadings) heading.onclick = () => sortBy(heading);
classBody.onclick = (event) => {
  const row = closest(event, "tr");
  if (row && !closest(event, "a")) chooseClass(row);
};
classBody.onkeydown = (event) => {
  const rows = visibleRows();
  const at = rows.findIndex((row) => row === closest(event, "tr"));
  const next = rows[{ ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: rows.length - 1 }[event.key] ?? -1];
  if (!next) return;
  event.preventDefault();
  chooseClass(next);
  next.querySelector("button")?.focus();
};
byId("search").oninput = () => {
  const wanted = inputById("search").value.trim().toLowerCase();
  for (const row of classBody.rows) row.hidden = !row.cells[0].textContent?.toLowerCase().includes(wanted);
  byId("no-class").hidden = visibleRows().length > 0;
  makeTabStop(visibleRows()[0]);
};
sortRows();
