// The runs that are ticked for comparing. The browser keeps them, so that they
// outlast paging, sorting, filtering and going to another study.

/**
 * Workspaces may share an origin, and their runs' numbers mean different
 * things. A checksum of the key tells them apart, and gives none of it away.
 */
function selectionName() {
  const key = new URLSearchParams(location.search).get("token") ?? "";
  let sum = 0;
  for (const letter of key) sum = (sum * 31 + letter.charCodeAt(0)) % 65521;
  return `ablate-runs-${sum}`;
}

/** @returns {string[]} */
function selectedRuns() {
  return localStorage.getItem(selectionName())?.match(/\d+/g) ?? [];
}

/** @param {string[]} runs */
function selectRuns(runs) {
  localStorage.setItem(selectionName(), [...new Set(runs)].join(" "));
  showSelection();
}

/** @returns {NodeListOf<HTMLInputElement>} */
function runBoxes() {
  return document.querySelectorAll("input[type=checkbox][form=compare]");
}

function showSelection() {
  const runs = selectedRuns();
  for (const box of runBoxes()) box.checked = runs.includes(box.value);
  const form = document.querySelector("#selection #compare");
  if (!form) return;
  if (!form.querySelector("output")) {
    const count = document.createElement("output");
    const clear = document.createElement("button");
    clear.type = "button";
    clear.textContent = "Untick all";
    clear.addEventListener("click", () => selectRuns([]));
    count.dataset.added = clear.dataset.added = "";
    form.append(clear, count);
  }
  const unseen = runs.length - [...runBoxes()].filter((b) => b.checked).length;
  const text =
    `${runs.length} ${runs.length === 1 ? "run" : "runs"} ticked` +
    (unseen > 0 ? `, ${unseen} not on this page` : "");
  const count = form.querySelector("output");
  if (count && count.value !== text) count.value = text;
}

/**
 * What a comparison shows becomes the selection. One that names no runs shows
 * the selection.
 * @param {HTMLFormElement} form
 */
function followComparison(form) {
  const address = new URL(location.href);
  const { searchParams } = address;
  if (["run", "add", "clear"].some((name) => searchParams.has(name))) {
    selectRuns(new FormData(form).getAll("run").map(String));
  } else if (selectedRuns().length > 0) {
    for (const run of selectedRuns()) searchParams.append("run", run);
    location.replace(address);
  }
}

/** A browser that blocks cookies may refuse even to look at its storage. */
function hasStorage() {
  try {
    return Boolean(localStorage);
  } catch {
    return false;
  }
}

if ("live" in document.body.dataset && hasStorage()) {
  document.addEventListener("change", ({ target }) => {
    const box = [...runBoxes()].find((one) => one === target);
    if (!box) return;
    const others = selectedRuns().filter((run) => run !== box.value);
    selectRuns(box.checked ? [...others, box.value] : others);
  });
  document.addEventListener("formdata", ({ target, formData }) => {
    if (!(target instanceof HTMLFormElement) || target.id !== "compare") return;
    const runs = new Set([...selectedRuns(), ...formData.getAll("run")]);
    formData.delete("run");
    for (const run of runs) formData.append("run", run);
  });
  document.addEventListener("refreshed", showSelection);
  addEventListener("storage", showSelection);
  // After the browser has put back the ticks that it remembers.
  addEventListener("pageshow", () => setTimeout(showSelection));
  showSelection();
  const addForm = document.querySelector("form#add-run");
  if (addForm instanceof HTMLFormElement) followComparison(addForm);
}
