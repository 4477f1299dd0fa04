// The arrows beside the assembly, from each branch that was taken to its target.
import { jumpsFrom } from "./code.js";
import { marker, svg } from "./dom.js";
import { counted } from "./format.js";
import { ROW_HEIGHT } from "./listing.js";

const LANES = 7;
const LANE_WIDTH = 6;
const TIP_ROOM = 10;

/** @typedef {{from: number, to: number, count: number, lane: number}} Arrow ends are rows */

/**
 * Short arrows get the inner lanes. Those that fit nowhere get the lane `LANES`.
 * @param {Code} code
 * @returns {Arrow[]}
 */
function placeArrows({ blocks, instructions }) {
  const arrows = blocks.flatMap((block) => jumpsFrom(block).map((edge) => ({
    from: block.instructions[0].index + block.instructions.length - 1,
    to: edge.block.instructions[0].index,
    count: edge.count,
    lane: 0,
  })));
  arrows.sort((a, b) => Math.abs(a.from - a.to) - Math.abs(b.from - b.to));
  // For each lane and row: 1 + the target of the arrow there. Arrows to one target share a lane.
  const lanes = Array.from({ length: LANES }, () => new Uint32Array(instructions.length));
  for (const arrow of arrows) {
    const [first, end] = [Math.min(arrow.from, arrow.to), Math.max(arrow.from, arrow.to) + 1];
    const isFree = (/** @type {number} */ user) => user === 0 || user === arrow.to + 1;
    while (lanes[arrow.lane]?.subarray(first, end).every(isFree) === false) arrow.lane++;
    lanes[arrow.lane]?.fill(arrow.to + 1, first, end);
  }
  return arrows;
}

/**
 * @param {Arrow} arrow
 * @param {number} width
 */
function drawArrow({ from, to, count, lane }, width) {
  const [start, end] = [from, to].map((row) => (row + 0.5) * ROW_HEIGHT + 0.5);
  const x = width - TIP_ROOM - lane * LANE_WIDTH + 0.5;
  return svg("path", {
    class: `arrow${to <= from ? " back" : ""}${lane === LANES ? " spare" : ""}`,
    d: `M${width - 2} ${start + 2}H${x}V${end - 2}H${width - 2}m-4 -3l4 3l-4 3`,
  }, svg("title", {}, `taken ${counted(count, "time")}`));
}

/** @param {Code} code */
export function branchArrows(code) {
  const arrows = placeArrows(code);
  const outermost = arrows.reduce((lane, arrow) => Math.max(lane, arrow.lane), 0);
  const width = TIP_ROOM + outermost * LANE_WIDTH + 4;
  const paths = arrows.map((arrow) => drawArrow(arrow, width));
  const markChosen = marker("chosen");
  const height = code.instructions.length * ROW_HEIGHT;
  return {
    width,
    element: svg("svg", { class: "arrows", width, height }, paths),
    /** @param {Instruction} cursor */
    show({ index }) {
      markChosen(paths.filter((_, at) => arrows[at].from === index || arrows[at].to === index));
    },
  };
}
