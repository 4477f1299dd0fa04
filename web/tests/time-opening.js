// usage: node time-opening.js PAGE
// Prints the seconds from asking for a page until its overview is painted.
import { launch, visit } from "./browser.js";

const browser = await launch();
const page = await browser.newPage();
const start = performance.now();
await visit(page, process.argv[2]);
await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
console.log((performance.now() - start) / 1000);
await browser.close();
