import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { cells, openDashboard, press } from "./dashboard.js";

const { project, address, api, write, browse, restart } = await openDashboard();

// A job carries out the files gates/STUDY-LEVEL.1, .2 and so on as they appear.
write(
  "train.sh",
  `emit() { echo "$1" >> "$ABLATE_EVENTS"; }
point() { emit '{"step": '$1', "metrics": {"train/nll": '$2'}}'; }
finish() { emit '{"split": "test", "scores": {"f1": '$1'}}'; exit; }
job=$1
for i in $(seq 99); do
  until [ -s gates/$job.$i ]; do sleep 0.1; done
  . gates/$job.$i
done`,
);
write("gates/none", "");
/** @type {Map<string, number>} */
const told = new Map();

/**
 * @param {string} job
 * @param {string} script
 */
function tell(job, script) {
  told.set(job, (told.get(job) ?? 0) + 1);
  write(`gates/${job}.${told.get(job)}`, script);
}

/**
 * Queues a study, and returns its runs' numbers.
 * @param {string} name
 * @param {number[]} levels
 * @param {object} more
 * @returns {Promise<string[]>}
 */
async function submit(name, levels, more = {}) {
  write(`${name}.yaml`, {
    name,
    command: ["sh", "train.sh", `${name}-{x}`],
    shared: ["gates"],
    metric: "f1",
    seeds: [1],
    axes: { x: levels },
    ...more,
  });
  project.ablate("submit", `${name}.yaml`);
  const { runs } = await api(`/studies/${name}/runs`);
  return runs.map((/** @type {any} */ run) => String(run.run_id));
}

const startWorker = () =>
  project.start("worker", "--slots", "1", "--until-idle");

/** @param {import("playwright-core").Page} page */
const notice = (page) => page.locator("#connection");

browse("the time left is from a job's steps, or unknown", async (page) => {
  const [, second] = await submit("timed", [1, 2]);
  tell("timed-1", "finish 0.5");
  startWorker();
  await page.goto(address("/studies/timed"));
  await page.getByText("time left unknown").waitFor();
  await page.getByText("A job has already run longer than expected").waitFor();

  tell(
    "timed-2",
    `emit '{"facts": {"total_steps": 3600}}'
     for step in 1 2 3 4; do sleep 1; point $step 0.$step; done`,
  );
  await page.getByText("4 of 3600").waitFor();
  await page.getByText("train/nll 0.4").waitFor();
  await page.getByText(/about \d+[hm] \d+[ms] left/).waitFor();
  // A second a step is an hour; a busy machine takes longer, or batches them.
  const { seconds_left: left } = await api("/studies/timed");
  assert.ok(left > 1200 && left < 36000, String(left));

  await page.locator("#running-table a").click();
  await page.getByRole("heading", { name: `Run ${second}` }).waitFor();
  await page.getByText("4 of 3600").waitFor();
  tell("timed-2", "finish 0.6");
  await page.locator("#outcome .state.succeeded").waitFor();
});

browse("a job is taken to have the steps of those before it", async (page) => {
  await submit("alike", [1, 2]);
  tell("alike-1", "point 1 0.9; point 3600 0.1; finish 0.5");
  tell("alike-2", "for step in 1 2 3; do point $step 0.$step; sleep 1; done");
  startWorker();
  await page.goto(address("/studies/alike"));
  await page.getByText(/about \d+[hm] \d+[ms] left/).waitFor();
  tell("alike-2", "point 3601 0.1");
  await page.getByText("time left unknown").waitFor();
  tell("alike-2", "finish 0.5");
  await page.getByText("2 succeeded").waitFor();
});

browse("a silent worker's job is lost when its lease ends", async (page) => {
  await submit("frozen", [1]);
  const worker = project.start("worker", "--until-idle", "--lease", "5");
  await page.goto(address("/studies/frozen"));
  await page.getByText("1 running").waitFor();
  worker.kill("SIGSTOP");
  try {
    await page.getByText(/1 job lost on/).waitFor();
  } finally {
    worker.kill("SIGKILL");
  }
  project.ablate("cancel", "frozen");
});

browse("a dead worker's job stops showing as running", async (page) => {
  await submit("orphan", [1]);
  const worker = startWorker();
  await page.goto(address("/studies/orphan"));
  await page.getByText("1 running").waitFor();
  worker.kill("SIGKILL");
  await page.getByText(/1 job lost on .*: its worker died/).waitFor();
  await page.getByText("No worker is running").waitFor();
  assert.equal(await page.locator("#running-table").count(), 0);
  project.ablate("cancel", "orphan");
});

