// Reading and zooming a chart with a mouse, a finger or the keyboard.

import { nearestPlotMark, plotMarksAt } from "./plot_readout.js";
import { plotView } from "./plot_view.js";
import { pointAtPlots } from "./plots.js";

/** @import { Plot } from "./plot_chart.js" */
/** @import { PlotLayout, PlotMark } from "./plot_layout.js" */

export const plotKeysHelp =
  "Left and right arrows move along a curve, up and down choose one, H and L " +
  "find the highest and lowest point, plus and minus zoom, and 0 shows all.";

/** A shorter drag, in pixels, is a click. */
const leastPlotDrag = 5;

/**
 * @param {PlotLayout} layout
 * @param {number[]} places Two, on its horizontal scale.
 */
function zoomPlots({ axis, x, wholeX }, places) {
  const [from, to] = places.toSorted((a, b) => a - b);
  const all = from <= wholeX.range[0] && to >= wholeX.range[1];
  plotView.zoom(axis, all ? null : [x.value(from), x.value(to)]);
}

/**
 * @param {PlotLayout} layout
 * @param {number} centre A place that stays where it is.
 * @param {number} factor Below 1 zooms in.
 */
function scalePlots(layout, centre, factor) {
  zoomPlots(
    layout,
    layout.x.range.map((end) => centre + (end - centre) * factor),
  );
}

/** @param {Plot} plot */
function listenToPlotPointer(plot) {
  const { stage } = plot;
  /** @type {{start: number, range: number[], pans: boolean} | null} */
  let drag = null;

  /** @param {MouseEvent} event */
  const locate = (event) => {
    if (!plot.canvas) return null;
    const { canvas } = plot;
    const box = canvas.chart.over.getBoundingClientRect();
    const left = Math.min(box.width, Math.max(0, event.clientX - box.left));
    /** @param {number} at In pixels. */
    const place = (at, [from, to] = canvas.layout.x.range) =>
      from + (at / box.width) * (to - from);
    return { canvas, left, top: event.clientY - box.top, place };
  };

  /** @param {PointerEvent} event */
  const point = (event) => {
    const at = locate(event);
    if (!at) return;
    // Height counts for little, so that the tip of a spike is easy to reach.
    const distance = (/** @type {PlotMark} */ mark) => {
      const { left, top } = at.canvas.position(mark);
      return Math.hypot(left - at.left, (top - at.top) / 3);
    };
    const mark = nearestPlotMark(at.canvas.layout.marks, distance);
    pointAtPlots(plot, mark, mark !== null && distance(mark) < 4);
  };

  stage.addEventListener("pointerdown", (event) => {
    const at = locate(event);
    if (!at || event.button !== 0 || !event.isPrimary) return;
    drag = {
      start: at.left,
      range: at.canvas.layout.x.range,
      pans: event.shiftKey,
    };
    stage.setPointerCapture(event.pointerId);
    point(event);
  });
  stage.addEventListener("pointermove", (event) => {
    const at = locate(event);
    if (!at || !event.isPrimary) return;
    if (drag?.pans) {
      const shift =
        at.place(drag.start, drag.range) - at.place(at.left, drag.range);
      zoomPlots(
        at.canvas.layout,
        drag.range.map((end) => end + shift),
      );
      return;
    }
    if (drag) plot.select(drag.start, at.left);
    point(event);
  });
  stage.addEventListener("pointerup", (event) => {
    const at = locate(event);
    if (
      at &&
      drag &&
      !drag.pans &&
      Math.abs(at.left - drag.start) >= leastPlotDrag
    ) {
      zoomPlots(at.canvas.layout, [at.place(drag.start), at.place(at.left)]);
      pointAtPlots(plot, null, false);
    }
  });
  stage.addEventListener("lostpointercapture", () => {
    drag = null;
    plot.select(0, 0);
  });
  stage.addEventListener("pointercancel", () =>
    pointAtPlots(plot, null, false),
  );
  stage.addEventListener("pointerleave", (event) => {
    // What a finger chose stays until the next touch.
    if (event.pointerType !== "touch") pointAtPlots(plot, null, false);
  });
  stage.addEventListener("dblclick", () => {
    if (plot.canvas) plotView.zoom(plot.canvas.layout.axis, null);
  });
  // A pinch on a touchpad arrives as this, too.
  stage.addEventListener(
    "wheel",
    (event) => {
      const at = locate(event);
      if (!at || !event.ctrlKey) return;
      event.preventDefault();
      const turn = Math.min(50, Math.max(-50, event.deltaY));
      scalePlots(at.canvas.layout, at.place(at.left), Math.exp(turn / 100));
    },
    { passive: false },
  );
}

