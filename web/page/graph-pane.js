// The control-flow graph, drawn at the places that Graphviz found.
import { costOf, data, loopName, partOf } from "./data.js";
import { heat, html, marker, reveal, svg } from "./dom.js";
import { counted, inFull, markedCpi, percent, short } from "./format.js";
import { onPick, pane } from "./listing.js";
import { amend, functionRoute, loopRoute } from "./route.js";
import { zoomable } from "./zoom.js";

const BOX_WIDTH = 165.6; // as in lua/luacpi/html/graph.lua
const BOX_HEIGHT = 41.8;
const PADDING = 12;
const LETTER_WIDTH = 6.2;

/** @param {StoredCode} stored */
function whyNoGraph({ graph }) {
  if (!data.run.counted) return "nothing was counted";
  if (data.lacks_graphviz) return "install Graphviz, and run html.lua again";
  return graph ? "Graphviz failed, or took too long" : "raise --graphs to reach this function";
}

/**
 * Turns Graphviz's y axis over.
 * @param {number[]} coordinates
 */
function pointsOf(coordinates) {
  const points = [];
  for (let index = 0; index < coordinates.length; index += 2) {
    points.push({ x: coordinates[index], y: -coordinates[index + 1] });
  }
  return points;
}

/**
 * @param {Block} block
 * @param {number[]} centre
 * @param {Func} func
 */
function drawBlock(block, centre, func) {
  const [{ x, y }] = pointsOf(centre);
  const part = partOf(costOf(block), func);
  const cpi = markedCpi(block);
  const [left, right] = [8 - BOX_WIDTH / 2, BOX_WIDTH / 2 - 8];
  const isEntry = block.address === func.address;
  const size = `${short(block.count ?? 0)} × ${block.instructions.length}`;
  const help = `${counted(block.instructions.length, "instruction")}, count ${
    block.count === undefined ? "unknown" : inFull(block.count)}`;
  return svg("g", { class: "block", transform: `translate(${x} ${y})`, style: heat(part) },
    svg("title", {}, help),
    svg("rect", { x: -BOX_WIDTH / 2, y: -BOX_HEIGHT / 2, width: BOX_WIDTH, height: BOX_HEIGHT }),
    svg("text", { x: left, y: -4, class: "name" }, `${isEntry ? "▸ " : ""}${block.address}`),
    svg("text", { x: right, y: -4, class: "name end" }, part > 0 && percent(part)),
    svg("text", { x: left, y: 13 }, block.count === undefined ? "not counted" : size),
    svg("text", { x: right, y: 13, class: "end" }, cpi && `CPI ${cpi}`));
}

/**
 * @param {Loop} loop
 * @param {number[]} corners
 */
function drawLoop(loop, corners) {
  const [low, high] = pointsOf(corners);
  const [width, height] = [high.x - low.x, low.y - high.y];
  const [name, room] = [loopName(loop), Math.floor((width - PADDING) / LETTER_WIDTH)];
  const label = name.length > room ? `…${name.slice(1 - room)}` : name;
  return {
    frame: svg("g", { class: "loop" },
      svg("title", {}, `${name}, ${counted(loop.iterations ?? 0, "iteration")}`),
      svg("rect", { x: low.x, y: high.y, width, height })),
    label: svg("text", { class: "label", x: low.x + 7, y: high.y + 14 }, label),
  };
}

/**
 * @param {LayoutEdge} edge
 * @param {number} highestCount
 */
function drawEdge([[, , count], coordinates, labelAt, isBack], highestCount) {
  const [tip, ...curve] = pointsOf(coordinates);
  if (curve.length === 0) return undefined;
  const base = curve[isBack ? 0 : curve.length - 1];
  const angle = Math.atan2(tip.y - base.y, tip.x - base.x) * 180 / Math.PI;
  const [start, ...rest] = curve.map(({ x, y }) => `${x} ${y}`);
  const [label] = pointsOf(labelAt);
  const style = heat(Math.max(count, 0) / highestCount);
  return svg("g", { class: `edge${isBack ? " back" : ""}${count < 0 ? " detour" : ""}`, style },
    svg("title", {}, count < 0 ? "through blocks that are not drawn" : inFull(count)),
    svg("path", { d: `M${start}C${rest.join(" ")}` }),
    svg("polygon", {
      points: "0,0 -8,-4 -8,4",
      transform: `translate(${tip.x} ${tip.y}) rotate(${angle})`,
    }),
    label && count >= 0 && svg("text", { x: label.x + 2, y: label.y + 4 }, short(count)));
}

/**
 * @param {number} func
 * @param {Code} code
 * @returns {Pane | string} or why there is none
 */
export function graphPane(func, code) {
  const layout = code.stored.graph;
  if (typeof layout !== "object") return `No control-flow graph: ${whyNoGraph(code.stored)}.`;
  const boxes = new Map(layout.block.map(([[index], centre]) => {
    const block = code.blocks[index];
    const element = drawBlock(block, centre, code.func);
    onPick(element, () => amend(functionRoute(func, { block: block.address })));
    return [block, element];
  }));
  const loops = new Map(layout.loop.map(([[index], corners]) => {
    const drawn = drawLoop(data.loops[index], corners);
    onPick(drawn.frame, () => amend(loopRoute(data.loops[index])));
    return [data.loops[index], drawn];
  }));
  const highestCount = Math.max(1, ...layout.edge.map(([[, , count]]) => count));
  const [width, height] = layout.box.slice(2).map((length) => length + 2 * PADDING);
  const picture = svg("svg", { viewBox: `${-PADDING} ${PADDING - height} ${width} ${height}` },
    Array.from(loops.values(), ({ frame }) => frame),
    layout.edge.map((edge) => drawEdge(edge, highestCount)),
    Array.from(loops.values(), ({ label }) => label),
    [...boxes.values()]);
  const { scroller, controls, fitOnce } = zoomable(picture, width, height);
  const note = boxes.size < code.blocks.length
    ? `${boxes.size} of ${inFull(code.blocks.length)} blocks`
    : counted(boxes.size, "block");
  const [markChosen, markCursor] = [marker("chosen"), marker("cursor")];

  return {
    element: pane("graph", "Control flow", [html("span", { class: "note" }, note), controls],
      scroller),
    show({ cursor, instructions, loop }) {
      fitOnce();
      const frame = loop && loops.get(loop)?.frame;
      markChosen([...instructions.map(({ block }) => boxes.get(block)), frame]);
      markCursor([boxes.get(cursor.block)]);
      reveal(scroller, boxes.get(cursor.block));
    },
  };
}
