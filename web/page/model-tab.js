// The tab of performance annotations: each function's formulas, and their plots.
import { textColumn } from "./columns.js";
import { data } from "./data.js";
import { html } from "./dom.js";
import { hasWords, plainTable, wordsOf } from "./table.js";

/** @type {Column<ModelCase>[]} */
const columns = [
  textColumn("metric", (row) => row.metric),
  textColumn("case", (row) => row.when),
  textColumn("cost", (row) => row.cost),
  textColumn("fit", (row) => row.quality),
];

/** @param {string[]} words */
function matching(words) {
  return data.models.filter(({ name }) => hasWords(name, words));
}

/** @param {Model} model */
function section({ name, extent, remarks, cases, plots }) {
  const images = plots.map((plot) => html("img", {
    src: `data:image/svg+xml,${encodeURIComponent(plot)}`,
    alt: `The calls of ${name}, and the curves fitted to them`,
  }));
  return html("section", { class: "model" },
    html("h3", {}, name, html("small", {}, extent)),
    remarks.map((remark) => html("p", {}, `It ${remark}`)),
    cases.length > 0 && plainTable(cases, columns),
    html("div", {}, images));
}

export const MODEL_TAB = {
  key: "models",
  title: "Models",
  count: (/** @type {string[]} */ words) => matching(words).length,
  render: (/** @type {URLSearchParams} */ route) => [
    ...matching(wordsOf(route.get("search"))).map(section),
    html("p", { class: "tally" }, "Up to 50 functions; model.lua gives them all."),
  ],
};
