// Line charts, as `charts/lines.py` defines them.

import { html, svg } from "./dom.js";

const MARGIN = { left: 52, right: 16, top: 8, bottom: 40 };

/** @param {Axis} axis @returns {(value: number) => number} From 0 at one end to 1 at the other. */
function shareAlong({ low, high, scale }) {
  const warped = scale === "log" ? Math.log10 : (/** @type {number} */ value) => value;
  return (value) => (warped(value) - warped(low)) / (warped(high) - warped(low) || 1);
}

/** @param {Axis} axis @returns {[number, string][]} */
function ticksOf({ low, high, scale }) {
  if (scale === "log") {
    const [first, last] = [low, high].map((end) => Math.round(Math.log10(end)));
    const decades = Array.from({ length: last - first + 1 }, (_, at) => Number(`1e${first + at}`));
    return decades.filter((_, at) => decades.length < 7 || at % 2 === 0).map((value) => [value, String(value)]);
  }
  const power = 10 ** Math.floor(Math.log10((high - low || 1) / 5));
  const step = power * ([1, 2, 5].find((factor) => (high - low) / (power * factor) <= 5.5) ?? 10);
  const values = Array.from({ length: 7 }, (_, at) => +((Math.ceil(low / step - 1e-9) + at) * step).toPrecision(10));
  return values
    .filter((value) => value <= high)
    .map((value) => [value, scale === "percent" ? `${Math.round(100 * value)}%` : String(value)]);
}

/** @param {Line} line @param {number[][]} points */
function trace({ steps }, points) {
  const moves = points.map(([x, y], at) =>
    !at ? `M${x} ${y}` : steps === "step-after" ? `H${x}V${y}` : steps === "step-before" ? `V${y}H${x}` : `L${x} ${y}`,
  );
  return moves.join("");
}

/** @param {Line} line */
const lineClass = ({ colour, stroke }) => `series ${colour} ${stroke}`;

/** @param {HTMLElement} container @param {LineChart} chart */
export function drawPlot(container, chart, height = 250) {
  const width = container.clientWidth || 360;
  const [left, right, top, bottom] = [MARGIN.left, width - MARGIN.right, MARGIN.top, height - MARGIN.bottom];
  const [alongX, alongY] = [shareAlong(chart.x), shareAlong(chart.y)];
  const toX = (/** @type {number} */ value) => +(left + alongX(value) * (right - left)).toFixed(1);
  const toY = (/** @type {number} */ value) => +(bottom - alongY(value) * (bottom - top)).toFixed(1);
  const text = (/** @type {string} */ words, /** @type {number} */ x, /** @type {number} */ y, anchor = "middle") =>
    svg("text", { x, y, "text-anchor": anchor }, words);
  const axes = [
    ...ticksOf(chart.x).flatMap(([value, label]) => [
      svg("path", { class: "grid", d: `M${toX(value)} ${top}V${bottom}` }),
      text(label, toX(value), bottom + 16),
    ]),
    ...ticksOf(chart.y).flatMap(([value, label]) => [
      svg("path", { class: "grid", d: `M${left} ${toY(value)}H${right}` }),
      text(label, left - 6, toY(value) + 4, "end"),
    ]),
    text(chart.x.title, (left + right) / 2, height - 5),
    svg("g", { transform: "rotate(-90)" }, text(chart.y.title, -(top + bottom) / 2, 10)),
  ];
  const lines = chart.lines.map((line) => {
    const points = line.x.map((x, at) => [toX(x), toY(line.y[at])]);
    const dots = (line.dots ?? []).map((area, at) =>
      svg("circle", { cx: points[at][0], cy: points[at][1], r: Math.sqrt(area) / 2 }),
    );
    return svg(
      "g",
      { class: lineClass(line), "data-name": line.name },
      svg("path", { d: trace(line, points) }),
      ...dots,
    );
  });
  const keys = chart.lines
    .filter((line) => line.name)
    .map((line) => {
      const sample =
        line.dots && line.x.length === 1 ? svg("circle", { cx: 10, cy: 4, r: 4 }) : svg("path", { d: "M0 4H20" });
      return html("li", {}, svg("svg", { class: lineClass(line), width: 20, height: 8 }, sample), line.name);
    });
  const drawing = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${chart.title}. ${chart.subtitle}` },
    ...axes,
    ...lines,
  );
  container.replaceChildren(html("ul", { class: "keys" }, ...keys), drawing);
}
