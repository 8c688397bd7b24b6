// Names that look like markup stay text in the HTML view. See tests/e2e/test_hostile_names.py.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { Tab, launch, readJson } from "./browser.mjs";

const browser = await launch();
const tab = await Tab.create(browser);
const { page } = tab;
const names = readJson("names.json");
after(() => browser.close());

test("each name is shown as it is, wherever it appears", async () => {
  await tab.open("names.html");
  await page.click("#show-facts");
  const rows = await tab.tableRows();
  assert.deepEqual(rows.map((cells) => cells.at(-1)), [...names, "main"]);
  await page.focus("#functions table");
  for (const name of names) {
    assert.equal(await tab.text("#selected-name"), name);
    assert.ok((await tab.text("#source")).includes(`${name.split(/[/\\]/).at(-1)}.c`));
    assert.ok((await tab.text("#warnings")).includes(name));
    await tab.press("ArrowDown");
  }
  assert.deepEqual((await tab.cells("#callees button")).map((cells) => cells[1]), names);

  await tab.press("t");
  await page.focus("#flame");
  await tab.press("Home", "ArrowDown");
  for (const name of names) {
    assert.equal(await tab.text("#status b"), name);
    await tab.press("ArrowRight");
  }
  await tab.point(1, 0.01);
  assert.equal(await tab.text("#tooltip b"), names[0]);
  assert.equal(await page.locator("img").count(), 0);
  tab.assertNoProblems();
});
