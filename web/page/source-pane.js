// The source lines around the code that ran, file by file.
import { cpiColumns, executedColumn, shareBar, shareColumn } from "./columns.js";
import { data, fileName, metricName, partOf } from "./data.js";
import { html, marker, reveal } from "./dom.js";
import { inChunks, listing, onPick, pane, ROW_HEIGHT } from "./listing.js";
import { amend, lineRoute } from "./route.js";

/**
 * @param {Code} code
 * @returns {Column<Line>[]}
 */
function columnsFor({ func, lines }) {
  return [
    shareColumn(func, "this function's"),
    {
      key: "inlined",
      title: "inlined",
      help: `The share of this function's ${metricName} in what the line's calls inlined`,
      absent: !lines.some((line) => line.inlined),
      value: (line) => line.inlined,
      cell: (line) => shareBar(partOf(line.inlined ?? 0, func)),
    },
    cpiColumns[0],
    executedColumn,
  ];
}

/** @param {number} file */
function fileHeading(file) {
  const { path, problem } = data.files[file];
  return html("div", { class: "row file", title: path },
    html("b", {}, fileName(file)), html("span", { class: problem && "problem" }, problem ?? path));
}

/**
 * @param {number} func
 * @param {Code} code
 * @returns {Pane | string} or why there is none
 */
export function sourcePane(func, code) {
  if (code.lines.length === 0) return "No source: this code has no debug information.";
  const { head, row } = listing(columnsFor(code));
  const lineAt = new Map(code.lines.map((line) => [`${line.file} ${line.line}`, line]));
  /** @type {Map<Line, HTMLElement>} */
  const rowOf = new Map();
  let longest = 0;

  /** @type {(file: number, number: number) => HTMLElement[]} */
  function rowIfKnown(file, number) {
    const [line, text] = [lineAt.get(`${file} ${number}`), data.files[file].lines?.[number]];
    if (!line && text === undefined) return [];
    const element = row(line,
      html("span", { class: "cell line" }, String(number)), html("span", { class: "code" }, text));
    longest = Math.max(longest, text?.replaceAll("\t", "    ").length ?? 0);
    if (line) {
      rowOf.set(line, element);
      onPick(element, () => amend(lineRoute(func, line)));
    } else {
      element.classList.add("idle");
    }
    return [element];
  }

  const rows = code.stored.excerpts.flatMap(([file, first, last], index, all) => [
    all[index - 1]?.[0] === file ? html("div", { class: "row gap" }) : fileHeading(file),
    ...Array.from({ length: last - first + 1 }, (_, step) => rowIfKnown(file, first + step)).flat(),
  ]);
  const scroller =
    html("div", { class: "scroller listing", style: `--longest:${longest}` }, head, inChunks(rows));
  const shownFile = html("span", { class: "note" });
  const [markChosen, markCursor] = [marker("chosen"), marker("cursor")];

  return {
    element: pane("source", "Source", [shownFile], scroller),
    show({ cursor, instructions, line = cursor.lines[0] }) {
      const lines = new Set(instructions.flatMap((instruction) => instruction.lines));
      markChosen([...lines].map((each) => rowOf.get(each)));
      markCursor([rowOf.get(line)]);
      shownFile.textContent = line ? fileName(line.file) : "";
      reveal(scroller, rowOf.get(line), ROW_HEIGHT);
    },
  };
}
