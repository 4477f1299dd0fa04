// The tables of the overview. Each entry of `TABLES` is a tab.
import {
  countColumn, cpiColumns, eventColumns, executedColumn, intervalColumn, shareColumn,
  simulatedColumns, sourceColumn, textColumn, totalColumn,
} from "./columns.js";
import { data, isTimed, loopName, sourceOf } from "./data.js";
import { inFull, ratio, short } from "./format.js";
import { HEAP_TABLES } from "./heap.js";
import { MODEL_TAB } from "./model-tab.js";
import { REGION_TABLES } from "./region-tables.js";
import { functionRoute, lineRoute, loopRoute } from "./route.js";
import { sortableTable } from "./table.js";

const costs =
  [...cpiColumns, intervalColumn, executedColumn, ...simulatedColumns, ...eventColumns];

/** @type {Column<InFunc>} */
const functionColumn = textColumn(
  "function", (row) => data.functions[row.func].name, (row) => functionRoute(row.func));

/** @type {Column<InFunc>} */
const moduleColumn = textColumn(
  "module", (row) => data.modules[data.functions[row.func].module].name);

/** @param {number | undefined} number */
function mean(number) {
  return number !== undefined && (number < 100 ? ratio(number) : short(number));
}

/** @param {Loop} loop */
function tripsOf({ iterations, invocations }) {
  return iterations !== undefined && invocations ? iterations / invocations : undefined;
}

/** @type {Column<Loop>[]} */
export const iterationColumns = [
  countColumn("iterations", "Executions of its header", (loop) => loop.iterations),
  {
    ...countColumn("per entry", "Iterations each time it is entered", tripsOf),
    cell: (loop) => mean(tripsOf(loop)),
  },
  {
    key: "pace",
    title: "cyc/iter",
    help: "Cycles per iteration, with what it calls",
    absent: !isTimed || !data.run.counted,
    value: (loop) => loop.cycles_per_iteration,
    cell: (loop) => mean(loop.cycles_per_iteration),
  },
];

/**
 * @param {unknown[]} rows
 * @param {number} limit
 */
function limitNote(rows, limit) {
  return rows.length < limit ? "" : `These are the hottest ${inFull(limit)}.`;
}

const functions = data.functions.map((func, index) => ({ ...func, func: index }));

export const TABLES = [
  sortableTable("Functions", functions, [
    shareColumn(), totalColumn, ...costs,
    countColumn("calls", "Tail calls included", (func) => func.calls),
    functionColumn, sourceColumn, moduleColumn,
  ]),
  sortableTable("Loops", data.loops, [
    shareColumn(), totalColumn, ...costs, ...iterationColumns,
    textColumn("loop", (loop) => loopName(loop).replace("loop ", ""), loopRoute),
    functionColumn,
  ]),
  sortableTable("Lines", data.lines, [
    shareColumn(), ...costs,
    textColumn("line", (line) => sourceOf(line), (line) => lineRoute(line.func, line)),
    textColumn("text", ({ file, line }) => data.files[file].lines?.[line]?.trim()),
    functionColumn,
  ], limitNote(data.lines, data.limits.lines)),
  sortableTable("Instructions", data.instructions, [
    shareColumn(), ...costs,
    textColumn("address", (row) => `0x${row.address}`,
      (row) => functionRoute(row.func, { at: row.address })),
    textColumn("instruction", (row) => row.text),
    functionColumn, sourceColumn,
  ], limitNote(data.instructions, data.limits.instructions)),
  sortableTable("Modules", data.modules, [
    shareColumn(), ...costs,
    textColumn("name", (module) => module.name, (module) => ({ search: module.name })),
    textColumn("path", (module) => module.path),
  ]),
  sortableTable("Threads", data.threads.length > 1 && functions.length > 0 ? data.threads : [], [
    shareColumn(), ...costs,
    textColumn("thread", (thread) => `process ${thread.process}, thread ${thread.index}`),
    textColumn("name", (thread) => thread.name),
  ]),
  ...REGION_TABLES,
  ...HEAP_TABLES,
  MODEL_TAB,
].filter((table, index) => table.count([]) > 0 || (index === 0 && !data.heap?.stacks.length));
