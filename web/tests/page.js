// usage: node page.js [TEXT]
// index.html, as someone with a mouse and a keyboard uses it.
import assert from "node:assert/strict";
import { expect, needs, runTests, shell, test } from "./harness.js";
import { fieldOf, lineOf, MARKUP, recorded, reported, usual } from "./pages.js";

const all = (page, selector) => () => page.locator(selector).allTextContents();
const joined = (page, selector) => async () => (await all(page, selector)()).join("|");
const hashOf = (page) => () => new URL(page.url()).hash;
const names = (page) => all(page, ".rows td.function");
const linksOf = (page) =>
  page.locator(".rows td.function a").evaluateAll((links) => links.map((link) => link.hash));
const cursorLine = (page) => all(page, ".source .cursor .line");
const cursorAddress = (page) => all(page, ".assembly .cursor .address");
const sourceRow = (page, comment) => page.locator(".source .row", { hasText: `// ${comment}` });

async function expectPanes(page, titles) {
  await expect(all(page, ".pane:visible h2"), titles);
}

test("the overview has the library's figures", async (open) => {
  const page = await open(usual());
  const executed = Number(fieldOf("main", "profile.executed")).toLocaleString("en-US");
  await expect(joined(page, ".summary .detail"), new RegExp(`^exactly ${executed}\\|`));
  const first = (key) => all(page, `.rows tbody tr:first-child .${key}`);
  const printed = (call) => [fieldOf("divide", `require("luacpi.text").${call}`)];
  await expect(first("function"), ["divide"]);
  await expect(first("share"), printed("percent(func.share)"));
  await expect(first("executed"), printed("short(func.executed)"));
  await expect(first("cpi .firm, .rows tbody tr:first-child .stalled"), printed("ratio(func.cpi)"));
  await expect(first("error"), [`±${printed("margin(func.cpi_error)")}`]);
  assert.equal(await page.locator(".rows tbody tr:first-child .whisker").count(), 1);
});

test("simulated misses are in the summary, the tables and the listings", async (open) => {
  const page = await open(recorded("cached", "--collect counts,cache", 100000));
  await expect(joined(page, ".summary"), /L1D misses.*Misses are simulated/s);
  await page.click("#sort-branch_misses");
  await expect(joined(page, ".rows tbody tr:first-child .branch_misses"), /^\d/);
  await page.click(".rows td.function a");
  await expect(joined(page, ".assembly .chunk [class*=_misses]"), /\d/);
  const tip = page.locator(".assembly .chunk [class*=_misses] span").first();
  assert.match(await tip.getAttribute("title"), /^Reads: \d/);
});

test("the heap has its totals, a timeline, and stacks to sort, search and open", async (open) => {
  shell('luacpi run -o heap heap html -- "$LUACPI_BUILD/tests/programs/allocating" basics');
  const page = await open("heap");
  await expect(all(page, ".heap .value"), ["4.98 KiB", "5.57 KiB", "94.4%", "200 B"]);
  await expect(joined(page, ".timeline title"), /4\.98 KiB held/);
  await page.click(".tabs a:has-text('Allocations')");
  await page.click("#sort-allocations");
  await expect(joined(page, ".rows tbody tr:first-child summary"), /^churn ← basics ← main$/);
  await page.fill("#search", "leak");
  await expect(all(page, ".rows td.leaked_bytes"), ["100 B", "100 B"]);
  await page.locator(".rows summary").first().click();
  await expect(joined(page, ".stack p:visible"), /^allocating\.c:\d+leak\|.*main$/);
});

test("search narrows every table, whatever the case and order of words", async (open) => {
  const page = await open(usual());
  await page.fill("#search", "PROGRAM  nest");
  await expect(names(page), ["nest"]);
  await page.fill("#search", "page.c nest");
  await page.click(".tabs a:has-text('Loops')");
  await expect(all(page, ".rows td.iterations"), ["20", "10.0k"]);
  await page.click(".tabs a:has-text('Lines')");
  await page.fill("#search", "// hottest");
  await expect(all(page, ".rows td.line"), [`page.c:${lineOf("hottest")}`]);
  await page.fill("#search", "(.*[");
  await expect(joined(page, ".tally"), /^Nothing matches/);
});

test("a heading sorts its table, and then reverses it", async (open) => {
  const page = await open(usual(), "#search=page.c");
  const calls = all(page, ".rows td.calls");
  await page.click("#sort-calls");
  await expect(calls, ["21", "1", "1", "1", "1", "1"]);
  await page.click("#sort-calls");
  await expect(calls, ["1", "1", "1", "1", "1", "21"]);
  await page.click("#sort-function");
  await expect(names(page), [MARKUP, "divide", "leaf", "leaf", "main", "nest"]);
  await page.click("#sort-cpi");
  await page.click("#sort-cpi");
  await expect(joined(page, ".rows td.cpi"), /^[^|].*\|$/); // rows without a value stay last
});

