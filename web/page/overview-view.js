// The first view: the summary, the flame graph and the tables.
import { data } from "./data.js";
import { html } from "./dom.js";
import { flameGraph } from "./flame.js";
import { inFull } from "./format.js";
import { heapCard } from "./heap.js";
import { addressOf, amend, changed, go } from "./route.js";
import { runSummary } from "./summary.js";
import { wordsOf } from "./table.js";
import { TABLES } from "./tables.js";

/** @param {{key: string}} table */
function tableRoute({ key }) {
  return changed({ table: key, sort: undefined, reverse: undefined, rows: undefined });
}

/**
 * @param {HTMLElement} holder of a table
 * @param {number} step
 */
function focusRow(holder, step) {
  const rows = [...holder.querySelectorAll("tbody tr")];
  const index = rows.findIndex((row) => row.contains(document.activeElement));
  rows[Math.max(index + step, 0)]?.querySelector("a")?.focus();
}

/** @param {HTMLElement} holder of the table that is searched */
function searchBox(holder) {
  const box = html("input", {
    type: "search",
    id: "search",
    placeholder: "Search names, files and code",
    "aria-label": "Search",
    autocomplete: "off",
    spellcheck: "false",
  });
  box.addEventListener("input", () => amend(changed({ search: box.value, rows: undefined })));
  box.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !box.value) box.blur();
    if (event.key !== "Enter" && event.key !== "ArrowDown") return;
    event.preventDefault();
    focusRow(holder, 1);
  });
  return box;
}

/** @returns {View} */
export function overviewView() {
  const flame = flameGraph();
  const tabs = html("nav", { class: "tabs" });
  const holder = html("div", { class: "rows" });
  const search = searchBox(holder);
  let shownRoute = "";

  /** @param {URLSearchParams} route */
  function update(route) {
    flame.update(route);
    if (shownRoute === `#${route}`) return;
    shownRoute = `#${route}`;
    const shown = TABLES.find(({ key }) => key === route.get("table")) ?? TABLES[0];
    search.value = route.get("search") ?? "";
    tabs.replaceChildren(...TABLES.map((table) => html("a",
      { href: addressOf(tableRoute(table)), "aria-current": table === shown },
      table.title, html("small", {}, inFull(table.count(wordsOf(search.value)))))));
    holder.replaceChildren(...shown.render(route));
  }

  return {
    title: data.run.program,
    element: html("main", { class: "overview" }, runSummary(), flame.element, heapCard(),
      html("section", { class: "card tables" }, html("header", {}, tabs, search), holder)),
    update,
    shortcuts: [
      {
        keys: ["j", "k"],
        help: "Next and previous row; Enter opens it",
        act: (key) => focusRow(holder, key === "j" ? 1 : -1),
      },
      {
        keys: TABLES.slice(0, 9).map((_, index) => String(index + 1)),
        help: "Choose a table",
        act: (key) => go(tableRoute(TABLES[Number(key) - 1])),
      },
      {
        keys: ["f"],
        help: "Go to the flame graph, where arrows zoom and Enter opens",
        act: () => flame.element.querySelector("div")?.focus(),
      },
    ],
  };
}
