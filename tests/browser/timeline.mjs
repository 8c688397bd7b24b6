// The page's timeline, on the pages that tests/e2e/test_html_timeline.py makes.
import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import { Tab, launch, readJson } from "./browser.mjs";

const browser = await launch();
const tab = await Tab.create(browser, { viewport: { width: 1400, height: 1100 } });
const { page } = tab;
afterEach(() => tab.assertNoProblems());
after(() => browser.close());

// Ten milliseconds, from just before the pass in which the priority inversion comes.
const INVERSION = "#window=0.37,0.38";

const names = async () => (await tab.tableRows()).map((cells) => cells.at(-1));
const lanes = async () => Object.fromEntries(
  (await tab.cells("#lane-names button")).map(([, name, figure]) => [name, figure]));

const formatPercent = (percent) => `${percent.toFixed(percent < 10 ? 2 : 1)}%`;

/** A pair of times from the address, which follows a gesture after a moment. */
async function times(part) {
  while (await page.evaluate("page.address.timer")) await tab.settle();
  const text = new URLSearchParams((await tab.hash()).slice(1)).get(part);
  return text?.split(",").map(Number) ?? null;
}

/** Within a pixel of a window of that length. */
function assertNear(found, wanted, length) {
  assert.ok(found.every((time, i) => Math.abs(time - wanted[i]) < length / 600), `${found}`);
}

/** Every figure of the flame graph, the table, and each function's callers, callees and source. */
function allFigures() {
  // In one visit to the page, which then draws none of the steps.
  return page.$eval("body", (body) => {
    const canvas = body.querySelector("#flame canvas");
    const { x, y, width } = canvas.getBoundingClientRect();
    const { MouseEvent } = body.ownerDocument.defaultView;
    const rows = () => [...body.querySelectorAll("#functions tbody tr:not(.spacer)")];
    const figures = rows().map((row) => row.innerText);
    for (const across of [0.02, 0.3, 0.5, 0.7, 0.98]) {
      for (const clientY of [y + 28, y + 47, y + 66]) {
        canvas.dispatchEvent(new MouseEvent("mousemove", { clientX: x + across * width, clientY }));
        figures.push(body.querySelector("#status").textContent);
      }
    }
    for (let index = 0; index < rows().length; index++) {
      rows()[index].click();
      figures.push(body.querySelector("#details").innerText);
    }
    return figures;
  });
}

test("each task, interrupt, span and value has a lane, which tells its intervals", async () => {
  await tab.open("plant.html", INVERSION);
  assert.deepEqual(Object.keys(await lanes()), ["Load", "CPU", "Samples", "IRQ 5", "SysTick",
    "control", "radio", "logger", "idle", "control pass", "Marks", "error"]);
  assert.equal((await lanes()).radio, "20.0%");
  const told = async (...point) => (await tab.pointInLane(...point)).slice(0, 3);
  assert.deepEqual(await told("control", 0.3),
    ["control", "Blocked on mutex flash_lock, held by logger", "5.54 ms"]);
  assert.deepEqual(await told("logger", 0.3),
    ["logger", "Waiting for the CPU: preempted", "2.00 ms"]);
  assert.deepEqual(await told("logger", 0.1),
    ["logger", "Running", "1.04 ms, of which 1.00 ms on the CPU"]);
  assert.deepEqual(await told("CPU", 0.3), ["radio", "Running", "2.00 ms"]);
  assert.deepEqual(await told("IRQ 5", 0.145), ["IRQ 5", "Interrupt", "40.0 µs"]);
  assert.deepEqual((await told("radio", 0.5))[1], "Blocked on queue packets");
  assert.deepEqual((await told("control pass", 0.3))[1], "Span in control");
  assert.deepEqual((await told("Samples", 0.2751)).join(), "crc,1 sample in radio at " +
    "0.372\u202f751 s,in decode");
  assert.deepEqual((await told("Marks", 0.597))[0], "trigger");
  assert.deepEqual([(await told("error", 0.3))[2], (await told("error", 0.9))[2]], ["11", "12"]);
});

