// The heap: a card with its totals and timeline, and tabs for the stacks and threads that allocate.
import { textColumn } from "./columns.js";
import { data } from "./data.js";
import { heat, html, svg } from "./dom.js";
import { bytes, counted, duration, inFull, percent, short } from "./format.js";
import { figure } from "./summary.js";
import { sortableTable } from "./table.js";

const { heap } = data;

/**
 * @param {string} title
 * @param {keyof HeapFigures} name
 * @param {string} help
 * @returns {Column<HeapFigures>}
 */
function figureColumn(title, name, help) {
  const format = name.endsWith("bytes") ? bytes : short;
  /** @param {HeapFigures} row */
  function cell(row) {
    const part = row[name] / (heap?.[name] ?? 1);
    const style = `${heat(part)};--part:${part.toFixed(3)}`;
    const tip = `${inFull(row[name])}, ${percent(part)} of all`;
    return row[name] > 0 && html("span", { class: "bar", style, title: tip }, format(row[name]));
  }
  return { key: name, title, help, value: (row) => row[name], cell };
}

const figureColumns = [
  figureColumn("at peak", "peak_bytes", "Held when the whole heap was at its largest"),
  figureColumn("allocated", "allocated_bytes", "Bytes that were asked for"),
  figureColumn("blocks", "allocations", "Allocations"),
  figureColumn("short-lived", "short_lived", "Blocks freed before their thread's next allocation"),
  figureColumn("leaked", "leaked_bytes", "Never freed"),
];

/** @param {HeapStack} stack */
function framesOf(stack) {
  return stack.frames.map((frame) => heap?.frames[frame] ?? []);
}

/** @type {Column<HeapStack>} */
const stackColumn = {
  key: "stack",
  title: "call stack",
  help: "Click one for all its frames",
  isText: true,
  value: (stack) => framesOf(stack).flat().join(" "),
  cell(stack) {
    const frames = framesOf(stack);
    return html("details", {},
      html("summary", {}, frames.map(([name]) => name).join(" ← ") || "(unknown)"),
      frames.map(([name, place]) => html("p", {}, html("small", {}, place), name)));
  },
};

export const HEAP_TABLES = [
  sortableTable("Allocations", heap?.stacks ?? [], [
    ...figureColumns,
    textColumn("source", (stack) => framesOf(stack)[0]?.[1]),
    stackColumn,
    {
      ...textColumn("through", (stack) => stack.through),
      absent: !heap?.stacks.some((stack) => stack.through),
    },
  ], `These are the first ${heap?.limit} by each figure.`),
  sortableTable("Heap by thread", heap && heap.threads.length > 1 ? heap.threads : [], [
    ...figureColumns,
    textColumn("thread", (thread) => `process ${thread.process}, thread ${thread.index}`),
    textColumn("name", (thread) => thread.name),
  ]),
];

/** @param {Heap} whole */
function timeline({ periods, peak_bytes: peak }) {
  const heights = periods.map((period) => 1 - period.bytes / Math.max(peak, 1));
  const outline = heights.map((y, x) => `V${y.toFixed(4)}H${x + 1}`).join("");
  const plot = svg("svg",
    { viewBox: `0 0 ${periods.length} 1`, preserveAspectRatio: "none", role: "img" },
    svg("title", {}, "Bytes held over time"),
    svg("path", { d: `M0 1${outline}V1Z` }),
    periods.map((period, x) => svg("rect", { x, width: 1, height: 1 }, svg("title", {},
      `${duration(period.end_ns)}: ${bytes(period.bytes)} held, ` +
      counted(period.allocations, "allocation")))));
  return html("div", { class: "timeline" }, plot, html("p", { class: "detail" },
    html("span", {}, "0"), html("span", {}, duration(periods.at(-1)?.end_ns ?? 0))));
}

/** Nothing, if no heap was measured. */
export function heapCard() {
  return heap && html("section", { class: "card heap" },
    html("header", {}, html("h2", {}, "Heap")),
    html("dl", { class: "figures" },
      figure("Peak", bytes(heap.peak_bytes), counted(heap.peak_blocks, "block")),
      figure("Allocated", bytes(heap.allocated_bytes), counted(heap.allocations, "block")),
      figure("Short-lived", percent(heap.short_lived / Math.max(heap.allocations, 1)),
        counted(heap.short_lived, "block")),
      figure("Leaked", bytes(heap.leaked_bytes), counted(heap.leaked_blocks, "block"))),
    timeline(heap));
}
