// The page of examples/motor, as it ran under QEMU. See tests/e2e/test_html_timeline.py.
import assert from "node:assert/strict";
import { after, afterEach, test } from "node:test";
import { Tab, launch, readJson } from "./browser.mjs";

const browser = await launch();
const tab = await Tab.create(browser, { viewport: { width: 1400, height: 1100 } });
const { page } = tab;
afterEach(() => tab.assertNoProblems());
after(() => browser.close());

test("two clicks lead to the priority inversion, and to the code that held the lock", async () => {
  await tab.open("motor.html");
  await page.click("#latencies :text-is('control pass')");
  assert.match(await tab.text("#story"), /Priority inversion: control .* storage .* telemetry/);
  assert.match((await tab.pointInLane("control", 0.5))[1], /mutex settings_lock, held by storage/);
  await page.click("#lane-names :text-is('storage')");
  assert.equal(await tab.text("#selected-name"), "flash_erase_page");
  assert.match(await tab.text("#callers"), /save_settings/);
  assert.match(await tab.text("#source .hottest"), /flash_busy/);
});

test("one click leads to the long critical section, and to its source", async () => {
  await tab.open("motor.html");
  await page.click("#latencies :text-is('measure')");
  assert.match(await tab.text("#story"), /Critical section: .* median_speed/);
  assert.equal(await tab.text("#selected-name"), "median_speed");
  assert.match(await tab.text("#source"), /interrupts_off.*sort.*interrupts_on/s);
});

test("a finding of advise leads to its line, and a function has its size", async () => {
  const { findings: [finding], size } = readJson("motor.json");
  await tab.open("motor.html", "#task=storage");
  await page.click("#findings summary");
  assert.ok((await page.innerText("#findings")).includes(finding.text));
  assert.equal(await tab.text("#selected-name"), finding.function);
  assert.equal(await tab.text("#source .marked .line"), String(finding.line));
  assert.match(await tab.text("#selected-place"), new RegExp(` · ${size} bytes$`));
  assert.equal(await page.innerText("#functions [aria-selected=true] .size"), String(size));
});
