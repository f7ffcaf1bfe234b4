// Which runs and points a curve is made of.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import {
  address,
  api,
  long,
  project,
  runsOf,
  study,
  write,
} from "./curve-studies.js";

/** The means of each curve, by its label. @param {any} chart */
function means({ curves }) {
  return Object.fromEntries(
    curves.map((/** @type {any} */ curve) => [curve.label, curve.mean]),
  );
}

test("a study's curves are of the runs that its verdicts rest on", async () => {
  project.ablate(
    "run",
    study(
      "chosen",
      {
        axes: { opt: [0, 1], lr: [0, 1], data: [0, 1] },
        seeds: [1, 2],
        tune: ["lr"],
        by: ["data"],
      },
      `if (opt == 1 && seed == 2 && data == 0) {
         point("loss", 1, 5000); emit("{'diverged': 'overflow'}"); exit }
       point("loss", 1, 1 + opt + 10 * lr + 100 * data)
       score("validation", lr == opt ? 0.9 : 0.1); score("test", 0.5)`,
    ),
  );
  const report = await api("/studies/chosen/report");
  const inFile = report.curves.filter(
    (/** @type {any} */ one) => one.axis === "opt",
  );
  for (const charts of [inFile, await api("/studies/chosen/curves")]) {
    assert.deepEqual(charts.map(means), [
      { 0: [1], 1: [12] },
      { 0: [101], 1: [112] },
    ]);
    assert.deepEqual(
      charts.map((/** @type {any} */ one) => one.within),
      ["data=0", "data=1"],
    );
    assert.equal(charts[0].curves[1].failed_runs, 1);
    assert.equal(
      charts[0].note,
      "Left out: 4 runs whose tuned values were not chosen; 1 run that diverged or failed.",
    );
  }
  // The candidates can be asked for.
  const [byRate] = await api(
    "/studies/chosen/curves?by=lr&level.data=1&level.opt=0",
  );
  assert.deepEqual(means(byRate), { 0: [101], 1: [111] });
});

test("a level does not gain by losing a hard setting", async () => {
  project.ablate(
    "run",
    study(
      "matched",
      { axes: { opt: [0, 1], hard: [0, 1] } },
      `if (opt && hard) { emit("{'diverged': 'overflow'}"); exit }
       point("loss", 1, 1 + 8 * hard); score("test", 0.5)`,
    ),
  );
  const [byOpt] = await api("/studies/matched/curves");
  assert.deepEqual(means(byOpt), { 0: [1], 1: [1] });
  assert.match(
    byOpt.note,
    /1 run in settings where another level has no result/,
  );
});

test("runs of different lengths and rhythms give no sawtooth", async () => {
  project.ablate(
    "run",
    study(
      "uneven",
      { axes: { size: [1] }, seeds: [1, 2, 3] },
      `for (step = 0; step <= 3000 * seed; step += 70 + 60 * seed)
         point("loss", step, 10 * seed - step / 1000)
       score("test", 0.5)`,
    ),
  );
  const [{ curves }] = await api("/studies/uneven/curves");
  for (const measure of [
    "mean",
    "seed_low",
    "seed_high",
    "lowest",
    "highest",
  ]) {
    /** @type {number[]} */
    const values = curves[0][measure];
    assert.ok(values.length > 50);
    assert.ok(
      values.every((value, i) => i === 0 || value <= values[i - 1] + 0.005),
      measure,
    );
  }
  assert.deepEqual([...new Set(curves[0].runs_going)], [3, 2, 1]);
});

test("tasks are kept apart", async () => {
  const [ofRun] = await api(`/runs/${long}/curves?metric=validation f1`);
  assert.deepEqual(means(ofRun), {
    easy: [0.2, 0.2, 0.2, 0.2],
    hard: [0.8, 0.8, 0.8, 0.8],
  });
  const ofStudy = await api("/studies/long/curves?metric=validation f1");
  assert.deepEqual(
    ofStudy.map((/** @type {any} */ one) => [
      one.metric,
      one.curves[0].mean[0],
    ]),
    [
      ["validation f1, easy", 0.2],
      ["validation f1, hard", 0.8],
    ],
  );
});

test("a range gives every point in it, and a bad one is refused", async () => {
  for (const path of [`/runs/${long}/curves`, "/studies/long/curves"]) {
    const [{ curves }] = await api(`${path}?metric=loss&from=12344&to=12346`);
    assert.deepEqual(curves[0].step, [12344, 12345, 12346]);
    assert.deepEqual(curves[0].mean, [1.3, 7.123456789, 1.5]);
    for (const query of ["from=5&to=4", "from=x", "points=1", "spacing=odd"]) {
      assert.equal((await fetch(address(`/api${path}?${query}`))).status, 400);
    }
  }
});

test("a run that is trained again loses its old curve", async () => {
  const file = study(
    "again",
    { axes: { size: [1] } },
    `getline value < "${join(project.folder, ".ablate/value")}"; point("loss", 1, value); score("test", 0.5)`,
  );
  write(".ablate/value", "1\n");
  project.ablate("run", file);
  const [run] = await runsOf("again");
  const paths = [`/runs/${run}/curves`, "/studies/again/curves"];
  for (const path of paths)
    assert.deepEqual((await api(path))[0].curves[0].mean, [1]);
  write(".ablate/value", "2\n");
  project.ablate("redo", String(run));
  project.ablate("run", file);
  for (const path of paths)
    assert.deepEqual((await api(path))[0].curves[0].mean, [2]);
});
