// Keeps each row's labels in sight while a wide table scrolls sideways. This
// only measures and chooses; tables.css lays out each `data-fit`.

const mostPinnedColumns = 8;
const mostPinnedShare = 0.55;

/**
 * The heads of the columns that say what a row is: those before its numbers.
 * @param {HTMLTableElement} table
 */
function labelHeads(table) {
  const heads = [...table.rows[0].cells];
  const count = heads.findIndex((head) => head.matches(".number, .drawing"));
  return heads.slice(0, count > 1 && count <= mostPinnedColumns ? count : 1);
}

/** @param {HTMLTableElement} table */
function fitTable(table) {
  const box = table.parentElement;
  if (!box?.clientWidth) return;
  const { scrollLeft, scrollTop } = box;
  delete table.dataset.fit;
  if (table.offsetWidth <= box.clientWidth) return;
  table.dataset.fit = "wrapped";
  if (table.offsetWidth <= box.clientWidth) return;

  const heads = labelHeads(table);
  table.dataset.fit = heads.length > 1 ? "pinned" : "first";
  let left = 0;
  const widths = heads.map((head) => head.getBoundingClientRect().width);
  for (const [place, width] of widths.entries()) {
    table.style.setProperty(`--left-${place + 1}`, `${left}px`);
    left += width;
  }
  if (heads.length > 1 && left > mostPinnedShare * box.clientWidth) {
    table.dataset.fit = "stacked";
    left = heads[0].offsetWidth;
  }
  // What gets the focus is scrolled clear of the labels.
  table.style.setProperty("--pinned", `${left}px`);
  box.scrollTo(scrollLeft, scrollTop);
}

/** @type {WeakMap<Element, number>} */
const fittedWidths = new WeakMap();
const tableBoxes = new ResizeObserver((entries) => {
  for (const { target } of entries) {
    const width = target.getBoundingClientRect().width;
    const table = target.querySelector("table");
    if (!table || fittedWidths.get(target) === width) continue;
    fittedWidths.set(target, width);
    // Fitting changes the height, which an observer must not do as it reports.
    requestAnimationFrame(() => fitTable(table));
  }
});

function fitTables() {
  for (const box of document.querySelectorAll(".scroll")) {
    const table = box.querySelector("table");
    if (table) fitTable(table);
    fittedWidths.set(box, box.getBoundingClientRect().width);
    tableBoxes.observe(box);
  }
}

fitTables();
document.addEventListener("refreshed", fitTables);
