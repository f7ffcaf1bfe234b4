/**
 * Pages of one kind differ only in their study, their run or their query.
 * @param {URL} address
 */
function kindOf(address) {
  return address.pathname
    .replace(/^\/studies\/[^/]+/, "/studies/STUDY")
    .replaceAll(/\/\d+/g, "/N");
}

/**
 * One page of each kind that links lead to, by a name for that kind. The starts
 * all count, since a form may lead to another state of a page than a link does.
 * @param {import("playwright-core").Page} page
 * @param {URL[]} starts
 */
export async function everyKindOfPage(page, starts) {
  /** @type {Map<string, URL>} */
  const pages = new Map();
  const seen = new Set();
  const waiting = [...starts];
  for (const address of waiting) {
    const reply = await page.request.get(address.href);
    if (!reply.ok()) throw new Error(`${reply.status()} from ${address}`);
    if (!reply.headers()["content-type"].startsWith("text/html")) continue;
    if (reply.headers()["content-disposition"]?.startsWith("attachment"))
      continue;
    await page.goto(address.href);
    const names = new Set(address.searchParams.keys());
    names.delete("token");
    const query = starts.includes(address) ? [...names].join("&") : "";
    pages.set(kindOf(address) + (query && `?${query}`), address);
    const links = await page.evaluate(() =>
      [...document.links].map((link) => link.href),
    );
    for (const link of links.map((href) => new URL(href))) {
      if (link.origin !== address.origin || seen.has(kindOf(link))) continue;
      seen.add(kindOf(link));
      if (!pages.has(kindOf(link))) waiting.push(link);
    }
  }
  return pages;
}
