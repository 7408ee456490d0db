// One model's shapes on one picture.

const GLYPHS = { hit: "✓", wrong: "✕", missed: "?", ignored: "–" };
const STATES = { hit: "Hit", wrong: "False positive", missed: "Missed", ignored: "Ignored" };
const FIRST_LABELLED = ["wrong", "missed", "hit", "ignored"];
const TAG_HEIGHT = 17;

// Returns the shapes that pass the filters at a step of the slider, each with its state and its reason.
function marksOf(view, model, { position, type }, step) {
  const { positions, names } = data.models[model];
  const marks = [];
  const add = (mark, state, reason) => {
    const kind = data.kinds[mark.kind];
    const ofType = state === "missed" ? type === "missed" || (type === "Miss" && kind === type) : type === kind;
    if ((position === null || positions[mark.label] === position) && (!type || ofType)) {
      marks.push({ mark, state, reason, name: names[mark.label] });
    }
  };
  for (const mark of view.objects) {
    const kind = data.kinds[mark.kind];
    if (kind === "ignored") add(mark, "ignored", "");
    else if (mark.step < step) add(mark, "missed", kind === "hit" ? "Score too low" : data.errorNames[kind]);
  }
  for (const mark of view.detections) {
    const kind = data.kinds[mark.kind];
    if (mark.step >= step) add(mark, kind in STATES ? kind : "wrong", data.errorNames[kind] ?? "");
  }
  return marks.sort((a, b) => FIRST_LABELLED.indexOf(a.state) - FIRST_LABELLED.indexOf(b.state));
}

const countOf = (marks, state) => marks.filter((each) => each.state === state).length;
const twoPlaces = (value) => value?.toFixed(2) ?? "";

// The ways to label a shape, the fullest first.
function labelsOf({ mark, state, reason, name }) {
  const brief = `${GLYPHS[state]} ${name} ${state === "missed" ? "" : twoPlaces(mark.score)}`.trim();
  const overlap = mark.iou == null ? "" : `${data.overlap} ${twoPlaces(mark.iou)}`;
  return [[brief, reason.toLowerCase(), overlap].filter(Boolean).join(" · "), brief, GLYPHS[state]];
}

function shapeOf(each) {
  const d = outlineOf(each.mark);
  const joints = each.mark.points ? [svg("path", { class: "joints", d: jointsOf(each.mark.points) })] : [];
  const kind = each.mark.runs ? "mask" : each.mark.points ? "pose" : "";
  const title = svg("title", {}, labelsOf(each)[0]);
  const paths = ["halo", "outline"].map((name) => svg("path", { class: name, d }));
  return svg("g", { class: `shape ${each.state} ${kind}` }, title, ...paths, ...joints);
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = `600 11px ${getComputedStyle(document.body).fontFamily}`;

// Gives each shape the fullest label that covers no other label and no small shape. Past a share of the
// picture, mistakes get only their signs; the tooltips and the enlarged view have the rest.
function tagsOf(marks, [imageWidth, imageHeight], width) {
  const scale = width / imageWidth;
  const height = imageHeight * scale;
  const placed = [];
  let room = 0.07 * width * height;
  const boxes = marks.map(({ mark }) => mark.box.map((value) => value * scale));
  const small = boxes.filter(([, top, , bottom]) => bottom - top < 2 * TAG_HEIGHT);
  const meets = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];
  const place = (each, index) => {
    if (room <= 0 && (each.state === "hit" || each.state === "ignored")) return;
    const [left, top, right, bottom] = boxes[index];
    for (const text of labelsOf(each).slice(room > 0 ? 0 : -1)) {
      const span = ruler.measureText(text).width + 9;
      const x = Math.max(0, left + span <= width ? left : Math.min(right, width) - span);
      const box = [top - TAG_HEIGHT, bottom + 1]
        .map((y) => Math.max(0, Math.min(y, height - TAG_HEIGHT)))
        .map((y) => [x, y, x + span, y + TAG_HEIGHT])
        .find((spot) => ![...placed.map((tag) => tag.box), ...small].some((other) => meets(spot, other)));
      if (!box || span > width) continue;
      room -= span * TAG_HEIGHT;
      return placed.push({ box, text, state: each.state });
    }
  };
  marks.slice(0, 150).forEach(place);
  return placed.map(({ box: [x, y], text, state }) =>
    html("span", { class: `tag ${state}`, style: `left:${(100 * x) / width}%;top:${(100 * y) / height}%` }, text),
  );
}

function stageOf(image) {
  const [width, height] = image.size;
  const picture = image.picture ? [html("img", { src: image.picture, alt: "" })] : [];
  const stage = html("span", { class: "stage", style: `--ratio:${width / height}` }, ...picture, html("span", {}));
  return html("span", { class: "frame" }, stage);
}

// The frame must be in the page, as labels are fitted to its size. Returns each mark's shape.
function drawScene(frame, image, marks) {
  const stage = frame.firstChild;
  const shapes = marks.map(shapeOf);
  const drawing = svg("svg", { viewBox: `0 0 ${image.size.join(" ")}`, "aria-hidden": true }, ...[...shapes].reverse());
  stage.lastChild.replaceChildren(drawing, ...tagsOf(marks, image.size, stage.clientWidth));
  return shapes;
}