browse("a log opens at its end, follows, and is settled", async (page) => {
  const [run] = await submit("logged", [1]);
  tell(
    "logged-1",
    `seq 600; printf '\\033[1;31mred <i>\\033[0m\\n'
     for i in $(seq 2000); do printf '\\r %d%%|##| %d/2000 [1it/s]' $((i / 20)) $i; done
     printf '\\nouter 1\\n\\rinner 1\\033[A\\router 2\\n\\rinner 2\\033[K\\n'
     printf 'e:  10%%|#| [a]\\ne:  20%%|#| [b]\\nfirst end\\n'`,
  );
  startWorker();
  await page.goto(address(`/runs/${run}`));
  const log = page.locator(".log");
  const fromEnd = () =>
    log.evaluate(
      (box) =>
        (box.firstElementChild?.getBoundingClientRect().bottom ?? NaN) -
        box.getBoundingClientRect().bottom,
    );
  await log.getByText("first end").waitFor();
  assert.deepEqual((await log.innerText()).split("\n").slice(-7), [
    ...["600", "red <i>", " 100%|##| 2000/2000 [1it/s]", "outer 2", "inner 2"],
    ...["e:  20%|#| [b]", "first end"],
  ]);
  assert.ok(Math.abs(await fromEnd()) < 2);
  tell("logged-1", "seq 50; echo second end");
  await log.getByText("second end").waitFor();
  assert.ok(Math.abs(await fromEnd()) < 2);

  await log.evaluate((box) => box.scrollBy(0, -300));
  tell("logged-1", "echo third end");
  await notice(page).getByText("Paused in the log").waitFor();
  assert.ok(Math.abs((await fromEnd()) - 300) < 2);
  await log.evaluate((box) => box.scrollBy(0, 300));
  await log.getByText("third end").waitFor();
  assert.equal(await notice(page).innerText(), "");
  tell("logged-1", "finish 0.5");
  await page.locator("#outcome .state.succeeded").waitFor();
});

browse("a refresh moves nothing, and says when it waits", async (page) => {
  const levels = Array.from({ length: 40 }, (_, i) => i + 1);
  const runs = await submit("still", levels);
  await page.goto(address("/studies/still/runs"));
  await page.locator("select[name=state]").selectOption("failed");
  const box = page.getByLabel(`Choose run ${runs[30]}`, { exact: true });
  await box.press("Space");
  const places = () =>
    page.evaluate(() => [
      scrollY,
      document.querySelector("#runs .scroll")?.scrollTop,
      document.activeElement?.id,
      document.activeElement?.getBoundingClientRect().top,
    ]);
  const before = await places();
  assert.notEqual(before[1], 0);
  project.ablate("note", runs[35], "first");
  await page.locator("td", { hasText: "first" }).waitFor();
  assert.deepEqual(await places(), before);
  assert.ok(await box.isChecked());
  assert.equal(await page.locator("select[name=state]").inputValue(), "failed");

  await page.locator("#runs .pager span").selectText();
  project.ablate("note", runs[35], "second");
  await notice(page).getByText("Paused where text is selected").waitFor();
  assert.equal(
    await page.evaluate(() => String(getSelection())),
    "1–40 of 40.",
  );
  // A selection elsewhere holds nothing up.
  await page.locator("h1").selectText();
  await page.locator("td", { hasText: "second" }).waitFor();
  assert.equal(await page.evaluate(() => String(getSelection())), "still");

  await page.goto(address("/studies/still/runs?state=queued"));
  await page.getByLabel(`Choose run ${runs[3]}`, { exact: true }).hover();
  project.ablate("cancel", runs[0]);
  await notice(page).getByText("the row that you are on would move").waitFor();
  assert.equal((await cells(page, "runs", 2))[3], runs[3]);
  await page.mouse.move(0, 0);
  await page.getByText("1–39 of 39").waitFor();

  await page.goto(address(`/runs/${runs[1]}`));
  const note = page.getByLabel("A note");
  await note.pressSequentially("half typed");
  await note.press("ArrowLeft");
  project.ablate("cancel", "still");
  await page
    .getByRole("button", { name: "Retry the run", exact: true })
    .waitFor();
  await page.keyboard.type("!");
  assert.equal(await note.inputValue(), "half type!d");

  await page.getByRole("button", { name: "Pause updates" }).click();
  await notice(page).getByText("Paused. This page is as of").waitFor();
  project.ablate("note", runs[1], "meanwhile");
  await page.waitForTimeout(2500);
  assert.equal(await page.getByText("Note: meanwhile").count(), 0);
  await page.getByRole("button", { name: "Resume updates" }).click();
  await page.getByText("Note: meanwhile").waitFor();
});

