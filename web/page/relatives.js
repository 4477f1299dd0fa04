// A function's callers, callees and loops.
import {
  countColumn, cpiColumns, link, shareBar, shareColumn, textColumn, totalColumn,
} from "./columns.js";
import { data, loopName, metricName, partOf } from "./data.js";
import { html } from "./dom.js";
import { inFull } from "./format.js";
import { functionRoute, loopRoute } from "./route.js";
import { plainTable } from "./table.js";
import { iterationColumns } from "./tables.js";

/**
 * @param {string} title
 * @param {Route} selection in the function that a link leads to
 * @returns {Column<Call>[]}
 */
function callColumns(title, selection = {}) {
  return [
    textColumn(title, (call) => data.functions[call.func].name,
      (call) => functionRoute(call.func, selection)),
    {
      key: "total",
      title: "beneath",
      help: `The share of all ${metricName} beneath these calls`,
      absent: totalColumn.absent,
      value: (call) => call.total,
      cell: (call) => shareBar(partOf(call.total ?? 0)),
    },
    countColumn("calls", "Tail calls included", (call) => call.count),
  ];
}

/** @type {Column<Loop>} */
const nestColumn = {
  ...textColumn("Loops", loopName),
  cell: (loop) => html("span", { class: "nested", style: `--depth:${loop.depth - 1}` },
    link(loopRoute(loop), loopName(loop).replace("loop ", ""))),
};

/**
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} columns the first gives the title
 */
function card(rows, columns) {
  const [first] = columns;
  const title = html("h2", {}, first.title, html("small", {}, inFull(rows.length)));
  const heading = (/** @type {Column<Row>} */ column) => (column === first ? title : column.title);
  return html("section", { class: `card ${first.key.toLowerCase()}` },
    plainTable(rows, rows.length > 0 ? columns : [first], heading));
}

/** @param {Code} code */
export function relatives({ func, callers, callees, loops }) {
  return html("div", { class: "relatives" },
    card(callers, callColumns("Callers", { calling: func.name })),
    card(callees, callColumns("Callees")),
    card(loops, [nestColumn, shareColumn(), totalColumn, cpiColumns[0], ...iterationColumns]));
}
