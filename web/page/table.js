// Tables of rows, and their searching and sorting.
import { cellOf } from "./columns.js";
import { button, html } from "./dom.js";
import { inFull } from "./format.js";
import { amend, changed } from "./route.js";

const FIRST_ROWS = 100;
const MORE_ROWS = 1000;

const collator = new Intl.Collator("en", { numeric: true });

/**
 * @param {string | null} search
 * @returns {string[]}
 */
export function wordsOf(search) {
  return search?.toLowerCase().match(/\S+/g) ?? [];
}

/**
 * @param {string} text
 * @param {string[]} words from `wordsOf`
 */
export function hasWords(text, words) {
  const lower = text.toLowerCase();
  return words.every((word) => lower.includes(word));
}

/**
 * @template Row
 * @param {Column<Row>} column
 */
function classOf(column) {
  return `${column.isText ? "text-column" : "number-column"} ${column.key}`;
}

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns
 * @param {(column: Column<Row>, cell: HTMLElement) => Child} heading
 */
export function plainTable(rows, columns, heading = (column) => column.title) {
  const present = columns.filter((column) => !column.absent);
  const headings = present.map((column) => {
    const cell = html("th", { class: classOf(column), title: column.help });
    cell.append(heading(column, cell) || "");
    return cell;
  });
  const body = rows.map((row) => html("tr", {},
    present.map((column) => html("td", { class: classOf(column) }, cellOf(column, row)))));
  return html("table", {}, html("thead", {}, html("tr", {}, headings)), html("tbody", {}, body));
}

/**
 * Rows without a value come last in either direction.
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>} column
 * @param {boolean} ascending
 */
function sorted(rows, column, ascending) {
  const pairs = rows.map((row) => ({ row, value: column.value(row) }));
  pairs.sort(({ value: a }, { value: b }) => {
    if (a === undefined || b === undefined) return a === b ? 0 : a === undefined ? 1 : -1;
    const order = column.isText ? collator.compare(String(a), String(b)) : Number(a) - Number(b);
    return ascending ? order : -order;
  });
  return pairs.map(({ row }) => row);
}

/**
 * @template {Costs} Row
 * @param {string} title
 * @param {Row[]} allRows
 * @param {Column<NoInfer<Row>>[]} columns the first is the order until another is chosen
 * @param {string} note
 */
export function sortableTable(title, allRows, columns, note = "") {
  const rows = allRows.filter((row) => !row.filtered);
  const searched = columns.filter((column) => column.isText);
  /** @type {string[] | undefined} */
  let texts;

  /** @param {string[]} words */
  function matching(words) {
    if (words.length === 0) return rows;
    const all = texts ??= rows.map((row) => searched.map((column) => column.value(row)).join(" "));
    return rows.filter((_, index) => hasWords(all[index], words));
  }

  /** @param {URLSearchParams} route */
  function render(route) {
    const by = columns.find((column) => column.key === route.get("sort")) ?? columns[0];
    const reversed = route.has("reverse");
    const ascending = Boolean(by.isText) !== reversed;
    const found = sorted(matching(wordsOf(route.get("search"))), by, ascending);
    const shown = found.slice(0, Math.max(Number(route.get("rows")) || 0, FIRST_ROWS));
    const table = plainTable(shown, columns, (column, cell) => {
      if (column === by) cell.ariaSort = ascending ? "ascending" : "descending";
      const reverse = column === by && !reversed ? 1 : undefined;
      const sort = button(column.title, column.help ?? "", () => {
        amend(changed({ sort: column.key, reverse }));
        document.getElementById(sort.id)?.focus();
      });
      sort.id = `sort-${column.key}`;
      return sort;
    });
    const more = shown.length < found.length && button("Show more", "", () =>
      amend(changed({ rows: shown.length + MORE_ROWS })));
    const tally = found.length === 0
      ? "Nothing matches."
      : `${inFull(shown.length)} of ${inFull(found.length)}.`;
    return [table, html("p", { class: "tally" }, `${tally} ${note}`, more)];
  }

  const count = (/** @type {string[]} */ words) => matching(words).length;
  return { key: title.toLowerCase(), title, count, render };
}
