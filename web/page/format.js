// Numbers as text, in the way of the terminal reports.

const WHOLE = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @param {number} number */
export function inFull(number) {
  return WHOLE.format(number);
}

/**
 * "0.25", "12.5", "125"
 * @param {number} number
 */
export function ratio(number) {
  return number >= 99.95 ? inFull(number) : number.toFixed(number >= 9.995 ? 1 : 2);
}

/**
 * "±0.25", and never zero
 * @param {number} error
 */
export function margin(error) {
  return `±${ratio(Math.max(error, 0.01))}`;
}

/**
 * "9,876", "12.3k", "1.23G"
 * @param {number} number
 */
export function short(number) {
  if (number < 10000) return inFull(number);
  let power = 0;
  for (; number >= 999.5 && power < 6; power++) number /= 1000;
  return ratio(number) + "kMGTPE"[power - 1];
}

/**
 * "512 B", "1.25 KiB"
 * @param {number} number
 */
export function bytes(number) {
  let power = 0;
  for (; number >= 1024 && power < 6; power++) number /= 1024;
  return power ? `${ratio(number)} ${"KMGTPE"[power - 1]}iB` : `${inFull(number)} B`;
}

/** @param {number} part 0 to 1 */
export function percent(part) {
  return part > 0 && part < 0.0005 ? "<0.1%" : `${(100 * part).toFixed(1)}%`;
}

/** @param {number} ns */
export function duration(ns) {
  return ns >= 1e9 ? `${ratio(ns / 1e9)} s` : `${ratio(ns / 1e6)} ms`;
}

/**
 * "1 call", "12.3k calls"
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  return `${short(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * "0.25", or "~0.25" on few samples
 * @param {Costs} row
 */
export function markedCpi(row) {
  return row.cpi === undefined ? undefined : (row.few_samples ? "~" : "") + ratio(row.cpi);
}
