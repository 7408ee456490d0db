// The view, which lives in the address, so that Back, reload and links work. Nothing else holds state.

import { compared, imageCount, LETTERS, MODELS, settings, slices, traits } from "./data.js";
import { SHOWS } from "./shows.js";

/** @type {View} */
export const OPENING = {
  show: "mistakes",
  class: -1,
  true: -1,
  detected: -1,
  where: [],
  slice: "",
  search: "",
  pictured: false,
  change: "",
  model: -1,
  iou: settings.openingIou,
  scores: settings.models.map((model) => model.best),
  layout: "pictures",
  hits: true,
  ignored: false,
  page: 1,
  open: -1,
  focus: "",
};
export const ALL_SCORES = settings.models.map((model) => model.steps[0]);

/**
 * @typedef {{ write: (value: any) => string, read: (text: string) => unknown }} Codec Reads what is wrong as undefined.
 */

/** @param {string[]} values @returns {Codec} */
const oneOf = (values) => ({ write: String, read: (text) => (values.includes(text) ? text : undefined) });
/** @param {string[]} names @returns {Codec} */
function positionIn(names) {
  const positions = new Map(names.map((name, at) => [name, at]));
  return { write: (at) => names[at], read: (text) => positions.get(text) };
}
/** @param {number} low @param {number} high @returns {Codec} */
const between = (low, high) => ({
  write: String,
  read: (text) => (/^\d+$/.test(text) && +text >= low && +text <= high ? +text : undefined),
});
/** @type {Codec} */
const FLAG = { write: (on) => (on ? "yes" : "no"), read: (text) => text === "yes" };
/** @type {Codec} */
const TEXT = { write: String, read: String };
const CLASS = positionIn(settings.classes);

/** @type {Codec} */
const SCORES = {
  write: (/** @type {number[]} */ scores) =>
    scores.map((score, model) => (score === ALL_SCORES[model] ? "all" : score)).join(),
  read(text) {
    const given = text.split(",");
    const scores = MODELS.map((model) => given[model] ?? given[0]).map((each) =>
      each === "all" ? -Infinity : parseFloat(each),
    );
    return scores.some(isNaN) ? undefined : scores.map((score, model) => Math.max(score, ALL_SCORES[model]));
  },
};

/** @type {[keyof View, string, Codec][]} */
const FIELDS = [
  ["show", "show", oneOf(Object.keys(SHOWS))],
  ["class", "class", CLASS],
  ["true", "true", CLASS],
  ["detected", "detected", CLASS],
  ["slice", "slice", oneOf(slices.map((slice) => slice.name))],
  ["search", "search", TEXT],
  ["pictured", "pictured", FLAG],
  ["change", "change", oneOf(compared ? ["worse", "better"] : [])],
  ["model", "model", positionIn(compared ? [...LETTERS] : [])],
  [
    "iou",
    "iou",
    {
      write: (at) => String(settings.ious[at]),
      read: (text) => (settings.ious.includes(+text) ? settings.ious.indexOf(+text) : undefined),
    },
  ],
  ["scores", "score", SCORES],
  ["layout", "layout", oneOf(["pictures", "crops"])],
  ["hits", "hits", FLAG],
  ["ignored", "ignored", FLAG],
  ["page", "page", between(1, Infinity)],
  ["open", "open", between(0, imageCount - 1)],
  ["focus", "focus", TEXT],
];

/** @param {string} address @returns {View} */
export function viewAt(address) {
  const given = new URLSearchParams(address.slice(1));
  /** @type {Record<string, unknown>} */
  const read = {};
  for (const [field, name, codec] of FIELDS)
    if (given.has(name)) read[field] = codec.read(given.get(name) ?? "") ?? OPENING[field];
  const where = traits.flatMap(({ name, values }) => {
    const value = given.get(`where.${name}`);
    return value !== null && values.some(([, text]) => text === value)
      ? [/** @type {[string, string]} */ ([name, value])]
      : [];
  });
  return { ...OPENING, ...read, where };
}

/** @param {View} view */
export function addressOf(view) {
  const given = new URLSearchParams();
  for (const [field, name, codec] of FIELDS) {
    if (field === "show" || String(view[field]) !== String(OPENING[field])) given.set(name, codec.write(view[field]));
  }
  for (const [name, value] of view.where) given.set(`where.${name}`, value);
  return `#${given}`;
}

/**
 * What a slider has been dragged to, until it is let go. Browsers limit how often the address may change.
 * @type {View | null}
 */
let dragged = null;
/** @type {unknown} */
let lastCause = null;

export const currentView = () => dragged ?? viewAt(location.hash);
const announce = () => dispatchEvent(new Event("viewchange"));

/**
 * Several steps in a row with one `cause`, such as a slider's, make one entry of the history.
 * @param {View} view
 * @param {unknown} [cause]
 */
export function goTo(view, cause = null) {
  const address = addressOf(view);
  if (address !== location.hash)
    history[cause && cause === lastCause ? "replaceState" : "pushState"](null, "", address);
  [dragged, lastCause] = [null, cause];
  announce();
}

/**
 * Changes what is listed, and so returns to the first page.
 * @param {Partial<View>} changes
 * @param {unknown} [cause]
 */
export const refine = (changes, cause) => goTo({ ...currentView(), page: 1, open: -1, focus: "", ...changes }, cause);

/** @param {Partial<View>} changes */
export function dragTo(changes) {
  dragged = { ...currentView(), page: 1, ...changes };
  announce();
}

addEventListener("popstate", () => {
  dragged = lastCause = null;
  announce();
});
