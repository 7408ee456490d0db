// SVG paths of boxes, oriented boxes, poses and masks.

const MASK_CELLS = 240;
// The limbs of COCO's 17 keypoints.
const LIMBS = [
  [15, 13, 11, 12, 14, 16],
  [9, 7, 5, 6, 8, 10],
  [5, 11],
  [6, 12],
  [3, 1, 0, 2, 4],
];

/** @param {Outline} shape */
export function pathOf(shape) {
  const [left, top, right, bottom] = shape.box;
  if (shape.runs) return (shape.path ??= maskOutline(shape.runs, shape.height ?? 0, shape.box));
  if (shape.corners) return `M${shape.corners.join(" ")}z`;
  return (shape.points && limbsOf(shape.points)) || `M${left} ${top}H${right}V${bottom}H${left}z`;
}

/**
 * A point at the origin is not labelled.
 * @param {number[]} points
 * @param {number} index
 */
const jointAt = (points, index) =>
  points[2 * index] || points[2 * index + 1] ? `${points[2 * index]} ${points[2 * index + 1]}` : null;

/** @param {number[]} points */
function limbsOf(points) {
  if (points.length !== 2 * 17) return "";
  const bones = LIMBS.flatMap((limb) =>
    limb.slice(1).map((end, at) => [jointAt(points, limb[at]), jointAt(points, end)]),
  );
  return bones
    .filter(([from, to]) => from && to)
    .map(([from, to]) => `M${from}L${to}`)
    .join("");
}

/** @param {number[]} points */
export function jointsOf(points) {
  const joints = Array.from({ length: points.length / 2 }, (_, index) => jointAt(points, index));
  return joints
    .filter(Boolean)
    .map((joint) => `M${joint}h0`)
    .join("");
}

/**
 * Samples a mask's runs, which go down its columns, on a grid over its box with an empty border.
 * @param {number[]} runs
 * @param {number} height
 * @param {Box} box
 */
function maskGrid(runs, height, [left, top, right, bottom]) {
  const cell = Math.ceil(Math.max(right - left, bottom - top, 1) / MASK_CELLS);
  const rows = Math.ceil((bottom - top) / cell) + 2;
  const grid = new Uint8Array(rows * (Math.ceil((right - left) / cell) + 2));
  let start = 0;
  runs.forEach((length, index) => {
    const end = start + length;
    for (let x = Math.floor(start / height); index % 2 && length && x * height < end; x++) {
      const [from, to] = [Math.max(start - x * height, 0), Math.min(end - x * height, height)];
      const column = (Math.floor((x - left) / cell) + 1) * rows + 1;
      grid.fill(1, column + Math.floor((from - top) / cell), column + Math.ceil((to - top) / cell));
    }
    start = end;
  });
  return { grid, rows, cell };
}

/**
 * Joins the cell edges between inside and outside into loops, through their midpoints.
 * @param {number[]} runs
 * @param {number} height
 * @param {Box} box
 */
function maskOutline(runs, height, box) {
  const { grid, rows, cell } = maskGrid(runs, height, box);
  /** @type {Map<number, number[]>} */
  const edges = new Map();
  const add = (/** @type {number} */ from, /** @type {number} */ to) =>
    edges.set(from, [...(edges.get(from) ?? []), to]);
  grid.forEach((inside, at) => {
    if (!inside) return;
    if (!grid[at - 1]) add(at, at + rows);
    if (!grid[at + rows]) add(at + rows, at + rows + 1);
    if (!grid[at + 1]) add(at + rows + 1, at + 1);
    if (!grid[at - rows]) add(at + 1, at);
  });
  const middle = (/** @type {number} */ from, /** @type {number} */ to) => [
    box[0] + cell * ((Math.floor(from / rows) + Math.floor(to / rows)) / 2 - 1),
    box[1] + cell * (((from % rows) + (to % rows)) / 2 - 1),
  ];
  let path = "";
  for (const first of edges.keys()) {
    const loop = [];
    for (let from = first, to; (to = edges.get(from)?.pop()) !== undefined; from = to) loop.push(middle(from, to));
    if (loop.length) path += `M${loop.join(" ")}z`;
  }
  return path;
}
