// Sorting, filtering, and opening what a link leads to. The page is whole without them.

/** Shorter tables need no filter. */
const FILTER_FROM_ROWS = 8;

/**
 * @param {HTMLTableCellElement} cell
 * @returns {number} NaN if it holds none
 */
function numberIn(cell) {
    return parseFloat(cell.dataset.value || (cell.textContent || "").replace(/,/g, ""));
}

/**
 * Numbers start with the largest, and rows without one stay last.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 */
function sortBy(table, heading) {
    const isNumeric = heading.classList.contains("n");
    const before = heading.getAttribute("aria-sort");
    const sign = (before ? before === "ascending" : isNumeric) ? -1 : 1;
    for (const other of table.rows[0].cells) {
        other.removeAttribute("aria-sort");
    }
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");

    const body = table.tBodies[0];
    const collator = new Intl.Collator(undefined, { numeric: true });
    const keyed = Array.from(body.rows, (row) => {
        const cell = row.cells[heading.cellIndex];
        const number = numberIn(cell);
        return { row, text: cell.textContent || "", number, lacksNumber: Number(isNaN(number)) };
    });
    keyed.sort(isNumeric
        ? (a, b) => a.lacksNumber - b.lacksNumber || sign * (a.number - b.number)
        : (a, b) => sign * collator.compare(a.text, b.text));
    body.textContent = ""; // taking rows out one by one is quadratic
    for (const { row } of keyed) {
        body.append(row);
    }
}

/** @param {HTMLTableElement} table */
function addSorting(table) {
    for (const heading of table.rows[0].cells) {
        if (heading.textContent && !heading.classList.contains("picture")) {
            const button = document.createElement("button");
            button.append(...heading.childNodes);
            button.addEventListener("click", () => sortBy(table, heading));
            heading.append(button);
        }
    }
}

/**
 * Keeps the rows that hold every word, in any letter case. Numbers are not searched.
 * @param {HTMLTableElement} table
 * @param {string} query
 * @returns {number} the rows kept
 */
function filterBy(table, query) {
    const words = query.toLowerCase().split(/\s+/);
    let kept = 0;
    for (const row of Array.from(table.tBodies[0].rows)) {
        const cells = Array.from(row.cells).filter((cell) => !cell.classList.contains("n"));
        const text = cells.map((cell) => cell.textContent).join(" ").toLowerCase();
        row.hidden = !words.every((word) => text.includes(word));
        kept += Number(!row.hidden);
    }
    return kept;
}

/** @param {HTMLTableElement} table */
function addFilter(table) {
    const rows = table.tBodies[0].rows.length;
    const input = document.createElement("input");
    const count = document.createElement("output");
    const bar = document.createElement("p");
    input.type = "search";
    input.id = `${table.id}-filter`;
    input.placeholder = "Filter";
    input.setAttribute("aria-label", "Filter the rows");
    input.addEventListener("input", () => {
        const kept = filterBy(table, input.value);
        count.value = input.value ? `${kept} of ${rows} rows` : "";
    });
    bar.className = "filter";
    bar.append(input, count);
    /** @type {HTMLElement} */ (table.parentElement).before(bar);
}

/** @param {string} fragment such as "#log-17" */
function reveal(fragment) {
    const target = document.getElementById(fragment.slice(1));
    if (target instanceof HTMLDetailsElement) {
        target.open = true;
    }
}

for (const table of document.querySelectorAll("table")) {
    if (table.classList.contains("side-by-side")) {
        continue; // their order is their meaning
    }
    const rows = table.tBodies[0].rows.length;
    if (rows > 2) {
        addSorting(table);
    }
    if (rows >= FILTER_FROM_ROWS) {
        addFilter(table);
    }
}
for (const link of document.querySelectorAll("a[href]")) {
    link.addEventListener("click", () => reveal(link.getAttribute("href") || ""));
}
reveal(location.hash);
