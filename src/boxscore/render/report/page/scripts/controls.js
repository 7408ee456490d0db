// The filters and the sliders. They only write to the address, and are set from it.

import { addressOf, ALL_SCORES, currentView, dragTo, OPENING, refine } from "./address.js";
import { compared, MODELS, settings, slices, traits } from "./data.js";
import { byId, byName, html, inputById, queryAll } from "./dom.js";
import { pointAt } from "./links.js";
import { scopeOf } from "./selection.js";
import { SHOWS } from "./shows.js";

/** Each has the name of a field of the view. */
const fieldControls = /** @type {HTMLInputElement[]} */ (queryAll("[data-field]"));
/** @param {HTMLElement} control */
const fieldOf = (control) => /** @type {keyof View} */ (control.dataset.field);

/** @param {string} label @param {[string, string][]} options Each a text and a value. */
const optionGroup = (label, options) =>
  options.length ? [html("optgroup", { label }, ...options.map((each) => new Option(...each)))] : [];

function fillMenus() {
  const shows = Object.entries(SHOWS);
  for (const group of new Set(shows.map(([, show]) => show.group))) {
    const menu = optionGroup(
      group ?? "",
      shows.filter(([, show]) => show.group === group).map(([code, show]) => [show.title, code]),
    );
    menu[0].hidden = !group;
    byId("show").append(...menu);
  }
  const sorted = settings.presentClasses.toSorted((a, b) => byName(settings.classes[a], settings.classes[b]));
  for (const menu of queryAll(".class-menu")) {
    for (const label of sorted) menu.append(new Option(settings.classes[label], String(label)));
  }
  for (const menu of queryAll("[data-field=iou]"))
    menu.append(...settings.ious.map((iou, at) => new Option(String(iou), String(at))));
  const named = (/** @type {boolean} */ isAttribute) =>
    traits
      .filter((trait) => trait.isAttribute === isAttribute)
      .map(({ name }) => /** @type {[string, string]} */ ([`${name}…`, `trait:${name}`]));
  byId("division").append(
    ...optionGroup(
      "Weakest slices",
      slices.map(({ name }) => [name, `slice:${name}`]),
    ),
    ...optionGroup("Attributes", named(true)),
    ...optionGroup("Measured", named(false)),
  );
}

/** @param {string} name @param {string | null} value Null to drop the condition. */
function setCondition(name, value) {
  const others = currentView().where.filter(([other]) => other !== name);
  refine({ where: value === null ? others : [...others, [name, value]] });
}

/** Each trait has a menu of its own, which shows only while it is in use. */
const conditionMenus = traits.map(({ name, values, isBinned }) => {
  const texts = values.map(([, text]) => text);
  const menu = html("select", { autocomplete: "off" });
  menu.onchange = () => setCondition(name, menu.selectedIndex ? menu.value : null);
  const label = html("label", { class: "condition active", hidden: "" }, html("span", {}, name), menu);
  byId("more-filters").before(label);
  return { name, menu, label, texts: isBinned ? texts : texts.sort(byName) };
});

/** @param {number} model @param {number} score */
const withScore = (model, score) => ({ scores: currentView().scores.with(model, score) });

function listen() {
  for (const control of fieldControls) {
    const field = fieldOf(control);
    const value = () =>
      control.type === "checkbox"
        ? control.checked
        : typeof OPENING[field] === "number"
          ? +control.value
          : control.value;
    const keepsPage = field === "hits" || field === "ignored";
    control.oninput = () =>
      refine(
        { [field]: value(), ...(keepsPage ? { page: currentView().page } : {}) },
        control.type === "search" ? control : null,
      );
  }
  byId("division").oninput = () => {
    const [, kind, name] = inputById("division").value.match(/^(\w+):(.*)$/s) ?? ["", "slice", ""];
    if (kind === "slice") refine({ slice: name });
    else setCondition(name, conditionMenus.find((each) => each.name === name)?.texts[0] ?? null);
  };
  for (const model of MODELS) {
    const [slider, exact] = [inputById(`slider-${model}`), inputById(`score-${model}`)];
    const { steps } = settings.models[model];
    slider.max = String(steps.length - 1);
    slider.oninput = () => dragTo(withScore(model, steps[slider.valueAsNumber]));
    slider.onchange = () => refine(withScore(model, steps[slider.valueAsNumber]), slider);
    exact.onchange = () => refine(isNaN(exact.valueAsNumber) ? {} : withScore(model, exact.valueAsNumber));
  }
  byId("more-filters").onclick = () => {
    byId("more-filters").ariaExpanded = String(byId("filters").classList.toggle("expanded"));
  };
  byId("reset").onclick = () => refine({ ...OPENING, layout: currentView().layout });
}

/** @param {View} view */
export function drawControls(view) {
  for (const control of fieldControls) {
    const value = view[fieldOf(control)];
    if (control.type === "checkbox") control.checked = Boolean(value);
    else if (control.type === "radio") control.checked = control.value === value;
    else if (control.value !== String(value)) control.value = String(value);
    control.closest(".filters label")?.classList.toggle("active", value !== OPENING[fieldOf(control)]);
  }
  inputById("hits").disabled = view.show !== "mistakes";
  inputById("division").value = view.slice && `slice:${view.slice}`;
  byId("division").parentElement?.classList.toggle("active", Boolean(view.slice));
  for (const { name, menu, label, texts } of conditionMenus) {
    const chosen = view.where.find(([other]) => other === name);
    label.hidden = !chosen;
    if (chosen && !menu.length) menu.append(new Option("Any"), ...texts.map((text) => new Option(text, text)));
    if (chosen) menu.selectedIndex = 1 + texts.indexOf(chosen[1]);
  }
  const { layout, hits, ignored, page, open, focus } = OPENING;
  byId("reset").hidden = addressOf({ ...view, layout, hits, ignored, page, open, focus }) === addressOf(OPENING);
  for (const model of MODELS) {
    const [score, { steps }, slider] = [view.scores[model], settings.models[model], inputById(`slider-${model}`)];
    slider.value = String(steps.findLastIndex((step) => step <= score));
    slider.ariaValueText = score === ALL_SCORES[model] ? "all scores" : String(score);
    inputById(`score-${model}`).value = String(score);
    for (const link of queryAll(`#counts-${model} a`)) {
      pointAt(link, {
        ...scopeOf(view),
        change: view.change,
        show: link.dataset.show ?? "",
        model: compared ? model : -1,
      });
    }
  }
}

fillMenus();
listen();
