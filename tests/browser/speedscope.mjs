// speedscope reads our folded stacks. See tests/e2e/test_exports.py.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { after, test } from "node:test";
import { Tab, launch, readJson } from "./browser.mjs";

const browser = await launch();
const tab = await Tab.create(browser, { viewport: { width: 1300, height: 1200 } });
after(() => browser.close());

test("its totals by function are ours", async () => {
  const { page } = tab;
  await tab.open(createRequire(import.meta.url).resolve("speedscope/dist/release/index.html"));
  await page.setInputFiles("input[type=file]", "out.folded");
  await page.getByText("Sandwich").click();
  await page.waitForSelector("tr td");
  const count = (text) => Number(text.split(" ")[0].replaceAll(",", ""));
  const rows = await page.$$eval("tr:has(td)", (found) =>
    found.map((row) => [...row.children].map((cell) => cell.textContent)));
  const theirs = Object.fromEntries(
    rows.map(([total, self, name]) => [name, [count(self), count(total)]]));
  assert.deepEqual(theirs, readJson("expected.json"));
});
