// From a view to the items that it lists. Cards, counts, curves and the CSV all come from `select`.

import { addressOf, OPENING } from "./address.js";
import { codesOf, compared, detections, imageCount, MODELS, settings, slices, traits, truth } from "./data.js";
import { remembering } from "./groups.js";
import { SHOWS } from "./shows.js";
import { Standing } from "./standing.js";

const picked = new Int32Array(truth.image.length + Math.max(...detections.map(({ image }) => image.length)));
/** @type {(key: string, make: () => Int32Array[]) => Int32Array[]} */
const selections = remembering(8);

/**
 * Returns each model's items: detections by falling score, then objects.
 * @param {View} view
 * @param {number} [image] Only this one's.
 * @returns {Int32Array[]}
 */
export function select(view, image = -1) {
  if (image >= 0 || Math.max(view.class, view.true, view.detected) >= 0) return selectAnew(view, image);
  // No index narrows this one, and the gallery and the totals ask for the same few.
  return selections(addressOf({ ...scopeOf(view), show: view.show, change: view.change, model: view.model }), () =>
    selectAnew(view, image),
  );
}

/** @param {View} view @param {number} image @returns {Int32Array[]} */
function selectAnew(view, image) {
  const standings = MODELS.map((model) => new Standing(view, model));
  const owner = view.model < 0 ? SHOWS[view.show].owner : view.model;
  const allowed = allowedImages(view);
  return MODELS.map((model) =>
    (owner ?? model) === model ? itemsOf(view, standings, model, allowed, image) : new Int32Array(),
  );
}

/**
 * @param {View} view
 * @param {Standing[]} standings
 * @param {number} model
 * @param {Uint8Array | null} allowed
 * @param {number} image
 */
function itemsOf(view, standings, model, allowed, image) {
  const [show, standing, found] = [SHOWS[view.show], standings[model], detections[model]];
  const { kept, verdicts } = standing;
  const meets = conditionOf(view, model);
  const label = Math.max(view.class, view.true, view.detected);
  const pairs = show.pairs?.(standing);
  let count = 0;
  // An index narrows the rows to look at. Whether one is listed does not depend on it.
  if (show.detection) {
    const rows = pairs
      ? [...pairs.keys()]
      : image >= 0
        ? found.byImage.of(image)
        : label >= 0
          ? verdicts.byClass.of(label)
          : null;
    for (let at = 0, end = rows?.length ?? kept; at < end; at++) {
      const row = rows ? rows[at] : at;
      if (row >= kept && !pairs) break;
      if (row >= kept || (image >= 0 && found.image[row] !== image) || (allowed && !allowed[found.image[row]]))
        continue;
      if (show.detection(standing, row) && (!meets || meets(row, pairs?.get(row) ?? verdicts.partner[row], true)))
        picked[count++] = row;
    }
  }
  if (show.object) {
    const own = show.byOwnClass ? Math.max(view.class, view.true) : view.true;
    const rows = image >= 0 ? truth.byImage.of(image) : own >= 0 ? truth.byClass.of(own) : null;
    for (let at = 0, end = rows?.length ?? truth.image.length; at < end; at++) {
      const object = rows ? rows[at] : at;
      if (allowed && !allowed[truth.image[object]]) continue;
      if (show.object(standing, object, standings) && (!meets || meets(standing.detectionOn(object), object, false)))
        picked[count++] = ~object;
    }
  }
  return picked.slice(0, count);
}

/**
 * The attributes and the slice that a view asks for, as a division and one of its codes.
 * @param {View} view
 */
function divisionsOf(view) {
  const values = view.where.flatMap(([name, value]) =>
    traits
      .filter((trait) => trait.name === name)
      .map((trait) => ({ ...trait, code: trait.values.find(([, text]) => text === value)?.[0] })),
  );
  return [...values, ...slices.filter((slice) => slice.name === view.slice).map((slice) => ({ ...slice, code: 1 }))];
}

/**
 * Returns the test of an item's two sides, or null if any pass.
 * @param {View} view
 * @param {number} model
 */
