// Items with both of their sides, in words and as shapes to draw.

import { boxOf, detections, outlinesOf, settings, truth } from "./data.js";
import { scoreText } from "./dom.js";
import { imageOf, scopeOf, select } from "./selection.js";
import { SHOWS } from "./shows.js";
import { CLS, ERROR_CODES, HIT, IGNORED, MISS, Standing } from "./standing.js";

/** @type {Record<State, string>} */
export const GLYPHS = { hit: "✓", wrong: "✕", missed: "?", labelled: "○", ignored: "–" };
/** @type {Record<State, string>} */
export const STATES = {
  hit: "Hit",
  wrong: "False positive",
  missed: "Missed",
  labelled: "Labelled",
  ignored: "Ignored",
};
/** @type {Record<string, string>} */
const DOUBTS = {
  "wrong-class": "Label may have the wrong class",
  misplaced: "Label may be misplaced",
  unlabelled: "Label may be missing",
};

/**
 * Returns a function that describes the items which a view lists for a model.
 * @param {View} view
 * @param {number} model
 */
export function describer(view, model) {
  const standing = new Standing(view, model);
  const { partner, overlap } = standing.verdicts;
  const pairs = SHOWS[view.show].pairs?.(standing);

  /** @param {Item} item @param {number} kind @param {number} below */
  function reasonFor(item, kind, below) {
    if (view.show === "suspect") return DOUBTS[standing.suspects.kinds[standing.suspects.detections.indexOf(item)]];
    if (kind === MISS)
      return below < 0 ? SHOWS.Miss.title : `Score too low: ${scoreText(detections[model].score[below])}`;
    return settings.errorNames[ERROR_CODES[kind]] ?? "";
  }

  /** @param {Item} item @returns {Entry} */
  return (item) => {
    const detection = item < 0 ? standing.detectionOn(~item) : item;
    const kind =
      view.show === "confused"
        ? CLS
        : detection >= 0
          ? standing.kindOf(detection)
          : truth.wanted[~item]
            ? MISS
            : IGNORED;
    const object = item < 0 ? ~item : (pairs?.get(item) ?? (kind === IGNORED ? -1 : partner[item]));
    const ofDetection = kind === HIT ? "hit" : kind === IGNORED ? "ignored" : "wrong";
    const ofObject = object >= 0 && standing.isMissed(object) ? "missed" : kind === IGNORED ? "ignored" : "labelled";
    const below = kind === MISS ? standing.finderOf(object) : -1;
    const measured = Math.max(detection, below);
    return {
      key: `${model}.${item}`,
      model,
      image: imageOf(model, item),
      detection,
      object,
      state: item < 0 && kind !== HIT ? ofObject : ofDetection,
      sides: [ofDetection, ofObject],
      error: ERROR_CODES[kind] ?? "",
      reason: reasonFor(item, kind, below),
      below,
      overlap: measured >= 0 && object >= 0 && partner[measured] === object ? overlap[measured] / 100 : null,
    };
  };
}

/**
 * What a picture shows of one model: the listed entries, and around them those that the legend has on.
 * @param {View} view
 * @param {number} model
 * @param {number} image
 */
export function entriesOn(view, model, image) {
  const entriesOf = (/** @type {View} */ chosen) =>
    Array.from(select({ ...chosen, model }, image)[model], describer(chosen, model));
  const listed = entriesOf({ ...view, change: "" });
  const around = [
    ...(view.hits && view.show === "mistakes" ? ["hit"] : []),
    ...(view.ignored ? ["ignored-objects", "ignored-detections"] : []),
  ];
  const taken = new Set(listed.map(({ key }) => key));
  const context = around.flatMap((show) => entriesOf({ ...scopeOf(view), show })).filter(({ key }) => !taken.has(key));
  return { listed, context };
}

/** @param {Entry} entry */
export const detectedName = ({ model, detection }) =>
  detection < 0 ? "" : settings.classes[detections[model].label[detection]];
/** @param {Entry} entry */
export const labelledName = ({ object }) => (object < 0 ? "" : settings.classes[truth.label[object]]);
/** @param {Entry} entry */
export const scoreOf = ({ model, detection }) => (detection < 0 ? "" : scoreText(detections[model].score[detection]));
/** @param {Entry} entry */
export const overlapOf = ({ overlap }) => (overlap === null ? "" : `${settings.overlap} ${overlap.toFixed(2)}`);
/** @param {string[]} phrases */
export const dotted = (...phrases) => phrases.filter(Boolean).join(" · ");

/**
 * The box around both sides.
 * @param {Entry} entry
 * @returns {Box}
 */
export function extentOf({ model, detection, object }) {
  const boxes = [
    ...(detection < 0 ? [] : [boxOf(detections[model], detection)]),
    ...(object < 0 ? [] : [boxOf(truth, object)]),
  ];
  const [a, b] = [boxes[0], boxes[boxes.length - 1]];
  return [Math.min(a[0], b[0]), Math.min(a[1], b[1]), Math.max(a[2], b[2]), Math.max(a[3], b[3])];
}

/**
 * Returns the shapes of entries, each object once.
 * @param {Entry[]} listed
 * @param {Entry[]} [context]
 * @returns {Mark[]}
 */
export function marksOf(listed, context = []) {
  /** @type {Mark[]} */
  const marks = [];
  /** @type {Map<number, Mark>} */
  const ofObjects = new Map();
  [...listed, ...context].forEach((entry, at) => {
    const { key, model, image, detection, object, sides } = entry;
    const [isContext, reason] = [at >= listed.length, entry.reason.toLowerCase()];
    if (detection >= 0) {
      const brief = `${GLYPHS[sides[0]]} ${detectedName(entry)} ${scoreOf(entry)}`;
      const labels = isContext ? [brief] : [dotted(brief, reason), brief];
      const outline = outlinesOf(image)?.detections[model][detection];
      marks.push({
        keys: [key],
        state: sides[0],
        box: boxOf(detections[model], detection),
        outline,
        labels,
        isContext,
      });
    }
    if (object < 0) return;
    if (ofObjects.has(object)) return ofObjects.get(object)?.keys.push(key);
    const brief = `${GLYPHS[sides[1]]} ${labelledName(entry)}`;
    const labels = sides[0] === "hit" ? [] : [dotted(brief, entry.below < 0 ? "" : reason), brief];
    const mark = {
      keys: [key],
      state: sides[1],
      box: boxOf(truth, object),
      outline: outlinesOf(image)?.objects[object],
      labels,
      isContext,
    };
    marks.push(mark);
    ofObjects.set(object, mark);
  });
  return marks;
}
