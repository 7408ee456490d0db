// Placing labels where they have room.

import { clamp, html, styled } from "./dom.js";

const TAG_HEIGHT = 17;
const MOST_TAGS = 150;
const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
ruler.font = `600 11px ${getComputedStyle(document.body).fontFamily}`;

/** @param {number[]} a @param {number[]} b */
export const intersect = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3];

/**
 * Gives each shape in turn the fullest label that covers no other label and no small shape, until labels take a share
 * of the frame. Boxes are in the frame's pixels.
 * @param {{ mark: Mark, box: number[] }[]} shapes
 * @param {number} width
 * @param {number} height
 */
export function tagsOf(shapes, width, height) {
  const first = shapes.slice(0, MOST_TAGS);
  const isSmall = (/** @type {number[]} */ box) =>
    Math.min(box[2] - box[0], box[3] - box[1]) < 2 * TAG_HEIGHT || box[3] - box[1] < 3 * TAG_HEIGHT;
  const taken = first.map(({ box }) => box).filter(isSmall);
  const tags = [];
  let room = 0.07 * width * height;
  for (const {
    mark,
    box: [left, top, right, bottom],
  } of first) {
    for (const text of room > 0 ? mark.labels : []) {
      const span = ruler.measureText(text).width + 9;
      const x = Math.max(0, left + span <= width ? left : Math.min(right, width) - span);
      const spot = [top - TAG_HEIGHT, bottom + 1, top + 1]
        .map((y) => clamp(y, 0, height - TAG_HEIGHT))
        .map((y) => [x, y, x + span, y + TAG_HEIGHT])
        .find((each) => !taken.some((other) => intersect(each, other)));
      if (!spot || span > (text === mark.labels.at(-1) ? width : width / 2)) continue;
      room -= span * TAG_HEIGHT;
      taken.push(spot);
      const tag = html("span", { class: `tag ${mark.state}` }, text);
      tags.push(styled(tag, { left: `${(100 * x) / width}%`, top: `${(100 * spot[1]) / height}%` }));
      break;
    }
  }
  return tags;
}
