// What one model's rows are at one overlap and one score. Python has matched them; this only looks them up.

import { detections, loadPart, MODELS, parts, settings, truth } from "./data.js";
import { Groups, remembering } from "./groups.js";

// A detection's kind is its error type, or one of the last three. `parts.py` explains UNLABELLED.
export const [CLS, LOC, MISS, HIT, IGNORED, UNLABELLED] = [0, 1, 5, 6, 7, 8];
export const ERROR_CODES = Object.keys(settings.errorNames);
const NEVER = 2 ** 30 - 1;

/**
 * Loads what a `Standing` needs for a view.
 * @param {View} view
 */
export function loadVerdicts({ iou, show }) {
  const names = MODELS.flatMap((model) => [
    `verdicts/${model}/${iou}`,
    ...(show === "suspect" ? [`suspects/${model}`] : []),
  ]);
  return Promise.all(names.map(loadPart));
}

/** @param {Column} keys @param {Column} values */
const pairsOf = (keys, values) => new Map(Array.from(keys, (key, at) => [key, values[at]]));

/**
 * The verdicts at one overlap, which hold for every score.
 * @param {number} model
 * @param {number} iou
 */
function indexed(model, iou) {
  /** @type {VerdictsPart[]} */
  const [first, own] = [0, iou].map((place) => parts.get(`verdicts/${model}/${place}`));
  const { image, label } = detections[model];
  const [count, objects] = [image.length, truth.image.length];
  const [kind, overlap] = [new Uint8Array(count), new Uint8Array(count)];
  const [partner, otherLabel] = [new Int32Array(count).fill(-1), new Int32Array(count).fill(-1)];
  const [finder, claimant] = [new Int32Array(objects).fill(NEVER), new Int32Array(objects).fill(NEVER)];
  const ofFirst = iou ? ~0 : 0;
  // Backwards, so that an object's claimant is the one with the highest score.
  for (let row = count - 1; row >= 0; row--) {
    kind[row] = own.kind[row] ^ (first.kind[row] & ofFirst);
    const place = own.partner[row] ^ (first.partner[row] & ofFirst);
    if (!place) continue;
    overlap[row] = own.overlap[row] ^ (first.overlap[row] & ofFirst);
    const object = (partner[row] = truth.byImage.starts[image[row]] + place - 1);
    if (truth.label[object] !== label[row]) otherLabel[row] = truth.label[object];
    if (kind[row] === HIT) finder[object] = row;
    else if (kind[row] === CLS || kind[row] === LOC || kind[row] === UNLABELLED) claimant[object] = row;
  }
  const byClass = new Groups(settings.classes.length, label, otherLabel);
  return {
    ...own,
    kind,
    overlap,
    partner,
    finder,
    claimant,
    byClass,
    mixUps: pairsOf(own.takers, own.taken),
    mixedUp: new Set(own.taken),
  };
}

/** @type {(key: string, make: () => ReturnType<typeof indexed>) => ReturnType<typeof indexed>} */
const indexes = remembering(3 * MODELS.length);

export class Standing {
  /** @param {View} view @param {number} model */
  constructor(view, model) {
    this.model = model;
    this.verdicts = indexes(`${model}/${view.iou}`, () => indexed(model, view.iou));
    /** The threshold keeps the rows before this one. */
    this.kept = countAtLeast(detections[model].score, view.scores[model]);
  }

  /** @returns {SuspectsPart} */
  get suspects() {
    return parts.get(`suspects/${this.model}`);
  }

  /** @param {number} object */
  isFound(object) {
    return this.verdicts.finder[object] < this.kept;
  }

  /** @param {number} object */
  isMissed(object) {
    return truth.wanted[object] === 1 && !this.isFound(object);
  }

  /**
   * The kept detection that found an object, or else that tried to; else -1.
   * @param {number} object
   */
  detectionOn(object) {
    const row = this.isFound(object) ? this.verdicts.finder[object] : this.verdicts.claimant[object];
    return row < this.kept ? row : -1;
  }

  /**
   * The detection that found an object at any score; else -1.
   * @param {number} object
   */
  finderOf(object) {
    return this.verdicts.finder[object] === NEVER ? -1 : this.verdicts.finder[object];
  }

  /** @param {number} row */
  isFalse(row) {
    return this.verdicts.kind[row] < MISS;
  }

  /**
   * An error type, HIT or IGNORED.
   * @param {number} row
   */
  kindOf(row) {
    const kind = this.verdicts.kind[row];
    if (kind !== UNLABELLED) return kind;
    return this.detectionOn(this.verdicts.partner[row]) === row ? CLS : IGNORED;
  }
}

/** @param {Column} falling @param {number} threshold */
function countAtLeast(falling, threshold) {
  let [low, high] = [0, falling.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (falling[middle] >= threshold) low = middle + 1;
    else high = middle;
  }
  return low;
}