test("the flame graph holds loops, zooms, and opens code", async (open) => {
  const page = await open(usual());
  const loop = page.locator(".frame.loop", { hasText: `-${lineOf("hottest")}` });
  await loop.click();
  await expect(joined(page, ".crumbs a"), /\|main\|divide\|Open$/);
  await loop.click();
  await expect(all(page, "h1"), ["divide"]);
  await expect(hashOf(page), /&loop=/);
});

test("a function opens in sight of its hottest instruction", async (open) => {
  const page = await open(usual());
  await page.setViewportSize({ width: 1200, height: 400 });
  await page.click(".rows a:text-is('divide')");
  const hottest = fieldOf("divide", '("%x"):format(profile:instructions()[1].address)');
  await expect(cursorAddress(page), [hottest]);
  const [row, pane] = await Promise.all(
    [".assembly .cursor", ".assembly"].map((selector) => page.locator(selector).boundingBox()));
  assert.ok(row.y > pane.y && row.y + row.height < pane.y + pane.height);
});

test("a function shows its callers, callees, loops, counts and branches", async (open) => {
  const page = await open(usual(), "#function=nest");
  await expect(all(page, ".callers td:first-child, .callers td.calls"), ["main", "1"]);
  await expect(all(page, ".callees td:first-child, .callees td.calls"), ["leaf", "20"]);
  await expect(all(page, ".loops td.iterations"), ["20", "10.0k"]);
  await expect(joined(page, ".arrow.back title"), /taken 9,980 times/);
  const each = (field) => fieldOf("nest", `(function() local all = {}
    for i, row in ipairs(func:instructions()) do all[i] = ${field} end
    return table.concat(all, "|") end)()`);
  await expect(joined(page, ".assembly .chunk .address"), each("(\"%x\"):format(row.address)"));
  await expect(joined(page, ".assembly .chunk .count"),
    each("require(\"luacpi.text\").short(row.count)"));
  await expect(async () => (await joined(page, ".assembly .code b")()).replaceAll(" ", ""),
    each("row.text:match(\"%S+\")"));
});

test("a jump over code that never ran is shown as taken", async (open) => {
  const page = await open(usual(), `#function=${encodeURIComponent(MARKUP)}`);
  await expect(all(page, ".arrow title"), ["taken 1 time"]);
  await expect(joined(page, ".assembly .before-gap a"), /^[\da-f]+$/);
});

test("selecting in one pane selects in the others", async (open) => {
  needs("dot");
  const page = await open(usual(), "#function=nest");
  const blockSize = joined(page, ".graph .cursor title");
  await expect(async () => (await all(page, ".graph .loop rect")()).length, 2);
  await expect(joined(page, ".edge.back text"), /9,980/);

  await sourceRow(page, "call").locator(".line").click();
  await expect(joined(page, ".assembly .row.chosen a"), /leaf/);
  await expect(blockSize, /count 20$/);

  await page.locator(".graph .block", { hasText: "count 10,000" }).click();
  await expect(joined(page, ".assembly .row.chosen .count"), /^10\.0k(\|10\.0k)+$/);
  await expect(joined(page, ".source .chosen .code"), /\/\/ inlined.*\/\/ inner/);

  await page.locator(".assembly .row", { hasText: "leaf" }).locator(".address").click();
  await expect(cursorLine(page), [lineOf("call")]);
  await expect(blockSize, /count 20$/);
});

test("a deep link shows what its sender saw", async (open) => {
  const sender = await open(usual(), "#function=nest");
  await sourceRow(sender, "call").locator(".line").click();
  await expect(hashOf(sender), `#function=nest&line=${lineOf("call")}`);
  const receiver = await open(usual(), hashOf(sender)());
  await expect(cursorLine(receiver), [lineOf("call")]);
  await expect(cursorAddress(receiver), await cursorAddress(sender)());

  const table = await open(usual(), "#table=loops&search=page.c+nest&sort=iterations");
  await expect(all(table, ".rows td.iterations"), ["10.0k", "20"]);
});

test("functions of one name have a link each", async (open) => {
  const page = await open(usual(), "#search=page.c+leaf&sort=calls");
  const links = await linksOf(page);
  await expect(joined(await open(usual(), links[0]), ".callers td:first-child"), /nest/);
  await expect(joined(await open(usual(), links[1]), ".source .code"), /\/\/ twin/);
});

