// All that the page shows follows from the part of its address after "#", so links can be shared.
import { data } from "./data.js";

// Browsers refuse to rewrite the address as often as a held key would ask.
const SAVE_INTERVAL_MS = 350;

let current = new URLSearchParams();
/** @type {(route: URLSearchParams) => void} */
let notify;
let savedAt = -Infinity;
let pendingSave = 0;

/** @type {Map<string, number[]>} */
const namesakes = new Map();
data.functions.forEach(({ name }, index) => {
  if (!namesakes.get(name)?.push(index)) namesakes.set(name, [index]);
});

/** @param {Route} route */
export function addressOf(route) {
  const given = Object.entries(route).filter(([, value]) => value !== undefined && value !== "");
  return `#${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

/**
 * The current route, with some changes.
 * @param {Route} changes
 * @returns {Route}
 */
export function changed(changes) {
  return { ...Object.fromEntries(current), ...changes };
}

/**
 * @param {number} func
 * @param {Route} selection
 * @returns {Route}
 */
export function functionRoute(func, selection = {}) {
  const { name } = data.functions[func];
  const earlier = namesakes.get(name)?.indexOf(func);
  return { function: name, nth: earlier ? earlier + 1 : undefined, ...selection };
}

/** @param {Loop} loop */
export function loopRoute(loop) {
  return functionRoute(loop.func, { loop: loop.address, depth: loop.depth });
}

/**
 * @param {number} func
 * @param {{file: number, line: number}} line
 */
export function lineRoute(func, { file, line }) {
  const isOwnFile = file === data.functions[func].file;
  return functionRoute(func, { line, file: isOwnFile ? undefined : data.files[file].path });
}

/** @param {URLSearchParams} route */
export function functionIn(route) {
  return namesakes.get(route.get("function") ?? "")?.[Number(route.get("nth") ?? 1) - 1];
}

function cancelSave() {
  clearTimeout(pendingSave);
  pendingSave = 0;
}

function save() {
  cancelSave();
  savedAt = performance.now();
  history.replaceState(null, "", `#${current}`);
}

function saveIfPending() {
  if (pendingSave) save();
}

/** @param {string} address */
function enter(address) {
  current = new URLSearchParams(address.slice(1));
  notify(current);
}

/**
 * Takes a step that the back button undoes.
 * @param {Route} route
 */
export function go(route) {
  saveIfPending();
  if (addressOf(route) !== `#${current}`) history.pushState(null, "", addressOf(route));
  enter(addressOf(route));
}

/**
 * Makes a change that is too small for the back button.
 * @param {Route} route
 */
export function amend(route) {
  enter(addressOf(route));
  const wait = savedAt + SAVE_INTERVAL_MS - performance.now();
  if (wait <= 0) save();
  else pendingSave ||= window.setTimeout(save, wait);
}

/** @param {(route: URLSearchParams) => void} listener is called now, and on every change */
export function followRoute(listener) {
  notify = listener;
  addEventListener("click", saveIfPending, { capture: true });
  addEventListener("popstate", () => {
    cancelSave();
    enter(location.hash);
  });
  enter(location.hash);
}
