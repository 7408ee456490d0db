// One page of the selection, as whole pictures or as crops.

import { addressOf, ALL_SCORES, OPENING } from "./address.js";
import { boxOf, compared, detections, LETTERS, MODELS, settings, truth } from "./data.js";
import { byId, html, nounFor, thousands } from "./dom.js";
import {
  describer,
  detectedName,
  dotted,
  entriesOn,
  extentOf,
  GLYPHS,
  labelledName,
  marksOf,
  overlapOf,
  scoreOf,
  STATES,
} from "./entries.js";
import { countLink } from "./links.js";
import { closeUp, regionAround, Scene, wholeOf } from "./scene.js";
import { imageOf, itemCount, scopeOf, select } from "./selection.js";
import { SHOWS } from "./shows.js";
import { intersect } from "./tags.js";

const SHAPES_ON_A_CARD = 300;
/** @type {[State, string][]} */
const TALLIED = [
  ["hit", "hit"],
  ["wrong", "fp"],
  ["missed", "fn"],
];

/** @typedef {{ image: number, model: number, item: Item | null }} Card */

/** @param {View} view */
export const pageSize = (view) => (view.layout === "crops" ? 60 : 12) / MODELS.length;
/** @param {View} view @param {Listing} listing */
export const cardCount = (view, listing) =>
  view.layout === "crops" ? itemCount(listing.items) : listing.images.length;

/**
 * Crops of the later model come first.
 * @param {View} view
 * @param {Listing} listing
 * @param {number} place
 * @returns {Card}
 */
export function cardAt(view, { items, images }, place) {
  if (view.layout !== "crops") return { image: images[place], model: -1, item: null };
  const last = items.length - 1;
  const [model, at] = place < items[last].length ? [last, place] : [0, place - items[last].length];
  return { image: imageOf(model, items[model][at]), model, item: items[model][at] };
}

/** @param {View} view @param {Listing} listing */
export function pageOf(view, listing) {
  const [size, count] = [pageSize(view), cardCount(view, listing)];
  const pages = Math.max(Math.ceil(count / size), 1);
  const number = Math.min(view.page, pages);
  const first = (number - 1) * size;
  const cards = Array.from({ length: Math.min(size, count - first) }, (_, at) => cardAt(view, listing, first + at));
  return { number, pages, first, count, cards };
}

/** @param {View} view @param {Card} card @returns {View} */
export const opened = (view, { image, model, item }) => ({
  ...view,
  open: image,
  focus: item === null ? "" : `${model}.${item}`,
});

/** @param {State} state @param {string} text */
export const signed = (state, text) =>
  html("span", { class: state, title: STATES[state] }, html("b", {}, GLYPHS[state]), ` ${text}`);

/**
 * Each model's hits, false positives and missed objects in an image.
 * @param {View} view
 * @param {number} image
 */
export function talliesOf(view, image) {
  const counts = TALLIED.map(([, show]) => select({ ...scopeOf(view), show }, image).map((items) => items.length));
  const change = counts[1][1] + counts[2][1] - counts[1][0] - counts[2][0];
  const words = `${Math.abs(change)} ${change > 0 ? "more" : "fewer"}`;
  const badge = change
    ? [
        html(
          "span",
          { class: `badge ${change > 0 ? "worse" : "better"}` },
          `${change > 0 ? "Worse" : "Better"}: ${words}`,
        ),
      ]
    : [];
  return MODELS.map((model) => [
    ...(model ? badge : []),
    ...TALLIED.map(([state], at) => signed(state, thousands(counts[at][model]))),
  ]);
}

/** @param {View} view @param {Card} card */
function pictureCard(view, card) {
  const [name, tallies] = [truth.names[card.image], talliesOf(view, card.image)];
  const scenes = MODELS.map((model) => {
    const { listed, context } = entriesOn(view, model, card.image);
    return new Scene(card.image, marksOf(listed, context), SHAPES_ON_A_CARD);
  });
  const panes = scenes.map(({ frame }, model) => {
    const title = html("span", { class: "name", title: name }, compared ? `${LETTERS[model]} · ${name}` : name);
    return html("span", {}, frame, html("span", { class: "tally" }, title, ...tallies[model]));
  });
  return { scenes, panes, region: regionAround(wholeOf(card.image), 4 / 3) };
}

/**
 * What the other model makes of the same object, or detects of the same class on that spot.
 * @param {View} view
 * @param {Entry} entry
 */
function counterparts({ iou, scores }, entry) {
  const [model, everything] = [
    1 - entry.model,
    { ...OPENING, iou, scores, show: entry.object < 0 ? "all" : "objects" },
  ];
  const entries = Array.from(select({ ...everything, model }, entry.image)[model], describer(everything, model));
  if (entry.object >= 0) return entries.filter(({ object }) => object === entry.object);
  return entries
    .filter(
      (other) =>
        detectedName(other) === detectedName(entry) &&
        intersect(boxOf(detections[model], other.detection), extentOf(entry)),
    )
    .slice(0, 1);
}

