// Takes the manual's pictures of the pages that `make demo` leaves in the current folder.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Tab, launch } from "../tests/browser/browser.mjs";

const WIDTH = 1360;
const browser = await launch();
const tab = await Tab.create(browser, { viewport: { width: WIDTH, height: 1280 } });

/**
 * Saves the page from the top of one element to the bottom of another.
 * @param {string} name
 * @param {string} first
 * @param {string} last
 */
async function save(name, first, last) {
  await tab.page.mouse.move(0, 0);
  await tab.settle();
  const [top, bottom] = await Promise.all([first, last].map((selector) =>
    tab.page.locator(selector).boundingBox()));
  const y = top.y - 3;
  const input = await tab.page.screenshot({
    clip: { x: 10, y, width: WIDTH - 20, height: bottom.y + bottom.height + 3 - y },
  });
  const path = fileURLToPath(new URL(`../docs/images/${name}.png`, import.meta.url));
  writeFileSync(path, execFileSync("pngquant", ["--nofs", "--strip", "-"], { input }));
  tab.assertNoProblems();
}

await tab.open("motor.html");
await tab.page.click("#latencies :text-is('control pass')");
await save("timeline", "#upper", "#upper");

await tab.open("profile.html");
await tab.page.click("#functions tbody tr:not(.spacer) >> nth=1");
await save("flame-graph", "#flame-panel", "#lower");
await browser.close();
