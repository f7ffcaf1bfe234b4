// The controls above a group of charts.

import { plotElement } from "./plot_readout.js";
import { plotView } from "./plot_view.js";

/** @import { Plot } from "./plot_chart.js" */
/** @import { PlotLayout } from "./plot_layout.js" */

/**
 * @param {string} name
 * @param {Node[]} inputs
 * @returns {HTMLElement}
 */
function plotField(name, ...inputs) {
  return plotElement("label", {}, plotElement("span", {}, name), ...inputs);
}

/**
 * @param {Node} box
 * @param {string} name
 * @returns {HTMLElement}
 */
function plotTick(box, name) {
  return plotElement("label", {}, box, name);
}

export class PlotTools {
  #axis = plotElement("select", {}, new Option("step"), new Option("time"));
  #from = plotElement("input", { type: "number", step: "any" });
  #to = plotElement("input", { type: "number", step: "any" });
  #reset = plotElement("button", { type: "button" }, "Show all");
  #smoothing = plotElement("input", {
    type: "range",
    min: "0",
    max: "0.99",
    step: "0.01",
  });
  #amount = plotElement("span", { ariaHidden: "true" });
  #logX = plotElement("input", { type: "checkbox" });
  #outliers = plotElement("input", { type: "checkbox" });
  /** @type {PlotLayout | undefined} That of its first chart. */
  #layout;
  /** One end has passed the other, which may be about to be typed. */
  #endsCross = false;

  /** @param {HTMLElement} widget */
  constructor(widget) {
    this.widget = widget;
    widget.role = "group";
    widget.ariaLabel = "Chart settings";
    widget.append(
      plotField("Along", this.#axis),
      plotField("from", this.#from),
      plotField("to", this.#to),
      this.#reset,
      plotTick(this.#logX, "Log x"),
      plotField("Smoothing", this.#smoothing, this.#amount),
      plotTick(this.#outliers, "Show overflows"),
      plotElement(
        "span",
        { className: "quiet" },
        "Drag across a chart to zoom.",
      ),
    );
    for (const input of [
      this.#axis,
      this.#smoothing,
      this.#logX,
      this.#outliers,
    ]) {
      input.addEventListener("input", () => {
        plotView.byTime = this.#axis.value === "time";
        plotView.smoothing = this.#smoothing.valueAsNumber;
        plotView.logX = this.#logX.checked;
        plotView.outliers = this.#outliers.checked;
        plotView.changed();
      });
    }
    for (const input of [this.#from, this.#to]) {
      input.addEventListener("change", () => this.#zoomAsTyped(false));
      input.addEventListener("keydown", ({ key }) => {
        if (key !== "Enter") return;
        this.#zoomAsTyped(true);
        this.#showZoom(null);
      });
      input.addEventListener("blur", ({ relatedTarget }) => {
        if (relatedTarget === this.#from || relatedTarget === this.#to) return;
        if (this.#endsCross) this.#zoomAsTyped(true);
        this.#showZoom(null);
      });
    }
    this.#reset.addEventListener("click", () => {
      plotView.zooms.clear();
      plotView.changed();
    });
  }

  /** @param {Plot[]} plots Those below it. */
  show(plots) {
    const layouts = plots.flatMap(({ canvas }) => canvas?.layout ?? []);
    this.#layout = layouts.find(({ axis }) => axis === "time") ?? layouts.at(0);
    const axis = this.#layout?.axis ?? "step";
    if (!this.#endsCross) this.#showZoom(document.activeElement);
    for (const input of [this.#from, this.#to])
      input.placeholder = axis === "step" ? "step" : "seconds";
    this.#axis.value = plotView.byTime ? "time" : "step";
    this.#smoothing.valueAsNumber = plotView.smoothing;
    this.#amount.textContent = plotView.smoothing.toFixed(2);
    this.#logX.checked = plotView.logX;
    this.#outliers.checked = plotView.outliers;
    this.#reset.ariaDisabled = String(plotView.zooms.size === 0);
    const offer = (
      /** @type {HTMLElement} */ input,
      /** @type {boolean} */ useful,
    ) => input.parentElement?.toggleAttribute("hidden", !useful);
    offer(this.#axis, axis !== "usage");
    offer(this.#logX, axis !== "usage");
    offer(
      this.#outliers,
      plots.some((plot) => plot.hasOutliers),
    );
  }

  /** @param {Element | null} spared A box that is being typed in. */
  #showZoom(spared) {
    const zoom = plotView.zooms.get(this.#layout?.axis ?? "step");
    [this.#from, this.#to].forEach((input, i) => {
      if (input !== spared) input.value = String(zoom?.[i] ?? "");
    });
  }

  /**
   * An empty box stands for that end of the curves.
   * @param {boolean} finished Ends that cross are then swapped, and equal ones
   *   are moved apart.
   */
  #zoomAsTyped(finished) {
    if (!this.#layout) return;
    const { axis, wholeX } = this.#layout;
    const typed = [this.#from.valueAsNumber, this.#to.valueAsNumber];
    const ends = typed.map((end, i) =>
      Number.isNaN(end) ? wholeX.value(wholeX.range[i]) : end,
    );
    this.#endsCross = !finished && ends[0] >= ends[1];
    if (this.#endsCross) return;
    const [from, to] = ends.toSorted((a, b) => a - b);
    if (typed.every(Number.isNaN)) plotView.zoom(axis, null);
    else plotView.zoom(axis, from < to ? [from, to] : [from - 1, to + 1]);
  }
}