browse("an open page outlives a restart of the server", async (page) => {
  await submit("restarted", [1]);
  await page.goto(address("/studies/restarted"));
  page.on("load", () => assert.fail("the page was loaded again"));
  await restart(() =>
    notice(page)
      .getByText(/Waiting for ablate serve.*address may have changed/)
      .waitFor(),
  );
  project.ablate("cancel", "restarted");
  await page.locator("#progress").getByText("1 cancelled").waitFor();
  assert.equal(await notice(page).innerText(), "");
});

browse(
  "the owner cancels, retries, discards and notes",
  async (page) => {
    const hook = 'echo "$ABLATE_OUTCOME" > gates/ended';
    const runs = await submit("acted", [1, 2, 3], {
      on_end: ["sh", "-c", hook],
    });
    const states = async () =>
      (await api("/studies/acted/runs")).runs.map(
        (/** @type {any} */ run) => run.state,
      );
    await page.goto(address(`/runs/${runs[0]}`));
    await press(page, "Cancel the run");
    await page.getByText("Cancelled 1 run of acted.").waitFor();
    assert.deepEqual(await states(), ["cancelled", "queued", "queued"]);
    assert.equal(await page.getByText("it was cancelled").count(), 0);
    await press(page, "Retry the run");
    assert.doesNotMatch(await page.locator("#said").innerText(), /`/);
    assert.deepEqual(await states(), ["queued", "queued", "queued"]);
    await page.getByLabel("A note").fill("<b>look</b> & see");
    await press(page, "Add the note");
    await page.getByText("Note: <b>look</b> & see").waitFor();
    await press(page, "Remove the notes");
    assert.deepEqual((await api(`/runs/${runs[0]}`)).notes, []);
    await page.getByLabel("Why to leave it out").fill("  ");
    await page.getByRole("button", { name: "Discard" }).click();
    await page.locator("#discard-form :invalid:focus").waitFor();

    await page.goto(address("/studies/acted/runs"));
    for (const run of runs.slice(1))
      await page.getByLabel(`Choose run ${run}`, { exact: true }).check();
    await press(page, "Change them…");
    await page.getByLabel("Why to leave it out").fill("wrong data");
    await press(page, "Discard");
    assert.deepEqual(await states(), ["queued", "discarded", "discarded"]);
    assert.equal((await api(`/runs/${runs[2]}`)).error, "wrong data");
    await press(page, "Take back in");
    assert.ok(!(await states()).includes("discarded"));

    await page.goto(address("/studies/acted"));
    await press(page, "Cancel or retry…");
    await press(page, "Cancel the runs");
    assert.deepEqual(await states(), ["cancelled", "cancelled", "cancelled"]);
    const ended = readFileSync(join(project.folder, "gates/ended"), "utf8");
    assert.equal(ended, "cancelled\n");
  },
  { javaScriptEnabled: false },
);

browse("a reader has no buttons, logs, commands or code", async (page) => {
  const runs = await submit("shown", [1, 2], { retries: 0 });
  tell("shown-1", "echo private words; exit 1");
  tell("shown-2", "point 1 0.5");
  startWorker();
  const link = new URL(project.ablate("share", "read", "Ann").trim());
  await page.goto(address("/studies/shown", link));
  await page.getByText("train/nll 0.5").waitFor();
  for (const path of [
    "/studies/shown",
    "/studies/shown/runs",
    `/runs/${runs[0]}`,
    `/runs/${runs[1]}`,
    `/compare?run=${runs[0]}&run=${runs[1]}`,
  ]) {
    const html = await (await fetch(address(path, link))).text();
    const body = html.slice(html.indexOf("</head>"));
    assert.match(body, /x=|runs-table/);
    for (const text of [
      "/actions",
      "private words",
      "train.sh",
      project.folder,
    ])
      assert.ok(!body.includes(text), `${path} has ${text}`);
  }
  const refused = await fetch(address(`/actions?run=${runs[1]}`, link), {
    method: "POST",
    body: new URLSearchParams({ do: "cancel" }),
  });
  assert.equal(refused.status, 403);
  assert.equal((await api(`/runs/${runs[1]}`)).state, "running");
  tell("shown-2", "finish 0.5");
});
