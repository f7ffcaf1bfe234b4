import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

import { Project } from "./project.js";

/** @typedef {import("playwright-core").Page} Page */

const project = new Project();
project.ablate(
  "run",
  join(import.meta.dirname, "../dashboard/study/study.yaml"),
);
const { home } = await project.serve();
const reportFile = pathToFileURL(
  join(project.folder, ".ablate/reports/toy.html"),
);
const browser = await chromium.launch({
  executablePath: process.env.ABLATE_BROWSER,
});
after(async () => {
  await browser.close();
  await project.remove();
});

/** @param {string} path */
function address(path) {
  const url = new URL(path, home);
  url.searchParams.set("token", home.searchParams.get("token") ?? "");
  return url;
}

/**
 * A test that also fails on any console error, and on any request that leaves
 * the dashboard or the file.
 * @param {string} name
 * @param {URL} start
 * @param {(page: Page) => Promise<void>} steps
 * @param {import("playwright-core").BrowserContextOptions} options
 */
function visit(name, start, steps, options = {}) {
  test(name, async () => {
    const page = await browser.newPage(options);
    // A slow refresh puts the next one off by up to 30 s.
    page.setDefaultTimeout(120_000);
    /** @type {string[]} */
    const faults = [];
    page.on("console", (message) => faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("request", (request) => {
      const inside =
        start.protocol === "file:" ? start.href : `${home.origin}/`;
      if (!request.url().startsWith(inside)) faults.push(request.url());
    });
    await page.goto(start.href);
    await steps(page);
    await page.close();
    assert.deepEqual(faults, []);
  });
}

/**
 * The distinct texts that a table shows in one column, in order.
 * @param {Page} page
 * @param {string} table
 * @param {string} title
 */
async function column(page, table, title) {
  await page.waitForLoadState();
  const heads = await page.locator(`#${table}-table th`).allInnerTexts();
  // The console gives each column's type on a second line.
  const titles = heads.map((head) => head.split("\n")[0]);
  const cells = `#${table}-table td:nth-child(${titles.indexOf(title) + 1}):visible`;
  return [...new Set(await page.locator(cells).allInnerTexts())];
}

/**
 * @param {Page} page
 * @param {string} table
 * @param {string} title
 */
function sortBy(page, table, title) {
  return page
    .locator(`#${table}-table th`)
    .getByText(title, { exact: true })
    .click();
}

/**
 * @param {Page} page
 * @param {string} name
 */
function follow(page, name) {
  return page.getByRole("link", { name, exact: true }).first().click();
}

for (const [place, start] of Object.entries({
  dashboard: address("/studies/toy/grid"),
  file: reportFile,
})) {
  visit(
    `the ${place} sorts numbers as numbers, and gaps last`,
    start,
    async (page) => {
      await sortBy(page, "cells", "rank");
      assert.deepEqual(await column(page, "cells", "rank"), ["8", "16", "128"]);
      await sortBy(page, "cells", "rank");
      assert.deepEqual(await column(page, "cells", "rank"), ["128", "16", "8"]);
      await sortBy(page, "cells", "Test F1");
      const scores = await column(page, "cells", "Test F1");
      assert.equal(scores.pop(), "–");
      assert.deepEqual(
        scores,
        scores.toSorted((a, b) => Number(b) - Number(a)),
      );
    },
  );
}

visit(
  "the file filters and drills down offline",
  reportFile,
  async (page) => {
    await page
      .locator("#cells")
      .getByLabel("Filter rows")
      .fill("dora diverged");
    assert.deepEqual(await column(page, "cells", "model"), ["small"]);
    assert.deepEqual(await column(page, "cells", "adapter"), ["dora"]);
    await follow(page, "dora vs lora");
    await page.locator("#examples-0 .card").first().waitFor();
    assert.match(await page.locator("#examples-0").innerText(), /<img src=/);
    assert.equal(await page.locator("img").count(), 0);
  },
  { offline: true },
);

visit(
  "verdicts, filters and sorting need no JavaScript",
  home,
  async (page) => {
    await follow(page, "toy");
    assert.match(
      await page.locator("#answer").innerText(),
      /dora beats lora by/,
    );
    await follow(page, "Runs");
    await page.getByLabel("State", { exact: false }).selectOption("diverged");
    await page.getByRole("button", { name: "Apply" }).click();
    await sortBy(page, "runs", "rank");
    assert.deepEqual(await column(page, "runs", "precision"), ["fp16"]);
    assert.deepEqual(await column(page, "runs", "rank"), ["8", "16", "128"]);
  },
  { javaScriptEnabled: false },
);

visit(
  "filters stay in the address",
  address("/studies/toy/grid"),
  async (page) => {
    await page.locator("select[name='level.rank']").selectOption("16");
    await page.getByRole("button", { name: "Apply" }).press("Enter");
    await page.waitForURL(/\?level.rank=16&token=/);
    await page.reload();
    assert.deepEqual(await column(page, "cells", "rank"), ["16"]);
    await follow(page, "Runs");
    assert.deepEqual(await column(page, "runs", "rank"), ["16"]);
  },
);

visit(
  "an effect leads to its examples",
  address("/studies/toy"),
  async (page) => {
    await follow(page, "large-v2 vs small");
    const card = page.locator(".card").first();
    await card.waitFor();
    const [, before, now, gold] = await card.locator("dd").allInnerTexts();
    assert.equal(now, gold);
    assert.notEqual(before, gold);
    const first = await card.innerText();
    await follow(page, "Next →");
    assert.notEqual(await card.innerText(), first);
  },
);

visit(
  "a cell leads to its runs, and those to a comparison",
  address("/studies/toy/grid"),
  async (page) => {
    await page.locator("#heat-table a").first().click();
    assert.deepEqual(await column(page, "runs", "Seed"), ["1", "2", "3"]);
    for (const run of [1, 2])
      await page.getByLabel(`Choose run ${run}`).check();
    await page.getByRole("button", { name: "Compare" }).click();
    await page.waitForURL(/compare/);
    assert.deepEqual(await column(page, "differences", "Setting"), ["seed"]);
    await follow(page, "2");
    await page.getByText("training lora on small").waitFor();
    await page.getByRole("application", { name: /^loss\./ }).waitFor();
  },
);

visit(
  "the console runs, explains and exports",
  address("/sql"),
  async (page) => {
    const editor = page.getByRole("textbox");
    await editor.fill("SELECT rnak FROM study.toy");
    await editor.press("Control+Enter");
    await page.getByText('column "rnak" does not exist').waitFor();
    await editor.fill(
      "SELECT DISTINCT rank, '</textarea>' AS tag FROM study.toy\nWHERE rank > 8 ORDER BY 1",
    );
    await page.getByRole("button", { name: "Run" }).click();
    await page.locator("#result-table").waitFor();
    assert.deepEqual(await column(page, "result", "rank"), ["16", "128"]);
    const download = page.waitForEvent("download");
    await page.getByRole("button", { name: "Export as CSV" }).click();
    assert.equal(
      readFileSync(await (await download).path(), "utf8"),
      "rank,tag\n16,</textarea>\n128,</textarea>\n",
    );
  },
);

visit("a page left open follows a study to its end", home, async (page) => {
  const wait = "until [ -e gates/$1 ]; do sleep 0.1; done";
  const score = `echo '{"split": "test", "scores": {"f1": '$1'}}' >> "$ABLATE_EVENTS"`;
  mkdirSync(join(project.folder, "gates"));
  writeFileSync(join(project.folder, "trainer.sh"), `${wait}; ${score}`);
  writeFileSync(
    join(project.folder, "live.yaml"),
    JSON.stringify({
      name: "live",
      command: ["sh", "trainer.sh", "{x}"],
      inputs: ["trainer.sh"],
      shared: ["gates"],
      metric: "f1",
      seeds: [1],
      axes: { x: [2, 3] },
    }),
  );
  project.ablate("submit", "live.yaml");
  await follow(page, "live");
  await page.getByText("No worker is running").waitFor();
  await page.locator("#effects summary").click();
  page.on("load", () => assert.fail("the page was loaded again"));

  writeFileSync(join(project.folder, "gates/2"), "");
  project.start("worker", "--slots", "1", "--until-idle");
  await page.getByText("time left unknown").waitFor();
  await page.locator("#workers-table").waitFor();
  writeFileSync(join(project.folder, "gates/3"), "");
  await page.getByText("2 succeeded").waitFor();
  await page.getByText(/Among these trained models, x=3 against x=2/).waitFor();
  assert.ok(await page.locator("#effects pre").isVisible());
  assert.equal(await page.locator("summary:focus").count(), 1);
});

visit(
  "every page fits a narrow, dark window",
  home,
  async (page) => {
    const tabs = [
      "",
      "/grid",
      "/curves",
      "/costs",
      "/examples",
      "/runs",
      "/methods",
    ];
    const others = [
      "/",
      "/runs/1",
      "/compare?run=1&run=40",
      "/sql?q=TABLE+study.toy",
    ];
    for (const path of [
      ...tabs.map((tab) => `/studies/toy${tab}`),
      ...others,
    ]) {
      await page.goto(address(path).href);
      assert.equal(
        await page.evaluate(() => document.documentElement.scrollWidth),
        375,
        path,
      );
    }
    await page.goto(home.href);
    await page.keyboard.press("Tab");
    assert.equal(
      await page.locator(":focus").innerText(),
      "Skip to the content",
    );
  },
  { viewport: { width: 375, height: 700 }, colorScheme: "dark" },
);
