import assert from "node:assert/strict";

import { cells, openDashboard, press } from "./dashboard.js";

const { project, address, api, write, browse } = await openDashboard();

/** @param {number} wrong The example that it answers wrongly. */
const trainer = (wrong) => `. ./$1.cfg
wrong=${wrong}
for i in $(seq 12); do
  if [ $i = $wrong ]; then output="<b>no</b>" right=0; else output=yes right=1; fi
  echo '{"split": "test", "example": "e'$i'", "input": "is '$i' so?", "gold": "yes",' \\
    '"output": "'$output'", "counts": {"correct": '$right', "total": 1}}'
done >> "$ABLATE_EVENTS"
echo '{"split": "test", "scores": {"cost": '$rate', "merit": '$rate'}}' >> "$ABLATE_EVENTS"
echo '{"step": 1, "metrics": {"loss": '$wrong'}}' >> "$ABLATE_EVENTS"
`;

/**
 * @param {string} name
 * @param {object} more
 */
function study(name, more) {
  write(`${name}.yaml`, {
    name,
    command: ["sh", "train.sh", "{size}"],
    metric: "merit",
    goal: "max",
    seeds: [1],
    axes: { size: ["small", "large"] },
    ...more,
  });
  return `${name}.yaml`;
}

// Runs 1 and 2 are of first, 3 and 4 of second, and 5 to 124 of wide.
write("small.cfg", "rate=1\n");
write("large.cfg", "rate=2\n");
write("train.sh", trainer(3));
project.ablate("run", study("first", {}));
write("train.sh", trainer(11));
const command = ["sh", "train.sh", "{size}", "--fast"];
project.ablate(
  "run",
  study("second", { command, metric: "cost", goal: "min" }),
);
write("train.sh", trainer(5));
project.ablate(
  "submit",
  study("wide", {
    command: ["sh", "train.sh", "{layers}", "{flag}"],
    axes: { layers: [[1], [1, 2], [2, 1]], flag: ["", "-x"] },
    seeds: Array.from({ length: 20 }, (_, i) => i + 1),
  }),
);

browse("ticks outlast paging, sorting, filtering and studies", async (page) => {
  /** @param {number} run */
  const box = (run) => page.getByLabel(`Choose run ${run}`, { exact: true });
  await page.goto(address("/studies/wide/runs"));
  await box(5).check();
  await press(page, "Next →");
  await box(124).check();
  await press(page, "Seed");
  assert.ok(await box(5).isChecked());
  await page.locator("select[name=state]").selectOption("failed");
  await press(page, "Apply");
  await page.getByText("2 runs ticked, 2 not on this page").waitFor();
  await page.goto(address("/studies/first/runs"));
  await box(1).check();
  await box(2).check();
  await box(2).uncheck();
  await press(page, "Compare the ticked runs");
  assert.deepEqual(await cells(page, "chosen", 1), ["5", "124", "1"]);

  await press(page, "Remove run 124");
  await page.goto(address("/runs/3"));
  await press(page, "Add to the comparison");
  assert.deepEqual(await cells(page, "chosen", 1), ["5", "1", "3"]);
  await press(page, "Studies");
  await page.getByRole("link", { name: "Compare" }).click();
  await page.locator("#chosen-table").waitFor();
  assert.deepEqual(await cells(page, "chosen", 1), ["5", "1", "3"]);
  await press(page, "Remove all");
  await page.goto(address("/studies/first/runs"));
  await page.getByText("0 runs ticked").waitFor();
});

for (const javaScriptEnabled of [true, false]) {
  browse(
    `a bad Add keeps the comparison, ${javaScriptEnabled ? "with" : "without"} JavaScript`,
    async (page) => {
      await page.goto(address("/compare?run=1&run=2"));
      for (const [typed, fault] of [
        ["", ""],
        ["2", ""],
        ["3x", "Not added: a run must be a whole number, not '3x'."],
        ["999", "Not added: there is no run 999."],
      ]) {
        await page.getByLabel("Add runs").fill(typed);
        await press(page, "Add");
        assert.deepEqual(await cells(page, "chosen", 1), ["1", "2"]);
        const faults = await page.locator("#controls .warning").allInnerTexts();
        assert.equal(faults.join(), fault);
      }
      await page.getByLabel("Add runs").fill(" #4, 3");
      await press(page, "Add");
      await press(page, "Remove run 4");
      assert.deepEqual(await cells(page, "chosen", 1), ["1", "2", "3"]);
    },
    { javaScriptEnabled },
  );
}

