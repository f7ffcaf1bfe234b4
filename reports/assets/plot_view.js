// How the reader has set the page's charts. All of them follow it, and it is kept
// in the address, so that a reload or a copied link shows the same.

/** Charts zoom together if they have the same one of these along the bottom. */
const plotAxes = ["step", "time", "usage"];

class PlotView extends EventTarget {
  byTime = false;
  logX = false;
  outliers = false;
  smoothing = 0;
  /** By one of plotAxes. @type {Map<string, number[]>} */
  zooms = new Map();
  /** @type {Set<string>} */
  hidden = new Set();
  /** By metric, where the reader chose. @type {Map<string, boolean>} */
  logY = new Map();
  #saving = 0;

  constructor() {
    super();
    const given = new URLSearchParams(location.search);
    this.byTime = given.get("chart.x") === "time";
    this.logX = given.has("chart.log_x");
    this.outliers = given.has("chart.outliers");
    const smoothing = Number(given.get("chart.smoothing"));
    if (smoothing > 0) this.smoothing = Math.min(smoothing, 0.99);
    for (const axis of plotAxes) {
      const ends = (given.get(`chart.${axis}`) ?? "")
        .split("_")
        .map(parseFloat);
      if (
        ends.length === 2 &&
        isFinite(ends[1] - ends[0]) &&
        ends[0] < ends[1]
      ) {
        this.zooms.set(axis, ends);
      }
    }
    this.hidden = new Set(given.getAll("chart.hide"));
    for (const name of given.getAll("chart.log")) this.logY.set(name, true);
    for (const name of given.getAll("chart.linear")) this.logY.set(name, false);
  }

  /** @returns {string[][]} The address's parameters for it. */
  parameters() {
    const pairs = [];
    if (this.byTime) pairs.push(["x", "time"]);
    if (this.logX) pairs.push(["log_x", "1"]);
    if (this.outliers) pairs.push(["outliers", "1"]);
    if (this.smoothing > 0) pairs.push(["smoothing", this.smoothing]);
    for (const [axis, ends] of this.zooms) pairs.push([axis, ends.join("_")]);
    for (const key of this.hidden) pairs.push(["hide", key]);
    for (const [name, log] of this.logY) {
      pairs.push([log ? "log" : "linear", name]);
    }
    return pairs.map(([name, value]) => [`chart.${name}`, String(value)]);
  }

  /** To be called after any change. */
  changed() {
    this.dispatchEvent(new Event("change"));
    // Browsers limit how often the address may change, and a slider is quicker.
    clearTimeout(this.#saving);
    this.#saving = window.setTimeout(() => {
      const address = new URL(location.href);
      const kept = [...address.searchParams].filter(
        ([name]) => !name.startsWith("chart."),
      );
      address.search = String(
        new URLSearchParams([...kept, ...this.parameters()]),
      );
      history.replaceState(history.state, "", address);
    }, 100);
  }

  /**
   * @param {string} axis
   * @param {number[] | null} ends Null shows everything.
   */
  zoom(axis, ends) {
    if (ends === null) {
      this.zooms.delete(axis);
    } else if (ends[0] < ends[1]) {
      const [from, to] = ends;
      this.zooms.set(
        axis,
        axis === "step"
          ? [Math.floor(from), Math.ceil(to)]
          : [Math.floor(from * 1e3) / 1e3, Math.ceil(to * 1e3) / 1e3],
      );
    }
    this.changed();
  }
}

export const plotView = new PlotView();