test("a stale or mangled link still shows something", async (open) => {
  await expect(joined(await open(usual(), "#function=gone"), "main"), /no function called gone/);
  const code = await open(usual(), "#function=divide&at=zz&line=-1&loop=%&depth=x");
  await expect(async () => (await cursorAddress(code)()).length, 1);
  const overview = await open(usual(), "#table=no&sort=no&rows=-5&flame=1e9");
  await expect(joined(overview, ".rows td.function"), /^divide\|/);
});

test("the back and forward buttons retrace the steps", async (open) => {
  const page = await open(usual());
  await page.locator("#search").pressSequentially("program nest");
  await page.click(".rows a:text-is('nest')");
  await sourceRow(page, "call").locator(".line").click();
  await page.click(".callees a");
  await expect(all(page, "h1"), ["leaf"]);
  await page.goBack();
  await expect(cursorLine(page), [lineOf("call")]);
  await page.goBack();
  await expect(names(page), ["nest"]);
  assert.equal(await page.inputValue("#search"), "program nest");
  await page.goForward();
  await expect(all(page, "h1"), ["nest"]);
});

test("the keyboard alone gets everywhere", async (open) => {
  const page = await open(usual());
  const press = (key) => page.keyboard.press(key);
  await press("/");
  await page.keyboard.type("program nest");
  await press("Enter");
  await press("Enter");
  await expect(all(page, "h1"), ["nest"]);

  const addresses = await all(page, ".assembly .chunk .address")();
  const start = addresses.indexOf((await cursorAddress(page)())[0]);
  const call = (await all(page, ".assembly .code")()).findIndex((text) => text.includes("leaf"));
  for (let at = start; at !== call; at += Math.sign(call - start)) {
    await press(call > start ? "j" : "ArrowUp");
  }
  await expect(cursorAddress(page), [addresses[call]]);
  await press("Enter");
  await expect(all(page, "h1"), ["leaf"]);
  await press("u");
  await expect(all(page, "h1"), ["nest"]);
  await expect(cursorAddress(page), [addresses[call]]);
  await press("h");
  await expect(cursorAddress(page), [addresses[start]]);

  await press("?");
  await expect(joined(page, "dialog dd"), /Hottest instruction/);
  await press("Escape");
  await expect(all(page, "dialog"), []);
  await press("o");
  await expect(names(page), ["nest"]);
});

test("panes can be resized and hidden", async (open) => {
  const page = await open(reported("two", "--graphs 0"), "#function=nest");
  const { x, y } = await page.locator(".divider").boundingBox();
  await page.mouse.move(x + 5, y + 50);
  await page.mouse.down();
  await page.mouse.move(400, y + 50);
  await page.mouse.up();
  assert.ok(Math.abs((await page.locator(".divider").boundingBox()).x - 400) < 15);
  await page.keyboard.press("1");
  await expectPanes(page, ["Source"]);
  assert.equal(await page.locator(".divider:visible").count(), 0);
});

test("the page is light or dark as the system is, until it is switched", async (open) => {
  const page = await open(usual());
  const isDark = () => page.evaluate(() =>
    getComputedStyle(document.body).backgroundColor.match(/\d+/g).every((part) => part < 64));
  await expect(isDark, false);
  await page.emulateMedia({ colorScheme: "dark" });
  await expect(isDark, true);
  await page.click("button:text-is('Theme')");
  await expect(isDark, false);
});

test("markup in a name, a command, a source line or a link stays text", async (open) => {
  const page = await open(usual(), `#search=${encodeURIComponent(MARKUP)}`);
  const expectNoImage = () => expect(all(page, "img"), []);
  await expect(names(page), [MARKUP]);
  assert.ok((await page.textContent(".top code")).includes(MARKUP));
  await expectNoImage();
  await page.click(".rows td.function a");
  await expect(all(page, "h1"), [MARKUP]);
  assert.equal(await page.title(), `${MARKUP} · luacpi`);
  await expectNoImage();
  await page.click(".callees a");
  await expect(all(page, ".callers td:first-child"), ["nest", MARKUP]);
  await expect(joined(page, ".source .code"), /<\/script><img src=y> stays text/);
  await expectNoImage();
});

