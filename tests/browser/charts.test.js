// Reading and zooming curves with a mouse, a keyboard and a finger.

import assert from "node:assert/strict";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import { accessibilityFaults, settle } from "./checks.js";
import {
  address,
  browse,
  long,
  project,
  runsOf,
  study,
  write,
} from "./curve-studies.js";

/** @import { Locator, Page } from "playwright-core" */

/**
 * @param {Page} page
 * @param {string} title
 */
function chart(page, title) {
  const caption = page.locator("figcaption").getByText(title, { exact: true });
  return page.locator("figure").filter({ has: caption }).first();
}

/**
 * A place in the plot, as shares of its width and height from the top left.
 * @param {Locator} figure
 * @returns {Promise<[number, number]>}
 */
async function place(figure, across = 0.5, down = 0.5) {
  await figure.scrollIntoViewIfNeeded();
  await settle(figure.page());
  const box = await figure.locator(".u-over").boundingBox();
  assert.ok(box);
  return [box.x + across * box.width, box.y + down * box.height];
}

/** Waits for the detail. @param {Page} page */
async function loaded(page) {
  await settle(page);
  await page.waitForFunction(() => !document.querySelector("[aria-busy=true]"));
  await settle(page);
}

/**
 * @param {Locator} figure
 * @param {number} from
 * @param {number} to
 */
async function drag(figure, from, to) {
  const { mouse } = figure.page();
  await mouse.move(...(await place(figure, from)));
  await mouse.down();
  await mouse.move(...(await place(figure, to)));
  await mouse.up();
  await loaded(figure.page());
}

/** @param {Locator} figure */
async function readout(figure) {
  return (await figure.locator(".readout").innerText()).replace(/\s+/g, " ");
}

/**
 * @param {Locator} figure
 * @param {number} across
 * @param {number} down
 */
async function hover(figure, across, down) {
  await figure.page().mouse.move(...(await place(figure, across, down)));
  return readout(figure);
}

const longRun = address(`/runs/${long}`);
const spike = /^step 12,345 .*7\.123456789/;

project.ablate(
  "run",
  study(
    "many",
    { axes: { k: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10] } },
    `for (step = 1; step <= 50; step++) point("loss", step, k == 3 && step == 25 ? "1e30" : k)
     score("test", 0.5)`,
  ),
);
const manyRuns = address(
  `/compare?run=${(await runsOf("many")).join("&run=")}`,
);

browse("a spike among 20,000 steps is read in two gestures", async (page) => {
  /** @type {string[]} */
  const complaints = [];
  await page.setViewportSize({ width: 1280, height: 1400 });
  page.on("console", (message) => complaints.push(message.text()));
  await page.goto(longRun);
  const loss = chart(page, "loss");
  assert.match(await hover(loss, 0.3, 0.9), /^mean of \d+ points from step/);
  await drag(loss, 0.605, 0.625);
  assert.match(await hover(loss, 0.52, 0.05), spike);
  // Its neighbours were fetched, and the other charts follow.
  assert.match(await hover(loss, 0.1, 0.9), /^step 12,\d{3} 1(\.\d)?$/);
  assert.match(await readout(chart(page, "lr")), /^step (12,\d00) \1$/);
  assert.deepEqual(await accessibilityFaults(page), []);

  await page.waitForURL(/chart\.step=\d+_\d+/);
  await page.reload();
  await place(loss);
  await loaded(page);
  assert.match(await hover(loss, 0.1, 0.9), /^step 12,\d{3} /);
  await page.mouse.dblclick(...(await place(loss)));
  assert.match(
    await hover(loss, 0.1, 0.9),
    /^mean of \d+ points from step [12],/,
  );
  assert.deepEqual(complaints, []);
});

browse("the keyboard reads and zooms", async (page) => {
  await page.goto(longRun);
  const loss = chart(page, "loss");
  await place(loss);
  await loss.getByRole("application").press("h");
  assert.match(await readout(loss), spike);
  for (const key of "+++") {
    await page.keyboard.press(key);
    await loaded(page);
  }
  await page.keyboard.press("ArrowRight");
  assert.equal(await readout(loss), "step 12,346 1.5");
  const tools = page.getByRole("group", { name: "Chart settings" }).first();
  await tools.getByLabel("from").fill("100");
  await tools.getByLabel("to", { exact: true }).fill("120");
  await page.keyboard.press("Enter");
  await loaded(page);
  await loss.getByRole("application").press("End");
  assert.equal(await readout(loss), "step 120 1.1");
});

