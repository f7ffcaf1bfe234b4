// Sorts and filters the tables of a report file. In the dashboard the server
// does both, over all pages, so its tables have links in their heads instead.

const rowsWorthFiltering = 12;

/**
 * Numbers come before text, and missing values last in either direction.
 * @param {HTMLTableCellElement} cell
 * @returns {{rank: number, number: number, text: string}}
 */
function sortKey(cell) {
  const text = cell.textContent ?? "";
  const number = Number.parseFloat(cell.dataset.order ?? "");
  if (Number.isFinite(number)) return { rank: 0, number, text };
  return { rank: cell.classList.contains("number") ? 2 : 1, number: 0, text };
}

/**
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} head
 */
function sortBy(table, head) {
  const descends = head.ariaSort
    ? head.ariaSort === "ascending"
    : "descends" in head.dataset;
  const sign = descends ? -1 : 1;
  for (const other of table.rows[0].cells) other.ariaSort = null;
  head.ariaSort = sign > 0 ? "ascending" : "descending";
  const body = table.tBodies[0];
  const keyed = [...body.rows].map((row) => ({
    row,
    ...sortKey(row.cells[head.cellIndex]),
  }));
  keyed.sort(
    (a, b) =>
      a.rank - b.rank ||
      sign *
        (a.rank === 1
          ? Number(a.text > b.text) - Number(a.text < b.text)
          : a.number - b.number),
  );
  for (const { row } of keyed) body.append(row);
}

/** @param {HTMLTableElement} table */
function addSortButtons(table) {
  for (const head of table.rows[0].cells) {
    if (head.classList.contains("drawing")) continue;
    const button = document.createElement("button");
    button.append(...head.childNodes);
    button.addEventListener("click", () => sortBy(table, head));
    head.append(button);
  }
}

/** @param {HTMLTableElement} table */
function addRowFilter(table) {
  const input = document.createElement("input");
  input.type = "search";
  input.className = "row-filter";
  input.placeholder = input.ariaLabel = "Filter rows";
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().split(/\s+/);
    for (const row of table.tBodies[0].rows) {
      const texts = [...row.cells].map((cell) => cell.textContent);
      const text = texts.join(" ").toLowerCase();
      row.hidden = !words.every((word) => text.includes(word));
    }
  });
  table.parentElement?.before(input);
}

for (const table of document.querySelectorAll("table")) {
  if (!("sortable" in table.dataset) || table.querySelector("th a")) continue;
  addSortButtons(table);
  if (table.tBodies[0].rows.length > rowsWorthFiltering) addRowFilter(table);
}
