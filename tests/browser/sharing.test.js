// The owner, a reader and a rater, all through a proxy with a path prefix.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";

import { chromium } from "playwright-core";

import { Project } from "./project.js";

const project = new Project();
writeFileSync(
  join(project.folder, "reply.sh"),
  `echo '{"step": 1, "metrics": {"loss": 2}}
{"step": 2, "metrics": {"loss": 1}}
{"split": "test", "example": "e", "input": "Hello", "output": "'$1'", "counts": {"correct": '$2', "total": 4}}' >> "$ABLATE_EVENTS"`,
);
writeFileSync(
  join(project.folder, "study.json"),
  JSON.stringify({
    name: "s",
    command: ["sh", "reply.sh", "{model}", "{seed}"],
    inputs: ["reply.sh"],
    metric: "accuracy",
    seeds: [1, 2],
    axes: { model: ["bart", "t5"] },
    criteria: { tone: "Kind" },
  }),
);
project.ablate("run", "study.json");

const prefix = "/lab/ablate";
let upstream = 0;
let strips = false;
/** What the browser asked for outside the prefix. @type {string[]} */
const strays = [];
const proxy = createServer((asked, answer) => {
  const { url = "", method, headers } = asked;
  if (!url.startsWith(prefix)) {
    strays.push(url);
    answer.writeHead(404).end();
    return;
  }
  // One kind of proxy passes the request on as it is; another rewrites it.
  const path = strips ? url.slice(prefix.length) : url;
  if (strips) headers.host = `127.0.0.1:${upstream}`;
  const options = { host: "127.0.0.1", port: upstream, path, method, headers };
  const passed = request(options, (reply) =>
    reply.pipe(answer.writeHead(reply.statusCode ?? 502, reply.headers)),
  );
  asked.pipe(passed.on("error", () => answer.writeHead(502).end()));
}).listen(0, "127.0.0.1");
await once(proxy, "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (
  proxy.address()
);
const site = `http://lab.test:${port}${prefix}`;

// A restart keeps the port, which this first start finds.
const first = await project.serve();
upstream = Number(first.home.port);
first.server.kill();
await once(first.server, "exit");
const server = project.start(
  "serve",
  "--port",
  "0",
  "--url",
  site,
  "--plain-http",
);
const [home] = await once(createInterface(server.stdout), "line");
const browser = await chromium.launch({
  executablePath: process.env.ABLATE_BROWSER,
  args: ["--host-resolver-rules=MAP lab.test 127.0.0.1", "--no-proxy-server"],
});
after(async () => {
  await browser.close();
  proxy.close();
  await project.remove();
});

for (const stripping of [false, true]) {
  test(`links are made, used and withdrawn; the proxy strips its prefix: ${stripping}`, async () => {
    strips = stripping;
    assert.ok(home.startsWith(`${site}/?token=`));
    const owner = await browser.newPage();
    await owner.goto(home);
    await owner.getByRole("link", { name: "Sharing" }).click();
    /** @type {(name: string, role: string) => Promise<string>} */
    const make = async (name, role) => {
      await owner.getByLabel("Its holder’s name").fill(name);
      await owner.locator("[name=role]").selectOption(role);
      await owner.locator("[name=study]").selectOption("s");
      await owner.getByRole("button", { name: "Make the link" }).click();
      return owner.getByRole("row", { name }).getByRole("link").innerText();
    };

    const guest = await browser.newPage();
    await guest.goto(await make(`Bo ${strips}`, "rate"));
    for (const radio of await guest.getByRole("radio", { name: "4" }).all()) {
      await radio.check();
    }
    await guest.getByRole("button", { name: "Save and go on" }).click();
    await guest.getByText("You have rated every reply").waitFor();

    const name = `Ann <b>${strips}`;
    const link = await make(name, "read");
    assert.ok(link.startsWith(`${site}/studies/s?token=`));
    await guest.goto(link);
    await guest.getByText(`Read-only, for ${name}`).waitFor();
    assert.equal(
      await guest.getByRole("link", { name: /^(SQL|Sharing)$/ }).count(),
      0,
    );
    await guest.getByRole("link", { name: "Ratings", exact: true }).click();
    await guest.getByText("Ratings by people").waitFor();
    await guest.getByRole("link", { name: "Curves", exact: true }).click();
    await guest.getByRole("link", { name: "Runs", exact: true }).click();
    await guest.getByRole("link", { name: "1", exact: true }).click();
    await guest.getByRole("heading", { name: "Run 1" }).waitFor();

    await owner
      .locator("[name=link]")
      .selectOption({ label: `${name}: Read s` });
    await owner.getByRole("button", { name: "Withdraw" }).click();
    await owner.getByRole("row", { name }).getByText("Withdrawn").waitFor();
    assert.equal((await guest.reload())?.status(), 401);
    assert.deepEqual(
      strays.filter((path) => path !== "/favicon.ico"),
      [],
    );
    await Promise.all([owner.close(), guest.close()]);
  });
}

test("the console sorts, filters and exports the whole result", async () => {
  const page = await browser.newPage();
  await page.goto(home);
  await page.getByRole("link", { name: "SQL" }).click();
  await page.getByRole("link", { name: "Each cell’s mean" }).click();
  const table = page.locator("#result-table");
  assert.match(
    await table.innerText(),
    /"bart"\}\s+test\s+accuracy\s+0\.375\s+0\.176\d+\s+2/,
  );

  await page.locator("textarea").fill(
    `SELECT n, levels -> 'model' AS n, ';' AS mark
     FROM ablate.runs, generate_series(1, 300) AS n WHERE seed = 1; -- all; of it`,
  );
  await page.getByRole("button", { name: "Run" }).click();
  await page.getByText("The first 200 rows").waitFor();
  assert.deepEqual(await table.locator("th small").allInnerTexts(), [
    "integer",
    "jsonb",
    "text",
  ]);
  for (const order of ["ascending", "descending"]) {
    await table.locator("th a").first().click();
    await table.locator(`[aria-sort=${order}]`).waitFor();
  }
  assert.equal((await table.locator("td").first().innerText()).trim(), "300");
  await page.getByRole("link", { name: "Next" }).click();
  await page.getByText("Rows 201–400").waitFor();
  assert.equal((await table.locator("td").first().innerText()).trim(), "200");

  await page.getByLabel("Only rows with these words").fill("BART 77");
  await page.getByRole("button", { name: "Filter", exact: true }).click();
  await page.getByText("3 rows.").waitFor();
  const download = page.waitForEvent("download");
  await page.getByRole("button", { name: "Export filtered" }).click();
  assert.match(
    readFileSync(await (await download).path(), "utf8"),
    /^n,n,mark\n277,bart,"?;"?\n177,bart,/,
  );
});