browse(
  "a spike's readout has its smoothed value, and spares the axis",
  async (page) => {
    await page.goto(`${longRun}&chart.step=12200_12400&chart.smoothing=0.9`);
    const loss = chart(page, "loss");
    await place(loss);
    await loaded(page);
    await loss.getByRole("application").press("h");
    assert.match(
      await readout(loss),
      /^step 12,345 7\.123456789 smoothed 1\.[89]\d+$/,
    );
    const box = await loss.locator(".readout.left").boundingBox();
    assert.ok(box && box.x >= (await place(loss, 0))[0]);
  },
);

browse("typed ends that cross or meet still zoom", async (page) => {
  await page.goto(longRun);
  const tools = page.getByRole("group", { name: "Chart settings" }).first();
  const from = tools.getByLabel("from");
  const to = tools.getByLabel("to", { exact: true });
  for (const [start, end, key, zoom] of [
    ["4000", "3000", "Enter", "3000_4000"],
    ["3137", "3137", "Tab", "3136_3138"],
    // The start passes the old end before the new one is typed.
    ["9000", "9500", "Enter", "9000_9500"],
    ["800", "700", "Tab", "700_800"],
  ]) {
    await from.fill(start);
    await to.fill(end);
    await page.keyboard.press(key);
    await page.waitForURL(new RegExp(`chart.step=${zoom}`));
    assert.equal(`${await from.inputValue()}_${await to.inputValue()}`, zoom);
  }
});

browse("a read-only link gets curves and their zoom", async (page) => {
  const link = new URL(
    project.ablate("share", "read", "Ann", "--study", "long").trim(),
  );
  for (const path of [`/runs/${long}`, "/studies/long/curves"]) {
    await page.goto(address(path, link));
    const loss = chart(page, "loss");
    assert.match(await hover(loss, 0.3, 0.9), /^mean of \d+ points from step/);
    await drag(loss, 0.605, 0.625);
    assert.match(await hover(loss, 0.52, 0.05), spike);
    assert.match(await hover(loss, 0.1, 0.9), /^step 12,\d{3} /);
  }
});

browse(
  "a finger reads and zooms",
  async (page) => {
    await page.goto(longRun);
    const loss = chart(page, "loss");
    const session = await page.context().newCDPSession(page);
    for (const across of [0.5, 0.6, 0.7]) {
      const [x, y] = await place(loss, across);
      await session.send("Input.dispatchTouchEvent", {
        type: across === 0.5 ? "touchStart" : "touchMove",
        touchPoints: [{ x, y }],
      });
    }
    await session.send("Input.dispatchTouchEvent", {
      type: "touchEnd",
      touchPoints: [],
    });
    await page.waitForURL(/chart\.step=(9|10)\d{3}_14\d{3}/);
    await loaded(page);
    await page.touchscreen.tap(...(await place(loss, 0.57, 0.05)));
    assert.match(await readout(loss), spike);
  },
  { hasTouch: true, viewport: { width: 390, height: 800 } },
);

browse("smoothing, log scales and time change what is drawn", async (page) => {
  await page.goto(longRun);
  const rate = chart(page, "lr");
  const stepAt = async (across = 0.5, down = 0.5) =>
    Number((await hover(rate, across, down)).split(" ")[1].replace(",", ""));
  // This one rises from 100 to 20,000, which is far enough for a log scale.
  await rate.getByLabel("Log scale").uncheck();
  assert.ok(Math.abs((await stepAt()) - 10000) <= 300);
  await page.getByLabel("Log x").first().check();
  await rate.getByLabel("Log scale").check();
  assert.ok(Math.abs((await stepAt()) - 1400) <= 100);

  await page.getByLabel("Smoothing").first().fill("0.5");
  await place(rate);
  await rate.getByRole("application").press("End");
  assert.equal(await readout(rate), "step 20,000 20,000 smoothed 19,900");

  await page.getByLabel("Along").first().selectOption("time");
  await place(rate);
  await rate.getByRole("application").press("End");
  assert.match(await readout(rate), /^step 20,000, after [\d.]+s /);
});

