// Counts, sorts and serialises the words of a file.
const lines = require("node:fs").readFileSync(process.argv[2], "latin1").split("\n");
const counts = new Map();
for (const line of lines) {
  let previous = "";
  for (const word of line.split(" ")) {
    const pair = `${previous.slice(0, 2)} ${word}`;
    counts.set(pair, (counts.get(pair) ?? 0) + 1);
    previous = word;
  }
}
const ranked = [...counts].sort((a, b) => b[1] - a[1] || (a[0] < b[0] ? -1 : 1));
console.log(JSON.stringify(ranked.slice(0, 100)));
