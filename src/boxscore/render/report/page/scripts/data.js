// The page's data. Parts come by name, out of the file or from the server.

import { byId } from "./dom.js";
import { Groups } from "./groups.js";
import { fromBase64, unpacked } from "./packing.js";

/** @type {Settings} */
export const settings = JSON.parse(byId("data").textContent ?? "");
export const MODELS = settings.models.map((_, model) => model);
export const compared = MODELS.length > 1;
export const LETTERS = "AB";

/** @type {Map<string, Promise<any>>} */
const asked = new Map();
/**
 * The parts that have arrived.
 * @type {Map<string, any>}
 */
export const parts = new Map();

/** @param {string} name */
async function readPart(name) {
  try {
    const response = settings.served
      ? await fetch(`parts/${name}`)
      : new Response(fromBase64(byId(`part/${name}`).textContent ?? ""));
    parts.set(name, await unpacked(response));
    byId("trouble").hidden = true;
    return parts.get(name);
  } catch (error) {
    asked.delete(name);
    byId("trouble").hidden = false;
    throw error;
  }
}

/** @param {string} name */
export function loadPart(name) {
  if (!asked.has(name)) asked.set(name, readPart(name));
  return /** @type {Promise<any>} */ (asked.get(name));
}

/** @type {[TruthPart, TraitsPart, DetectionsPart[], unknown]} */
const [truthPart, traitsPart, detectionsParts] = await Promise.all([
  loadPart("truth"),
  loadPart("traits"),
  Promise.all(MODELS.map((model) => loadPart(`detections/${model}`))),
  Promise.all(MODELS.map((model) => loadPart(`verdicts/${model}/0`))),
]);

export const imageCount = truthPart.names.length;
export const truth = {
  ...truthPart,
  byImage: new Groups(imageCount, truthPart.image),
  byClass: new Groups(settings.classes.length, truthPart.label),
};
export const detections = detectionsParts.map((part) => ({ ...part, byImage: new Groups(imageCount, part.image) }));
export const { traits, slices } = traitsPart;

/** @param {Division} division @param {number} model */
export const codesOf = ({ columns }, model) =>
  traitsPart[/** @type {`codes${string}`} */ (columns[model] ?? columns[0])];

/** @param {Shapes} shapes @param {number} row @returns {Box} */
export function boxOf({ left, top, width, height }, row) {
  const { step } = truth;
  return [left[row] * step, top[row] * step, (left[row] + width[row]) * step, (top[row] + height[row]) * step];
}

/** @param {number} image */
export const sizeOf = (image) => [truth.sizes[2 * image], truth.sizes[2 * image + 1]];

/** @param {number} image */
export function pictureOf(image) {
  return image in settings.pictures ? settings.pictures[image] || `pictures/${image}` : null;
}

/** @param {number} image */
const blockOf = (image) => `outlines/${Math.floor(image / settings.block)}`;
/** @param {number[]} images */
export const loadOutlines = (images) => Promise.all(settings.block ? images.map(blockOf).map(loadPart) : []);
/** @param {number} image @returns {OutlinesPart | undefined} */
export const outlinesOf = (image) => parts.get(blockOf(image));
