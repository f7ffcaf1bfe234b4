import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, test } from "node:test";

import { chromium } from "playwright-core";

import { Project } from "./project.js";

/** @typedef {import("playwright-core").Page} Page */

/** One workspace, server and browser, for the tests of a file. */
export async function openDashboard() {
  const project = new Project();
  let { server, home } = await project.serve();
  const browser = await chromium.launch({
    executablePath: process.env.ABLATE_BROWSER,
  });
  after(async () => {
    await browser.close();
    await project.remove();
  });

  /**
   * @param {string} path
   * @param {URL} link Whose key it carries.
   */
  function address(path, link = home) {
    const url = new URL(path, home);
    url.searchParams.set("token", link.searchParams.get("token") ?? "");
    return url.href;
  }

  return {
    project,
    address,

    /**
     * @param {string} path
     * @param {string | object} content An object is written as JSON.
     */
    write(path, content) {
      const file = join(project.folder, path);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(
        file,
        typeof content === "string" ? content : JSON.stringify(content),
      );
    },

    /**
     * @param {string} path
     * @returns {Promise<any>}
     */
    async api(path) {
      // While a command blocks this process, an idle connection could close unseen.
      const headers = { connection: "close" };
      const response = await fetch(address(`/api${path}`), { headers });
      assert.equal(response.status, 200, await response.clone().text());
      return response.json();
    },

    /** @param {() => Promise<void>} meanwhile */
    async restart(meanwhile) {
      server.kill();
      await meanwhile();
      ({ server, home } = await project.serve());
    },

    /**
     * A test with a browser profile of its own, which fails on a script's error.
     * @param {string} name
     * @param {(page: Page) => Promise<void>} steps
     * @param {import("playwright-core").BrowserContextOptions} options
     */
    browse(name, steps, options = {}) {
      test(name, async () => {
        const page = await browser.newPage(options);
        // A slow refresh puts the next one off by up to 30 s.
        page.setDefaultTimeout(120_000);
        /** @type {string[]} */
        const faults = [];
        page.on("pageerror", (error) => faults.push(error.message));
        try {
          await steps(page);
        } finally {
          await page.close();
        }
        assert.deepEqual(faults, []);
      });
    },
  };
}

/**
 * @param {Page} page
 * @param {string} name
 */
export async function press(page, name) {
  const target = page.getByRole("button", { name, exact: true });
  const link = page.getByRole("link", { name, exact: true });
  await Promise.all([
    page.waitForEvent("load"),
    target.or(link).first().click(),
  ]);
}

/**
 * The texts of a table's column, counted from 1.
 * @param {Page} page
 * @param {string} table
 * @param {number} column
 */
export function cells(page, table, column) {
  return page
    .locator(`#${table}-table td:nth-child(${column})`)
    .allInnerTexts();
}
