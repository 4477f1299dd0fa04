// The pages under test, made on first use from tests/programs/html/page.c. Each gives its folder.
import { readFileSync } from "node:fs";
import { shell } from "./harness.js";

export const MARKUP = "</script><img src=x>";

const SOURCE = `${process.env.LUACPI_ROOT}/tests/programs/html/page.c`;
const SPINS = 40000000; // enough to draw samples

/** The number of the line with this comment. */
export function lineOf(comment) {
  const lines = readFileSync(SOURCE, "utf8").split("\n");
  return String(lines.findIndex((line) => line.includes(`// ${comment}`)) + 1);
}

const done = new Set();

function once(command) {
  if (!done.has(command)) shell(command);
  done.add(command);
}

export function recorded(folder, options = "", spins = SPINS) {
  once(`cp "$LUACPI_ROOT/tests/programs/html/page.c" .
    cc -O1 -g -fno-ipa-cp -o built page.c
    objcopy --redefine-sym 'markup=${MARKUP}' --redefine-sym twin=leaf built program`);
  once(`luacpi run ${options} -o ${folder} html -- ./program ${spins} '${MARKUP}'`);
  return folder;
}

export const usual = () => recorded("usual");

/** Another page of the usual profile. */
export function reported(folder, options, environment = "") {
  shell(`${environment} "$(type -P luacpi)" report -i ${usual()} -o ${folder} html ${options}`);
  return folder;
}

/** What a Lua expression gives for a function `func` of the usual profile. */
export function fieldOf(name, expression) {
  return shell(`echo 'return function(profile) for _, func in ipairs(profile:functions()) do
    if func.name == "${name}" then io.write(${expression}) end end end' >query.lua
    luacpi report -i ${usual()} ./query.lua`);
}
