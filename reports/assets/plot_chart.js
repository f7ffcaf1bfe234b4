// One interactive chart: its data, the detail that it fetches, and its legend.

import { PlotCanvas } from "./plot_canvas.js";
import { readCurvePoints, withCurveDetail } from "./plot_curves.js";
import { listenToPlot, plotKeysHelp } from "./plot_input.js";
import { layOutPlot } from "./plot_layout.js";
import {
  nearestPlotMark,
  plotElement,
  plotMarksAt,
  plotReadout,
  plotSwatch,
} from "./plot_readout.js";
import { plotView } from "./plot_view.js";
import { highlightInPlots, pointAtPlots } from "./plots.js";

/** @import { CurvePoints } from "./plot_curves.js" */
/** @import { PlotCurve, PlotMark } from "./plot_layout.js" */

/** About one for each pixel. */
const plotDetailPoints = 800;

export class Plot {
  /** @type {PlotCanvas | null} */
  canvas = null;
  /** What the reader points at in this chart. @type {PlotMark | null} */
  mark = null;
  onScreen = false;
  stage = plotElement("div", {
    className: "stage",
    tabIndex: 0,
    role: "application",
  });

  #text = "";
  /** @type {any} As reports/render/curve_charts.cpp writes it. */
  #data;
  /** @type {PlotCurve[]} */
  #curves = [];
  /** @type {{steps: number[], curves: Map<number, CurvePoints>} | null} */
  #detail = null;
  #asked = "";
  #request = new AbortController();
  #log = plotElement("input", { type: "checkbox" });
  #legend = plotElement("div", { className: "keys" });
  #readout = plotElement("div", { className: "readout", role: "status" });
  #cursor = plotElement("div", { className: "cursor", hidden: true });
  #dot = plotElement("div", { hidden: true });
  #selection = plotElement("div", { className: "dragged" });
  #status = plotElement("p", { className: "quiet" });

