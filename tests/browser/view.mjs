// The HTML view, on the pages that tests/e2e/test_html.py makes.
import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import { Tab, launch, readJson } from "./browser.mjs";

const browser = await launch();
const tab = await Tab.create(browser);
const { page } = tab;
afterEach(() => tab.assertNoProblems());
after(() => browser.close());

const names = async () => (await tab.tableRows()).map((cells) => cells.at(-1));

test("the header has the capture's facts and warnings", async () => {
  await tab.open("small.html");
  assert.equal(await page.title(), "app.elf · fwprof");
  assert.match(await tab.text("#headline"),
    /Samples 10,000Rate 1,000 HzDuration 10.0 s.*3 samples dropped/);
  assert.match(await tab.text("#warnings"), /the timer was stopped/);
  await page.click("#show-facts");
  assert.match(await page.innerText("#facts"), /Identity\s+1234/);
});

test("frames are as wide as their shares, and a click zooms", async () => {
  await tab.open("small.html");
  assert.match(await tab.point(2, 0.69), /^send 70.0% · 7.00 s · 7,000 samples/);
  assert.match(await tab.point(2, 0.71), /^steer 30.0%/);
  assert.match(await tab.point(3, 0.72), /^crc 10.0%.*33.3% of steer/);
  assert.match(await tab.text("#tooltip"), /^crcapp.c:1/);
  assert.match(await tab.point(3, 0.9), /^Click a frame/);

  await tab.click(2, 0.8);
  assert.match(await tab.point(3, 0.32), /^crc 10.0%/);
  assert.match(await tab.point(3, 0.35), /^Click a frame/);
  assert.equal(await tab.text("#selected-name"), "steer");
  await page.click("#reset");
  assert.match(await tab.point(2, 0.1), /^send/);
});

test("inverted, and by task", async () => {
  await tab.open("small.html");
  await page.click("#inverted");
  assert.match(await tab.point(1, 0.69), /^crc 70.0%/);
  assert.match(await tab.point(2, 0.65), /^steer 10.0%/);
  assert.match(await tab.point(3, 0.65), /^main 10.0%/);
  assert.match(await tab.point(4, 0.65), /^Click a frame/);
  await page.click("#by-task");
  assert.match(await tab.point(1, 0.8), /^motor 30.0%/);
  assert.match(await tab.point(2, 0.95), /^crc 10.0%/);
  await page.click("#inverted");
  assert.match(await tab.point(2, 0.8), /^main 30.0%/);
});

test("search marks frames, narrows the table, and counts each stack once", async () => {
  await tab.open("small.html");
  await page.fill("#search", "CRC");
  assert.equal(await tab.text("#matches"), "1 function, on the stack in 70.0% of all samples");
  assert.equal((await tab.colourAt(3, 0.5))[3], 255);
  assert.ok((await tab.colourAt(2, 0.5))[3] < 128);
  await page.fill("#search", "^(crc|send)$");
  assert.equal(await tab.text("#matches"), "2 functions, on the stack in 80.0% of all samples");
  assert.deepEqual(await names(), ["crc", "send"]);
});

test("search ignores stray spaces, reports a broken pattern, and / selects its text", async () => {
  await tab.open("small.html");
  for (const [text, found] of [[" crc  ", ["crc"]], ["crc | send ", ["crc", "send"]]]) {
    await page.fill("#search", text);
    assert.deepEqual(await names(), found);
  }
  await page.fill("#search", "(crc");
  assert.equal(await tab.text("#matches"), "Broken pattern: unterminated group");
  assert.equal((await names()).length, 4);
  await page.fill("#search", "nothing");
  assert.equal(await tab.text("#matches"), "No function matches");
  await tab.press("Enter", "/", "m", "a");
  assert.deepEqual(await names(), ["main"]);
});

test("search lights up frames that are far narrower than a pixel", async () => {
  await tab.open("needle.html");
  assert.match(await tab.point(4, 0.999), /^Click a frame/);
  await page.fill("#search", "needle");
  assert.match(await tab.point(4, 0.998), /^needle <0.01%/);
  assert.equal((await tab.colourAt(4, 0.998))[3], 255);
  await page.fill("#search", "rare$");
  await page.click("#inverted");
  assert.match(await tab.point(3, 0.998), /^rare <0.01%/);
});

