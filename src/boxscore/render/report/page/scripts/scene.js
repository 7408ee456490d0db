// Shapes on a picture, seen through a frame that shows some region of it.

import { pictureOf, settings, sizeOf } from "./data.js";
import { html, styled, svg, thousands } from "./dom.js";
import { jointsOf, pathOf } from "./outlines.js";
import { intersect, tagsOf } from "./tags.js";

// Below this size on the screen, dashes and a halo would hide what a shape lies on.
const SMALL_SHAPE = 22;

/**
 * The region around a box, grown by a share of its size, that has a frame's shape.
 * @param {Box} box
 * @param {number} aspect
 * @returns {Box}
 */
export function regionAround([left, top, right, bottom], aspect, margin = 0, least = 1e-3) {
  const width = Math.max((right - left) * (1 + margin), (bottom - top) * (1 + margin) * aspect, least);
  const [x, y, height] = [(left + right - width) / 2, (top + bottom - width / aspect) / 2, width / aspect];
  return [x, y, x + width, y + height];
}

/** @param {number} image @returns {Box} */
export const wholeOf = (image) => [0, 0, sizeOf(image)[0], sizeOf(image)[1]];

/**
 * Slides a region so that it shows as little beyond the picture as it can.
 * @param {Box} region
 * @param {Box} bounds
 * @returns {Box}
 */
export function keptInside(region, bounds) {
  const [x, y] = [0, 1].map((axis) => {
    const [before, after] = [bounds[axis] - region[axis], bounds[axis + 2] - region[axis + 2]];
    return before > after ? (before + after) / 2 : Math.min(Math.max(before, 0), after);
  });
  return [region[0] + x, region[1] + y, region[2] + x, region[3] + y];
}

/**
 * A close look at a box, with enough around it to tell what it lies on.
 * @param {number} image
 * @param {Box} box
 * @param {number} aspect
 */
export function closeUp(image, box, aspect, margin = 0.6) {
  const whole = wholeOf(image);
  const bounds = /** @type {Box} */ (whole.map((end, side) => (side < 2 ? Math.min : Math.max)(end, box[side])));
  const [close, all] = [
    regionAround(box, aspect, margin, Math.min(56 * aspect, whole[2] / 4)),
    regionAround(bounds, aspect, 0.02),
  ];
  return close[2] - close[0] < all[2] - all[0] ? keptInside(close, bounds) : all;
}

/** @param {number} image @param {Mark} mark */
function shapeOf(image, { state, box, outline, labels, isContext }) {
  const d = pathOf(outline ?? { box });
  const joints = outline?.points ? [svg("path", { class: "joints", d: jointsOf(outline.points) })] : [];
  const kind = `${outline?.runs ? "mask" : outline?.points ? "pose" : ""} ${isContext ? "context" : ""}`;
  const paths = ["halo", "outline"].map((name) => svg("path", { class: name, d }));
  const shape = svg("g", { class: `shape ${state} ${kind}` }, svg("title", {}, labels[0] ?? ""), ...paths, ...joints);
  if (outline && settings.unitSide)
    shape.setAttribute("transform", `scale(${sizeOf(image).map((side) => side / settings.unitSide)})`);
  return shape;
}

export class Scene {
  /** @param {number} image @param {Mark[]} marks @param {number} most How many shapes to draw at once. */
  constructor(image, marks, most) {
    this.image = image;
    this.marks = marks;
    this.most = most;
    /** @type {Map<Mark, SVGGElement>} */
    this.shapes = new Map();
    this.canvas = html("span", { class: "canvas" });
    this.drawing = svg("svg", { "aria-hidden": true });
    this.tags = html("span", { class: "tags" });
    this.remark = html("span", { class: "remark" });
    this.overflow = html("span", {});
    this.frame = html(
      "span",
      { class: "frame" },
      this.canvas,
      this.drawing,
      this.tags,
      html("span", { class: "remarks" }, this.remark, this.overflow),
    );
    this.addPicture();
  }

  addPicture() {
    const [source, [width, height]] = [pictureOf(this.image), sizeOf(this.image)];
    if (!source)
      return void (this.remark.textContent = !settings.hasFolder
        ? ""
        : settings.served
          ? "No picture was found"
          : "No picture in this file");
    const picture = html("img", { src: source, alt: "", draggable: false, decoding: "async" });
    picture.onerror = () => {
      picture.remove();
      this.remark.textContent = "The picture cannot be read";
    };
    picture.onload = () => {
      const stretch = (picture.naturalWidth / picture.naturalHeight) * (height / width);
      const slack = 0.02 + 1 / Math.min(picture.naturalWidth, picture.naturalHeight);
      if (Math.abs(stretch - 1) > slack)
        this.remark.textContent = `Picture of another shape, stretched to ${width} × ${height}`;
    };
    this.canvas.append(picture);
  }

  /**
   * @param {Box} region
   * @param {number} [pixels] The frame's width. Without it, there are no labels.
   * @param {string} [lit] The entry to bring out.
   */
  show(region, pixels = 0, lit = "") {
    const [[left, top], [width, height]] = [region, [region[2] - region[0], region[3] - region[1]]];
    const [wide, high] = sizeOf(this.image);
    const share = (/** @type {number} */ part, /** @type {number} */ whole) => `${(100 * part) / whole}%`;
    styled(this.canvas, {
      left: share(-left, width),
      top: share(-top, height),
      width: share(wide, width),
      height: share(high, height),
    });
    this.drawing.setAttribute("viewBox", `${left} ${top} ${width} ${height}`);

    const near = regionAround(region, width / height, 0.01);
    const isLit = (/** @type {Mark} */ mark) => mark.keys.includes(lit);
    // A hit that is only context does without its object until it is chosen.
    const isWanted = (/** @type {Mark} */ mark) => !(mark.isContext && mark.state === "labelled") || isLit(mark);
    const inView = this.marks
      .filter((mark) => intersect(mark.box, near) && isWanted(mark))
      .sort((a, b) => +isLit(b) - +isLit(a));
    const placed = inView
      .slice(0, this.most)
      .map((mark) => ({ mark, box: mark.box.map((value, side) => ((value - region[side % 2]) * pixels) / width) }));
    const shapes = placed.map(({ mark, box }) => {
      const shape = this.shapes.get(mark) ?? shapeOf(this.image, mark);
      this.shapes.set(mark, shape);
      shape.classList.toggle("small", pixels > 0 && Math.max(box[2] - box[0], box[3] - box[1]) < SMALL_SHAPE);
      shape.classList.toggle("lit", isLit(mark));
      return shape;
    });
    this.drawing.replaceChildren(...shapes.reverse());
    this.drawing.classList.toggle("dimmed", inView.some(isLit));
    this.tags.replaceChildren(...(pixels ? tagsOf(placed, pixels, (pixels * height) / width) : []));
    this.overflow.textContent =
      inView.length > this.most ? `${thousands(inView.length - this.most)} more shapes are not drawn` : "";
  }
}
