// Opens the reports of real builds in headless Chromium. SLUICE names the executable, and CHROMIUM the browser.
import Ajv from "ajv/dist/2020.js";
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import puppeteer from "puppeteer-core";

const root = fileURLToPath(new URL("../../..", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "sluice-page-"));
const views = "summary source loops area memories system schedule timeline floorplan advice".split(" ");

const browser = await puppeteer.launch({
  executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
  // Chromium has no sandbox for root, as which containers run tests.
  args: process.getuid() === 0 ? ["--no-sandbox"] : [],
  defaultViewport: { width: 1280, height: 720 },
  pipe: true,
});

after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

function sluice(...words) {
  const env = { ...process.env, PATH: `${process.env.PATH}:${join(root, ".venv/bin")}` };
  return execFileSync(process.env.SLUICE ?? join(root, "target/debug/sluice"), words, { cwd: scratch, encoding: "utf8", env });
}

function build(source, name, ...options) {
  sluice("build", source, "-o", name, ...options);
  return join(scratch, name);
}

/** Runs `act` on a build's page, which must log nothing and fetch nothing. */
async function visit(folder, act) {
  const [page, faults] = [await browser.newPage(), []];
  const address = pathToFileURL(join(folder, "reports/report.html")).href;
  page.on("console", (message) => faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => [address, "data:,"].includes(request.url().split("#")[0]) || faults.push(request.url()));
  await page.goto(address);
  await act(page);
  await page.close();
  assert.deepEqual(faults, []);
}

const text = (page, selector) => page.$eval(selector, (found) => found.innerText ?? found.textContent);
const shown = (page) => page.evaluate(() => document.body.dataset.view);
const open = (page, view) => page.click(`nav a[href="#${view}"]`);

async function openEachView(page) {
  for (const view of views) {
    await open(page, view);
    assert.equal(await shown(page), view);
    const overflow = await page.$eval(`#${view}`, (section) => section.scrollWidth - section.clientWidth);
    assert.equal(overflow, 0, `${view} is wider than a laptop's window`);
  }
  const dangling = () =>
    [...document.querySelectorAll("a[href]")]
      .map((link) => link.getAttribute("href"))
      .filter((href) => !document.getElementById(href.slice(1)));
  assert.deepEqual(await page.evaluate(dangling), []);
}

const tourSource = join(root, "tests/report/tour.cl");
const tour = build(tourSource, "tour", "--advise");
const lineOf = (words) => readFileSync(tourSource, "utf8").split("\n").findIndex((line) => line.includes(words)) + 1;

test("each view of a build says what it should", () =>
  visit(tour, async (page) => {
    await openEachView(page);
    const expected = {
      summary: /Fits[^]*needs level from the one before[^]*array table/,
      loops: /Why the loop at line \d+ has II[^]*level = faded[^]*Cure/,
      area: /RAM blocks[^]*Every RAM, queue and delay line[^]*array table/,
      memories: /10 banks[^]*load, line/,
      system: /load picks[^]*scores/,
      schedule: /10 × read table/,
      advice: /\+\s+#pragma ivdep array\(totals\)[^]*promise[^]*II \d+ → II 1\b/,
    };
    for (const [view, pattern] of Object.entries(expected)) {
      await open(page, view);
      assert.match(await text(page, `#${view}`), pattern);
    }
  }));

test("a row leads to its line, the line to the row, and Back to the line", () =>
  visit(tour, async (page) => {
    const line = `f0-${lineOf("float table")}`;
    await open(page, "memories");
    await page.click(`#memories tr a[href="#${line}"]`);
    assert.match(await text(page, ".line.selected"), /float table/);
    await open(page, "summary");
    await page.click("#became a::-p-text(Memories)");
    assert.equal(await shown(page), "memories");
    assert.match(await text(page, "#memories .selected"), /table/);
    await page.goBack();
    assert.equal(await shown(page), "summary");
  }));

test("every row and node is reached from its line", () =>
  visit(tour, async (page) => {
    const unreached = () =>
      [...document.querySelectorAll("[data-at]:not([data-at=''])")].flatMap((item) => {
        document.querySelector(`#${item.dataset.at.split(" ")[0]} a`).click();
        document.querySelector(`#became a[href="#${item.id}"]`)?.click();
        return item.matches(".selected") && item.checkVisibility() ? [] : [item.dataset.what];
      });
    assert.ok((await page.$$("[data-at]")).length > 50);
    assert.deepEqual(await page.evaluate(unreached), []);
  }));

test("the keyboard opens views, moves through lines and sorts", () =>
  visit(tour, async (page) => {
    await page.keyboard.press("3");
    assert.equal(await shown(page), "loops");
    await page.focus("#loops th:nth-child(4) button");
    await page.keyboard.press("Enter");
    assert.match(await text(page, "#loops tbody tr"), /scatter/);
    await page.focus(`#f0-${lineOf("float faded")} a`);
    await page.keyboard.press("ArrowDown");
    assert.match(await text(page, ".line.selected"), /level = faded/);
    await page.keyboard.press("Enter");
    assert.ok(await page.evaluate(() => document.activeElement.matches("#became a")));
  }));

