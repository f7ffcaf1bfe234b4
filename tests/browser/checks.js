// Checks that hold for any page. Each returns the faults that it found.

import axe from "axe-core";

/** @typedef {import("playwright-core").Page} Page */

/**
 * Lets the page lay itself out anew.
 * @param {Page} page
 */
export async function settle(page) {
  await page.evaluate(async () => {
    for (let frame = 0; frame < 3; frame++)
      await new Promise(requestAnimationFrame);
  });
}

/**
 * WCAG 2.2 AA and axe's best practices, or only the rules that are named.
 * @param {Page} page
 * @param {string[]} [rules]
 * @returns {Promise<string[]>}
 */
export async function accessibilityFaults(page, rules) {
  if (await page.evaluate("window.axe === undefined"))
    await page.evaluate(axe.source);
  const options = {
    resultTypes: ["violations"],
    preload: false,
    ...(rules
      ? { runOnly: rules }
      : { rules: { "target-size": { enabled: true } } }),
  };
  /** @type {import("axe-core").Result[]} */
  const violations = await page.evaluate(
    `axe.run(${JSON.stringify(options)}).then((found) => found.violations)`,
  );
  return violations.map(
    ({ id, nodes: [first, ...rest] }) =>
      `${id} at ${first.target} and ${rest.length} others: ${first.failureSummary}`,
  );
}

/**
 * The page must not scroll sideways, and a table that does must keep its labels
 * in sight, with room for its numbers.
 * @param {Page} page
 */
export function widthFaults(page) {
  return page.evaluate(() => {
    const { scrollWidth, clientWidth } = document.documentElement;
    const faults = [];
    if (scrollWidth > clientWidth) faults.push(`it is ${scrollWidth} px wide`);
    for (const table of document.querySelectorAll("table")) {
      const box = /** @type {HTMLElement} */ (table.parentElement);
      if (!table.checkVisibility() || box.scrollWidth <= box.clientWidth + 1)
        continue;
      box.scrollLeft = box.scrollWidth;
      const { left, width } = box.getBoundingClientRect();
      const cells = [...table.rows[table.rows.length - 1].cells];
      const count = cells.findIndex((one) => one.matches(".number, .drawing"));
      for (const label of cells.slice(0, Math.max(count, 1))) {
        const place = label.getBoundingClientRect();
        if (place.left < left || place.right > left + 0.6 * width)
          faults.push(`${table.id} loses or crowds out "${label.innerText}"`);
      }
      box.scrollLeft = 0;
    }
    return faults;
  });
}

/**
 * Tab must reach whatever can be worked, and show where it is.
 * @param {Page} page
 */
export async function keyboardFaults(page) {
  const walk = await page.evaluateHandle(() => {
    const controls =
      "a[href], button, input, select, textarea, summary, [tabindex='0']";
    const name = (/** @type {Element} */ one) => one.outerHTML.slice(0, 120);
    const shown = [...document.body.querySelectorAll("*")].filter((one) =>
      one.checkVisibility({ visibilityProperty: true }),
    );
    const faults = shown
      .filter((one) => getComputedStyle(one).cursor === "pointer")
      .filter((one) => !one.closest(`${controls}, label`))
      .map((one) => `only a pointer works ${name(one)}`);
    const waiting = new Set(
      shown.filter((one) => one.matches(controls) && !one.matches(":disabled")),
    );
    const inspect = () => {
      const focused = document.activeElement;
      if (!focused || !waiting.delete(focused)) return;
      // Arrow keys reach the other buttons of a group.
      if (focused instanceof HTMLInputElement && focused.type === "radio")
        for (const other of document.getElementsByName(focused.name))
          waiting.delete(other);
      const ringed = [focused, focused.closest("label")].some(
        (one) => one && getComputedStyle(one).outlineStyle !== "none",
      );
      if (!ringed) faults.push(`no ring shows the focus on ${name(focused)}`);
      const { left, top, width, height } = focused.getClientRects()[0];
      const inSight = [0.02, 0.5, 0.98].some((across) =>
        [0.02, 0.5, 0.98].some((down) =>
          (focused.closest("label") ?? focused).contains(
            document.elementFromPoint(
              left + across * width,
              top + down * height,
            ),
          ),
        ),
      );
      if (!inSight) faults.push(`the focus is hidden on ${name(focused)}`);
    };
    addEventListener("keyup", inspect);
    return {
      stops: waiting.size,
      left: () => waiting.size,
      faults: () => [
        ...faults,
        ...[...waiting].map((one) => `Tab does not reach ${name(one)}`),
      ],
    };
  });
  // The focus may start anywhere, and a browser adds stops of its own.
  const stops = await walk.evaluate((state) => state.stops);
  for (let round = 0; round < 3; round++) {
    if ((await walk.evaluate((state) => state.left())) === 0) break;
    for (let stop = 0; stop <= stops; stop++) await page.keyboard.press("Tab");
  }
  return walk.evaluate((state) => state.faults());
}

/**
 * Under the styles for print, every cell must be on the paper, and whole.
 * @param {Page} page
 */
export function printFaults(page) {
  return page.evaluate(() => {
    const faults = new Set();
    const paper = document.documentElement.clientWidth;
    for (const cell of document.querySelectorAll("td, th")) {
      const table = cell.closest("table")?.id;
      if (!cell.checkVisibility()) faults.add(`${table} has hidden cells`);
      else if (cell.getBoundingClientRect().right > paper + 1)
        faults.add(`${table} runs off the paper`);
      else if (
        !cell.matches(".drawing") &&
        cell.scrollWidth > cell.clientWidth + 1
      )
        faults.add(`${table} has cells that overflow`);
    }
    for (const box of document.querySelectorAll("main :not(svg, svg *)")) {
      const { position } = getComputedStyle(box);
      if (box.checkVisibility() && ["sticky", "fixed"].includes(position))
        faults.add(`${box.outerHTML.slice(0, 80)} floats over the rows`);
      if (
        box.checkVisibility() &&
        !box.matches(".unseen, input, select") &&
        getComputedStyle(box).overflow !== "visible" &&
        (box.scrollHeight > box.clientHeight + 1 ||
          box.scrollWidth > box.clientWidth + 1)
      )
        faults.add(`${box.outerHTML.slice(0, 80)} is cut off`);
    }
    return [...faults];
  });
}
