// The points of a curve, as reports/render/curve_json.h writes them.

/**
 * @typedef {object} CurvePoint A stretch of steps; see docs/curves.md.
 * @property {number} step
 * @property {number} mean
 * @property {number} seed_low
 * @property {number} seed_high
 * @property {number} lowest
 * @property {number} lowest_run
 * @property {number} lowest_step
 * @property {number} highest
 * @property {number} highest_run
 * @property {number} highest_step
 * @property {number} merged
 * @property {number} runs_going
 * @property {number | null} seconds
 */

/**
 * @typedef {object} CurvePoints
 * @property {CurvePoint[]} points
 * @property {number[]} nonFinite Steps.
 */

/**
 * @param {Record<string, any>} columns
 * @returns {CurvePoints}
 */
export function readCurvePoints(columns) {
  /** @type {number[]} */
  const steps = columns.step;
  const points = steps.map((step, i) => {
    const read = (/** @type {string} */ name, fallback = "mean") => {
      const column = columns[name] ?? columns[fallback];
      return Array.isArray(column) ? column[i] : column;
    };
    return {
      step,
      mean: read("mean"),
      seed_low: read("seed_low"),
      seed_high: read("seed_high"),
      lowest: read("lowest"),
      lowest_run: read("lowest_run"),
      lowest_step: read("lowest_step", "step"),
      highest: read("highest"),
      highest_run: read("highest_run"),
      highest_step: read("highest_step", "step"),
      merged: read("merged"),
      runs_going: read("runs_going"),
      seconds: read("seconds"),
    };
  });
  return { points, nonFinite: columns.non_finite_steps };
}

/**
 * The whole curve, with the detail in place of its steps from `from` to `to`.
 * @param {CurvePoints} whole
 * @param {CurvePoints} detail
 * @param {number[]} steps
 * @returns {CurvePoints}
 */
export function withCurveDetail(whole, detail, [from, to]) {
  return {
    points: [
      ...whole.points.filter(({ step }) => step < from),
      ...detail.points,
      ...whole.points.filter(({ step }) => step > to),
    ],
    nonFinite: [
      ...whole.nonFinite.filter((step) => step < from || step > to),
      ...detail.nonFinite,
    ],
  };
}

/**
 * Each point's time. Points are stored in batches that share one, so those of a
 * batch are spread over the time since the batch before.
 * @param {CurvePoint[]} points
 */
export function curveTimes(points) {
  /** @type {number[]} */
  const times = [];
  let before = 0;
  for (let first = 0, end = 0; first < points.length; first = end) {
    const { seconds } = points[first];
    while (end < points.length && points[end].seconds === seconds) end++;
    const gap = Math.max(0, (seconds ?? 0) - before);
    for (let i = first; i < end; i++) {
      times.push(before + (gap * (i - first + 1)) / (end - first));
    }
    before += gap;
  }
  return times;
}

/**
 * An exponential moving average without its bias towards zero. It passes over
 * values beyond `limit`, each of which would lift all that follow.
 * @param {number[]} values
 * @param {number} weight Of the past, from 0 to below 1.
 * @param {number} limit
 */
export function smoothedCurve(values, weight, limit) {
  let sum = 0;
  let total = 0;
  return values.map((value) => {
    if (Math.abs(value) <= limit) {
      sum = weight * sum + value;
      total = weight * total + 1;
    }
    return total > 0 ? sum / total : value;
  });
}
