// The columns that tables and listings are made of.
import { costOf, data, isTimed, metricName, partOf, sourceOf, totalOf } from "./data.js";
import { heat, html } from "./dom.js";
import { inFull, margin, markedCpi, percent, ratio, short } from "./format.js";
import { addressOf } from "./route.js";

const STALLED_CPI = 2;
const LOWEST_CPI = 0.1;
const CPI_DECADES = 4;
const LISTED_MISSES = 2;

export const isUncounted = !data.run.counted;
const lacksCpi = !isTimed || isUncounted;

/**
 * @template Row
 * @param {Column<Row>} column
 * @param {Row} row
 * @returns {Child}
 */
export function cellOf(column, row) {
  if (column.cell) return column.cell(row);
  const value = column.value(row);
  if (typeof value !== "number") return value;
  return html("span", { title: value < 10000 ? undefined : inFull(value) }, short(value));
}

/**
 * @param {Route} route
 * @param {string} text
 */
export function link(route, text) {
  return html("a", { href: addressOf(route), title: text }, text);
}

/** @param {number | undefined} part */
export function shareBar(part) {
  if (!part) return undefined;
  const style = `${heat(part)};--part:${Math.min(part, 1).toFixed(3)}`;
  return html("span", { class: "bar", style }, percent(part));
}

/**
 * @param {Costs} whole
 * @param {string} ofWhat
 * @returns {Column<Costs>}
 */
export function shareColumn(whole = data.run, ofWhat = "all") {
  return {
    key: "share",
    title: isTimed ? "cycles" : "share",
    help: `Its own code's share of ${ofWhat} ${metricName}`,
    value: costOf,
    cell: (row) => shareBar(partOf(costOf(row), whole)),
  };
}

/** @type {Column<Costs>} */
export const totalColumn = {
  key: "total",
  title: "+callees",
  help: `Its share of all ${metricName}, with what it calls`,
  absent: data.functions.every((func) => totalOf(func) === undefined),
  value: totalOf,
  cell: (row) => shareBar(partOf(totalOf(row) ?? 0)),
};

/** @param {Costs} row */
function cpiCell(row) {
  if (row.cpi_withheld) {
    return html("span", { class: "withheld", title: `CPI withheld: ${row.cpi_withheld}` }, "?");
  }
  if (row.cpi === undefined) return undefined;
  const kind = row.few_samples ? "rough" : row.cpi >= STALLED_CPI ? "stalled" : "firm";
  const title = `IPC ${ratio(1 / row.cpi)}; samples: ${inFull(row.samples ?? 0)}`;
  return html("span", { class: kind, title }, markedCpi(row));
}

/** @type {Column<Costs>[]} */
export const cpiColumns = [
  {
    key: "cpi",
    title: "CPI",
    help: "Cycles per instruction; ~ marks one on few samples",
    absent: lacksCpi,
    value: (row) => row.cpi,
    cell: cpiCell,
  },
  {
    key: "error",
    title: "±",
    help: "Half the width of the 95% interval",
    absent: lacksCpi,
    value: (row) => row.cpi_error,
    cell: (row) => row.cpi_error !== undefined && margin(row.cpi_error),
  },
];

/** @param {number} cpi */
function placeOnScale(cpi) {
  const decades = Math.log10(Math.max(cpi, LOWEST_CPI) / LOWEST_CPI);
  return percent(Math.min(decades / CPI_DECADES, 1)).replace("<", "");
}

/** @type {Column<Costs>} */
export const intervalColumn = {
  key: "interval",
  title: "95% interval",
  help: "CPI, with ticks at 0.1, 1, 10, 100 and 1,000. Sorts by the low end: sure stalls first",
  absent: lacksCpi,
  value: ({ cpi, cpi_error: error = 0 }) => cpi && cpi - error,
  cell({ cpi, cpi_error: error = 0 }) {
    if (cpi === undefined) return undefined;
    const [low, middle, high] = [cpi - error, cpi, cpi + error].map(placeOnScale);
    return html("span", { class: "whisker", style: `--low:${low};--at:${middle};--high:${high}` });
  },
};

/**
 * @template Row
 * @param {string} title
 * @param {string} help
 * @param {(row: Row) => number | undefined} value
 * @returns {Column<Row>}
 */
export function countColumn(title, help, value) {
  return { key: title.replace(/\W/g, "-"), title, help, absent: isUncounted, value };
}

/** @type {Column<Costs>} */
export const executedColumn = countColumn("executed", "Instructions", (row) => row.executed);

/** @type {Column<Costs>[]} */
export const eventColumns = data.run.event_names.map((name, index) => ({
  key: `event-${index + 1}`,
  title: name,
  help: name,
  value: (row) => row.events?.[index] || undefined,
}));

/** @type {Column<Costs>[]} */
export const simulatedColumns = data.run.figures.map(({ field, title, label }, index) => ({
  key: field,
  title,
  help: `${label}, simulated`,
  value: (row) => row.simulated?.[index] || undefined,
}));

/**
 * A listing has room only for its function's commonest kinds of miss. The rest are in a tooltip.
 * @param {Costs} func
 * @returns {Column<Costs>[]}
 */
export function simulatedColumnsIn(func) {
  /** @param {Column<Costs>} column */
  const amount = (column) => Number(column.value(func) ?? 0);
  /** @param {Costs} row */
  const everything = ({ simulated = [] }) => data.run.figures
    .map(({ label }, index) => `${label}: ${inFull(simulated[index] ?? 0)}`).join("\n");
  /** @param {unknown} count */
  const mark = (count) => (count ? short(Number(count)) : "·");
  return simulatedColumns
    .filter((column) => column.key.endsWith("misses") && amount(column) > 0)
    .sort((one, other) => amount(other) - amount(one))
    .slice(0, LISTED_MISSES)
    .map((column) => ({
      ...column,
      cell: (row) => row.simulated &&
        html("span", { title: everything(row) }, mark(column.value(row))),
    }));
}

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => string | undefined} value
 * @param {(row: Row) => Route} [routeOf] makes it a link
 * @returns {Column<Row>}
 */
export function textColumn(title, value, routeOf) {
  /** @param {Row} row */
  function cell(row) {
    const text = value(row);
    return text && (routeOf ? link(routeOf(row), text) : html("span", { title: text }, text));
  }
  return { key: title, title, isText: true, value, cell };
}

/** @type {Column<Located>} */
export const sourceColumn = { ...textColumn("source", sourceOf), absent: data.files.length === 0 };
