// Makes the page's charts of curves interactive, and links them to each other.

import { Plot } from "./plot_chart.js";
import { PlotTools } from "./plot_tools.js";
import { plotView } from "./plot_view.js";

/** @import { PlotMark } from "./plot_layout.js" */

/** By their widgets. @type {Map<Element, Plot>} */
const plots = new Map();
/** @type {Map<Element, PlotTools>} */
const plotTools = new Map();
/** @type {Set<Plot>} */
const stalePlots = new Set();

/** @param {string | null} key Of a curve. */
export function highlightInPlots(key) {
  for (const plot of plots.values()) {
    if (plot.onScreen) plot.canvas?.highlight(key);
  }
}

/**
 * Shows a mark's values, and those at the same place in the other charts.
 * @param {Plot} source
 * @param {PlotMark | null} mark
 * @param {boolean} highlights Its curve.
 */
export function pointAtPlots(source, mark, highlights) {
  for (const plot of plots.values()) {
    const linked = plot.canvas?.layout.axis === source.canvas?.layout.axis;
    plot.mark = plot === source ? mark : null;
    plot.point(
      mark && linked && (plot.onScreen || plot === source) ? mark.x : null,
    );
  }
  highlightInPlots(mark && highlights ? mark.line.curve.key : null);
}

function drawStalePlots() {
  for (const plot of stalePlots) plot.draw();
  stalePlots.clear();
  for (const [widget, tools] of plotTools) {
    const below = widget.nextElementSibling?.querySelectorAll(".plot") ?? [];
    tools.show([...below].flatMap((element) => plots.get(element) ?? []));
  }
}

/** @param {Iterable<Plot>} stale */
function redrawPlots(stale) {
  if (stalePlots.size === 0) requestAnimationFrame(drawStalePlots);
  for (const plot of stale) stalePlots.add(plot);
}

const plotSizes = new ResizeObserver((entries) => {
  const resized = entries.flatMap(({ target }) => plots.get(target) ?? []);
  redrawPlots(
    resized.filter(
      (plot) => plot.canvas?.chart.width !== plot.stage.clientWidth,
    ),
  );
});

const plotsOnScreen = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    const plot = plots.get(target);
    if (!plot) continue;
    plot.onScreen = isIntersecting;
    plot.fetchDetail();
  }
});

function findPlots() {
  for (const [widget, plot] of plots) {
    if (widget.isConnected) continue;
    plot.canvas?.chart.destroy();
    plotSizes.unobserve(widget);
    plotsOnScreen.unobserve(widget);
    plots.delete(widget);
  }
  for (const widget of plotTools.keys()) {
    if (!widget.isConnected) plotTools.delete(widget);
  }
  for (const widget of document.querySelectorAll("div")) {
    if (widget.matches(".plot-tools") && !plotTools.has(widget)) {
      plotTools.set(widget, new PlotTools(widget));
    } else if (widget.matches(".plot") && !plots.has(widget)) {
      plots.set(widget, new Plot(widget));
      plotSizes.observe(widget);
      plotsOnScreen.observe(widget);
    }
  }
  for (const plot of plots.values()) {
    if (plot.read()) stalePlots.add(plot);
  }
  drawStalePlots();
}

findPlots();
document.addEventListener("refreshed", findPlots);
plotView.addEventListener("change", () => redrawPlots(plots.values()));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () =>
  redrawPlots(plots.values()),
);

// Choosing another metric or filter keeps the view.
document.addEventListener("formdata", ({ target, formData }) => {
  if (
    !(target instanceof HTMLFormElement) ||
    !target.elements.namedItem("metric")
  )
    return;
  for (const [name, value] of plotView.parameters())
    formData.append(name, value);
});
