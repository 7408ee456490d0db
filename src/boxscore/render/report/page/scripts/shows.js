// The kinds of things that a view can show.

import { compared, settings, truth } from "./data.js";
import { ERROR_CODES, HIT, IGNORED, MISS, Standing } from "./standing.js";

/**
 * @typedef {object} Show
 * @property {string} title
 * @property {string} noun
 * @property {string} [group] Where the menu lists it. Without one, only links lead to it.
 * @property {(standing: Standing, row: number) => boolean} [detection] Which of the kept detections it lists.
 * @property {(standing: Standing, object: number, both: Standing[]) => boolean} [object] Which objects it lists.
 * @property {(standing: Standing) => Map<number, number>} [pairs] Its own detections, in order, and their objects.
 * @property {boolean} [byOwnClass] The class filter passes over the other side, as TP, FP and FN do.
 * @property {number} [owner] The one model that lists it, unless the view names the other.
 */

/** @type {NonNullable<Show["object"]>} */
const isUntouched = (standing, object) => standing.isMissed(object) && standing.detectionOn(object) < 0;
const LAST = settings.models.length - 1;

/** @type {[string, Show][]} */
const OF_A_TYPE = ERROR_CODES.slice(0, MISS).map((code, kind) => [
  code,
  {
    title: settings.errorNames[code],
    noun: "detection",
    group: "Error types",
    detection: (s, row) => s.kindOf(row) === kind,
  },
]);

/** @type {Record<string, Show>} */
const CHANGES = {
  lost: {
    title: "Found by A, missed by B",
    noun: "object",
    group: "Mistakes",
    owner: 1,
    byOwnClass: true,
    object: (_, o, [a, b]) => a.isFound(o) && b.isMissed(o),
  },
  gained: {
    title: "Missed by A, found by B",
    noun: "object",
    group: "Mistakes",
    owner: 0,
    byOwnClass: true,
    object: (_, o, [a, b]) => a.isMissed(o) && b.isFound(o),
  },
};

/** @type {Record<string, Show>} */
export const SHOWS = {
  mistakes: {
    title: "All mistakes",
    noun: "mistake",
    group: "Mistakes",
    detection: (s, row) => s.kindOf(row) < MISS,
    object: isUntouched,
  },
  fp: {
    title: "False positives",
    noun: "false positive",
    group: "Mistakes",
    byOwnClass: true,
    detection: (s, row) => s.isFalse(row),
  },
  fn: {
    title: "Missed objects",
    noun: "missed object",
    group: "Mistakes",
    byOwnClass: true,
    object: (s, o) => s.isMissed(o),
  },
  ...(compared ? CHANGES : {}),
  suspect: {
    title: "Suspect labels",
    noun: "suspect label",
    group: "Mistakes",
    pairs: ({ suspects }) => new Map(Array.from(suspects.detections, (row, at) => [row, suspects.objects[at]])),
    detection: () => true,
  },
  ...Object.fromEntries(OF_A_TYPE),
  Miss: { title: "Not detected", noun: "object", group: "Error types", object: isUntouched },
  hit: { title: "Hits", noun: "hit", group: "Others", byOwnClass: true, detection: (s, row) => s.kindOf(row) === HIT },
  objects: {
    title: "Objects to find",
    noun: "object",
    group: "Others",
    owner: LAST,
    byOwnClass: true,
    object: (_, o) => truth.wanted[o] === 1,
  },
  "ignored-objects": {
    title: "Ignored objects",
    noun: "ignored object",
    group: "Others",
    owner: LAST,
    object: (_, o) => !truth.wanted[o],
  },
  "ignored-detections": {
    title: "Ignored detections",
    noun: "ignored detection",
    group: "Others",
    detection: (s, row) => s.kindOf(row) === IGNORED,
  },
  all: {
    title: "Every image",
    noun: "hit or mistake|hits and mistakes",
    group: "Others",
    detection: (s, row) => s.kindOf(row) !== IGNORED,
    object: isUntouched,
  },
  confused: {
    title: "Matrix: taken for another class",
    noun: "object",
    pairs: (s) => s.verdicts.mixUps,
    detection: (s, row) => s.isMissed(s.verdicts.mixUps.get(row) ?? -1),
  },
  spurious: {
    title: "Matrix: background",
    noun: "false positive",
    byOwnClass: true,
    detection: (s, row) => s.isFalse(row) && !s.verdicts.mixUps.has(row),
  },
  overlooked: {
    title: "Matrix: missed",
    noun: "missed object",
    byOwnClass: true,
    object: (s, o) => s.isMissed(o) && !s.verdicts.mixedUp.has(o),
  },
};