test("a run with no samples shows its counts", async (open) => {
  const short = recorded("short", "--frequency 1", 1);
  for (const folder of [short, recorded("counted", "--collect counts", 1)]) {
    const page = await open(folder, "#search=page.c");
    await expect(joined(page, ".notices dt"), /No cycles/);
    await expect(joined(page, ".frame.function"), /\bnest\b/);
    await expect(all(page, "th.cpi"), []);
    await page.locator(".rows td.function a").first().click();
    await expect(all(page, "h1"), ["nest"]);
    await expect(all(page, ".assembly .cursor .count"), ["10.0k"]);
  }
});

test("a region has its summary and its captures", async (open) => {
  const folder = recorded("region", "--collect regions --region nest", 1);
  const page = await open(folder, "#table=regions");
  await expect(joined(page, ".notices dt"), /Only inside/);
  await expect(joined(page, ".rows td.measure"), /^ns\|instructions\|branches\|allocations/);
  const instructions = await page.locator(".rows td.maximum").nth(1).textContent();
  await page.click(".tabs a:has-text('Captures')");
  await expect(all(page, ".rows td.region"), ["nest"]);
  assert.equal(await page.getAttribute(".rows td.figure-2 span", "title"), instructions);
});

test("a watched function has its annotation and its plot, whatever its name", async (open) => {
  const options = `--collect counts --metric executed --function '*img*' --function leaf`;
  const page = await open(recorded("watched", options, 1), "#table=models&search=img");
  await expect(all(page, ".model h3"), [`${MARKUP}1 call, in program`]);
  await expect(joined(page, ".model td.cost"), /^[\d,]+$/);
  await expect(() => page.locator(".model img").evaluate((image) => image.naturalWidth > 0), true);
});

test("a run with no counts shows its samples", async (open) => {
  const page = await open(recorded("sampled", "--collect samples"));
  await expect(all(page, "th.executed"), []);
  await page.click(".rows a:text-is('divide')");
  await expectPanes(page, ["Assembly", "Source"]);
  await expect(joined(page, ".assembly .cursor .share"), /\d%$/);
  await expect(joined(page, ".excuse"), /nothing was counted/);
});

test("without Graphviz the page lacks only that pane", async (open) => {
  shell("mkdir bare; ln -s \"$(type -P rm)\" bare");
  const page = await open(reported("undrawn", "", "PATH=$PWD/bare"), "#function=nest");
  await expectPanes(page, ["Assembly", "Source"]);
  await expect(joined(page, ".excuse"), /install Graphviz/);
  await sourceRow(page, "call").locator(".line").click();
  await expect(joined(page, ".assembly .row.chosen a"), /leaf/);
});

test("crashes of Graphviz cost only the graph that causes one", async (open) => {
  needs("dot");
  // It dies on the very first graph, and from then on after each one.
  shell(`mkdir flaky; cat >flaky/dot <<EOF
#!/bin/sh
mkdir crashed || sed '/^}/q' | $(type -P dot) "\\$@"
kill -SEGV \\$\\$
EOF
    chmod +x flaky/dot`);
  const folder = reported("crash", "--graphs 20", "PATH=$PWD/flaky:$PATH");
  await expect(joined(await open(folder, "#function=divide"), ".excuse"), /Graphviz failed/);
  await expect(joined(await open(folder, "#function=nest"), ".edge.back text"), /9,980/);
});

test("options leave out source, code and rows, and the page says so", async (open) => {
  const secret = await open(reported("secret", "--no-source"), "#function=divide");
  await expect(joined(secret, ".problem"), /--no-source/);
  await expect(joined(secret, ".source .code"), /^\|+$/);
  const small = await open(reported("small", "--instructions 1"), "#function=nest");
  await expect(joined(small, ".excuse"), /--instructions/);
  const filtered = await open(reported("filtered", "--filter 'calls == 21 and file:find\"page\"'"));
  await expect(names(filtered), ["leaf"]);
  await expect(joined(filtered, ".notices"), /calls == 21/);
});

test("every function of a real run opens, and has its graph", async (open) => {
  needs("dot");
  const page = await open(usual(), "#rows=1000");
  const links = await linksOf(page);
  assert.ok(links.length > 20);
  const broken = await page.evaluate(async (hashes) => {
    const found = [];
    for (const hash of hashes) {
      await new Promise((done) => {
        new MutationObserver(done).observe(document.body, { childList: true });
        location.hash = hash;
      });
      const view = document.querySelector("main");
      const hasNonsense = /\b(NaN|undefined|Infinity)\b/.test(new XMLSerializer()
        .serializeToString(view));
      const isWhole = view.querySelector(".assembly .cursor") && view.querySelector(".block");
      if (hasNonsense || !isWhole) found.push(hash);
    }
    return found;
  }, links);
  assert.deepEqual(broken, []);
});

await runTests(process.argv[2]);
