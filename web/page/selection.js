// What a route selects within a function.
import { costOf, data } from "./data.js";

/**
 * The most expensive first. Where that ties, as without samples, the most frequent.
 * @param {Instruction[]} instructions
 */
export function byHeat(instructions) {
  return instructions.toSorted(
    (a, b) => costOf(b) - costOf(a) || (b.executed ?? 0) - (a.executed ?? 0));
}

/**
 * @param {Block} block
 * @param {Loop} loop
 */
function isWithin(block, loop) {
  let around = block.loop;
  while (around && around !== loop) around = data.loops[around.parent ?? -1];
  return around !== undefined;
}

/**
 * @param {Code} code
 * @param {URLSearchParams} route
 * @returns {Chosen} the hottest instruction, if the route names nothing that is there
 */
export function chosenBy(code, route) {
  const hex = (/** @type {string} */ name) => route.get(name)?.toLowerCase().replace(/^0x/, "");
  const [at, blockAt, loopAt] = ["at", "block", "loop"].map(hex);
  const number = Number(route.get("line"));
  const path = route.get("file") ?? data.files[code.func.file ?? -1]?.path;
  const depth = Number(route.get("depth"));

  const block = code.blocks.find(({ address }) => address === blockAt);
  const line = code.lines.find((row) => row.line === number && data.files[row.file].path === path);
  const loop = code.loops.find((row) => row.address === loopAt && (!depth || row.depth === depth));
  const callee = route.get("calling");
  const isNamed = (/** @type {Instruction} */ { address, calls }) =>
    address === at || calls.some(({ func }) => data.functions[func].name === callee);
  const instructions = block?.instructions ?? line?.instructions ?? code.instructions.filter(
    (instruction) => (loop ? isWithin(instruction.block, loop) : isNamed(instruction)));
  if (instructions.length > 0) return { cursor: byHeat(instructions)[0], instructions, line, loop };
  const [cursor] = byHeat(code.instructions);
  return { cursor, instructions: [cursor] };
}
