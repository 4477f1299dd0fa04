// Unpacks one function's code into blocks, instructions and lines that refer to each other.
import { costOf, data, readData } from "./data.js";

/** @param {number} number */
function measured(number) {
  return number < 0 ? undefined : number;
}

/**
 * @param {number[]} stored
 * @returns {Call}
 */
function unpackCall([func, count, total]) {
  return { func, count: measured(count), total: measured(total) };
}

/**
 * @param {Func} func
 * @param {number} offset
 */
function addressIn(func, offset) {
  return (BigInt(`0x${func.address}`) + BigInt(offset)).toString(16);
}

/**
 * @param {Func} func
 * @param {StoredCode} stored
 */
function unpackBlocks(func, { blocks: columns, edges }) {
  const costs = new Map(columns.costs);
  /** @type {Block[]} */
  const blocks = columns.offsets.map((offset, index) => {
    const count = measured(columns.counts[index]);
    return {
      address: addressIn(func, offset),
      count,
      executed: count && count * columns.lengths[index],
      loop: data.loops[columns.loops[index]],
      instructions: [],
      successors: [],
      ...costs.get(index),
    };
  });
  for (const [from, to, count] of edges) blocks[from].successors.push({ block: blocks[to], count });
  return blocks;
}

/** @param {Instruction} instruction */
function addToLines(instruction) {
  const [own, ...callers] = instruction.lines;
  if (instruction.executed !== undefined) own.executed = (own.executed ?? 0) + instruction.executed;
  for (const line of new Set(callers)) line.inlined = (line.inlined ?? 0) + costOf(instruction);
  for (const line of new Set(instruction.lines)) line.instructions.push(instruction);
}

/**
 * @param {Func} func
 * @param {StoredCode} stored
 * @param {Block[]} blocks
 * @param {Line[]} lines
 */
function unpackInstructions(func, stored, blocks, lines) {
  const columns = stored.instructions;
  const costs = new Map(columns.costs);
  const sites = Map.groupBy(stored.sites, (site) => site[3]);
  /** @type {Instruction[]} */
  const all = [];
  blocks.forEach((block, position) => {
    let offset = stored.blocks.offsets[position];
    while (block.instructions.length < stored.blocks.lengths[position]) {
      const index = all.length;
      const [inlined, ...lineNumbers] = stored.places[columns.places[index]] ?? [""];
      const instruction = {
        index,
        block,
        address: addressIn(func, offset),
        text: columns.texts[index],
        executed: block.count,
        calls: (sites.get(offset) ?? []).map(unpackCall),
        inlined,
        lines: lineNumbers.map((number) => lines[number]),
        ...costs.get(index),
      };
      if (lineNumbers.length > 0) addToLines(instruction);
      all.push(instruction);
      block.instructions.push(instruction);
      offset += columns.sizes[index];
    }
    if (offset === stored.blocks.offsets[position + 1]) block.adjoining = blocks[position + 1];
  });
  return all;
}

/**
 * Each loop comes before those nested in it.
 * @param {number} func
 */
function loopNest(func) {
  const own = [...data.loops.entries()].filter(([, loop]) => loop.func === func);
  const children = Map.groupBy(own, ([, loop]) => loop.parent);
  /** @type {(parent?: number) => Loop[]} */
  const beneath = (parent) =>
    (children.get(parent) ?? []).flatMap(([index, loop]) => [loop, ...beneath(index)]);
  return beneath();
}

/**
 * @param {number} index of a function
 * @returns {Promise<Code | undefined>} undefined if it was left out of the page
 */
export async function codeOf(index) {
  const stored = /** @type {StoredCode | undefined} */ (await readData(`code-${index}`));
  if (!stored) return undefined;
  const func = data.functions[index];
  const blocks = unpackBlocks(func, stored);
  const lines = stored.lines.map((line) => ({ ...line, executed: undefined, instructions: [] }));
  return {
    func,
    stored,
    blocks,
    lines,
    instructions: unpackInstructions(func, stored, blocks, lines),
    callers: stored.callers.map(unpackCall),
    callees: stored.callees.map(unpackCall),
    loops: loopNest(index),
  };
}

/**
 * The blocks that a block's last instruction jumps to, the most frequent first.
 * @param {Block} block
 */
export function jumpsFrom(block) {
  return block.successors.filter((edge) => edge.block !== block.adjoining);
}
