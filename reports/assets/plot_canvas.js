// Draws a layout with uPlot.

import { plotDuration, plotNumber, plotTicks } from "./plot_layout.js";
import { plotView } from "./plot_view.js";

/** @import { PlotLayout, PlotLine, PlotScale } from "./plot_layout.js" */
/* global uPlot */

const plotHeight = 250;
const plotTimeSteps = [
  0.001,
  0.002,
  0.005,
  0.01,
  0.02,
  0.05,
  0.1,
  0.2,
  0.5,
  1,
  2,
  5,
  10,
  15,
  30,
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * 60),
  ...[1, 2, 3, 6, 12, 24, 48, 120, 240, 1200].map((hours) => hours * 3600),
];
const plotWholeSteps = Array.from(
  { length: 57 },
  (_, i) => [1, 2, 5][i % 3] * 10 ** Math.floor(i / 3),
);

export class PlotCanvas {
  /** The key of the curve that stands out. @type {string | null} */
  #highlighted = null;
  /** @type {{line: PlotLine, alpha: number}[]} One for each series of uPlot's. */
  #strokes = [];
  /** @type {Map<PlotLine, {colour: string, dash: number[]}>} */
  #pens = new Map();

  /**
   * @param {HTMLElement} stage
   * @param {PlotLayout} layout
   */
  constructor(stage, layout) {
    this.layout = layout;
    const probe = stage.appendChild(document.createElement("span"));
    for (const line of layout.lines) {
      probe.className = line.curve.style;
      const style = getComputedStyle(probe);
      const dash = style.getPropertyValue("--dash").split(" ").filter(Boolean);
      this.#pens.set(line, {
        colour: style.getPropertyValue("--colour"),
        dash: dash.map((length) => Number(length) * devicePixelRatio),
      });
    }
    probe.remove();
    const { series, data } = this.#series();
    this.chart = new uPlot(
      {
        mode: 2,
        width: stage.clientWidth,
        height: plotHeight,
        padding: [14, 18, 0, 0],
        legend: { show: false },
        // plot_input.js takes its place, for touch and the keyboard as well.
        cursor: { show: false },
        scales: {
          x: { time: false, range: () => this.#ends(layout.x) },
          y: { range: () => this.#ends(layout.y) },
        },
        axes: this.#axes(getComputedStyle(stage)),
        series,
        hooks: {
          drawAxes: [() => this.#drawBands()],
          draw: [() => this.#drawMarks()],
        },
      },
      /** @type {any} */ (data),
      stage,
    );
  }

  /** @param {string | null} key */
  highlight(key) {
    const drawn = this.layout.lines.some(({ curve }) => curve.key === key);
    if (this.#highlighted === (drawn ? key : null)) return;
    this.#highlighted = drawn ? key : null;
    this.#strokes.forEach(({ line, alpha }, i) => {
      this.chart.series[i + 1].alpha = alpha * this.#strength(line);
    });
    if (this.chart.status === 1) this.chart.redraw(false);
  }

  /**
   * A point's place in the plot, in CSS pixels. What is off the scale lies on
   * its edge, and what is not finite above it.
   * @param {{x: number, y: number}} point
   */
  position({ x, y }) {
    const share = (/** @type {PlotScale} */ scale, /** @type {number} */ at) =>
      (scale.place(at) - scale.range[0]) / (scale.range[1] - scale.range[0]);
    const { width, height } = this.chart.bbox;
    const up = Math.min(1, Math.max(0, share(this.layout.y, y) || 0));
    return {
      left: (share(this.layout.x, x) * width) / uPlot.pxRatio,
      top: Number.isNaN(y) ? -7 : ((1 - up) * height) / uPlot.pxRatio,
    };
  }

  /** @param {PlotLine} line */
  #strength({ curve }) {
    return this.#highlighted === null || this.#highlighted === curve.key
      ? 1
      : 0.2;
  }

  /**
   * @param {PlotScale} scale
   * @returns {[number, number]}
   */
  #ends({ range }) {
    return [range[0], range[1]];
  }

  #series() {
    const { x, y, lines } = this.layout;
    const [low, high] = y.range;
    const facets = [{ scale: "x" }, { scale: "y" }];
    const paths = uPlot.paths.linear?.();
    /** @type {UPlotSeries[]} */
    const series = [{}];
    /** @type {(number[][] | null)[]} */
    const data = [null];
    for (const line of lines) {
      const { colour, dash } = this.#pen(line);
      const add = (
        /** @type {number[]} */ ys,
        first = 0,
        end = 0,
        alpha = 1,
      ) => {
        if (end - first < 2) return;
        const raw = ys !== line.ys;
        // A canvas cannot draw to a point that is very far away.
        const near = (/** @type {number} */ value) =>
          Math.min(
            2 * high - low,
            Math.max(
              2 * low - high,
              y.log && value <= 0 ? -Infinity : y.place(value),
            ),
          );
        series.push({
          facets,
          paths,
          alpha,
          stroke: colour,
          width: raw ? 1 : 1.75,
          dash: raw ? [] : dash,
        });
        data.push([
          line.xs.slice(first, end).map(x.place),
          ys.slice(first, end).map(near),
        ]);
        this.#strokes.push({ line, alpha });
      };
      const { points, curve } = line;
      const whole = points.filter(
        (point) => point.runs_going === curve.runs,
      ).length;
      if (plotView.smoothing > 0) {
        add(
          points.map(({ mean }) => mean),
          0,
          points.length,
          0.25,
        );
      }
      add(line.ys, 0, whole);
      add(line.ys, Math.max(0, whole - 1), points.length, 0.55);
    }
    // uPlot draws no axes without a series.
    series.push({ facets, paths: () => null });
    data.push([x.range, y.range]);
    return { series, data };
  }

  /**
   * @param {CSSStyleDeclaration} style
   * @returns {UPlotAxis[]}
   */
  #axes(style) {
    const { x, y, axis } = this.layout;
    const font = `11px ${style.fontFamily}`;
    const rule = { stroke: style.getPropertyValue("--rule"), width: 1 };
    /**
     * @param {PlotScale} scale
     * @param {(value: number) => string} text
     * @returns {UPlotAxis}
     */
    const common = (scale, text) => ({
      font,
      stroke: style.getPropertyValue("--quiet"),
      ticks: { ...rule, size: 4 },
      gap: 3,
      values: (_, places) => places.map((place) => text(scale.value(place))),
      ...(scale.log && { splits: () => plotTicks(scale) }),
    });
    const number = (/** @type {number} */ value) => plotNumber(value, 12);
    const timeless = plotView.byTime && axis === "step";
    const name = axis === "step" ? "step" : "time";
    return [
      {
        ...common(x, axis === "step" ? number : plotDuration),
        ...(!x.log && {
          incrs: axis === "step" ? plotWholeSteps : plotTimeSteps,
        }),
        grid: { show: false },
        border: { ...rule, show: true },
        space: 75,
        size: 22,
        label:
          name +
          (x.log ? " (log scale)" : "") +
          (timeless ? " (no times were recorded)" : ""),
        labelFont: font,
        labelSize: 16,
      },
      {
        ...common(y, number),
        grid: rule,
        space: 32,
        size: (_, texts) =>
          Math.max(44, ...(texts ?? []).map((text) => 12 + 6.5 * text.length)),
      },
    ];
  }

  /** @param {PlotLine} line */
  #pen(line) {
    return this.#pens.get(line) ?? { colour: "", dash: [] };
  }

  /**
   * Paints in CSS pixels from the plot's corner, and nothing to its sides.
   * @param {(context: CanvasRenderingContext2D) => void} paint
   */
  #inPlot(paint) {
    const { ctx, bbox } = this.chart;
    const ratio = uPlot.pxRatio;
    ctx.save();
    ctx.beginPath();
    ctx.rect(bbox.left, 0, bbox.width + 5 * ratio, bbox.top + bbox.height);
    ctx.clip();
    ctx.setTransform(ratio, 0, 0, ratio, bbox.left, bbox.top);
    ctx.setLineDash([]);
    paint(ctx);
    ctx.restore();
  }

  #drawBands() {
    const byStep = this.layout.axis === "step";
    this.#inPlot((context) => {
      for (const line of this.layout.lines) {
        /** @param {"lowest" | "highest" | "seed_low" | "seed_high"} measure */
        const edge = (measure) =>
          line.points.map((point, i) => {
            const exact =
              byStep &&
              (measure === "lowest" || measure === "highest") &&
              point[`${measure}_run`];
            const x = exact ? point[`${measure}_step`] : line.xs[i];
            return this.position({ x, y: point[measure] });
          });
        const outline = (
          /** @type {{left: number, top: number}[][]} */ ...edges
        ) => {
          context.beginPath();
          for (const { left, top } of [...edges[0], ...edges[1].reverse()]) {
            context.lineTo(left, top);
          }
        };
        const strength = this.#strength(line);
        context.fillStyle = context.strokeStyle = this.#pen(line).colour;
        if (line.points.some((point) => point.lowest !== point.highest)) {
          outline(edge("highest"), edge("lowest"));
          context.globalAlpha = 0.07 * strength;
          context.fill();
          context.globalAlpha = 0.4 * strength;
          context.lineWidth = 0.6;
          context.stroke();
        }
        outline(edge("seed_high"), edge("seed_low"));
        context.globalAlpha = 0.2 * strength;
        context.fill();
      }
    });
  }

  /** Dots where points are few, crosses, and triangles for what is off the scale. */
  #drawMarks() {
    const { marks, y } = this.layout;
    this.#inPlot((context) => {
      for (const mark of marks) {
        const place = y.place(mark.y);
        const above = place > y.range[1];
        const below = !above && !(place >= y.range[0]);
        const sparse = mark.kind === "mean" && mark.line.points.length <= 40;
        if (!above && !below && !sparse) continue;
        const { left, top } = this.position(mark);
        context.globalAlpha = this.#strength(mark.line);
        context.fillStyle = context.strokeStyle = this.#pen(mark.line).colour;
        context.lineWidth = 1.75;
        if (mark.kind === "nonFinite") {
          context.stroke(new Path2D(`M${left} ${top}m-3-3l6 6m0-6l-6 6`));
        } else if (above) {
          context.fill(new Path2D(`M${left} ${top - 7}l4 7h-8z`));
        } else if (below) {
          context.fill(new Path2D(`M${left} ${top}l4-7h-8z`));
        } else {
          context.beginPath();
          context.arc(left, top, 2.75, 0, 2 * Math.PI);
          context.fill();
        }
      }
    });
  }
}