  /** @param {HTMLElement} widget */
  constructor(widget) {
    this.widget = widget;
    const log = plotElement(
      "label",
      { className: "log-scale" },
      this.#log,
      "Log scale",
    );
    widget.append(log, this.stage, this.#legend, this.#status);
    this.stage.append(this.#readout);
    this.#log.addEventListener("change", () => {
      plotView.logY.set(this.#data.metric, this.#log.checked);
      plotView.changed();
    });
    listenToPlot(this);
  }

  get hasOutliers() {
    return this.#data.limit !== null;
  }

  /** Takes up what the server last sent, and says whether that is new. */
  read() {
    const text = this.widget.dataset.curves ?? "";
    if (text === this.#text) return false;
    this.#text = text;
    const data = (this.#data = JSON.parse(text));
    const named = () =>
      JSON.stringify(this.#curves.map(({ legend, style }) => [legend, style]));
    const before = named();
    this.#curves = data.curves.map((/** @type {any} */ columns) => ({
      ...readCurvePoints(columns),
      series: columns.series,
      key: (data.axis && `${data.axis}=`) + columns.label,
      label: columns.label,
      legend: columns.legend ?? "",
      style: columns.style,
      runs: columns.runs,
    }));
    if (named() !== before) this.#makeLegend();
    this.stage.ariaLabel = `${data.title}. ${plotKeysHelp}`;
    this.#log.ariaLabel = `Log scale for ${data.title}`;
    this.#asked = "";
    return true;
  }

  draw() {
    if (this.stage.clientWidth === 0) return;
    const detail = this.#detail;
    const curves = this.#curves.map((curve) => {
      const own = detail?.curves.get(curve.series);
      return detail && own
        ? { ...curve, ...withCurveDetail(curve, own, detail.steps) }
        : curve;
    });
    const layout = layOutPlot(curves, this.#data);
    this.canvas?.chart.destroy();
    this.canvas = new PlotCanvas(this.stage, layout);
    this.canvas.chart.over.append(this.#selection, this.#cursor, this.#dot);
    this.#log.checked = layout.y.log;
    for (const key of this.#legend.querySelectorAll("button")) {
      key.ariaPressed = String(!plotView.hidden.has(key.value));
    }
    const { mark } = this;
    if (mark) {
      const own = layout.marks.filter(
        ({ line }) => line.curve.key === mark.line.curve.key,
      );
      const same = nearestPlotMark(
        own,
        ({ step, y }) => Math.abs(step - mark.step) + (y === mark.y ? 0 : 0.5),
      );
      // uPlot lays itself out in a microtask.
      queueMicrotask(() => pointAtPlots(this, same, false));
    }
    this.fetchDetail();
  }

  /**
   * Shows the values at `x`, or none.
   * @param {number | null} x
   */
  point(x) {
    const { canvas, mark } = this;
    const marks = canvas && x !== null ? plotMarksAt(canvas.layout, x) : [];
    const shown = mark
      ? [mark, ...marks.filter(({ line }) => line !== mark.line)]
      : marks.sort((a, b) => b.y - a.y);
    this.#readout.ariaLive = mark ? "polite" : "off";
    this.#cursor.hidden = this.#dot.hidden = shown.length === 0;
    if (!canvas || x === null || shown.length === 0) {
      this.#readout.replaceChildren();
      return;
    }
    const { left, top } = canvas.position(shown[0]);
    const across = Math.min(
      canvas.chart.over.clientWidth,
      Math.max(0, canvas.position({ x, y: 0 }).left),
    );
    this.#cursor.style.left = `${across}px`;
    this.#dot.className = `spot ${shown[0].line.curve.style}`;
    this.#dot.style.translate = `${left}px ${top}px`;
    this.#readout.replaceChildren(...plotReadout(canvas.layout, shown));
    this.#readout.style.setProperty(
      "--axis-width",
      `${canvas.chart.over.offsetLeft}px`,
    );
    this.#readout.classList.toggle(
      "left",
      across > canvas.chart.over.clientWidth / 2,
    );
  }

  /**
   * Shades what a drag has covered, between two pixels.
   * @param {number} start
   * @param {number} end
   */
  select(start, end) {
    this.#selection.style.left = `${Math.min(start, end)}px`;
    this.#selection.style.width = `${Math.abs(end - start)}px`;
  }

  /** Asks the server for the steps in view, if it has more to show of them. */
  async fetchDetail() {
    const steps = this.#stepsInView();
    const address = steps && new URL(this.#data.source, location.href);
    if (address) {
      const given = {
        from: steps[0],
        to: steps[1],
        points: plotDetailPoints,
        spacing: plotView.logX ? "log" : "even",
      };
      for (const [name, value] of Object.entries(given))
        address.searchParams.set(name, String(value));
    }
    if (!this.onScreen || String(address) === this.#asked) return;
    this.#asked = String(address);
    this.#request.abort();
    const request = (this.#request = new AbortController());
    this.#status.textContent = "";
    this.widget.ariaBusy = String(address !== null);
    if (!address) {
      const had = this.#detail;
      this.#detail = null;
      if (had) this.draw();
      return;
    }
    try {
      const response = await fetch(address, { signal: request.signal });
      /** @type {{metric: string, curves: any[]}[]} */
      const charts = await response.json();
      const chart = charts.find(({ metric }) => metric === this.#data.metric);
      const curves = new Map(
        chart?.curves.map((columns) => [
          columns.series,
          readCurvePoints(columns),
        ]),
      );
      this.#detail = { steps, curves };
      this.draw();
    } catch {
      if (request.signal.aborted) return;
      this.#asked = "";
      this.#status.textContent =
        "The server gave no detail, so points are still merged.";
    }
    if (!request.signal.aborted) this.widget.ariaBusy = "false";
  }

  /** Null if the page's own points show all that there is to see. */
  #stepsInView() {
    if (!this.canvas || !this.#data.source) return null;
    if (!plotView.zooms.has(this.canvas.layout.axis) && !plotView.logX)
      return null;
    const { axis, lines, x } = layOutPlot(this.#curves, this.#data);
    const merging = lines.filter(({ points }) =>
      points.some(({ merged }) => merged > 1),
    );
    if (merging.length === 0) return null;
    const [from, to] = x.range.map(x.value);
    if (axis === "step") return [Math.floor(from), Math.ceil(to)];
    const ends = merging.flatMap(({ points, xs }) => [
      points[0].step,
      xs[xs.length - 1] > to
        ? points[points.length - 1].step
        : Number.MAX_SAFE_INTEGER,
    ]);
    return [Math.min(...ends), Math.max(...ends)];
  }

  #makeLegend() {
    const keys = this.#curves
      .filter(({ legend }) => legend !== "")
      .map((curve) => {
        const key = plotElement(
          "button",
          {
            type: "button",
            value: curve.key,
            title: "Click to hide; with Shift, to show it alone",
          },
          plotSwatch(curve),
          curve.legend,
        );
        key.addEventListener("click", (event) =>
          this.#toggle(curve, event.shiftKey),
        );
        key.addEventListener("pointerenter", () => highlightInPlots(curve.key));
        key.addEventListener("focus", () => highlightInPlots(curve.key));
        key.addEventListener("pointerleave", () => highlightInPlots(null));
        key.addEventListener("blur", () => highlightInPlots(null));
        return key;
      });
    this.#legend.replaceChildren(...keys);
  }

  /**
   * @param {PlotCurve} curve
   * @param {boolean} alone Hides the others; or, if they are hidden, shows all.
   */
  #toggle(curve, alone) {
    const { hidden } = plotView;
    const others = this.#curves.filter((other) => other !== curve);
    const isAlone = others.every(({ key }) => hidden.has(key));
    if (!hidden.delete(curve.key) && !alone) hidden.add(curve.key);
    for (const { key } of alone ? others : []) {
      if (isAlone) hidden.delete(key);
      else hidden.add(key);
    }
    plotView.changed();
  }
}
