// What the panes have in common, and the rows of the assembly and the source.
import { cellOf } from "./columns.js";
import { html } from "./dom.js";

export const ROW_HEIGHT = 20; // pixels, as in listing.css
const CHUNK = 100; // rows that the browser lays out only once they come into sight

/**
 * @param {string} name
 * @param {string} title
 * @param {Child[]} extras for its header
 * @param {HTMLElement} body
 */
export function pane(name, title, extras, body) {
  return html("section", { class: `card pane ${name}`, "data-pane": name },
    html("header", {}, html("h2", {}, title), extras), body);
}

/**
 * @template Row
 * @param {Column<Row>[]} allColumns
 */
export function listing(allColumns) {
  const columns = allColumns.filter((column) => !column.absent);
  const headings = columns.map(({ key, help, title }) =>
    html("span", { class: `cell ${key}`, title: help }, title));

  /**
   * @param {Row | undefined} item
   * @param {Child[]} rest follows the columns
   */
  function row(item, ...rest) {
    const cells = columns.map((column) =>
      html("span", { class: `cell ${column.key}` }, item && cellOf(column, item)));
    return html("div", { class: "row" }, cells, rest);
  }

  return { head: html("div", { class: "row head" }, headings), row };
}

/** @param {HTMLElement[]} rows */
export function inChunks(rows) {
  const chunks = [];
  for (let start = 0; start < rows.length; start += CHUNK) {
    const some = rows.slice(start, start + CHUNK);
    chunks.push(html("div", { class: "chunk", style: `--rows:${some.length}` }, some));
  }
  return chunks;
}

/**
 * @param {Element} element
 * @param {() => void} act is not for a click on a link, or for one that ends a selection of text
 */
export function onPick(element, act) {
  element.addEventListener("click", ({ target }) => {
    const isLink = target instanceof Element && target.closest("a");
    if (!isLink && getSelection()?.isCollapsed !== false) act();
  });
}
