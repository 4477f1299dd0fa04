// Runs the page's tests for tests/run, and prints what its other runners print. Every test fails
// on a console message, an exception in the page, or a request for anything but the page itself.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { executablePath, findCommand, launch, visit } from "./browser.js";

const PATIENCE_MS = 20000;
const tests = [];
const scratch = mkdtempSync(join(tmpdir(), "luacpi-page-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

class Skipped extends Error {}

export function test(name, body) {
  tests.push({ name, body });
}

export function needs(command) {
  if (!findCommand(command)) throw new Skipped(`${command} is not installed`);
}

/** Runs a command that must succeed, in the scratch folder and with `luacpi` on the PATH. */
export function shell(command) {
  const env = { ...process.env, PATH: `${process.env.LUACPI_BUILD}:${process.env.PATH}` };
  return execFileSync("bash", ["-ec", command],
    { cwd: scratch, env, encoding: "utf8", stdio: "pipe", timeout: 120000 });
}

/** Waits until `read` gives what is expected: equal to it, or matching it if it is a RegExp. */
export async function expect(read, expected) {
  const check = expected instanceof RegExp ? assert.match : assert.deepEqual;
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(25)) {
    try {
      return check(await read(), expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

async function runOne(browser, body) {
  const context = await browser.newContext({ viewport: { width: 1500, height: 800 } });
  const complaints = [];
  context.setDefaultTimeout(PATIENCE_MS);
  context.on("console", (message) => complaints.push(message.text()));
  context.on("weberror", (thrown) => complaints.push(thrown.error().stack));
  context.on("request", (request) => {
    if (!/^file:.*\/index\.html$/.test(request.url())) complaints.push(request.url());
  });
  async function open(folder, hash) {
    const page = await context.newPage();
    await visit(page, join(scratch, folder, "index.html"), hash);
    return page;
  }
  try {
    await body(open);
  } finally {
    await context.close();
    assert.deepEqual(complaints, []);
  }
}

export async function runTests(wanted = "") {
  let browser;
  for (const { name, body } of tests) {
    if (!"web/page".includes(wanted) && !name.includes(wanted)) continue;
    try {
      if (!executablePath) throw new Skipped("Chromium is not installed");
      await runOne(browser ??= await launch(), body);
      console.log(`ok    page: ${name}`);
    } catch (error) {
      console.log(error instanceof Skipped
        ? `skip  page: ${name} (${error.message})`
        : `FAIL  page: ${name}\n${error.stack.replace(/^/gm, "      ")}`);
    }
  }
  await browser?.close();
}
