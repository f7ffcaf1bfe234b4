// The values under the pointer.

import { plotDuration, plotNumber } from "./plot_layout.js";
import { plotView } from "./plot_view.js";

/** @import { PlotCurve, PlotLayout, PlotMark } from "./plot_layout.js" */

const mostPlotRows = 8;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {object} properties
 * @param {(Node | string)[]} children
 */
export function plotElement(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** A piece of the curve's line. @param {PlotCurve} curve */
export function plotSwatch({ style }) {
  const space = "http://www.w3.org/2000/svg";
  const swatch = document.createElementNS(space, "svg");
  swatch.setAttribute("class", `swatch ${style}`);
  swatch.setAttribute("viewBox", "0 0 28 6");
  swatch.setAttribute("aria-hidden", "true");
  swatch
    .appendChild(document.createElementNS(space, "path"))
    .setAttribute("d", "M0 3h28");
  return swatch;
}

/**
 * @param {PlotMark[]} marks
 * @param {(mark: PlotMark) => number} distance
 */
export function nearestPlotMark(marks, distance) {
  let nearest = null;
  let least = Infinity;
  for (const mark of marks) {
    const own = distance(mark);
    if (own < least) [nearest, least] = [mark, own];
  }
  return nearest;
}

/**
 * The nearest point of each curve that reaches `x`.
 * @param {PlotLayout} layout
 * @param {number} x
 */
export function plotMarksAt({ lines, marks }, x) {
  return lines.flatMap((line) => {
    const last = line.points.length - 1;
    const reach = (line.xs[last] - line.xs[0]) / Math.max(1, last);
    if (!(x >= line.xs[0] - reach && x <= line.xs[last] + reach)) return [];
    const own = marks.filter(
      (mark) => mark.line === line && mark.kind === "mean",
    );
    return nearestPlotMark(own, (mark) => Math.abs(mark.x - x)) ?? [];
  });
}

/** A value that was logged is given in full. @param {PlotMark} mark */
function plotValue({ line, kind, index }) {
  if (kind === "nonFinite") return "NaN or infinite";
  const point = line.points[index];
  const logged =
    kind !== "mean" ||
    (point.lowest === point.highest && point.highest_run > 0);
  return plotNumber(point[kind], logged ? 17 : 5);
}

/**
 * @param {PlotMark} mark
 * @param {string} axis
 */
function plotPlace({ line, kind, index, step, x }, axis) {
  if (axis === "usage") return plotDuration(x);
  const merged = kind === "mean" ? line.points[index].merged : 1;
  const time =
    axis === "time" ? `, after ${plotDuration(Number(x.toPrecision(4)))}` : "";
  const text = `step ${step.toLocaleString("en")}`;
  return (
    (merged > 1
      ? `mean of ${merged.toLocaleString("en")} points from ${text}`
      : text) + time
  );
}

/** What else is known of the point. @param {PlotMark} mark */
function plotRemarks({ line, kind, index }) {
  if (kind === "nonFinite") return [];
  const point = line.points[index];
  const { runs } = line.curve;
  const remarks = [];
  if (kind !== "mean" && runs > 1) {
    remarks.push(
      `the ${kind}, by run ${point[`${kind}_run`]}; mean ${plotNumber(point.mean, 5)}`,
    );
  }
  if (plotView.smoothing > 0)
    remarks.push(`smoothed ${plotNumber(line.ys[index], 5)}`);
  if (kind !== "mean") return remarks;
  if (runs > 1) {
    const ended = runs - point.runs_going;
    remarks.push(
      `mean of ${runs} runs` +
        (ended > 0 ? `, of which ${ended} ended earlier` : ""),
    );
  }
  if (point.lowest !== point.highest) {
    remarks.push(
      `from ${plotNumber(point.lowest, 5)} to ${plotNumber(point.highest, 5)}`,
    );
  }
  return remarks;
}

/**
 * @param {PlotLayout} layout
 * @param {PlotMark[]} marks The first is the one to say most of.
 * @returns {HTMLElement[]}
 */
export function plotReadout({ axis }, [first, ...others]) {
  const place = plotPlace(first, axis);
  const row = (/** @type {PlotMark} */ mark) => {
    const aside =
      mark.step === first.step || axis === "usage"
        ? ""
        : ` at ${mark.step.toLocaleString("en")}`;
    return plotElement(
      "div",
      { className: mark === first ? "row first" : "row" },
      plotSwatch(mark.line.curve),
      plotElement("span", {}, mark.line.curve.label),
      " ",
      plotElement("b", {}, plotValue(mark), plotElement("small", {}, aside)),
    );
  };
  const shown = others
    .toSorted((a, b) => Math.abs(a.y - first.y) - Math.abs(b.y - first.y))
    .slice(0, mostPlotRows - 1)
    .sort((a, b) => b.y - a.y);
  const quiet = (/** @type {string} */ text) =>
    plotElement("div", { className: "quiet" }, text);
  return [
    plotElement("div", { className: "place" }, place),
    row(first),
    ...plotRemarks(first).map(quiet),
    ...shown.map(row),
    ...(others.length > shown.length
      ? [quiet(`and ${others.length - shown.length} more`)]
      : []),
  ];
}