test("the page follows the system's light or dark, and its own switch", () =>
  visit(tour, async (page) => {
    const paper = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const light = await paper();
    await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
    assert.notEqual(await paper(), light);
    await page.click("#theme");
    assert.equal(await paper(), light);
  }));

test("markup in a comment, a name or a file name stays text", () => {
  const markup = `</script></style><img src=x onerror="console.log(1)"><!--`;
  const source = join(scratch, "<img src=x onerror=console.log(2)>&amp;.cl");
  writeFileSync(source, `__kernel void $script(__global int *a$b) { // ${markup}\n  a$b[0] = 1; /* ${markup} */\n}\n`);
  return visit(build(source, "markup"), async (page) => {
    await openEachView(page);
    await page.click("#f0-2 a");
    assert.equal((await page.$$("img")).length, 0);
    assert.ok((await text(page, "#f0-1")).includes(markup));
    assert.equal(await text(page, ".file h2"), "<img src=x onerror=console.log(2)>&amp;.cl");
    assert.match(await text(page, "#became"), /a\$b/);
  });
});

test("a full bank is on the first screen", () =>
  visit(build(join(root, "tests/report/copy.cl"), "copy", "--clock", "300"), async (page) => {
    assert.match(await text(page, "#summary table"), /Memory bandwidth[^]*128.0 bytes a cycle[^]*at most 64.0/);
  }));

test("each kind of edit is tried, and only the best way to rewrite a line is shown", () =>
  visit(build(join(root, "tests/report/cures.cl"), "cures", "--advise"), async (page) => {
    await open(page, "advice");
    const cards = await page.$$eval("#advice .card", (all) => all.map((card) => card.innerText));
    const count = (pattern) => cards.filter((card) => pattern.test(card)).length;
    assert.equal(count(/-\s+#pragma ii 4[^]*II 4 → II 1/), 1);
    assert.equal(count(/\+ -ffp-reassociate[^]*rounded[^]*→ II 1/), 1);
    assert.equal(count(/\+\s+#pragma unroll/), 1);
    assert.equal(count(/\(\(register\)\) uchar marks[^]*II 2 → II 1/), 1);
    assert.equal(count(/pairs\[1024\]/), 1);
    assert.equal(count(/\+\s+int pairs\[1024\][^]*II 2 → II 1/), 1);
  }));

test("lasting state is on the first screen", () =>
  visit(build(join(root, "crates/sluice/tests/cxx/filter.cl"), "lasting"), async (page) => {
    assert.match(await text(page, "#summary"), /lasts between launches\s+last, line 3: registers\s+seen, line 4: 2 banks of block RAM/);
  }));

test("a profile fills the timeline, the margin and the graph", () => {
  const example = join(root, "examples/vector_add");
  const folder = build(join(example, "vector_add.cl"), "profiled");
  sluice("exec", "--profile", "run.json", "--", "make", "-C", example, `BUILD=${join(scratch, "host")}`, "run");
  sluice("report", folder, "--profile", "run.json");
  return visit(folder, async (page) => {
    assert.match(await text(page, "#summary"), /In simulation/);
    await openEachView(page);
    await open(page, "system");
    assert.match(await text(page, "#system"), /stalls \d+%/);
    await open(page, "timeline");
    assert.match(await text(page, "#timeline"), /Launch 1, vector_add[^]*working[^]*Occupancy/);
    assert.match(await text(page, "#files"), /\d+%/);
  });
});

test("routing fills the floorplan, and puts its area beside the estimate", { skip: !process.env.SLOW }, () => {
  const folder = build(join(root, "tests/report/systolic.cl"), "routed", "-DSIDE=2", "--board", "ecp5-ddr");
  sluice("synth", folder, "--route");
  return visit(folder, async (page) => {
    assert.match(await text(page, "#summary"), /after routing[^]*Synthesised/);
    await openEachView(page);
    assert.equal((await page.$$(".chip .unit")).length, 6);
    await open(page, "floorplan");
    assert.match(await text(page, "#floorplan"), /Neighbours are [\d.]+ tiles apart[^]*each channel[^]*across/);
    assert.ok((await page.$$("#floorplan tbody tr")).length > 0);
    assert.deepEqual(await page.$$("#floorplan .place:not([href])"), []);
  });
});

test("an array of kernels is one row, and its page stays small", () => {
  const side = process.env.SLOW ? 32 : 6;
  const folder = build(join(root, "tests/report/systolic.cl"), "systolic", `-DSIDE=${side}`);
  assert.ok(statSync(join(folder, "reports/report.html")).size < 1e6);
  return visit(folder, async (page) => {
    assert.ok((await text(page, "#summary")).includes(`autorun × ${(side * side).toLocaleString("en")}`));
    await page.click("#summary a::-p-text(On the chip)");
    assert.equal((await page.$$("#floorplan .regions:not(.plain) rect")).length, side * side);
    await openEachView(page);
  });
});

test("report.json meets the published schema", () => {
  const read = (path) => JSON.parse(readFileSync(path, "utf8"));
  const meets = new Ajv({ validateFormats: false }).compile(read(join(root, "docs/report.schema.json")));
  const report = read(join(tour, "reports/report.json"));
  assert.ok(meets(report), JSON.stringify(meets.errors));
  assert.ok(!meets({ ...report, loops: [{ kernel: "score" }] }));
});
