// The source lines around the code that ran, file by file.
import {
  cpiColumns, executedColumn, shareBar, shareColumn, simulatedColumnsIn,
} from "./columns.js";
import { data, fileName, metricName, partOf } from "./data.js";
import { html, marker, reveal } from "./dom.js";
import { inChunks, listing, onPick, pane } from "./listing.js";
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
    ...simulatedColumnsIn(func),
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
    const made = row(line,
      html("span", { class: "cell line" }, String(number)), html("span", { class: "code" }, text));
    longest = Math.max(longest, text?.replaceAll("\t", "    ").length ?? 0);
    if (line) {
      rowOf.set(line, made);
      onPick(made, () => amend(lineRoute(func, line)));
    } else {
      made.classList.add("idle");
    }
    return [made];
  }

  const rows = code.stored.excerpts.flatMap(([file, first, last], index, all) => [
    all[index - 1]?.[0] === file ? html("div", { class: "row gap" }) : fileHeading(file),
    ...Array.from({ length: last - first + 1 }, (_, step) => rowIfKnown(file, first + step)).flat(),
  ]);
  const scroller =
    html("div", { class: "scroller listing", style: `--longest:${longest}` }, head, inChunks(rows));
  const shownFile = html("span", { class: "note" });
  const [markChosen, markCursor] = [marker("chosen"), marker("cursor")];

  const element = pane("source", "Source", [shownFile], scroller);
  element.classList.toggle("textless", longest === 0);

  return {
    element,
    show({ cursor, instructions, line = cursor.lines[0] }) {
      const lines = new Set(instructions.flatMap((instruction) => instruction.lines));
      markChosen([...lines].map((each) => rowOf.get(each)));
      markCursor([rowOf.get(line)]);
      const { problem } = data.files[line?.file] ?? {};
      shownFile.textContent = line ? fileName(line.file) + (problem ? `: ${problem}` : "") : "";
      shownFile.classList.toggle("problem", problem !== undefined);
      reveal(scroller, rowOf.get(line));
    },
  };
}
