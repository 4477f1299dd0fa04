// The flame graph. Callers are above what they call, and each loop is a frame of its own.
import { link } from "./columns.js";
import { data, isTimed, loopName, metricName } from "./data.js";
import { html } from "./dom.js";
import { markedCpi, percent, short } from "./format.js";
import { addressOf, amend, changed, functionRoute, go, loopRoute } from "./route.js";
import { hasWords, wordsOf } from "./table.js";

const NARROWEST = 0.001; // of the width
const NARROWEST_NAMED = 0.015;
const DEEPEST = 300;
const FRAME_HEIGHT = 18; // pixels, as in flame.css
const TRUNK_SHARE = 0.8;
const CRUMBS = 5;
const HUES = [28, 46, 8, 330, 85, 275]; // by module, the most expensive first

/**
 * @typedef {object} Frame
 * @property {number} index
 * @property {string} name
 * @property {string} kind
 * @property {number} weight
 * @property {Frame[]} children the heaviest first
 * @property {Frame} [parent]
 * @property {number} [module]
 * @property {Costs} [costs]
 * @property {Route} [route]
 */

/**
 * @param {string} letter
 * @param {number} item
 */
function describe(letter, item) {
  if (letter === "f") {
    const costs = data.functions[item];
    const { name, module } = costs;
    return { kind: "function", name, module, costs, route: functionRoute(item) };
  }
  if (letter === "l") {
    const costs = data.loops[item];
    return { kind: "loop", name: loopName(costs), costs, route: loopRoute(costs) };
  }
  if (letter === "m") return { kind: "module", name: data.modules[item].name, module: item };
  return { kind: "other", name: letter === "t" ? "(unknown callers)" : "all" };
}

function buildFrames() {
  const { parents, kinds, items, weights } = data.flame;
  /** @type {Frame[]} */
  const frames = [];
  weights.forEach((weight, index) => {
    const parent = frames[parents[index]];
    frames.push({ index, weight, parent, children: [], ...describe(kinds[index], items[index]) });
    parent?.children.push(frames[index]);
  });
  for (const frame of frames) frame.children.sort((a, b) => b.weight - a.weight);
  return frames;
}

const frames = buildFrames();

/** @param {Frame} frame */
function shareOf(frame) {
  return percent(frame.weight / frames[0].weight);
}

/** @param {Frame} frame */
function zoomRoute(frame) {
  return changed({ flame: frame.index || undefined });
}

/** @param {Frame} frame */
function tooltip(frame) {
  const cpi = frame.costs && markedCpi(frame.costs);
  return [
    frame.name,
    frame.kind === "function" && data.modules[frame.module ?? 0].name,
    `${shareOf(frame)}, ${short(frame.weight)} ${metricName}`,
    cpi && `CPI ${cpi} in its own code, over all callers`,
  ].filter(Boolean).join("\n");
}

/**
 * @param {Frame} top
 * @param {string[]} words
 */
function draw(top, words) {
  const queue = [{ frame: top, left: 0, depth: 0 }];
  const boxes = [];
  for (const { frame, left, depth } of queue) {
    const width = frame.weight / top.weight;
    const hue = HUES[(frame.module ?? 0) % HUES.length];
    boxes.push(html("div", {
      class: `frame ${frame.kind}${hasWords(frame.name, words) ? "" : " faded"}`,
      style: `left:${100 * left}%;width:${100 * width}%;--depth:${depth};--hue:${hue}`,
      "data-frame": frame.index,
    }, width >= NARROWEST_NAMED && frame.name));
    let start = left;
    for (const child of depth < DEEPEST ? frame.children : []) {
      if (child.weight < NARROWEST * top.weight) break;
      queue.push({ frame: child, left: start, depth: depth + 1 });
      start += child.weight / top.weight;
    }
  }
  return html("div", { class: "frames", style: `--depth:${queue.at(-1)?.depth}` }, boxes);
}

/**
 * How far down nearly everything stays in one chain of calls, which says little.
 * @param {Frame} top
 */
function trunkDepth(top) {
  let depth = 0;
  for (let frame = top; frame.children[0]?.weight > TRUNK_SHARE * top.weight; depth++) {
    [frame] = frame.children;
  }
  return depth;
}

/** @param {Frame} top */
function crumbs(top) {
  if (!top.parent) return ["Click a frame to zoom in, and again to open its code."];
  const path = [];
  for (let frame = top.parent; frame.parent; frame = frame.parent) path.unshift(frame);
  const step = (/** @type {Frame} */ frame) => [link(zoomRoute(frame), frame.name), "›"];
  return [
    ...step(frames[0]),
    ...(path.length > CRUMBS ? ["… ›"] : []),
    ...path.slice(-CRUMBS).flatMap(step),
    html("b", {}, top.name),
    html("span", { class: "fixed" }, shareOf(top)),
    ...(top.route ? [html("a", { class: "fixed", href: addressOf(top.route) }, "Open")] : []),
  ];
}

/**
 * @param {Frame} top
 * @param {string} key
 */
function neighbour(top, key) {
  const siblings = top.parent?.children ?? [];
  const place = siblings.indexOf(top);
  return {
    ArrowUp: top.parent,
    ArrowDown: top.children[0],
    ArrowLeft: siblings[place - 1],
    ArrowRight: siblings[place + 1],
  }[key];
}

/** @param {Event} event */
function frameOf({ target }) {
  return target instanceof HTMLElement ? frames[Number(target.dataset.frame)] : undefined;
}

export function flameGraph() {
  const title = isTimed ? "Flame graph" : "Instructions by module, function and loop";
  const canvas = html("div", { class: "flame", tabindex: 0, "aria-label": title });
  const trail = html("nav", { class: "crumbs" });
  let top = frames[0];
  let drawn = "";
  let scrolled = 0; // which the canvas forgets while another view shows

  canvas.addEventListener("scroll", () => { scrolled = canvas.scrollTop; });
  canvas.addEventListener("click", (event) => {
    const frame = frameOf(event);
    if (frame) go(frame === top && frame.route ? frame.route : zoomRoute(frame));
  });
  canvas.addEventListener("mouseover", (event) => {
    const frame = frameOf(event);
    canvas.title = frame ? tooltip(frame) : "";
  });
  canvas.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && top.route) go(top.route);
    if (!event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
    event.preventDefault();
    amend(zoomRoute(neighbour(top, event.key) ?? top));
  });

  /** @param {URLSearchParams} route */
  function update(route) {
    top = frames[Number(route.get("flame"))] ?? frames[0];
    trail.replaceChildren(...crumbs(top));
    const wanted = `${top.index} ${route.get("search")}`;
    if (drawn !== wanted) {
      drawn = wanted;
      canvas.replaceChildren(draw(top, wordsOf(route.get("search"))));
      scrolled = top.parent ? 0 : FRAME_HEIGHT * (trunkDepth(top) - 1.5);
    }
    canvas.scrollTop = scrolled;
  }

  const element = html("section", { class: "card", hidden: top.weight === 0 },
    html("header", {}, html("h2", {}, title), trail), canvas);
  return { element, update };
}
