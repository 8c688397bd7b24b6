// speedscope reads our trace. See tests/e2e/test_trace_export.py.
import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { after, test } from "node:test";
import { Tab, launch, readJson } from "./browser.mjs";

const browser = await launch();
const tab = await Tab.create(browser, { viewport: { width: 1300, height: 1200 } });
after(() => browser.close());

test("its totals are ours, and it finds no slice unmatched", async () => {
  const { page } = tab;
  const complaints = [];
  page.on("console", (message) => message.type() === "warning" && complaints.push(message.text()));
  await tab.open(createRequire(import.meta.url).resolve("speedscope/dist/release/index.html"));
  await page.setInputFiles("input[type=file]", "trace.json");
  await page.getByText("Sandwich").click();
  await page.keyboard.press("n");
  await page.getByRole("cell", { name: "untouched" }).waitFor();
  const rows = await page.$$eval("tr:has(td)", (found) =>
    found.map((row) => [...row.children].map((cell) => cell.textContent)));
  for (const [name, seconds] of Object.entries(readJson("expected.json"))) {
    const theirs = rows.filter((row) => row[2].split(" ")[0] === name);
    const ours = `${(seconds * 1e3).toFixed(2)}ms`;
    assert.deepEqual(theirs.map((row) => row[0].split(" ")[0]), [ours]);
  }
  assert.deepEqual(complaints.filter((text) => !text.includes("GL")), []);
});
