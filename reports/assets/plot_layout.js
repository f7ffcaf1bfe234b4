// From a chart's curves and the view to what is drawn: lines, ranges and marks.

import { curveTimes, smoothedCurve } from "./plot_curves.js";
import { plotView } from "./plot_view.js";

/** @import { CurvePoint, CurvePoints } from "./plot_curves.js" */

/**
 * @typedef {object} PlotCurveFacts
 * @property {number} series
 * @property {string} key What it is hidden and highlighted by, in all charts.
 * @property {string} label
 * @property {string} legend The label, with a count of failed runs.
 * @property {string} style
 * @property {number} runs
 * @typedef {PlotCurveFacts & CurvePoints} PlotCurve
 */

/**
 * @typedef {object} PlotLine
 * @property {PlotCurve} curve
 * @property {CurvePoint[]} points Those in view, and one more on each side.
 * @property {number[]} xs
 * @property {number[]} ys Smoothed.
 */

/**
 * @typedef {object} PlotMark Something that the pointer can rest on.
 * @property {PlotLine} line
 * @property {"mean" | "lowest" | "highest" | "nonFinite"} kind
 * @property {number} index In the line's points; -1 if it is not finite.
 * @property {number} step
 * @property {number} x
 * @property {number} y
 */

/**
 * @typedef {object} PlotScale uPlot is given `place(value)`, on a linear scale.
 * @property {boolean} log
 * @property {(value: number) => number} place
 * @property {(place: number) => number} value
 * @property {number[]} range In places.
 */

/** @typedef {ReturnType<typeof layOutPlot>} PlotLayout */

/**
 * @param {number[]} values What it must show.
 * @param {boolean} log
 * @param {number} padding As a share of their range.
 * @returns {PlotScale}
 */
function plotScale(values, log, padding) {
  const place = log ? Math.log10 : Number;
  const places = values.map(place).filter(Number.isFinite);
  const low = places.reduce((a, b) => Math.min(a, b), places[0] ?? 0);
  const high = places.reduce((a, b) => Math.max(a, b), places[0] ?? 1);
  const size = Math.max(Math.abs(low), Math.abs(high));
  const room =
    high - low > size * 1e-12 ? (high - low) * padding : size / 10 || 1;
  const value = log ? (/** @type {number} */ at) => 10 ** at : Number;
  return { log, place, value, range: [low - room, high + room] };
}

/**
 * Where a step of a curve lies along the bottom.
 * @param {{points: CurvePoint[], xs: number[]}} line
 * @param {number} step
 */
function plotTimeAt({ points, xs }, step) {
  const before = points.findLastIndex((point) => point.step <= step);
  return xs[Math.max(0, before)] ?? 0;
}

/**
 * @param {PlotLine} line
 * @param {boolean} byTime
 * @returns {PlotMark[]}
 */
function plotMarks(line, byTime) {
  const marks = line.points.flatMap((point, index) => {
    const x = line.xs[index];
    /** @type {PlotMark[]} */
    const own = [
      { line, kind: "mean", index, step: point.step, x, y: line.ys[index] },
    ];
    for (const kind of /** @type {const} */ (["lowest", "highest"])) {
      const [step, y] = [point[`${kind}_step`], point[kind]];
      const alone = point.lowest === point.highest;
      if (!point[`${kind}_run`] || y === line.ys[index]) continue;
      if (alone && kind === "lowest") continue;
      own.push({ line, kind, index, step, x: byTime ? x : step, y });
    }
    return own;
  });
  for (const step of line.curve.nonFinite) {
    const x = byTime ? plotTimeAt(line, step) : step;
    marks.push({ line, kind: "nonFinite", index: -1, step, x, y: NaN });
  }
  return marks;
}

/**
 * @param {PlotCurve[]} curves
 * @param {{metric: string, usage: boolean, logarithmic: boolean,
 *   limit: number | null}} chart
 */
