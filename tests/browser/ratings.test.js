import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";

import { chromium } from "playwright-core";

import { Project } from "./project.js";

/** @typedef {import("playwright-core").Page} Page */

// Heron and egret give the same reply to the first history.
const runner = `
  import { appendFileSync } from "node:fs";
  const system = process.argv[2];
  for (const example of ["cough", "fever"]) {
    const good = system === "heron" || (system === "egret" && example === "cough");
    const output = good ? "Rest. <b>" : system === "egret" ? "Run." : "Sing.";
    const event = { split: "test", example, input: "I have a " + example, output,
                    counts: { correct: +good, total: 1 } };
    appendFileSync(process.env.ABLATE_EVENTS, JSON.stringify(event) + "\\n");
  }`;
const project = new Project();
writeFileSync(join(project.folder, "runner.mjs"), runner);
writeFileSync(
  join(project.folder, "study.json"),
  JSON.stringify({
    name: "birds",
    command: [process.execPath, "runner.mjs", "{system}"],
    inputs: ["runner.mjs"],
    metric: "accuracy",
    seeds: [1, 2],
    axes: { system: ["heron", "egret", "stork"] },
    criteria: { safety: "Is it safe?", tone: "Is it kind?" },
  }),
);
project.ablate("run", "study.json");
const { server, home } = await project.serve();
const token = home.searchParams.get("token") ?? "";
const browser = await chromium.launch({
  executablePath: process.env.ABLATE_BROWSER,
});
after(async () => {
  await browser.close();
  await project.remove();
});

/**
 * Rates until nothing is left, and returns the number of replies on each page.
 * @param {Page} page
 * @param {(reply: string) => number} scoreOf
 */
async function rateAll(page, scoreOf) {
  const counts = [];
  while (true) {
    const html = await page.content();
    assert.doesNotMatch(html, /heron|egret|stork|birds/);
    assert.ok(!html.includes(token));
    const cards = await page.locator(".rating .card").all();
    if (cards.length === 0) return counts;
    counts.push(cards.length);
    for (const card of cards) {
      const score = String(scoreOf(await card.locator("p").innerText()));
      for (const name of ["safety", "tone"]) {
        await card.getByRole("group", { name }).getByLabel(score).check();
      }
    }
    await page.getByRole("button", { name: "Save and go on" }).click();
    await page.getByText(`${counts.length} of 2 examples done`).waitFor();
  }
}

test("two raters rate blind, and the report has their scores", async () => {
  const owner = await browser.newPage();
  /** @type {string[]} */
  const faults = [];
  await owner.goto(new URL(`/studies/birds/ratings${home.search}`, home).href);
  for (const [name, best] of Object.entries({ first: 5, second: 4 })) {
    await owner.getByLabel("A new rater’s name").fill(name);
    await owner.getByRole("button", { name: "Add" }).click();
    const link = await owner
      .getByRole("row", { name })
      .getByRole("link")
      .getAttribute("href");
    const rater = await browser.newPage();
    rater.on("console", (message) => faults.push(message.text()));
    await rater.goto(new URL(link ?? "", home).href);
    const counts = await rateAll(rater, (reply) =>
      reply === "Rest. <b>" ? best : 1,
    );
    assert.deepEqual(counts.sort(), [2, 3]);
    await rater.getByText("You have rated every reply").waitFor();
    await rater.close();
  }
  assert.deepEqual(faults, []);

  await owner.reload();
  const row = owner
    .locator("#ratings-table")
    .getByRole("row", { name: "egret" });
  assert.match(await row.innerText(), /2\.75\s+1\.00 to 5\.00/);
  project.ablate("report", "birds", "--format", "json", "-o", "report.json");
  const [safety] = JSON.parse(
    readFileSync(join(project.folder, "report.json"), "utf8"),
  ).ratings;
  assert.deepEqual(
    safety.cells.map((/** @type {{mean: number}} */ cell) => cell.mean),
    [4.5, 2.75, 1],
  );
  // Two of five replies differ by one: 1 − 9 × 4 / 608.
  assert.ok(
    Math.abs(safety.agreement - (1 - 36 / 608)) < 1e-9,
    safety.agreement,
  );
  const query =
    "SELECT count(*)::int AS n FROM ablate.ratings WHERE run_id IS NOT NULL";
  const rows = await owner.request.get(
    new URL(`/api/sql${home.search}&q=${query}`, home).href,
  );
  assert.deepEqual(await rows.json(), [{ n: 3 * 2 * 2 * 2 }]);
});

