// The filters, the sliders, their counts and the pictures.

const PAGE = compared ? 3 : 6;
const controls = [...document.querySelectorAll(".model-controls")];
const sliders = controls.map((each) => each.querySelector("input"));
let matching = [];
let cards = [];

const filters = () => ({
  position: byId("class-filter").value === "" ? null : Number(byId("class-filter").value),
  type: byId("type-filter").value,
});
const shownMarks = (image, model, step = sliders[model].valueAsNumber) =>
  marksOf(image.views[model], model, filters(), step);

// Counts over all images. Those that the error type leaves out are null.
function totalsOf(model) {
  const { position, type } = filters();
  const counted = position === null ? data.models[model].all : data.models[model].classes[position];
  const kept = (kind) =>
    (counted?.histogram[data.kinds.indexOf(kind)] ?? []).slice(sliders[model].valueAsNumber).reduce((a, b) => a + b, 0);
  const missed = (counted?.objects ?? 0) - kept("hit");
  if (type === "Miss") return { missed: counted?.never ?? 0 };
  if (type === "missed") return { missed };
  if (type) return { wrong: kept(type) };
  return { hit: kept("hit"), wrong: Object.keys(data.errorNames).reduce((sum, kind) => sum + kept(kind), 0), missed };
}

function showCounts() {
  controls.forEach((control, model) => {
    const [threshold, totals] = [data.models[model].thresholds[sliders[model].value], totalsOf(model)];
    control.querySelector("output").value = threshold;
    sliders[model].setAttribute("aria-valuetext", threshold);
    for (const cell of control.querySelectorAll("[data-count]")) {
      cell.textContent = cell.dataset.count in totals ? thousands(totals[cell.dataset.count]) : "–";
    }
  });
}

function drawCard({ image, views }) {
  views.forEach(({ frame, tally }, model) => {
    const marks = shownMarks(image, model);
    drawScene(frame, image, marks);
    const counts = ["hit", "wrong", "missed"].map((state) =>
      html("span", { class: state, title: STATES[state] }, html("b", {}, GLYPHS[state]), ` ${countOf(marks, state)}`),
    );
    tally.replaceChildren(html("span", { class: "name" }, compared ? `${letterOf(model)} · ${image.name}` : image.name), ...counts);
  });
}

function addCards() {
  const added = matching.slice(cards.length, cards.length + PAGE).map((image) => {
    const views = image.views.map(() => ({ frame: stageOf(image), tally: html("span", { class: "tally" }) }));
    const button = html("button", { class: "card views" }, ...views.map(({ frame, tally }) => html("span", {}, frame, tally)));
    button.onclick = () => openViewer(image);
    byId("gallery").append(button);
    return { image, views, button };
  });
  added.forEach(drawCard);
  cards.push(...added);
  byId("more").hidden = cards.length === matching.length;
  byId("gallery-status").textContent = matching.length
    ? `Showing ${cards.length} of the ${matching.length} in this file that match, ${compared ? "largest change" : "worst"} first.`
    : "None of the images in this file has such a mistake.";
  return added;
}

// Images keep their places while a slider moves, so they are chosen by their mistakes at any score.
function applyFilters() {
  const mistakes = (image, step) =>
    image.views.map((_, model) => {
      const marks = shownMarks(image, model, step);
      return countOf(marks, "wrong") + countOf(marks, "missed");
    });
  matching = data.images
    .filter((image) => [0, Infinity].some((step) => mistakes(image, step).some(Boolean)))
    .map((image) => ({ image, counts: mistakes(image) }))
    .map(({ image, counts }) => ({ image, last: counts.at(-1), change: Math.abs(counts.at(-1) - counts[0]) }))
    .sort((a, b) => b.change - a.change || b.last - a.last)
    .map(({ image }) => image);
  cards = [];
  byId("gallery").replaceChildren();
  showCounts();
  addCards();
}

function setFilters(position, type) {
  byId("class-filter").value = position;
  byId("type-filter").value = type;
  applyFilters();
}

function openViewer(image) {
  byId("viewer-name").textContent = image.name;
  const panes = image.views.map(() => html("div", { class: "pane" }, stageOf(image)));
  byId("viewer-body").replaceChildren(...panes);
  byId("viewer").showModal();
  panes.forEach((pane, model) => {
    const marks = shownMarks(image, model);
    const shapes = drawScene(pane.firstChild, image, marks);
    const rows = marks.map(({ mark, state, reason, name }, index) => {
      const verdict = html("span", { class: state }, html("b", {}, GLYPHS[state]), ` ${STATES[state]}`);
      const row = tableRow(verdict, name, reason, twoPlaces(mark.score), twoPlaces(mark.iou));
      row.onpointerenter = row.onpointerleave = (event) => shapes[index].classList.toggle("lit", event.type === "pointerenter");
      return row;
    });
    const titles = [compared ? `Model ${letterOf(model)}` : "Verdict", "Class", "Error", "Score", data.overlap];
    const head = html("thead", {}, html("tr", {}, ...titles.map((title) => html("th", { scope: "col" }, title))));
    pane.append(html("div", { class: "scroller", tabindex: 0 }, html("table", {}, head, html("tbody", {}, ...rows))));
  });
}

const classOptions = data.classes.map(({ name }, position) => new Option(name, position));
byId("class-filter").append(...classOptions.sort((a, b) => byName(a.text, b.text)));
byId("class-filter").onchange = byId("type-filter").onchange = applyFilters;
byId("more").onclick = () => addCards()[0].button.focus();
byId("viewer").onclick = (event) => event.target === byId("viewer") && byId("viewer").close();
sliders.forEach((slider, model) => {
  slider.max = data.models[model].thresholds.length - 1;
  slider.value = data.models[model].best;
  slider.oninput = () => {
    showCounts();
    cards.forEach(drawCard);
  };
});
for (const link of document.querySelectorAll("a[data-type]")) link.onclick = () => setFilters("", link.dataset.type);
addEventListener("resize", () => cards.forEach(drawCard));
applyFilters();
