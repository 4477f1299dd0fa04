// The tabs about regions: a summary of each figure over the passes, and the passes themselves.
import { countColumn, textColumn } from "./columns.js";
import { data } from "./data.js";
import { inFull, ratio } from "./format.js";
import { sortableTable } from "./table.js";

const SUMMARIES = /** @type {const} */ (["mean", "median", "minimum", "maximum", "deviation"]);

const summaries = data.regions.flatMap(({ name, figures }) =>
  figures.flatMap(({ figure, summary }) => summary ? [{ name, figure, ...summary }] : []));
const passes = data.regions.flatMap(({ name, captures }) =>
  captures.map((capture, index) => ({ ...capture, name, number: index + 1 })));
const remarks = [...new Set(data.regions.flatMap((region) => region.remarks))];

/** @type {Column<{name: string}>} */
const regionColumn = textColumn("region", (row) => row.name);

/**
 * @param {typeof SUMMARIES[number]} title
 * @returns {Column<Summary>}
 */
function summaryColumn(title) {
  return {
    ...countColumn(title, `The ${title} over the passes`, (row) => row[title]),
    cell(row) {
      const value = row[title];
      return value !== undefined &&
        (row.scaled ? "~" : "") + (Number.isInteger(value) ? inFull(value) : ratio(value));
    },
  };
}

/** @type {Column<Capture>[]} */
const figureColumns = (data.regions[0]?.figures ?? []).map(({ figure }, index) => ({
  key: `figure-${index + 1}`,
  title: figure,
  absent: passes.every(({ values }) => values[index] < 0),
  value: ({ values }) => values[index] < 0 ? undefined : values[index],
}));

export const REGION_TABLES = [
  sortableTable("Regions", summaries, [
    regionColumn,
    textColumn("measure", (row) => row.figure),
    countColumn("passes", "Those in which it was measured", (row) => row.count),
    ...SUMMARIES.map(summaryColumn),
  ], remarks.join(" ")),
  sortableTable("Captures", passes, [
    regionColumn,
    countColumn("capture", "In the order in which they ended", (row) => row.number),
    textColumn("thread", (row) => row.thread),
    ...figureColumns,
    {
      ...textColumn("end", (row) => row.abandoned ? "abandoned" : undefined),
      absent: !passes.some((row) => row.abandoned),
    },
  ], "Up to 1,000 for each region; stat.lua gives them all."),
];