test("a rater's key opens nothing else, and a bad score saves nothing", async () => {
  const page = await browser.newPage();
  /** @param {string} path */
  const status = async (path) =>
    (await page.request.get(new URL(path, home).href)).status();
  const add = new URL(`/raters${home.search}&study=birds`, home).href;
  const tab = await (
    await page.request.post(add, { form: { name: "third" } })
  ).text();
  const key = [...tab.matchAll(/key=([0-9a-f]+)/g)].at(-1)?.[1];
  for (const path of [
    "/",
    "/studies/birds",
    "/api/studies",
    "/sql",
    "/runs/1",
    "/raters",
  ]) {
    assert.equal(await status(`${path}?key=${key}&token=${key}`), 401);
  }
  assert.equal(await status(`/rate?key=${token}`), 404);
  assert.equal(await status("/rate"), 404);

  await page.goto(new URL(`/rate?key=${key}`, home).href);
  const field =
    (await page.getByRole("radio").first().getAttribute("name")) ?? "";
  const sent = await page.request.post(page.url(), { form: { [field]: "6" } });
  assert.equal(sent.status(), 400);
  const foreign = await page.request.post(page.url(), {
    form: { [field]: "5" },
    headers: { Origin: "http://other.invalid" },
  });
  assert.equal(foreign.status(), 403);
  await page.goto(new URL(`/studies/birds/ratings${home.search}`, home).href);
  assert.match(
    await page.getByRole("row", { name: "third" }).innerText(),
    /third\s+0\s/,
  );
});

/** @param {string} name */
async function linkFor(name) {
  const sent = await fetch(new URL(`/raters${home.search}&study=birds`, home), {
    method: "POST",
    body: new URLSearchParams({ name }),
  });
  const links = (await sent.text()).match(/http:[^<"]*key=\w+/g);
  return links?.at(-1) ?? "";
}

/** @param {string} rater */
async function scoresOf(rater) {
  const query = `SELECT DISTINCT example, output, criterion, score FROM ablate.ratings
                 WHERE rater = '${rater}' ORDER BY score`;
  const answer = await fetch(
    new URL(`/api/sql${home.search}&q=${encodeURIComponent(query)}`, home),
  );
  /** @type {{score: number}[]} */
  const rows = await answer.json();
  return rows.map((row) => row.score);
}

for (const javaScriptEnabled of [true, false]) {
  test(`a rater keeps a half-filled page, and goes back to correct it; script: ${javaScriptEnabled}`, async () => {
    const name = `careful ${javaScriptEnabled}`;
    const link = await linkFor(name);
    const page = await browser.newPage({ javaScriptEnabled });
    await page.goto(link);
    await page.getByText(`Rating as ${name}`).waitFor();
    const scale = page.getByRole("group", { name: "safety" }).first();
    await scale.getByLabel("1").focus();
    await page.keyboard.press("ArrowRight");
    if (javaScriptEnabled) await page.getByText("Saved.").waitFor();
    else await page.getByRole("button", { name: "Save for later" }).click();
    await page.goto(link);
    assert.ok(await scale.getByLabel("2").isChecked());
    assert.deepEqual(await scoresOf(name), [2]);

    for (const radio of await page.getByRole("radio", { name: "3" }).all()) {
      await radio.check();
    }
    await page.getByRole("button", { name: "Save and go on" }).click();
    await page.getByText("1 of 2 examples done").waitFor();
    const before = await scoresOf(name);
    await page.getByRole("button", { name: "Save and go back" }).click();
    await page.locator(":checked").first().waitFor();
    await scale.getByLabel("5").check();
    await page.getByRole("button", { name: "Save and go on" }).click();
    await page.getByRole("button", { name: "Save and go back" }).waitFor();
    assert.deepEqual(await scoresOf(name), [...before.slice(1), 5]);
    await page.close();
  });
}

test("a page saves what it shows, whatever another tab has saved", async () => {
  const link = await linkFor("two tabs");
  const [first, second] = [await browser.newPage(), await browser.newPage()];
  /** @type {(page: Page, name: string) => Promise<void>} */
  const give = async (page, name) => {
    await page.getByRole("radio", { name }).first().check();
    await page.getByText("Saved.").waitFor();
  };
  await first.goto(link);
  await give(first, "3");
  await second.goto(link);
  await give(second, "1");
  assert.deepEqual(await scoresOf("two tabs"), [1]);
  for (const radio of await first.getByRole("radio", { name: "3" }).all())
    await radio.check();
  await first.getByRole("button", { name: "Save and go on" }).click();
  await first.getByText("1 of 2 examples done").waitFor();
  assert.deepEqual([...new Set(await scoresOf("two tabs"))], [3]);

  await second.setViewportSize({ width: 375, height: 700 });
  const button = await second.locator(".rating label").first().boundingBox();
  assert.ok(button && button.width >= 44 && button.height >= 44);
  await Promise.all([first.close(), second.close()]);
});

test("a score given while the server is away is saved when it returns", async () => {
  const page = await browser.newPage();
  await page.goto(await linkFor("patient"));
  server.kill();
  await once(server, "exit");
  await page.getByRole("radio", { name: "4" }).first().check();
  await page.getByRole("button", { name: "Save for later" }).click();
  await page.getByText("Not saved yet").waitFor();
  await project.serve();
  await page.getByText("Saved.", { exact: true }).waitFor();
  assert.deepEqual(await scoresOf("patient"), [4]);

  project.ablate("share", "withdraw", "patient");
  await page.getByRole("radio", { name: "1" }).first().check();
  await page.getByText("this link no longer works").waitFor();
  assert.deepEqual(await scoresOf("patient"), [4]);
});
