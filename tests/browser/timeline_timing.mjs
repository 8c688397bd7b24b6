// Times the page's timeline on one large capture. See bench/bench_page.py.
import { Tab, launch } from "./browser.mjs";

const REPEATS = 9;
const browser = await launch();
const tab = await Tab.create(browser, { viewport: { width: 1400, height: 1100 } });
const { page } = tab;
const session = await page.context().newCDPSession(page);
await session.send("Performance.enable", { timeDomain: "threadTicks" });
const results = {};

async function metric(wanted) {
  const { metrics } = await session.send("Performance.getMetrics");
  return metrics.find(({ name }) => name === wanted).value;
}

/** Notes the median CPU time of the page's thread, from an action to its drawn frame. */
async function time(name, action, repeats = REPEATS) {
  const times = [];
  for (let turn = 0; turn < repeats; turn++) {
    const before = await metric("ThreadTime");
    await action(turn);
    await tab.settle();
    times.push(1000 * (await metric("ThreadTime") - before));
  }
  results[name] = times.sort((a, b) => a - b)[Math.floor(repeats / 2)];
}

await time("Open", () => tab.open(process.argv[2]), 1);
const { x, y, width } = await page.locator("#plot canvas").boundingBox();
await time("Hover", (turn) => page.mouse.move(x + 50 * turn, y + 50));
await tab.press("+");
await page.focus("#lane-names button");
await time("Pan, with half in sight", (turn) => tab.press(turn % 2 ? "ArrowLeft" : "ArrowRight"));
await page.mouse.move(x + 5, y + 50);
await page.mouse.down();
await time("Drag a selection over half", (turn) => page.mouse.move(x + width - 5 * turn, y + 50));
await page.mouse.up();
await time("Jump to a worst case", (turn) => page.click(`#latency-${turn % 3}`));
await page.focus("#lane-names button");
await time("Pan, close up", () => tab.press("ArrowRight"));
tab.assertNoProblems();
console.log(JSON.stringify(results));
await browser.close();