export function layOutPlot(curves, chart) {
  const timed = curves.every(({ points }) =>
    points.every(({ seconds }) => seconds !== null),
  );
  const byTime = !chart.usage && plotView.byTime && timed;
  const axis = chart.usage ? "usage" : byTime ? "time" : "step";
  const logX = plotView.logX && !chart.usage;
  const limit = plotView.outliers ? Infinity : (chart.limit ?? Infinity);
  const wholeLines = curves.map((curve) => {
    const { points } = curve;
    const means = points.map(({ mean }) => mean);
    const xs = byTime ? curveTimes(points) : points.map(({ step }) => step);
    const ys = plotView.smoothing
      ? smoothedCurve(means, plotView.smoothing, chart.limit ?? Infinity)
      : means;
    return { curve, points, xs, ys };
  });
  const wholeMarks = wholeLines.flatMap((line) => plotMarks(line, byTime));
  const wholeX = plotScale(
    wholeMarks.map((mark) => mark.x),
    logX,
    0.01,
  );
  const zoom = plotView.zooms.get(axis);
  const x = zoom
    ? plotScale(
        zoom.map((end) =>
          logX && end <= 0 ? wholeX.value(wholeX.range[0]) : end,
        ),
        logX,
        0,
      )
    : wholeX;
  // With room for the rounding of logarithms.
  const [from, to] = x.range.map((end, i) => x.value(end + (i - 0.5) * 1e-12));

  const lines = wholeLines
    .filter(({ curve }) => !plotView.hidden.has(curve.key))
    .map(({ curve, points, xs, ys }) => {
      const first = Math.max(
        xs.findLastIndex((at) => at < from),
        logX ? xs.findLastIndex((at) => at <= 0) + 1 : 0,
      );
      const end = xs.findIndex((at) => at > to) + 1 || xs.length;
      return {
        curve,
        points: points.slice(first, end),
        xs: xs.slice(first, end),
        ys: ys.slice(first, end),
      };
    });
  const nearMarks = lines.flatMap((line) => plotMarks(line, byTime));
  const marks = nearMarks.filter((mark) => mark.x >= from && mark.x <= to);
  const values = lines.flatMap(({ points, xs, ys }) => {
    const inside = (/** @type {number} */ i) => xs[i] >= from && xs[i] <= to;
    // A line that only passes through the view has its ends outside it.
    const passing =
      points.length <= 3 && xs[0] <= to && Math.max(...xs) >= from;
    return points.flatMap((point, i) =>
      passing || inside(i) ? [point.lowest, point.highest, ys[i]] : [],
    );
  });
  const usual = values.filter((value) => Math.abs(value) <= limit);
  const shown = usual.length > 0 ? usual : values;
  const overflows = plotView.outliers && chart.limit !== null;
  const logY =
    plotView.logY.get(chart.metric) ??
    (chart.logarithmic || (overflows && shown.every((value) => value > 0)));
  const y = plotScale(chart.usage ? [0, ...shown] : shown, logY, 0.05);
  return { axis, timed, wholeLines, wholeX, lines, marks, x, y };
}

/**
 * Places for the ticks of a logarithmic scale.
 * @param {PlotScale} scale
 */
export function plotTicks({ range: [low, high] }) {
  const ticks = [];
  if (high - low < 0.7) {
    const unit = 10 ** Math.floor(Math.log10((10 ** high - 10 ** low) / 2));
    const count = (10 ** high - 10 ** low) / unit;
    const step = unit * (count > 12 ? 5 : count > 6 ? 2 : 1);
    const first = Math.ceil(10 ** low / step);
    for (let i = 0; i < 8; i++) ticks.push(Math.log10((first + i) * step));
  } else {
    const stride = Math.ceil((high - low) / 7);
    const factors = high - low > 2.5 ? [1] : [1, 2, 5];
    const first = stride * Math.floor(low / stride);
    for (let power = first; power <= high; power += stride) {
      for (const factor of factors) ticks.push(power + Math.log10(factor));
    }
  }
  return ticks.filter((tick) => tick >= low && tick <= high);
}

/**
 * @param {number} value
 * @param {number} digits At most; 17 leaves it exact.
 */
export function plotNumber(value, digits) {
  const rounded = Number(value.toPrecision(digits));
  const size = Math.abs(rounded);
  const text =
    size !== 0 && (size < 1e-4 || size >= 1e7)
      ? rounded.toExponential().replace("e+", "e")
      : rounded.toLocaleString("en", { maximumFractionDigits: 20 });
  return text.replace("-", "−");
}

/** @param {number} seconds */
export function plotDuration(seconds) {
  const rounded = Number(seconds.toFixed(3));
  const parts = [
    [Math.trunc(rounded / 3600), "h"],
    [Math.trunc(rounded / 60) % 60, "m"],
    [Number((rounded % 60).toFixed(3)), "s"],
  ].filter(([amount]) => amount !== 0);
  return parts.map((part) => part.join("")).join(" ") || "0s";
}
