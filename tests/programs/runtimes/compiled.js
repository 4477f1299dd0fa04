// Code that is optimised and then thrown away, a regular expression, a worker and a child.
const { execFileSync } = require("node:child_process");
const { Worker, isMainThread, parentPort } = require("node:worker_threads");

function work(rounds) {
  let sum = 0;
  for (let round = 0; round < rounds; round++) {
    const point = round < rounds / 2 ? { x: round } : { y: 0, x: round + 0.5 };
    sum += (point.x % 7) + (/1\d*3$/.test(String(round)) ? 1 : 0);
  }
  return sum;
}

if (isMainThread) {
  new Worker(__filename).on("message", (sum) => console.log(sum));
  console.log(work(2000000), execFileSync("echo", ["child"]).toString());
} else {
  parentPort.postMessage(work(1000000));
}
