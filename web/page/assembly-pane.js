// The instructions that ran, in address order.
import { branchArrows } from "./arrows.js";
import { jumpsFrom } from "./code.js";
import {
  countColumn, cpiColumns, eventColumns, link, shareColumn, simulatedColumnsIn,
} from "./columns.js";
import { data, partOf, sourceOf } from "./data.js";
import { html, marker, reveal } from "./dom.js";
import { counted, percent } from "./format.js";
import { inChunks, listing, onPick, pane } from "./listing.js";
import { amend, functionRoute } from "./route.js";

const TARGETS_SHOWN = 3;
const MNEMONIC_AND_OPERANDS = /^((?:(?:lock|rep\w*|notrack|bnd) )*\S*) ?(.*)/;

/**
 * Where an instruction leads, the most important first.
 * @param {number} func
 * @param {Instruction} instruction
 * @returns {{route: Route, name: string, detail: string}[]}
 */
export function targetsOf(func, instruction) {
  const { block, calls } = instruction;
  const callees = calls.toSorted((a, b) => (b.total ?? 0) - (a.total ?? 0)).map((call) => ({
    route: functionRoute(call.func),
    name: data.functions[call.func].name,
    detail: call.total ? `${percent(partOf(call.total))} beneath` : "",
  }));
  const jumps = instruction === block.instructions.at(-1) ? jumpsFrom(block) : [];
  return [...callees, ...jumps.map((edge) => ({
    route: functionRoute(func, { at: edge.block.address }),
    name: edge.block.address,
    detail: edge.count === block.count ? "" : `${percent(edge.count / (block.count ?? 1))} taken`,
  }))];
}

/**
 * @param {number} func
 * @param {Instruction} instruction
 */
function instructionText(func, instruction) {
  const [, mnemonic, operands] = MNEMONIC_AND_OPERANDS.exec(instruction.text) ?? [];
  const targets = targetsOf(func, instruction);
  // The address of a direct jump or call is itself the link.
  const direct = targets.length === 1 && /#?0x[\da-f]+$/.exec(operands);
  const more = targets.length - TARGETS_SHOWN;
  return html("span", { class: "code" },
    mnemonic ? html("b", {}, `${mnemonic.padEnd(7)} `) : html("small", {}, "not counted"),
    direct ? operands.slice(0, direct.index) : operands + (targets.length > 0 ? "  → " : ""),
    targets.slice(0, TARGETS_SHOWN).flatMap(({ route, name, detail }) =>
      [link(route, name), detail && html("small", {}, ` ${detail}`), "  "]),
    more > 0 && html("small", {}, `and ${more} more`));
}

/** @param {Instruction} instruction */
function originOf({ lines, inlined }) {
  return lines[0] ? `${sourceOf(lines[0])}${inlined ? `, inlined from ${inlined}` : ""}` : "";
}

/**
 * @param {number} func
 * @param {Code} code
 * @returns {Pane}
 */
export function assemblyPane(func, code) {
  /** @type {Column<Instruction>[]} */
  const columns = [
    shareColumn(code.func, "this function's"), ...cpiColumns,
    countColumn("count", "Times executed", (row) => row.executed),
    ...simulatedColumnsIn(code.func), ...eventColumns,
    { key: "address", title: "address", value: (row) => row.address },
  ];
  const { head, row } = listing(columns);
  const rows = code.instructions.map((instruction) => {
    const element = row(instruction, instructionText(func, instruction));
    const { block } = instruction;
    if (instruction === block.instructions.at(-1)) {
      element.classList.add(block.adjoining ? "last" : "before-gap");
    }
    onPick(element, () => amend(functionRoute(func, { at: instruction.address })));
    return element;
  });
  const arrows = branchArrows(code);
  // An empty row of no height puts the arrows after the columns.
  const ruler = row(undefined, html("span", {}, arrows.element));
  ruler.className = "ruler";
  const digits = Math.max(code.blocks.at(-1)?.address.length ?? 0, "address".length);
  const longest = rows.reduce((most, { lastChild }) =>
    Math.max(most, lastChild?.textContent?.length ?? 0), 0);
  const style = `--gutter:${arrows.width}px;--digits:${digits};--longest:${longest}`;
  const scroller = html("div", { class: "scroller listing", style }, head, ruler, inChunks(rows));
  const origin = html("span", { class: "note" });
  const [markChosen, markCursor] = [marker("chosen"), marker("cursor")];

  return {
    element: pane("assembly", "Assembly", [origin], scroller),
    show({ cursor, instructions }) {
      markChosen(instructions.map(({ index }) => rows[index]));
      markCursor([rows[cursor.index]]);
      arrows.show(cursor);
      origin.textContent = originOf(cursor) || `${counted(rows.length, "instruction")} ran`;
      reveal(scroller, rows[cursor.index]);
    },
  };
}
