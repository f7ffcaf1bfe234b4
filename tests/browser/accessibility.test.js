// Every kind of page, and the report file: for a screen reader, in the dark, on
// a phone, by keyboard and on paper.

import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

import {
  accessibilityFaults,
  keyboardFaults,
  printFaults,
  settle,
  widthFaults,
} from "./checks.js";
import { everyKindOfPage } from "./crawl.js";
import { Project } from "./project.js";

const laptop = { width: 1280, height: 800 };
const phone = { width: 390, height: 800 };
const paper = { width: 688, height: 1000 }; // A4, less its margins.

const project = new Project();
// One of its runs fails.
assert.throws(() =>
  project.ablate("run", join(import.meta.dirname, "study/study.yaml")),
);
const { home } = await project.serve();
const reportFile = pathToFileURL(
  join(project.folder, ".ablate/reports/entities.html"),
);
const browser = await chromium.launch({
  executablePath: process.env.ABLATE_BROWSER,
});
after(async () => {
  await browser.close();
  await project.remove();
});
const page = await browser.newPage();

/** @param {string} path */
function address(path) {
  const url = new URL(path, home);
  url.searchParams.set("token", home.searchParams.get("token") ?? "");
  return url;
}

// Only forms lead to those after the first.
const pages = await everyKindOfPage(page, [
  home,
  address("/compare?run=1&run=20"),
  address("/actions?run=1&run=20"),
  address("/sql?q=TABLE+study.entities"),
]);
pages.set(
  "a rater's page",
  new URL(project.ablate("share", "rate", "Ann", "--study", "entities")),
);
pages.set("the report file", reportFile);

/** @param {{width: number, height: number}} size */
async function resize(size) {
  await page.setViewportSize(size);
  await settle(page);
}

test("links lead to the pages that the manual lists", () => {
  for (const kind of ["/", "/studies/STUDY/grid", "/runs/N", "/sql"])
    assert.ok(pages.has(kind), `${kind} is not among ${[...pages.keys()]}`);
});

for (const [kind, start] of pages) {
  test(`${kind} is accessible, fits, and prints whole`, async () => {
    /** @type {string[]} */
    const faults = [];
    /** @type {(where: string, found: string[]) => void} */
    const note = (where, found) => {
      faults.push(...found.slice(0, 5).map((fault) => `${where}: ${fault}`));
    };
    await page.emulateMedia({ media: "print", colorScheme: "light" });
    await page.setViewportSize(paper);
    await page.goto(start.href);
    await settle(page);
    note("on paper", await printFaults(page));

    await page.emulateMedia({ media: "screen" });
    await page.evaluate(() => {
      // Folds of one kind, such as each comparison's examples, are alike.
      const kinds = new Set();
      for (const fold of document.querySelectorAll("details")) {
        const id = fold.parentElement?.id.replace(/\d+$/, "");
        if (!kinds.has(id)) fold.open = true;
        kinds.add(id);
      }
    });
    await resize(laptop);
    note("light", await accessibilityFaults(page));
    note("on a laptop", await widthFaults(page));
    note("by keyboard", await keyboardFaults(page));

    await page.emulateMedia({ colorScheme: "dark" });
    await resize(phone);
    note("on a phone", await widthFaults(page));
    note(
      "dark, on a phone",
      await accessibilityFaults(page, [
        "color-contrast",
        "link-in-text-block",
        "scrollable-region-focusable",
        "target-size",
      ]),
    );
    assert.deepEqual(faults, []);
  });
}

test("the keyboard sorts, unfolds and scrolls", async () => {
  await page.emulateMedia({ media: "screen" });
  await page.setViewportSize(phone);
  await page.goto(reportFile.href);
  const cells = page.locator("#cells");
  await cells.getByRole("button", { name: "rank" }).press("Enter");
  await cells.getByRole("button", { name: "rank" }).press("Space");
  const first = cells.locator("tbody tr").first().locator("td");
  assert.equal(await first.nth(2).innerText(), "64");
  await cells.getByRole("group").first().press("ArrowRight");
  await page.waitForFunction(
    () => document.querySelector("#cells .scroll")?.scrollLeft,
  );
  await cells.locator("summary").press("Enter");
  assert.ok(await cells.locator("pre").isVisible());
});

test("the checks find the faults that they are for", async () => {
  await page.setViewportSize(phone);
  await page.goto("about:blank");
  await page.setContent(`<main>
    <p style="color: #ccc; cursor: pointer">Faint</p>
    <button style="outline: none">Bare</button>
    <button tabindex="-1">Skipped</button>
    <div style="overflow: auto"><table id="wide" style="width: 900px">
      <tr><td>Label<td class="number">1</table></div></main>`);
  const faults = [
    ...(await accessibilityFaults(page, ["color-contrast"])),
    ...(await widthFaults(page)),
    ...(await keyboardFaults(page)),
    ...(await printFaults(page)),
  ].join("\n");
  for (const expected of [
    "color-contrast",
    "wide loses",
    "only a pointer",
    "no ring",
    "Tab does not reach",
    "runs off the paper",
    "is cut off",
  ])
    assert.ok(faults.includes(expected), expected);
});
