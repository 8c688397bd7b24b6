// Times the HTML view, and speedscope, on one large profile. See bench/bench_exports.py.
import { createRequire } from "node:module";
import { Tab, launch } from "./browser.mjs";

const browser = await launch();
const tab = await Tab.create(browser);
const { page } = tab;
const milliseconds = {};

async function time(name, action) {
  const start = performance.now();
  await action();
  await tab.settle();
  milliseconds[name] = performance.now() - start;
}

await time("open", () => tab.open("large.html"));
await tab.point(3, 0.3);
await time("hover", () => page.mouse.move(200, 150));
await page.focus("#flame");
await tab.press("Home", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowDown");
await time("zoom", () => tab.press("Enter"));
await time("invert", () => tab.press("i"));
await tab.press("/");
await time("search", () => tab.press("7"));
tab.assertNoProblems();

await tab.open(createRequire(import.meta.url).resolve("speedscope/dist/release/index.html"));
await time("speedscope open", async () => {
  await page.setInputFiles("input[type=file]", "large.folded");
  await page.getByText("Sandwich").waitFor();
});
await time("speedscope invert", async () => {
  await tab.press("3");
  await page.locator("tr td").first().click();
  await page.getByText("Callers").waitFor();
});
console.log(JSON.stringify(milliseconds));
await browser.close();
