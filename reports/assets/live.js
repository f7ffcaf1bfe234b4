// Keeps a dashboard page up to date: it fetches the same address again, has
// patch.js put in what changed, and says whenever the page is not current.

/* global patchPage */

const shortestWait = 2000;
const longestWait = 30000;
// A page that is slow to make takes at most this share of the server's time.
const busyShare = 0.1;
const slowAnswer = 10000;

let lastRefreshed = new Date();
let pausedByReader = false;

/** @param {string} text */
function sayConnection(text) {
  const status = document.getElementById("connection");
  if (status && status.textContent !== text) status.textContent = text;
}

/** @param {string} trouble */
function sayStale(trouble) {
  const time = lastRefreshed.toLocaleTimeString();
  sayConnection(`${trouble} This page is as of ${time}.`);
}

/** @returns {Promise<boolean>} Whether it is worth asking again. */
async function refreshPage() {
  const slow = setTimeout(sayStale, slowAnswer, "Waiting for ablate serve…");
  let response;
  let html;
  try {
    const signal = AbortSignal.timeout(2 * longestWait);
    response = await fetch(location.href, { signal });
    html = await response.text();
  } catch {
    sayStale(
      "Waiting for ablate serve… If it has restarted, its address may have changed.",
    );
    return true;
  } finally {
    clearTimeout(slow);
  }
  if (pausedByReader) return true;
  if ([401, 403].includes(response.status)) {
    sayStale("This link no longer works.");
    return false;
  }
  const page = new DOMParser().parseFromString(html, "text/html");
  if (!page.getElementById("connection")) {
    // A proxy has answered in the server's place.
    sayStale("Waiting for ablate serve…");
  } else if (response.status === 503) {
    sayStale("Waiting for the database…");
  } else if (!response.ok) {
    sayStale("Reload to see why it cannot be brought up to date.");
  } else if (page.title !== document.title) {
    // The database is back, after a page that could only say it was away.
    location.reload();
  } else {
    lastRefreshed = new Date();
    sayConnection(patchPage(page));
  }
  return true;
}

/**
 * Ends early when the page comes back into view.
 * @param {number} milliseconds
 */
function waitToRefresh(milliseconds) {
  return new Promise((resolve) => {
    setTimeout(resolve, milliseconds);
    document.onvisibilitychange = resolve;
  });
}

async function keepFresh() {
  for (let wait = shortestWait; ;) {
    await waitToRefresh(wait);
    const started = performance.now();
    if (!document.hidden && !pausedByReader && !(await refreshPage())) return;
    const took = performance.now() - started;
    wait = Math.min(longestWait, Math.max(shortestWait, took / busyShare));
  }
}

function addPauseButton() {
  const button = document.createElement("button");
  button.id = "pause";
  button.textContent = "Pause updates";
  button.addEventListener("click", () => {
    pausedByReader = !pausedByReader;
    button.textContent = pausedByReader ? "Resume updates" : "Pause updates";
    if (pausedByReader) sayStale("Paused.");
    else sayConnection("");
  });
  document.getElementById("connection")?.before(button);
}

if ("live" in document.body.dataset) {
  addPauseButton();
  keepFresh();
}