test("Back, Forward, reload and a link restore the view", async () => {
  const seen = async () => [await tab.point(2, 0.1), await tab.text("#selected-name"),
    await page.inputValue("#search"), await names(), await tab.text("#status")];
  await tab.open("small.html");
  const views = [await seen()];
  for (const step of [
    () => tab.click(2, 0.8),
    () => page.click("#inverted"),
    () => page.click("th:has-text('Function')"),
    () => tab.press("/", "s", "e", "Tab"),
  ]) {
    await step();
    views.push(await seen());
    assert.notDeepEqual(views.at(-1), views.at(-2));
  }
  await page.waitForURL(/search=se/);
  await page.reload();
  await tab.settle();
  assert.deepEqual(await seen(), views.at(-1));
  for (const view of views.slice(0, -1).reverse()) {
    await page.goBack();
    await tab.settle();
    assert.deepEqual(await seen(), view);
  }
  await page.goForward();
  assert.match(await tab.hash(), /^#function=steer&zoom=main\/steer$/);
  await tab.open("small.html", await tab.hash());
  assert.deepEqual(await seen(), views[1]);

  await tab.open("small.html", "#function=gone&zoom=main/%&sort=?&oldWidths=1&what=ever");
  assert.deepEqual(await seen(), views[0]);
});

test("namesakes, and names with the signs of a path, keep apart in a link", async () => {
  await tab.open("namesakes.html");
  await tab.click(2, 0.9);
  await tab.open("namesakes.html", await tab.hash());
  assert.equal(await tab.text("#selected-place"), "b.c:1");
  assert.match(await tab.point(2, 0.1), /^init 25.0%/);
});

test("names are whole and no column goes, at any width", async () => {
  await tab.open("long-names.html");
  for (const width of [1920, 1300, 1000, 830, 420]) {
    await page.setViewportSize({ width, height: 850 });
    await tab.settle();
    const heads = await page.locator("#functions th:visible").allTextContents();
    assert.deepEqual(heads, ["Change", "By", "Self", "Time", "Total", "Function"]);
    const hidden = await page.$$eval("#functions td", (cells) => cells.filter((cell) => {
      const text = cell.ownerDocument.createRange();
      text.selectNode(cell.firstChild ?? cell);
      const edges = [cell, cell.closest("#functions")].map((box) => box.getBoundingClientRect());
      return edges.some(({ right }) => text.getBoundingClientRect().right > right);
    }).map((cell) => cell.textContent));
    assert.deepEqual(hidden, [], `at ${width}`);
  }
  await page.setViewportSize({ width: 1300, height: 850 });
});

test("dividers move by mouse and by key", async () => {
  await tab.open("small.html");
  const size = async () => [(await page.locator("#table-panel").boundingBox()).width,
    (await page.locator("#flame canvas").boundingBox()).height].map(Math.round);
  const [width, height] = await size();
  await tab.drag("[aria-controls=table-panel]", [0.5, 0.5], [10.5, 0.5]);
  await page.press("[aria-label^='Height of the']:visible", "ArrowDown");
  await tab.settle();
  assert.deepEqual(await size(), [width + 100, height + 24]);
  await page.dblclick("[aria-controls=table-panel]");
  assert.equal((await size())[0], width);
});

test("the table sorts, and leads to callers, callees and source", async () => {
  await tab.open("small.html");
  assert.deepEqual((await tab.tableRows())[0], ["70.0%", "0.90", "7.00 s", "70.0%", "crc"]);
  await page.click("th:has-text('Total')");
  assert.deepEqual(await names(), ["main", "crc", "send", "steer"]);
  await page.click("th:has-text('Function')");
  await page.click("th:has-text('Function')");
  assert.deepEqual(await names(), ["steer", "send", "main", "crc"]);

  assert.deepEqual(await tab.cells("#callers button"),
    [["60.0%", "send", ""], ["10.0%", "steer", ""]]);
  const lines = await page.$$eval("#source tr", (rows) => rows.map((row) => row.innerText));
  assert.ok(lines.includes("50.0%\t50.0%\t3\t    while (n--) sum = mix(sum, *p++);"), lines);
  assert.ok(lines.includes("20.0%\t20.0%\t4\t    return sum; /* <b>done</b> */"), lines);
  assert.ok(lines.includes("50.0%\t50.0%\t1\tint mix(int a, int b) { return a ^ b; }"), lines);
  assert.match(await tab.text("#source .hottest"), /while/);

  await page.click("#callers button:has-text('steer')");
  assert.deepEqual(await tab.cells("#callees button"), [["10.0%", "crc", ""]]);
  assert.match(await tab.text("#source"), /moved.c \(not found/);
});

test("everything works by keyboard", async () => {
  await tab.open("small.html");
  await tab.press(...Array(7).fill("Tab"));
  await tab.press("ArrowDown", "ArrowDown", "ArrowRight");
  assert.match(await tab.text("#status"), /^steer/);
  await tab.press("Enter");
  assert.equal(await tab.text("#selected-name"), "steer");
  assert.ok(await page.isEnabled("#reset"));
  await tab.press("Escape");
  assert.ok(await page.isDisabled("#reset"));
  await tab.press("i", "ArrowDown");
  assert.match(await tab.text("#status"), /^crc 70.0%/);

  await tab.press("/", "s", "Enter");
  assert.equal(await tab.text("#selected-name"), "steer");
  await tab.press("ArrowDown");
  assert.equal(await tab.text("#selected-name"), "send");
  await tab.press("Escape");
  assert.equal((await names()).length, 4);

  await tab.press("Home", ...Array(7).fill("Tab"), "ArrowDown", "Enter");
  assert.equal(await tab.text("#selected-name"), "steer");
});

test("it follows the system's theme, and fits a narrow window", async () => {
  await tab.open("small.html");
  const brightness = async () => (await tab.colourAt(0, 0.5))[0];
  assert.ok(await brightness() > 200);
  await page.emulateMedia({ colorScheme: "dark" });
  await page.waitForSelector("html[data-theme=dark]");
  assert.ok(await brightness() < 100);
  await tab.press("d");
  assert.ok(await brightness() > 200);

  await page.setViewportSize({ width: 380, height: 800 });
  await tab.settle();
  assert.equal(await page.$eval("html", (root) => root.scrollWidth), 380);
  assert.match(await tab.point(2, 0.75), /^steer/);
  await page.setViewportSize({ width: 1300, height: 850 });
  await page.emulateMedia({ colorScheme: "light" });
});

test("the differential graph is red for growth, blue for savings and grey for noise", async () => {
  await tab.open("change.html");
  const redness = async (...point) => {
    const [red, , blue] = await tab.colourAt(...point);
    return red - blue;
  };
  assert.ok(await redness(3, 0.5) > 50);
  assert.ok(await redness(2, 0.9) < -50);
  assert.ok(Math.abs(await redness(3, 0.75)) < 10);
  assert.match(await tab.point(3, 0.5), /^crc .*\+100.0% from 3.00 s · /);
  assert.match(await tab.point(3, 0.75), /^crc .*−0.99% from 1.01 s, within noise/);
  const changes = (await tab.tableRows()).map((cells) => [cells.at(-1), cells[0], cells[1]]);
  assert.deepEqual(changes.filter(([, change]) => change), [
    ["crc", "+2.99 s", "+74.6%"], ["steer", "−2.00 s", "−50.0%"],
    ["legacy", "−500 ms", "gone"]]);
  await page.click("#old-widths");
  assert.match(await tab.point(2, 0.98), /^legacy .*gone/);

  await page.setViewportSize({ width: 1000, height: 850 });
  await tab.settle();
  assert.ok(await page.$eval("#functions", (table) => table.scrollWidth <= table.clientWidth));
  await page.setViewportSize({ width: 1300, height: 850 });
});

test("a long C++ name is brief in lists, and whole where it is selected", async () => {
  await tab.open("template.html");
  assert.deepEqual(await names(), ["app::tree::operator()"]);
  assert.equal(await tab.text("#selected-name"), readJson("template.json"));
  await tab.point(1, 0.5);
  assert.equal(await tab.text("#tooltip b"), readJson("template.json"));
});

test("a profile with calls and no samples shows the calls", async () => {
  await tab.open("calls.html");
  assert.deepEqual(await tab.tableRows(), [["1,234", "crc"], ["", "main"]]);
  assert.deepEqual(await tab.cells("#callers button"), [["", "main", "1,234×"]]);
  assert.doesNotMatch(await page.innerText("body"), /NaN|Infinity|undefined/);
  assert.equal(await tab.text("#callees"), "None counted");
  await page.click("#callers button");
  assert.equal(await tab.text("#callers"), "Not counted");
});

test("timed calls show their longest, and a doubt about short ones", async () => {
  await tab.open("timed.html");
  assert.deepEqual((await tab.tableRows())[0],
    ["100.0%", "300 µs", "100.0%", "100", "7.00 µs", "crc"]);
  assert.match(await tab.text("#functions [aria-selected=true]"), /too short/);
  assert.match(await page.innerText("#details"), /too short to time.*Whole calls were timed/s);
  for (const across of [380, 1300]) {
    await page.setViewportSize({ width: across, height: 850 });
    await tab.settle();
    const inSight = await page.$$eval("#functions .doubt", (marks) => marks.map((mark) => {
      mark.scrollIntoView();
      const { x, y, width, height } = mark.getBoundingClientRect();
      return mark.ownerDocument.elementFromPoint(x + width - 1, y + height / 2) === mark;
    }));
    assert.deepEqual(inSight, [true, true]);
  }
});

test("a filtered page says what it shows", async () => {
  await tab.open("filtered.html");
  assert.equal(await page.innerText("#notes"), "Only task motor: 30.0% of the capture.");
  assert.match(await page.title(), /filtered/);
  await tab.open("small.html");
  assert.ok(await page.isHidden("#notes"));
});

test("a capture with stacks and one without are compared by function", async () => {
  await tab.open("from-flat.html");
  assert.match(await page.innerText("#notes"), /older capture has no call stacks/);
  assert.match(await tab.point(1, 0.5), /^crc 70.0%.* 0% from 7.00 s/);
  assert.match(await tab.point(1, 0.8), /^steer .*−50.0% from 4.00 s/);
  assert.match(await tab.point(2, 0.5), /^Click a frame/);
  await tab.open("to-flat.html");
  assert.match(await page.innerText("#notes"), /newer capture has no call stacks/);
  assert.match(await tab.point(1, 0.5), /^crc .* 0% from 7.00 s/);
});

test("sleep is no task's, as in the report", async () => {
  await tab.open("sleepy.html");
  assert.match(await tab.point(1, 0.5), /^idle 80.0%/);
  await page.click("#by-task");
  assert.match(await tab.point(1, 0.5), /^\[sleep\] 70.0%/);
  assert.match(await tab.point(1, 0.8), /^net 20.0%/);
  assert.match(await tab.point(1, 0.95), /^idle 10.0%/);
  assert.match(await tab.point(3, 0.5), /^wait 70.0%/);
});

test("with 100,000 stacks, the figures hold and the work follows the screen", async () => {
  await tab.open("large.html");
  const { hottest, count } = readJson("large.json");
  assert.ok(await page.locator("*").count() < 2000);
  assert.ok(await page.evaluate("page.flame.painter.rows.flat().length") < 10000);
  await page.click("#inverted");
  await page.focus("#flame");
  await tab.press("Home", "ArrowDown");
  assert.match(await tab.text("#status"), new RegExp(`^${hottest} .* ${count} samples`));
  await page.focus("#functions table");
  await tab.press("End");
  assert.equal((await names()).at(-1), await tab.text("#selected-name"));
});
