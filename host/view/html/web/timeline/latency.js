// The latency panel: its rows, and the figures, histogram and story of the chosen one.
/* exported LatencyPanel */
"use strict";

const BINS_IN_ROW = 18;
const BINS_IN_DETAIL = 56;
const MOST_FUNCTION_ROWS = 100;
const STATISTICS = /** @type {const} */ (["min", "mean", "median", "p99", "max"]);
const MEASURE_HINTS = {
  Wall: "From its beginning to its end",
  CPU: "Without interrupts and other tasks",
  Wait: "From being woken until it ran",
  Period: "From one beginning to the next",
};

class LatencyPanel {
  /**
   * @param {LatencyRow[]} rows
   * @param {Samples} samples
   * @param {Go} go
   */
  constructor(rows, samples, go) {
    this.samples = samples;
    this.rows = rows;
    this.go = go;
    this.keys = makeKeys(rows.map(({ kind, name }) => `${kind}:${name}`));
    /** @type {Map<number, HTMLElement>} By row. */
    this.lines = new Map();
    this.chosen = -1;
    find("#latency-panel").hidden = !rows.length;
    onKeys(find("#latencies table"), {
      ArrowUp: () => this.step(-1),
      ArrowDown: () => this.step(1),
      Enter: () => this.step(0),
    });
  }

  /** @param {boolean[] | null} matches By routine. Functions are many, so a search narrows them. */
  list(matches) {
    const found = new Set(profile.routines.flatMap(({ name }, i) => (matches?.[i] ? name : [])));
    let functions = 0;
    this.lines = new Map(this.rows.flatMap(({ kind, name }, index) => {
      const isLeftOut = kind === "function" && index !== this.chosen &&
        ((matches && !found.has(name)) || ++functions > MOST_FUNCTION_ROWS);
      return isLeftOut ? [] : [[index, this.makeLine(index)]];
    }));
    find("#latencies tbody").replaceChildren(...this.lines.values());
    find("#latencies .note").textContent = functions > MOST_FUNCTION_ROWS
      ? `Search to see the other ${formatCount(functions - MOST_FUNCTION_ROWS)} functions.` : "";
  }

  /** @param {number} index */
  makeLine(index) {
    const { kind, name, handler, measures, latest } = this.rows[index];
    const wall = measures.at(0);
    const title = make("td", "", make("span", "name", briefName(name)),
      make("span", "place", kind === "interrupt" ? handler || kind : kind));
    title.title = name;
    const late = make("td", "number late", latest ? formatDuration(latest.to - latest.from) : "");
    const cells = wall ? [
      make("td", "", makeHistogram(wall, BINS_IN_ROW)),
      ...[wall.median, wall.max].map((time) => make("td", "number", formatDuration(time))), late,
    ] : [Object.assign(make("td", "worse", "never seen whole"), { colSpan: 4 })];
    const line = make("tr", "", title, ...cells);
    line.id = `latency-${index}`;
    line.setAttribute("aria-selected", String(index === this.chosen));
    line.addEventListener("click", ({ target }) => this.jump(index, target === late));
    return line;
  }

  /** @param {number} rows */
  step(rows) {
    const listed = [...this.lines.keys()];
    const position = clamp(listed.indexOf(this.chosen) + rows, 0, listed.length - 1);
    this.jump(listed[position], false, "latency keys");
  }

  /**
   * Shows a case in the timeline, and narrows the profile to it and to nothing else.
   * @param {number} index
   * @param {boolean} toLatest
   */
  jump(index, toLatest, gesture = "") {
    const { longest, latest } = this.rows[index];
    const found = (toLatest && latest) || longest;
    const range = found && this.samples.withLate(found);
    this.go({
      latency: this.keys[index], case: found && found === latest ? "latest" : "",
      ...(range && { ...WHOLE_CAPTURE, range: rangeText(range), window: windowAround(range) }),
      function: "", zoom: "",
    }, gesture);
  }

  /**
   * Gives the chosen row: the first, until the view names one.
   * @param {View} view
   */
  show(view) {
    this.lines.get(this.chosen)?.setAttribute("aria-selected", "false");
    const index = (this.chosen = Math.max(0, this.keys.indexOf(view.latency)));
    const row = this.rows.at(index);
    find("#latency-detail").hidden = !row;
    find("#latencies table").setAttribute("aria-activedescendant", `latency-${index}`);
    if (!row) return null;
    const isLatest = Boolean(view.case && row.latest);
    const focused = [...find("#cases").children].findIndex((button) => button.matches(":focus"));
    find("#cases").replaceChildren(...[row.longest, row.latest].flatMap((found, late) => {
      const button = make("button", "", late ? "Show latest start" : "Show longest");
      const isShown = Boolean(view.latency) && Boolean(late) === isLatest;
      button.setAttribute("aria-pressed", String(isShown));
      button.addEventListener("click", () => this.jump(index, Boolean(late)));
      return found ? button : [];
    }));
    find("#cases").querySelectorAll("button")[focused]?.focus();
    this.showStory(row, isLatest ? row.latest : row.longest);
    this.showMeasures(row, isLatest ? "Period" : "Wall");
    find("#latency-detail").scrollTop = 0;
    const line = this.lines.get(index);
    const { offsetTop = 0, offsetHeight = 0 } = line ?? {};
    line?.setAttribute("aria-selected", "true");
    scrollInto(find("#latencies"), offsetTop - offsetHeight, 2 * offsetHeight);
    return row;
  }

  /**
   * @param {LatencyRow} row
   * @param {Case | undefined} found
   */
  showStory({ kind, name, count, neverEnded, endedTwice }, found) {
    const untold = `For the story, run fwprof latency --worst ${kind}:${name}`;
    const lines = found?.story.length === 0 ? [untold] : found?.story ?? [];
    find("#story").replaceChildren(...lines.map((line) =>
      make("li", /^ +\d+% /.test(line) ? "stack" : "", line)));
    const faults = [neverEnded && `${formatCount(neverEnded)} never ended`,
      endedTwice && `${formatCount(endedTwice)} ended twice`].filter(Boolean);
    find("#case-count").replaceChildren(formatAmount(count, "case"),
      ...faults.map((fault) => make("span", "worse", `, ${fault}`)));
  }

  /**
   * @param {LatencyRow} row
   * @param {Measure["name"]} first The one whose histogram is shown, until another is clicked.
   */
  showMeasures({ measures }, first) {
    const draw = (/** @type {Measure} */ measure) => {
      buttons.forEach((button, i) =>
        button.setAttribute("aria-pressed", String(measures[i] === measure)));
      find("#histogram").replaceChildren(makeHistogram(measure, BINS_IN_DETAIL),
        make("span", "", formatDuration(measure.min)),
        make("span", "", `${measure.name}, on log scales`),
        make("span", "", formatDuration(measure.max)));
    };
    const buttons = measures.map((measure) => {
      const button = make("button", "", measure.name);
      button.title = MEASURE_HINTS[measure.name];
      button.addEventListener("click", () => draw(measure));
      return button;
    });
    find("#measures tbody").replaceChildren(...measures.map((measure, i) => make("tr", "",
      make("th", "", buttons[i]),
      ...STATISTICS.map((key) => make("td", "number", formatDuration(measure[key]))))));
    find("#measures").hidden = find("#histogram").hidden = !measures.length;
    if (measures.length) draw(measures.find(({ name }) => name === first) ?? measures[0]);
  }
}
