// The profile, as the page holds it.

/**
 * Each piece of data is JSON, deflated and in base64, and stays so until it is needed.
 * @param {string} id
 * @returns {Promise<unknown>} undefined if the page has no such data
 */
export async function readData(id) {
  const packed = document.getElementById(id)?.textContent;
  if (!packed) return undefined;
  const letters = atob(packed);
  const bytes = new Uint8Array(letters.length).map((_, index) => letters.charCodeAt(index));
  return new Response(new Response(bytes).body?.pipeThrough(new DecompressionStream("deflate")))
    .json();
}

export const data = /** @type {Overview} */ (await readData("overview"));

/** Whether shares are of cycles. If not, they are of instructions executed. */
export const isTimed = data.run.metric === "cycles";

export const metricName = isTimed ? "cycles" : "instructions";

/** @param {Costs} row */
export function costOf(row) {
  return row[data.run.metric] ?? 0;
}

/**
 * With callees.
 * @param {Costs} row
 */
export function totalOf(row) {
  return isTimed ? row.total_cycles : row.total_executed;
}

/**
 * @param {number} cost
 * @param {Costs} whole
 */
export function partOf(cost, whole = data.run) {
  return cost / Math.max(costOf(whole), 1);
}

/** @param {number} file */
export function fileName(file) {
  return data.files[file].path.replace(/^.*\//, "");
}

/**
 * "main.c:10-14"
 * @param {Located} row
 */
export function sourceOf({ file, line, last_line: last }) {
  if (file === undefined) return undefined;
  return `${fileName(file)}:${line ?? "?"}${line && last && last > line ? `-${last}` : ""}`;
}

/** @param {Loop} loop */
export function loopName(loop) {
  return `loop ${sourceOf(loop) ?? `0x${loop.address}`}`;
}