function conditionOf(view, model) {
  const wanted = divisionsOf(view)
    .filter(({ level }) => level !== "images")
    .map((each) => ({ ...each, codes: codesOf(each, model) }));
  if (Math.max(view.class, view.true, view.detected) < 0 && !wanted.length) return null;
  const [labels, { byOwnClass }] = [detections[model].label, SHOWS[view.show]];
  return (/** @type {number} */ row, /** @type {number} */ object, /** @type {boolean} */ isDetection) => {
    const [detected, labelled] = [row < 0 ? -1 : labels[row], object < 0 ? -1 : truth.label[object]];
    if ((view.true >= 0 && labelled !== view.true) || (view.detected >= 0 && detected !== view.detected)) return false;
    const isOfClass = byOwnClass
      ? view.class === (isDetection ? detected : labelled)
      : view.class === detected || view.class === labelled;
    if (view.class >= 0 && !isOfClass) return false;
    for (const { level, codes, code } of wanted) {
      const place = level === "objects" ? object : level === "detections" ? row : labelled < 0 ? detected : labelled;
      if (place < 0 || codes[place] !== code) return false;
    }
    return true;
  };
}

/** @type {(key: string, make: () => Uint8Array) => Uint8Array} */
const allowances = remembering(4);

/**
 * Flags the images that pass the view's filters, or returns null if all do.
 * @param {View} view
 */
function allowedImages(view) {
  const wanted = divisionsOf(view).filter(({ level }) => level === "images");
  if (!(wanted.length || view.search || view.pictured || view.change)) return null;
  return allowances(addressOf({ ...scopeOf(view), change: view.change }), () => {
    const [search, sign] = [view.search.toLowerCase(), view.change === "worse" ? 1 : -1];
    const [a, b] = view.change ? faultsByImage(view) : [];
    return Uint8Array.from(
      truth.names,
      (name, image) =>
        +(
          wanted.every((each) => codesOf(each, 0)[image] === each.code) &&
          (!search || name.toLowerCase().includes(search)) &&
          (!view.pictured || image in settings.pictures) &&
          (!view.change || Math.sign(b[image] - a[image]) === sign)
        ),
    );
  });
}

/**
 * The part of the set that a view is about, whatever it shows there and for whichever model.
 * @param {View} view
 * @returns {View}
 */
export function scopeOf(view) {
  const { show, change, model, layout, hits, ignored, page, open, focus } = OPENING;
  return { ...view, show, change, model, layout, hits, ignored, page, open, focus };
}

/** @param {number} model @param {Item} item */
export const imageOf = (model, item) => (item < 0 ? truth.image[~item] : detections[model].image[item]);

/** @param {number} model @param {Int32Array} items */
function countByImage(model, items, counts = new Int32Array(imageCount)) {
  for (let at = 0; at < items.length; at++) counts[imageOf(model, items[at])]++;
  return counts;
}

/** @type {(key: string, make: () => Int32Array[]) => Int32Array[]} */
const faults = remembering(2);

/**
 * Each model's false positives and missed objects together, for each image.
 * @param {View} view
 */
function faultsByImage(view) {
  return faults(addressOf(scopeOf(view)), () => {
    const [wrong, missed] = ["fp", "fn"].map((show) => select({ ...scopeOf(view), show }));
    return MODELS.map((model) => countByImage(model, missed[model], countByImage(model, wrong[model])));
  });
}

/**
 * Returns a view's items and their images: the worst first, or for two models those that differ most.
 * @param {View} view
 * @returns {Listing}
 */
export function listingOf(view) {
  const items = select(view);
  const counts = MODELS.map((model) => countByImage(model, items[model]));
  const allowed = allowedImages(view);
  const images = [];
  for (let image = 0; image < imageCount; image++) {
    if (view.show === "all" ? !allowed || allowed[image] : counts[0][image] || counts[counts.length - 1][image])
      images.push(image);
  }
  const weights = view.show === "mistakes" || view.show === "all" ? faultsByImage(view) : counts;
  const [first, last] = [weights[0], weights[compared ? 1 : 0]];
  images.sort((a, b) => Math.abs(last[b] - first[b]) - Math.abs(last[a] - first[a]) || last[b] - last[a] || a - b);
  return { items, images };
}

/** @param {Int32Array[]} items */
export const itemCount = (items) => items.reduce((sum, each) => sum + each.length, 0);
