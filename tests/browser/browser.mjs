// Opens pages in headless Chromium, and works the flame graph as a user would.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const PATIENCE_MILLISECONDS = 180000;
const ROW_HEIGHT = 19;

export function launch() {
  const executablePath = process.env.CHROMIUM ??
    execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** What the Python half of a test left in the working folder. */
export function readJson(name) {
  return JSON.parse(readFileSync(name, "utf8"));
}

/** One tab, which notes script errors, dialogs, and any request for more than a local file. */
export class Tab {
  static async create(browser, options = {}) {
    const tab = new Tab();
    tab.problems = [];
    tab.openings = 0;
    tab.page = await browser.newPage({
      viewport: { width: 1300, height: 850 }, reducedMotion: "reduce", offline: true, ...options,
    });
    tab.page.setDefaultTimeout(PATIENCE_MILLISECONDS);
    tab.page.on("pageerror", (error) => tab.problems.push(error.stack));
    tab.page.on("console", (line) => line.type() === "error" && tab.problems.push(line.text()));
    tab.page.on("dialog", (dialog) => {
      tab.problems.push(`dialog: ${dialog.message()}`);
      return dialog.dismiss();
    });
    tab.page.on("request", (request) => {
      if (!request.url().startsWith("file:")) tab.problems.push(`request: ${request.url()}`);
    });
    return tab;
  }

  async open(file, hash = "") {
    // A change of the hash alone would not load the page again, so the query differs too.
    await this.page.goto(`${pathToFileURL(file).href}?${++this.openings}${hash}`);
    await this.settle();
  }

  settle() {
    return this.page.evaluate(
      "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))");
  }

  assertNoProblems() {
    assert.deepEqual(this.problems.splice(0), []);
  }

  hash() {
    return this.page.evaluate("location.hash");
  }

  text(selector) {
    return this.page.textContent(selector);
  }

  /** The text of each child of each element that the selector finds. */
  cells(selector) {
    return this.page.$$eval(selector, (rows) =>
      rows.map((row) => [...row.children].map((cell) => cell.firstChild?.textContent ?? "")));
  }

  tableRows() {
    return this.cells("#functions tbody tr:not(.spacer)");
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  /** Between two points of an element, each as fractions of its width and height. */
  async drag(selector, from, to) {
    const { mouse } = this.page;
    const { x, y, width, height } = await this.page.locator(selector).boundingBox();
    await mouse.move(x + from[0] * width, y + from[1] * height);
    await mouse.down();
    await mouse.move(x + to[0] * width, y + to[1] * height, { steps: 3 });
    await mouse.up();
    await this.settle();
  }

  /** Moves the mouse to a lane of the timeline, a fraction of the way across. Gives the tooltip. */
  async pointInLane(name, across, row = 0) {
    const lane = this.page.locator("#lane-names").getByText(name, { exact: true }).last();
    await lane.scrollIntoViewIfNeeded();
    const { y } = await lane.boundingBox();
    const { x, width } = await this.page.locator("#plot canvas").boundingBox();
    await this.page.mouse.move(x + across * width, y + 9 + row * 17);
    return this.page.$eval("#tooltip", (tooltip) =>
      (tooltip.hidden ? [] : [...tooltip.children].map((line) => line.textContent)));
  }

  /** Moves the mouse to a row of the flame graph, a fraction of the way across. */
  async point(depth, across) {
    const box = await this.page.locator("#flame canvas").boundingBox();
    await this.page.mouse.move(box.x + across * box.width, box.y + (depth + 0.5) * ROW_HEIGHT);
    return this.text("#status");
  }

  async click(depth, across) {
    await this.point(depth, across);
    await this.page.mouse.down();
    await this.page.mouse.up();
  }

  /** Red, green, blue and opacity at such a point, just below the text. */
  colourAt(depth, across) {
    return this.page.$eval("#flame canvas", (canvas, [x, y]) =>
      [...canvas.getContext("2d").getImageData(x * canvas.width, y, 1, 1).data],
    [across, depth * ROW_HEIGHT + ROW_HEIGHT - 4]);
  }
}