/** @param {Entry | undefined} entry @param {string} letter */
function captionOf(entry, letter) {
  const line = (/** @type {(Node | string)[]} */ ...words) => html("span", { class: "line" }, ...words);
  if (!entry) return [line(letter, html("span", { class: "muted" }, "Nothing here"))];
  const [detected, labelled] = [detectedName(entry), labelledName(entry)];
  const head =
    entry.detection < 0 ? signed(entry.sides[1], labelled) : signed(entry.sides[0], `${detected} ${scoreOf(entry)}`);
  const side =
    entry.detection >= 0 && entry.object >= 0 && labelled !== detected ? signed(entry.sides[1], labelled) : "";
  return [
    line(letter, head),
    line(
      side,
      side && " ",
      html("span", { class: "muted" }, dotted(side && entry.error === "Cls" ? "" : entry.reason, overlapOf(entry))),
    ),
  ];
}

/** @param {View} view @param {Card} card @param {(item: Item) => Entry} describe */
function cropCard(view, card, describe) {
  const entry = describe(/** @type {Item} */ (card.item));
  const sides = MODELS.map((model) => (model === card.model ? [entry] : counterparts(view, entry)));
  const scenes = sides.map((entries) => new Scene(card.image, marksOf(entries), SHAPES_ON_A_CARD));
  const panes = scenes.map(({ frame }, model) => {
    const caption = html(
      "span",
      { class: "caption" },
      ...captionOf(sides[model][0], compared ? `${LETTERS[model]} · ` : ""),
    );
    return html(
      "span",
      {
        title: dotted(truth.names[card.image], caption.textContent ?? ""),
        class: model === card.model ? "own" : "other",
      },
      frame,
      caption,
    );
  });
  return { scenes, panes, region: closeUp(card.image, extentOf(entry), 1) };
}

/** @param {View} view @param {Listing} listing */
function drawStatus(view, { items, images }) {
  const [count, show] = [itemCount(items), SHOWS[view.show]];
  const figure = (/** @type {string} */ id, /** @type {number} */ value) => html("b", { id }, thousands(value));
  const split =
    compared && view.model < 0 && show.owner === undefined
      ? ` (A ${thousands(items[0].length)}, B ${thousands(items[1].length)})`
      : "";
  const isAll = view.scores.every((score, model) => score === ALL_SCORES[model] && !settings.models[model].isCut);
  const order =
    view.layout !== "crops"
      ? compared
        ? "largest change first"
        : "worst first"
      : view.show === "suspect"
        ? "likeliest first"
        : show.detection
          ? "surest first"
          : "";
  const remark = [
    `at ${settings.overlap} ${settings.ious[view.iou]}${isAll ? " and all scores" : ""}`,
    count ? order : "",
  ]
    .filter(Boolean)
    .join(", ");
  byId("status").replaceChildren(
    figure("item-count", count),
    ` ${nounFor(count, show.noun)}${view.model < 0 ? split : ` of ${LETTERS[view.model]}`} in `,
    figure("image-count", images.length),
    ` ${nounFor(images.length, "image")} `,
    html("span", { class: "muted" }, remark),
  );
  const lacking = images.filter((image) => !(image in settings.pictures)).length;
  byId("lacking").hidden = !lacking;
  const isMixed = lacking > 0 && lacking < images.length;
  byId("pictured").replaceChildren(
    ...(isMixed
      ? ["Only ", countLink({ ...view, pictured: true, page: 1 }, "images"), " of these images have a picture here."]
      : []),
  );
}

/** @param {View} view @param {Listing} listing */
export function drawGallery(view, listing) {
  const { number, pages, first, count, cards } = pageOf(view, listing);
  const describers = MODELS.map((model) => describer(view, model));
  const drawn = cards.map((card) =>
    card.item === null ? pictureCard(view, card) : cropCard(view, card, describers[card.model]),
  );
  byId("gallery").className = view.layout;
  byId("gallery").replaceChildren(
    ...drawn.map(({ panes }, at) =>
      html("a", { class: "card views", href: addressOf(opened(view, cards[at])) }, ...panes),
    ),
  );
  const pixels = view.layout === "crops" ? 0 : drawn[0]?.scenes[0].frame.clientWidth;
  for (const { scenes, region } of drawn) for (const scene of scenes) scene.show(region, pixels);

  drawStatus(view, listing);
  byId("nothing").hidden = count > 0;
  const elsewhere = count ? null : countLink({ ...view, scores: ALL_SCORES, page: 1 });
  byId("elsewhere").replaceChildren(
    ...(elsewhere && elsewhere.dataset.value !== "0" ? ["Lower scores have ", elsewhere, "."] : []),
  );
  byId("pages").hidden = pages < 2;
  byId("page-range").textContent =
    `${thousands(first + 1)} to ${thousands(first + cards.length)} of ${thousands(count)}`;
  for (const [id, page] of /** @type {const} */ ([
    ["earlier", number - 1],
    ["later", number + 1],
  ])) {
    if (page >= 1 && page <= pages) byId(id).setAttribute("href", addressOf({ ...view, page }));
    else byId(id).removeAttribute("href");
  }
}
