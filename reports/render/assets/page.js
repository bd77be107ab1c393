// Sorting, filtering, links to the sections, and opening what a link leads to.
// The page is whole without them.

/** Shorter tables need no sorting, or no filter. */
const SORT_FROM_ROWS = 4;
const FILTER_FROM_ROWS = 8;
/** With fewer sections, links to them are not needed. With more, they are no help. */
const FEWEST_LINKED_SECTIONS = 3;
const MOST_LINKED_SECTIONS = 16;
/** The classes of badges, the worst first. */
const TONES = ["bad", "warn", "plain", "good"];

/**
 * @param {HTMLTableCellElement} cell
 * @returns {number} NaN if it holds none
 */
function numberIn(cell) {
    return parseFloat(cell.dataset.value || (cell.textContent || "").replace(/,/g, ""));
}

/**
 * @param {HTMLTableCellElement} cell
 * @returns {number} its place in TONES; that of "plain" unless it is only a badge
 */
function toneOf(cell) {
    const badge = cell.querySelector(".badge");
    const isOnlyBadge = badge && badge.textContent === (cell.textContent || "").trim();
    return TONES.indexOf(isOnlyBadge ? badge.classList[1] : "plain");
}

/**
 * The first click puts the worst first. Rows without a number stay last.
 * @param {HTMLTableElement} table
 * @param {HTMLTableCellElement} heading
 * @param {HTMLTableRowElement[]} rows in the page's own order, which settles ties
 */
function sortBy(table, heading, rows) {
    const isNumeric = heading.classList.contains("n");
    const startsLargest = isNumeric && !heading.classList.contains("rising");
    const before = heading.getAttribute("aria-sort");
    const sign = (before ? before === "ascending" : startsLargest) ? -1 : 1;
    for (const other of table.rows[0].cells) {
        other.removeAttribute("aria-sort");
    }
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");

    const collator = new Intl.Collator(undefined, { numeric: true });
    const keyed = rows.map((row) => {
        const cell = row.cells[heading.cellIndex];
        const number = numberIn(cell);
        const tone = toneOf(cell);
        const text = TONES[tone] === "plain" ? cell.textContent || "" : "";
        return { row, text, tone, number, lacksNumber: Number(isNaN(number)) };
    });
    keyed.sort(isNumeric
        ? (a, b) => a.lacksNumber - b.lacksNumber || sign * (a.number - b.number)
        : (a, b) => sign * (a.tone - b.tone || collator.compare(a.text, b.text)));
    const body = table.tBodies[0];
    body.textContent = ""; // taking rows out one by one is quadratic
    for (const { row } of keyed) {
        body.append(row);
    }
}

/** @param {HTMLTableElement} table */
function addSorting(table) {
    const rows = Array.from(table.tBodies[0].rows);
    for (const heading of table.rows[0].cells) {
        if (heading.textContent && !heading.classList.contains("picture")) {
            const button = document.createElement("button");
            button.append(...heading.childNodes);
            button.addEventListener("click", () => sortBy(table, heading, rows));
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
        count.value = input.value ? `${kept} of ${rows} rows` : `${rows} rows`;
    });
    count.value = `${rows} rows`;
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

/** @param {HTMLDetailsElement} fold */
function scrollToMarks(fold) {
    for (const log of fold.querySelectorAll("pre")) {
        const mark = log.querySelector("mark");
        if (mark) {
            const top = mark.getBoundingClientRect().top - log.getBoundingClientRect().top;
            log.scrollTop += top - log.clientHeight / 2;
        }
    }
}

/** They let the keyboard skip long tables. */
function addSectionLinks() {
    const headings = document.querySelectorAll("section > h2");
    if (headings.length < FEWEST_LINKED_SECTIONS || headings.length > MOST_LINKED_SECTIONS) {
        return;
    }
    const links = document.createElement("nav");
    links.setAttribute("aria-label", "Sections");
    headings.forEach((heading, index) => {
        const link = document.createElement("a");
        heading.id = `section-${index + 1}`;
        link.href = `#${heading.id}`;
        link.textContent = (heading.textContent || "").split(/[,:] /)[0];
        links.append(link);
    });
    document.querySelectorAll(".answer")[0].after(links);
}

addSectionLinks();
for (const table of document.querySelectorAll("table")) {
    if (table.classList.contains("side-by-side")) {
        continue; // their order is their meaning
    }
    const rows = table.tBodies[0].rows.length;
    if (rows >= SORT_FROM_ROWS && !table.closest(".answer")) {
        addSorting(table);
    }
    if (rows >= FILTER_FROM_ROWS) {
        addFilter(table);
    }
}
for (const fold of document.querySelectorAll("details")) {
    fold.addEventListener("toggle", () => scrollToMarks(fold));
}
for (const link of document.querySelectorAll("a[href]")) {
    link.addEventListener("click", () => reveal(link.getAttribute("href") || ""));
}
reveal(location.hash);