/**
 * The mark that a key leads to from the present one; undefined for other keys.
 * @param {PlotLayout} layout
 * @param {PlotMark} mark
 * @param {KeyboardEvent} event
 */
function plotMarkAfterKey(layout, mark, { key, shiftKey }) {
  const own = layout.marks
    .filter(
      ({ line, kind }) =>
        line === mark.line && (kind === "mean" || kind === "nonFinite"),
    )
    .sort((a, b) => a.step - b.step);
  const stride = shiftKey ? 10 : 1;
  const across = plotMarksAt(layout, mark.x).sort((a, b) => b.y - a.y);
  const turn = across.findIndex(({ line }) => line === mark.line);
  // A point that was logged wins over a mean of the same value.
  const extreme = (/** @type {number} */ sign) =>
    nearestPlotMark(layout.marks.toReversed(), ({ y }) => sign * y);
  switch (key.length === 1 ? key.toLowerCase() : key) {
    case "ArrowRight":
      return (
        own
          .filter(({ step }) => step > mark.step)
          .slice(0, stride)
          .at(-1) ?? null
      );
    case "ArrowLeft":
      return (
        own
          .filter(({ step }) => step < mark.step)
          .slice(-stride)
          .at(0) ?? null
      );
    case "ArrowUp":
      return across[turn - 1] ?? mark;
    case "ArrowDown":
      return across[turn + 1] ?? mark;
    case "Home":
      return own.at(0) ?? mark;
    case "End":
      return own.at(-1) ?? mark;
    case "h":
      return extreme(-1) ?? mark;
    case "l":
      return extreme(1) ?? mark;
  }
  return undefined;
}

/** @param {Plot} plot */
function listenToPlotKeys(plot) {
  plot.stage.addEventListener("keydown", (event) => {
    if (!plot.canvas || event.ctrlKey || event.metaKey || event.altKey) return;
    const { layout } = plot.canvas;
    const [from, to] = layout.x.range;
    const mark = plot.mark ?? layout.marks.at(0);
    const centre = plot.mark ? layout.x.place(plot.mark.x) : (from + to) / 2;
    const next = mark && plotMarkAfterKey(layout, mark, event);
    if (event.key === "+" || event.key === "=") {
      scalePlots(layout, centre, 1 / 4);
    } else if (event.key === "-") {
      scalePlots(layout, centre, 4);
    } else if (event.key === "0" || event.key === "Escape") {
      plotView.zoom(layout.axis, null);
    } else if (next === undefined) {
      return;
    } else if (next === null && plot.mark) {
      // Past the edge of a zoom, the view moves on.
      const shift = ((event.key === "ArrowLeft" ? -1 : 1) * (to - from)) / 2;
      const [first, last] = layout.wholeX.range;
      if (shift < 0 ? from > first : to < last)
        zoomPlots(layout, [from + shift, to + shift]);
    } else {
      const starts = !plot.mark && event.key.startsWith("Arrow");
      pointAtPlots(plot, (starts ? mark : next) ?? null, true);
    }
    event.preventDefault();
  });
  plot.stage.addEventListener("blur", () => {
    if (plot.mark) pointAtPlots(plot, null, false);
  });
}

/** @param {Plot} plot */
export function listenToPlot(plot) {
  listenToPlotPointer(plot);
  listenToPlotKeys(plot);
}