browse("commands and code differ as they were run", async (page) => {
  /** @param {string} selector */
  const texts = (selector) => page.locator(selector).allInnerTexts();
  await page.goto(address("/compare?run=1&run=3&run=4"));
  assert.deepEqual(await texts("#commands mark"), [
    ...["small", "small", "--fast", "large", "--fast"],
  ]);
  assert.deepEqual(await texts("#code .diff header"), ["train.sh"]);
  assert.deepEqual(await texts("#code .removed code"), ["wrong=3"]);
  assert.deepEqual(await texts("#code .added code"), ["wrong=11"]);

  await page.getByLabel("First run").selectOption("4");
  await page.getByLabel("Second run").selectOption("3");
  await press(page, "Show these");
  assert.deepEqual(await texts("#code .diff header"), [
    "large.cfg → small.cfg",
  ]);
  assert.deepEqual(await texts("#code .added code"), ["rate=1"]);

  await page.goto(address("/compare?run=1&run=5"));
  await page.getByText("It is not known which files run 5 read").waitFor();
});

browse("only packages that differ are listed", async (page) => {
  project.ablate(
    "sql",
    "--write",
    `SET search_path = ablate_private;
     INSERT INTO package_set SELECT id, jsonb_build_array(
       jsonb_build_object('package', 'torch', 'version', '2.' || id, 'location', '/env'),
       jsonb_build_object('package', 'numpy', 'version', '1.0', 'location', '/env')) FROM job WHERE id < 3;
     UPDATE attempt SET package_set = job_id WHERE job_id < 3`,
  );
  await page.goto(address("/compare?run=1&run=2&run=3"));
  assert.deepEqual(await page.locator("#packages td").allInnerTexts(), [
    ...["torch", "2.1", "2.2", "–"],
  ]);
  await page.getByText("No packages were recorded for run 3.").waitFor();
});

browse("outputs that differ come first, or alone", async (page) => {
  const titles = () => page.locator("#outputs .card strong").allInnerTexts();
  await page.goto(address("/compare?run=1&run=3"));
  await page
    .getByText("Run 1 and run 3 differ on 2 of the 12 examples")
    .waitFor();
  assert.deepEqual((await titles()).slice(0, 4), ["e3", "e11", "e1", "e2"]);
  assert.deepEqual(
    await page.locator("#outputs .card").first().locator("dd").allInnerTexts(),
    ["is 3 so?", "<b>no</b>", "yes", "yes"],
  );
  await page.locator("#outputs").getByRole("link", { name: "Next" }).click();
  await page.getByText("11–12 of 12").waitFor();
  assert.deepEqual(await titles(), ["e10", "e12"]);
  await page.locator("select[name=only]").selectOption("differing");
  await press(page, "Apply");
  assert.deepEqual(await titles(), ["e3", "e11"]);
});

browse("the first click on a score puts the best first", async (page) => {
  for (const [name, best, worst] of [
    ["first", "2", "1"],
    ["second", "3", "4"],
  ]) {
    await page.goto(address(`/studies/${name}/runs`));
    for (const order of [
      [best, worst],
      [worst, best],
    ]) {
      await page.locator("#runs-table th a", { hasText: /^Test/ }).click();
      await page.waitForLoadState();
      assert.deepEqual(await cells(page, "runs", 2), order);
    }
  }
});

browse("a level matches only itself, on tabs that filter", async (page) => {
  await page.goto(address("/studies/wide/runs"));
  await page.locator("select[name='level.layers']").selectOption("[1]");
  await press(page, "Apply");
  await page.getByText("1–40 of 40").waitFor();
  await page.locator("select[name='level.flag']").selectOption('""');
  await press(page, "Apply");
  await page.getByText("1–20 of 20").waitFor();
  assert.equal((await api("/studies/wide/runs?level.layers=[2,1]")).total, 40);

  const filtered = page.locator(".tabs a[href*='level.']");
  assert.deepEqual(await filtered.allInnerTexts(), ["Grid", "Curves", "Runs"]);
  await page.goto(address("/studies/wide/costs?level.flag=-x"));
  await page.getByText("This tab covers the whole study").waitFor();
});

browse("a run is compared with its earlier result", async (page) => {
  project.ablate("run", "first.yaml");
  await page.goto(address("/runs/1"));
  await press(page, "Compare with version 1");
  assert.equal(
    await page.locator("#code .removed code").innerText(),
    "wrong=3",
  );
  assert.equal(await page.locator("#code .added code").innerText(), "wrong=5");
  await page.getByText(/differ on 2 of the 12 examples/).waitFor();
  assert.doesNotMatch(await page.locator("main").innerText(), /1000000001/);
  await page
    .getByRole("button", { name: "run 1, version 1" })
    .first()
    .waitFor();
  const [{ curves }] = await api("/curves?run=1000000001&run=1");
  assert.equal(curves[0].label, "run 1, version 1");
  for (const scope of [[], ["--study", "first"]]) {
    const link = new URL(
      project.ablate("share", "read", "Ann", ...scope).trim(),
    );
    const answer = await fetch(address(page.url(), link));
    assert.match(
      await answer.text(),
      /opens (no earlier|only the latest) version/,
    );
  }
  await press(page, "1, version 1");
  await page.getByRole("heading", { name: "Run 1, version 1" }).waitFor();
  assert.equal(await page.locator("form[method=post]").count(), 0);
});