browse(
  "an overflow flattens no curve, and ten runs look different",
  async (page) => {
    await page.goto(manyRuns);
    const loss = chart(page, "loss");
    assert.match(await hover(loss, 0.1, 0.05), /^step \d+ run \d+: k=10 10 /);
    assert.match(await hover(loss, 0.1, 0.95), /^step \d+ run \d+: k=1 1 /);
    assert.match(await hover(loss, 0.49, 0), /^step 25 run \d+: k=3 1e30 /);
    const pens = await loss
      .locator(".keys path")
      .evaluateAll((paths) =>
        paths
          .map((path) => getComputedStyle(path))
          .map((style) => style.stroke + style.strokeDasharray),
      );
    assert.equal(new Set(pens).size, 10);

    const picture = () =>
      loss
        .locator("canvas")
        .evaluate((/** @type {HTMLCanvasElement} */ canvas) =>
          canvas.toDataURL(),
        );
    await page.mouse.move(0, 0);
    const plain = await picture();
    await loss.getByRole("button", { name: "k=10" }).hover();
    assert.notEqual(await picture(), plain);
    await loss.getByRole("button", { name: "k=10" }).click();
    assert.match(await hover(loss, 0.1, 0.05), /^step \d+ run \d+: k=9 9 /);
    await loss
      .getByRole("button", { name: "k=4" })
      .click({ modifiers: ["Shift"] });
    assert.match(await hover(loss, 0.1, 0.05), /^step \d+ run \d+: k=4 4$/);
  },
);

browse(
  "a zoom outlives new points, which the Curves tab shows too",
  async (page) => {
    const gate = join(project.folder, ".ablate/gate");
    const file = study(
      "growing",
      { axes: { size: [1] } },
      `for (step = 1; step <= 2000; step++) {
       point("loss", step, 1)
       if (step == 1000) system("until [ -e '${gate}' ]; do sleep 0.1; done")
     }
     score("test", 0.5)`,
    );
    project.ablate("submit", file);
    project.start("run", file);
    await page.goto(address("/studies/growing/curves"));
    await chart(page, "loss").locator("canvas").waitFor();
    await page.goto(
      address(`/runs/${await runsOf("growing")}?chart.step=900_1100`),
    );
    const loss = chart(page, "loss");
    await place(loss);
    await loaded(page);
    await loss.getByRole("application").press("End");
    assert.equal(await readout(loss), "step 1,000 1");
    write(".ablate/gate", "");
    await page.waitForFunction(() =>
      /\b19\d\d\b/.test(
        JSON.parse(
          document.querySelector(".plot")?.getAttribute("data-curves") ?? "",
        ).curves[0].step.join(),
      ),
    );
    await loaded(page);
    await page.keyboard.press("End");
    assert.equal(await readout(loss), "step 1,100 1");
  },
);

const reportFile = pathToFileURL(
  join(project.folder, ".ablate/reports/long.html"),
).href;

browse(
  "the report file has working charts, and prints drawn ones",
  async (page) => {
    /** @type {string[]} */
    const requests = [];
    page.on("request", (request) => requests.push(request.url()));
    await page.goto(reportFile);
    const loss = chart(page, "loss");
    await drag(loss, 0.605, 0.625);
    assert.match(await hover(loss, 0.52, 0.05), spike);
    assert.deepEqual(requests, [reportFile]);
    assert.match(await page.content(), /Copyright \(c\) \d+ Leon Sorokin/);
    await page.emulateMedia({ media: "print" });
    assert.ok(await loss.getByRole("img").isVisible());
    assert.ok(await loss.locator("canvas").isHidden());
  },
);

browse(
  "without JavaScript, charts show and an overflow flattens none",
  async (page) => {
    await page.goto(manyRuns);
    const drawing = chart(page, "loss").getByRole("img");
    assert.ok(await drawing.isVisible());
    assert.equal(await drawing.locator("path.line").count(), 10);
    assert.deepEqual(await drawing.locator("text.end").allTextContents(), [
      "2",
      "4",
      "6",
      "8",
      "10",
    ]);
  },
  { javaScriptEnabled: false },
);
