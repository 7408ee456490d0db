// The charts: those that Python defines, and the two whose counts are links.

import { ALL_SCORES, OPENING } from "./address.js";
import { compared, LETTERS, MODELS, settings } from "./data.js";
import { byId, html, percent, queryAll, styled, tableRow } from "./dom.js";
import { countLink } from "./links.js";
import { drawPlot } from "./plot.js";
import { ERROR_CODES, Standing } from "./standing.js";

export function drawLineCharts() {
  queryAll("[data-chart]").forEach((container, at) => drawPlot(container, settings.charts[at]));
}

/** @param {View} view */
export function* drawCosts(view) {
  const costs = MODELS.map((model) => new Standing(view, model).verdicts.costs);
  const longest = Math.max(0.01, ...costs.flat().map((cost) => cost ?? 0));
  const rows = [];
  for (const [kind, show] of ERROR_CODES.entries()) {
    const bars = MODELS.map((model) => {
      const bar = styled(html("i", { class: model ? "orange" : "blue" }), {
        "--share": Math.max(costs[model][kind] ?? 0, 0) / longest,
      });
      const link = countLink({ ...OPENING, iou: view.iou, scores: ALL_SCORES, show, model: compared ? model : -1 });
      return html(
        "p",
        { class: "cost-bar" },
        compared ? html("small", {}, LETTERS[model]) : "",
        bar,
        html("span", {}, `${percent(costs[model][kind])} (`, link, ")"),
      );
    });
    rows.push(tableRow(settings.errorNames[show], html("div", {}, ...bars)));
    yield;
  }
  byId("costs").replaceChildren(...rows);
}

/**
 * The matrix is of one model at its best score, as `boxscore errors` gives it.
 * @param {View} view
 */
export function* drawConfusion(view) {
  const model = view.model < 0 ? MODELS.length - 1 : view.model;
  const labels = new Standing(view, model).verdicts.busiest.filter((label) => settings.presentClasses.includes(label));
  const base = { ...OPENING, iou: view.iou, model: compared ? model : -1 };
  /** @param {number} row @param {number} column Either is -1 for the background. @returns {View} */
  const cellView = (row, column) =>
    row < 0
      ? { ...base, show: "spurious", class: column }
      : column < 0
        ? { ...base, show: "overlooked", class: row }
        : row === column
          ? { ...base, show: "hit", class: row }
          : { ...base, show: "confused", true: row, detected: column };
  const nameOf = (/** @type {number} */ label, /** @type {string} */ otherwise) => {
    const name = settings.classes[label] ?? otherwise;
    return html("span", { title: name }, name);
  };
  const rows = [];
  for (const row of [...labels, -1]) {
    const links = [...labels, -1].map((column) => (row < 0 && column < 0 ? null : countLink(cellView(row, column))));
    const counts = links.map((link) => Number(link?.dataset.value ?? 0));
    const total = counts.reduce((sum, count) => sum + count, 0);
    const cells = links.map((link, at) => {
      if (!link || !counts[at]) return html("td", {});
      link.title = `${settings.classes[row] ?? "background"} → ${settings.classes[labels[at]] ?? "missed"}`;
      return styled(html("td", { class: labels[at] === row ? "right" : "mixed" }, link), {
        "--shade": `${8 + 50 * Math.sqrt(counts[at] / total)}%`,
      });
    });
    rows.push(html("tr", {}, html("th", { scope: "row" }, nameOf(row, "(background)")), ...cells));
    yield;
  }
  const head = html(
    "tr",
    {},
    html("td", {}),
    ...[...labels, -1].map((label) => html("th", { scope: "col" }, nameOf(label, "(missed)"))),
  );
  byId("confusion").replaceChildren(html("thead", {}, head), html("tbody", {}, ...rows));
  const cut =
    labels.length < settings.presentClasses.length ? ` The ${labels.length} classes with the most mistakes.` : "";
  byId("confusion-remark").textContent =
    `${compared ? `Model ${LETTERS[model]}, at` : "At"} scores of ${OPENING.scores[model]} or more.${cut}`;
}
