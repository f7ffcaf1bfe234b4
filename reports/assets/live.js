// Keeps a dashboard page up to date: it fetches the same address again, and
// swaps the sections that changed.

const shortestWait = 2000;
// A page that is slow to make takes at most this share of the server's time.
const busyShare = 0.1;

/** What the server last sent for each section. @type {WeakMap<Element, string>} */
const served = new WeakMap();

/**
 * Carries over what the reader opened, ticked and scrolled.
 * @param {Element} old
 * @param {Element} fresh
 */
function swapSection(old, fresh) {
  const scrolling = ".scroll, pre";
  const offsets = [...old.querySelectorAll(scrolling)].map((box) => ({
    left: box.scrollLeft,
    top: box.scrollTop,
  }));
  const folds = old.querySelectorAll("details");
  fresh.querySelectorAll("details").forEach((fold, i) => {
    fold.open = folds[i]?.open ?? false;
  });
  const ticked = [...old.querySelectorAll(":checked")].map((box) => box.id);
  for (const box of fresh.querySelectorAll("input")) {
    box.checked = box.id !== "" && ticked.includes(box.id);
  }
  const focusable = "a, input, select, button, summary, [tabindex]";
  const focused = [...old.querySelectorAll(focusable)].findIndex(
    (element) => element === document.activeElement,
  );
  old.replaceWith(fresh);
  fresh
    .querySelectorAll(scrolling)
    .forEach((box, i) => box.scrollTo(offsets[i]));
  const successor = fresh.querySelectorAll(focusable)[focused];
  if (successor instanceof HTMLElement)
    successor.focus({ preventScroll: true });
}

/** @param {Document} page */
function showSections(page) {
  const shown = new Set(document.querySelectorAll("main > section"));
  /** @type {Element | null} */
  let previous = null;
  for (const fresh of page.querySelectorAll("main > section")) {
    const old = document.getElementById(fresh.id);
    if (old) shown.delete(old);
    const html = fresh.outerHTML;
    if (old && served.get(old) === html) {
      previous = old;
      continue;
    }
    served.set(fresh, html);
    if (old) swapSection(old, fresh);
    else if (previous) previous.after(fresh);
    else document.querySelector("main")?.prepend(fresh);
    previous = fresh;
  }
  for (const gone of shown) gone.remove();
}

/** @returns {Promise<string>} What went wrong, or nothing. */
async function refresh() {
  try {
    const response = await fetch(location.href);
    if (response.status === 503) return "Waiting for the database…";
    if (!response.ok) return "This page is out of date. Reload it to see why.";
    const html = await response.text();
    const page = new DOMParser().parseFromString(html, "text/html");
    // The database is back, after a page that could only say it was away.
    if (page.title !== document.title) location.reload();
    else showSections(page);
    return "";
  } catch {
    return "Waiting for ablate serve…";
  }
}

async function keepFresh() {
  const started = performance.now();
  const status = document.getElementById("connection");
  // Swapping a section would drop the text that the reader has selected.
  if (status && !document.hidden && getSelection()?.type !== "Range") {
    status.textContent = await refresh();
  }
  const took = performance.now() - started;
  setTimeout(keepFresh, Math.max(shortestWait, took / busyShare));
}

if ("live" in document.body.dataset) {
  for (const section of document.querySelectorAll("main > section")) {
    served.set(section, section.outerHTML);
  }
  setTimeout(keepFresh, shortestWait);
}
