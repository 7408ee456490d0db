// A class's precision against its recall, counted from its hits and false positives.

import { ALL_SCORES, OPENING } from "./address.js";
import { compared, LETTERS, MODELS, settings } from "./data.js";
import { select } from "./selection.js";
import { Standing } from "./standing.js";

const CURVE_STEPS = 500;

/**
 * Returns the zigzag and its envelope. Of the hits within one step of recall only the extremes are kept.
 * @param {Int32Array} hits
 * @param {Int32Array} wrong Both are rows, which rise as scores fall.
 * @param {number} objects
 */
function curveOf(hits, wrong, objects) {
  /** @type {{ recall: number, low: number, high: number }[]} */
  const steps = [];
  const stride = Math.ceil(objects / CURVE_STEPS);
  for (let found = 0, passed = 0; found < hits.length; found++) {
    while (wrong[passed] < hits[found]) passed++;
    const [low, high] = [found + passed ? found / (found + passed) : 1, (found + 1) / (found + 1 + passed)];
    if (found % stride === 0) steps.push({ recall: 0, low, high });
    const step = steps[steps.length - 1];
    Object.assign(step, {
      recall: (found + 1) / objects,
      low: Math.min(step.low, low),
      high: Math.max(step.high, high),
    });
  }
  const end = steps.length ? [steps[steps.length - 1].recall] : [];
  const raw = {
    x: [...steps.flatMap(({ recall }, at) => [steps[at - 1]?.recall ?? 0, recall]), ...end],
    y: [...steps.flatMap(({ low, high }) => [low, high]), ...end.map(() => hits.length / (hits.length + wrong.length))],
  };
  let best = 0;
  const heights = steps
    .toReversed()
    .map(({ high }) => (best = Math.max(best, high)))
    .reverse();
  return {
    raw,
    envelope: { x: [0, ...steps.map(({ recall }) => recall), ...end], y: [best, ...heights, ...end.map(() => 0)] },
  };
}

/** @param {View} view @param {number} label @returns {LineChart} */
export function classCurve(view, label) {
  const all = { ...OPENING, iou: view.iou, scores: ALL_SCORES, class: label };
  const [hits, wrong] = ["hit", "fp"].map((show) => select({ ...all, show }));
  const objects = Math.max(...select({ ...all, show: "objects" }).map((items) => items.length));
  const lines = (objects ? MODELS : []).flatMap((model) => {
    const { raw, envelope } = curveOf(hits[model], wrong[model], objects);
    const { kept } = new Standing(view, model);
    const [right, mistaken] = [hits, wrong].map((rows) => rows[model].filter((row) => row < kept).length);
    const plain = { colour: model ? "orange" : "blue", stroke: "solid", steps: "linear", dots: null };
    const chosen = { ...plain, name: "", x: [right / objects], y: [right / (right + mistaken)], dots: [90] };
    const interpolated = {
      ...plain,
      ...envelope,
      name: compared ? LETTERS[model] : "Interpolated",
      steps: "step-before",
      stroke: model ? "dashed" : "solid",
    };
    const dot =
      right + mistaken
        ? [compared ? chosen : { ...chosen, name: `Score ${view.scores[model]}`, colour: "orange" }]
        : [];
    return [...(compared ? [] : [{ ...plain, ...raw, name: "Raw", colour: "grey" }]), interpolated, ...dot];
  });
  const axis = (/** @type {string} */ title) => /** @type {Axis} */ ({ title, low: 0, high: 1, scale: "percent" });
  return {
    title: "Precision and recall",
    subtitle: settings.classes[label],
    x: axis("Recall"),
    y: axis("Precision"),
    lines,
  };
}
