// The selection as CSV, in the columns of `boxscore mistakes`.

import { boxOf, codesOf, compared, detections, loadPart, MODELS, settings, traits, truth } from "./data.js";
import { html } from "./dom.js";
import { describer } from "./entries.js";
import { select } from "./selection.js";

const CORNERS = ["xmin", "ymin", "xmax", "ymax"];
/** @type {Record<State, string>} */
const VERDICTS = { hit: "tp", labelled: "tp", wrong: "fp", missed: "fn", ignored: "ignored" };

/**
 * Quotes text, and guards what a spreadsheet would run as a formula.
 * @param {string} text
 */
function textCell(text) {
  const guarded = /^'*[=+\-@\t\r]/.test(text) && !/^-[\d.]+$/.test(text) ? `'${text}` : text;
  return /[",;\r\n]/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}

/** @param {Shapes} shapes @param {Int32Array} numbers @param {number} row */
const sideCells = (shapes, numbers, row) =>
  row < 0 ? ["", "", "", "", ""] : [numbers[row], ...boxOf(shapes, row).map((end) => +end.toPrecision(12))];

/**
 * Undoes the steps in which the rows' numbers travel.
 * @param {Column} steps
 * @param {Int32Array} rows
 */
function sourceRows(steps, rows) {
  const numbers = new Int32Array(rows.length);
  rows.reduce((last, row, at) => (numbers[row] = last + steps[at]), 0);
  return numbers;
}

/** @param {View} view */
export async function downloadCsv(view) {
  /** @type {Record<string, Column>} */
  const sources = await loadPart("sources");
  const objectRows = sourceRows(sources.objects, truth.byImage.rows);
  const attributes = traits
    .filter((trait) => trait.isAttribute)
    .map((trait) => ({
      ...trait,
      cells: new Map(trait.values.map(([code, text]) => [code, text === "(none)" ? "" : textCell(text)])),
    }));
  const [classes, names] = [settings.classes.map(textCell), truth.names.map(textCell)];
  const fixed = [
    ...(compared ? ["model"] : []),
    "verdict",
    "error",
    "image",
    "true_class",
    "detected_class",
    "score",
    "iou",
    "object",
    ...CORNERS.map((name) => `true_${name}`),
    "detection",
    ...CORNERS.map((name) => `detected_${name}`),
  ];
  const lines = [
    `${[...fixed, ...attributes.map(({ name }) => textCell(fixed.includes(name) ? `attribute_${name}` : name))]}\r\n`,
  ];
  const selected = select(view);
  for (const model of MODELS) {
    const [found, describe] = [detections[model], describer(view, model)];
    const foundRows = sourceRows(sources[`detections${model}`], found.byImage.rows);
    for (const item of selected[model]) {
      const { state, error, image, object, overlap, detection, below } = describe(item);
      const row = Math.max(detection, below);
      const places = {
        images: image,
        objects: object,
        detections: row,
        classes: object < 0 ? found.label[row] : truth.label[object],
      };
      const cells = [
        ...(compared ? [textCell(settings.models[model].name)] : []),
        VERDICTS[state],
        error,
        names[image],
        classes[truth.label[object]],
        classes[found.label[row]],
        found.score[row],
        overlap,
        ...sideCells(truth, objectRows, object),
        ...sideCells(found, foundRows, row),
        ...attributes.map((trait) => trait.cells.get(codesOf(trait, model)[places[trait.level]])),
      ];
      lines.push(`${cells}\r\n`);
    }
  }
  // The byte order mark tells a spreadsheet that this is UTF-8.
  const href = URL.createObjectURL(new Blob([`\ufeff${lines.join("")}`], { type: "text/csv" }));
  html("a", { href, download: `boxscore-${view.show}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