test("a wait for a mutex is red at any zoom, and a gap is drawn as a gap", async () => {
  await tab.open("plant.html");
  const { y } = await page.locator("#lane-names").getByText("control", { exact: true })
    .boundingBox();
  const reds = await page.$eval("#plot canvas", (canvas, top) => {
    const row = top - canvas.getBoundingClientRect().top + 9;
    const { data } = canvas.getContext("2d").getImageData(0, row, canvas.width, 1);
    const columns = Array.from({ length: canvas.width }, (_, x) => x);
    return columns.filter((x) => data[4 * x] > data[4 * x + 1] + 80).map((x) => x / canvas.width);
  }, y);
  assertNear([reds[0], reds.at(-1)], [0.3704, 0.376], 1);

  await tab.open("plant.html", "#window=0.8,0.81");
  for (const lane of ["CPU", "control", "error"]) {
    assert.equal((await tab.pointInLane(lane, 0.7))[0], "Gap");
  }
  assert.match((await tab.pointInLane("logger", 0.43)).join(), /At least/);
});

test("narrowed to a range, a task or a core, every figure is that of such an export", async () => {
  for (const [number, [name, view]] of readJson("parts.json").entries()) {
    await tab.open(`part${number}.html`);
    const wanted = await allFigures();
    assert.match(wanted.join(), /% of .*Callers.*line\(/s);
    await tab.open(`${name}.html`, `#${view}`);
    assert.deepEqual(await allFigures(), wanted, `${name} ${view}`);
  }
});

test("a drag, a click and a task's name narrow the panels, and Back undoes each", async () => {
  await tab.open("plant.html", INVERSION);
  const whole = await tab.tableRows();
  await tab.drag("#plot canvas", [0.1, 0.5], [0.3, 0.5]);
  assertNear(await times("range"), [0.371, 0.373], 0.01);
  assert.deepEqual((await names()).slice(0, 2), ["crc", "flash_erase"]);
  await tab.drag("#plot canvas", [0.3, 0.5], [0.5, 0.5]);
  assertNear(await times("range"), [0.371, 0.375], 0.01);
  await page.click("#lane-names :text-is('logger')");
  assert.deepEqual(await names(), ["flash_erase", "log_task"]);
  await page.fill("#search", "erase");
  assert.match(await tab.text("#matches"), /100.0% of the selected samples/);
  await tab.press("Escape");

  await tab.pointInLane("radio", 0.3);
  await page.mouse.down();
  await page.mouse.up();
  assert.match(await tab.text("#narrowed"), /\(2.00 ms\) · logger · 0 samples/);
  assert.match(await tab.text("#status"), /no samples in this part/);
  await page.selectOption("#task", "radio");
  assert.deepEqual(await tab.cells("#callers button"), [["100.0%", "decode", ""]]);
  await tab.press("Escape");
  assert.deepEqual(await tab.tableRows(), whole);
  for (let step = 0; step < 7; step++) await page.goBack();
  assertNear(await times("range"), [0.371, 0.373], 0.01);
  await page.goBack();
  assert.deepEqual(await tab.tableRows(), whole);
});

test("the wheel zooms from minutes to nanoseconds about the pointer, and drags pan", async () => {
  await tab.open("calls.html");
  assert.equal(await tab.text("#figures-of"), "300 s in sight");
  await tab.pointInLane("CPU", 0.25);
  await page.mouse.wheel(0, -170);
  await page.waitForURL(/window/);
  assertNear(await times("window"), [37.5, 187.5], 300);
  await tab.drag("#axis", [0.5, 0.5], [0.3, 0.5]);
  assertNear(await times("window"), [67.5, 217.5], 300);
  await tab.drag("#overview", [0.1, 0.5], [0.2, 0.5]);
  assertNear(await times("window"), [30, 60], 300);
  await tab.pointInLane("CPU", 0.5);
  await page.mouse.wheel(0, -10000);
  await page.waitForSelector("#figures-of:text-is('20 ns in sight'), b:text-is('20 ns')");
  await tab.press("0");
  assert.equal(await times("window"), null);
});

test("keys zoom, pan, and step through a lane", async () => {
  await tab.open("plant.html", "#window=0,1");
  await tab.press("+", "+");
  await page.press("#lane-names button >> nth=0", "ArrowRight");
  assert.deepEqual(await times("window"), [0.425, 0.675]);
  await tab.press("-", "s");
  assert.deepEqual(await times("range"), [0.3, 0.8]);
  await tab.press(...Array(4).fill("ArrowDown"), ...Array(3).fill("Shift+ArrowRight"));
  assert.deepEqual(await times("range"), [0.3201, 0.32012]);
  assert.match(await tab.text("#timeline-status"), /^SysTick · Interrupt · 20.0 µs/);
  await tab.press("Shift+ArrowLeft", "z");
  assert.deepEqual(await times("window"), [0.310096, 0.310124]);
  await tab.press("Enter");
  assert.match(await tab.text("#narrowed"), /SysTick/);
});

test("latency rows have the command's figures, and a histogram of every case", async () => {
  await tab.open("plant.html");
  const { rows } = readJson("latency.json");
  assert.equal(await page.locator("#latencies tbody tr").count(), rows.length);
  const seconds = (text) => parseFloat(text) * { s: 1, ms: 1e-3, µs: 1e-6 }[text.split(" ")[1]];
  for (const [index, { name, count, wall, worst_at: worstAt }] of rows.entries()) {
    await page.click(`#latency-${index} .name:text-is('${name}')`);
    const [, ...figures] = (await tab.cells("#measures tbody tr"))[0];
    [wall.min, wall.mean, wall.p50, wall.p99, wall.max].forEach((wanted, i) =>
      assert.ok(Math.abs(seconds(figures[i]) / wanted - 1) <= 0.005, `${name} ${figures}`));
    const bins = await page.$$eval("#histogram i", (bars) => bars.map((bar) => bar.title));
    assert.equal(bins.reduce((sum, title) => sum + parseInt(title), 0), count);
    assertNear(await times("range"), [worstAt, worstAt + wall.max], 1e-6);
  }
});

test("a worst case and a late start each come with their story and their profile", async () => {
  await tab.open("plant.html", "#task=idle&function=put");
  await page.click("#latencies :text-is('control pass')");
  assert.match(await tab.text("#story"), /Priority inversion: control .* logger .* radio/);
  assert.equal(await tab.text("#selected-name"), "flash_erase");
  await page.click("#cases :text('latest')");
  await page.reload();
  assert.match(await tab.text("#story"), /3.00 ms late.*Critical section.*save_settings/);
  assert.equal(await tab.text("#selected-name"), "save_settings");
  assert.match((await tab.pointInLane("Samples", 0.5)).join(), /held up for 3.00 ms,in save_set/);
});

test("calls nest below their callers, and a span that never ends says so", async () => {
  await tab.open("calls.html");
  assert.match(await tab.text("#latency-detail"), /1 never ended/);
  assert.ok(await page.isHidden("#flame-panel"));
  await page.click("#latencies :text-is('lex')");
  assert.deepEqual((await tab.pointInLane("Calls in main", 0.5, 1)).slice(0, 3),
    ["lex", "Function in main", "2.00 ms"]);
  assert.equal((await tab.pointInLane("Calls in main", 0.5))[0], "parse");
});

test("each core has a lane, and a task's share is without its interrupts", async () => {
  await tab.open("cores.html");
  assert.deepEqual(await lanes(), {
    "Load": "50.0%", "Core 0": "", "Core 1": "", "IRQ 0 on core 1": "10.0%",
    "IRQ 1 on core 1": "5.00%", "net": "35.0%", "idle": "50.0%", "Marks": "",
  });
  const running = [];
  for (const across of [0.2, 0.45, 0.55, 0.65, 0.75]) {
    running.push((await tab.pointInLane("Core 1", across))[0].slice(0, 5));
  }
  assert.deepEqual(running, ["idle", "net", "IRQ 0", "IRQ 1", "IRQ 0"]);
  assert.equal((await tab.pointInLane("net", 0.2))[1], "Running on core 0");
});

test("the dividers around the timeline move", async () => {
  await tab.open("plant.html");
  const size = async () => Object.values(await page.locator("#plot canvas").boundingBox()).slice(2);
  const [width, height] = await size();
  await tab.drag("[aria-controls=side]", [0.5, 0.5], [-9.5, 0.5]);
  await tab.drag("[aria-controls=timeline-panel]", [0.5, 0.5], [0.5, -9.5]);
  assert.deepEqual(await size(), [width - 100, height - 100]);
  assert.equal((await tab.pointInLane("error", 0.31))[2], "5");
});

test("samples alone give the load over time", async () => {
  await tab.open("phases.html");
  assert.deepEqual(await lanes(), { Load: "62.5%", boot: "50.0%", poll: "12.5%", Samples: "" });
  assert.deepEqual((await tab.pointInLane("Load", 0.2)).slice(2), ["100.0% boot"]);
  assert.deepEqual((await tab.pointInLane("Load", 0.8)).slice(2), ["75.0% [sleep]", "25.0% poll"]);
  assert.ok(await page.isHidden("#side"));
  await tab.open("filtered.html", "#range=0,0.04");
  assert.equal((await lanes()).Load, "25.0%");
  assert.match(await tab.text("#narrowed"), / 10 samples/);
  await tab.open("awkward.html");
  await page.click("#lane-names :text-is('Core 1')");
  assert.match(await tab.text("#narrowed"), /core 1 · 430 samples/);
  await tab.open("plant.html");
  await tab.press("f");
  assert.equal((await lanes()).crc, (await tab.tableRows())[1][0]);
});

test("over a million samples are summed in steps, to which a selection widens", async () => {
  await tab.open("long.html", "#range=7.0005,9.5995");
  assert.match(await tab.text("#timeline-status"), /steps of 2.00 ms/);
  assert.match(await tab.text("#narrowed"), /\(2.60 s\) · 2,600 samples/);
  assert.deepEqual((await tab.tableRows()).map((cells) => [cells.at(-1), cells[0]]),
    readJson("long.json").rows.map(({ name, self }) => [name, formatPercent(self / 26)]));
});

test("a page with no times says why, and still narrows to a task", async () => {
  for (const [name, why] of [["merged", /a merge has no/], ["compared", /a comparison has no/],
    ["untimed", /the capture has no times/]]) {
    await tab.open(`${name}.html`, "#range=1,2&window=x&latency=gone");
    assert.match(await tab.text("#no-times"), why);
    assert.ok(await page.isHidden("#timeline-panel") && await page.isHidden("#narrowed"));
  }
  await page.selectOption("#task", "b");
  assert.deepEqual(await names(), ["send"]);
});

test("names that look like markup stay text, in lanes, stories and the address", async () => {
  const name = readJson("markup.json");
  await tab.open("markup.html");
  assert.equal((await tab.pointInLane(name, 0.5))[2], "-3");
  await page.click("#lane-names button[aria-pressed] >> nth=1");
  await page.click("#latency-0");
  await page.selectOption("#task", name, { force: true });
  await tab.open("markup.html", await tab.hash());
  for (const selector of ["#story", "#latency-0", "#narrowed", "#lane-names"]) {
    assert.ok((await tab.text(selector)).includes(name), selector);
  }
  assert.equal(await page.locator("img").count(), 0);
});

test("the timeline fits a narrow window", async () => {
  await page.setViewportSize({ width: 380, height: 800 });
  await tab.open("plant.html", `${INVERSION}&range=0.371,0.372&task=logger`);
  assert.equal(await page.$eval("html", (root) => root.scrollWidth), 380);
  assert.equal((await tab.pointInLane("CPU", 0.3))[0], "radio");
});
