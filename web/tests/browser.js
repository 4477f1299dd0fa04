// Starts the Chromium that is installed, and opens pages in it.
import { spawnSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** Its path, or "" if the PATH has none of these commands. */
export function findCommand(...names) {
  return spawnSync("bash", ["-c", 'type -P "$@"', "-", ...names]).stdout.toString().split("\n")[0];
}

export const executablePath = findCommand("chromium", "chromium-browser", "google-chrome");

export function launch() {
  return chromium.launch({ executablePath });
}

export async function visit(page, path, hash = "") {
  await page.goto(pathToFileURL(path).href + hash);
  await page.locator("main .card:visible").first().waitFor();
}
