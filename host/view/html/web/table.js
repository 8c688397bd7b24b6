// The sortable table of functions. Only the rows in sight exist as elements.
/* exported FunctionTable, toneOfChange */
"use strict";

const TABLE_ROW_HEIGHT = 24;
const SPARE_ROWS = 8;
const STACKED_ROW_HEIGHT = 42;
const CELL_PADDING = 18;
// In letters: what names get unasked, and what they get at the least before rows take two lines.
const ROOMY_NAMES = 44;
const NARROWEST_NAMES = 28;

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} hint
 * @property {string} style A class. Text columns first sort upward, and numbers downward.
 * @property {(routine: Routine) => number | string} value
 * @property {(routine: Routine) => string} text
 * @property {(routine: Routine) => string} [tone] One more class for the cell.
 */

/** @param {Pick<Routine, "self" | "oldSelf" | "withinNoise">} routine */
function toneOfChange({ self, oldSelf = 0, withinNoise }) {
  if (withinNoise || self === oldSelf) return "quiet";
  return self > oldSelf ? "worse" : "better";
}

/** @returns {Column[]} */
function changeColumns() {
  const difference = (/** @type {Routine} */ r) => r.self - (r.oldSelf ?? 0);
  const signed = (/** @type {number} */ d) => (d < 0 ? "−" : "+") + formatTime(Math.abs(d));
  return [
    { title: "Change", hint: "In its own cost; ~ marks a change within sampling noise",
      style: "number", tone: toneOfChange,
      // The clear changes come first, whichever way they go.
      value: (r) => Math.abs(difference(r)) * (r.withinNoise ? Number.EPSILON : 1),
      text: (r) => (difference(r) ? (r.withinNoise ? "~ " : "") + signed(difference(r)) : "") },
    { title: "By", hint: "The change, against its own cost before", style: "number",
      value: (r) => difference(r) / Math.max(r.oldSelf ?? 0, Number.EPSILON), tone: toneOfChange,
      text: (r) => (difference(r) ? formatChange(r.oldSelf ?? 0, r.self) : "") },
  ];
}

/**
 * The 95% margin of a weight, as a share, by the rule of summary_margin in profile/summary.c.
 * @param {number} weight
 */
function marginOf(weight) {
  const count = profile.total / profile.sampleWeight + 4;
  const share = (weight / profile.sampleWeight + 2) / count;
  return 1.96 * Math.sqrt((share * (1 - share)) / count);
}

/** @returns {Column[]} */
function tableColumns() {
  const estimated = profile.totals === "estimated";
  /** @type {[unknown, ...Column[]][]} Each group follows the condition for showing it. */
  const groups = [
    [profile.old, ...changeColumns()],
    [profile.total,
      { title: "Self", hint: "The share spent in its own code", style: "number bar",
        value: (r) => r.self, text: (r) => (r.self ? formatShare(r.self) : "") }],
    [profile.total && profile.sampleWeight && !profile.old,
      { title: "±", hint: "The 95% margin of error of Self", style: "number quiet",
        value: (r) => marginOf(r.self),
        text: (r) => (r.self ? (100 * marginOf(r.self)).toFixed(2) : "") }],
    [profile.total,
      { title: profile.rate ? "Time" : "Count", hint: "Spent in its own code", style: "number",
        value: (r) => r.self, text: (r) => (r.self ? formatTime(r.self) : "") }],
    [profile.total && profile.totals !== "unknown",
      { title: "Total", style: "number bar",
        hint: estimated ? "With its callees, estimated from call counts" : "With its callees",
        value: (r) => r.total,
        text: (r) => (r.total ? (estimated ? "~" : "") + formatShare(r.total) : "") }],
    [profile.hasCalls,
      { title: "Calls", hint: "How often it was called", style: "number",
        value: (r) => r.calls, text: (r) => (r.calls ? formatCount(r.calls) : "") }],
    [profile.hasCallTimes,
      { title: "Longest", hint: "Its longest call", style: "number",
        value: (r) => r.longest, text: (r) => (r.longest ? formatTime(r.longest) : "") }],
    [!profile.old && profile.routines.some(({ size }) => size),
      { title: "Size", hint: "Of its code, in bytes", style: "number quiet size",
        value: (r) => r.size ?? 0, text: (r) => (r.size ? formatCount(r.size) : "") }],
    [true,
      { title: "Function", hint: "", style: "text name", value: (r) => r.name,
        text: (r) => briefName(r.name) }],
  ];
  return groups.flatMap(([shown, ...columns]) => (shown ? columns : []));
}

class FunctionTable {
  /** @param {Go} go */
  constructor(go) {
    this.go = go;
    this.scroller = find("#functions");
    this.table = find("#functions table");
    /** @type {Column[]} */
    this.columns = [];
    /** @type {HTMLElement[]} */
    this.heads = [];
    /** @type {number[]} By column. */
    this.largest = [];
    /** @type {number[]} */
    this.sorted = [];
    /** @type {number[]} */
    this.shown = [];
    /** @type {boolean[] | null} */
    this.matches = null;
    this.selected = NO_ROUTINE;
    this.order = "";
    this.rowHeight = TABLE_ROW_HEIGHT;
    /** Below this width, each name has a line of its own above its figures. */
    this.narrowest = 0;
    /** What the column of sizes takes. It alone gives way to the names. */
    this.sizesWidth = 0;

    this.read();
    const page = () => Math.floor(this.scroller.clientHeight / this.rowHeight) - 2;
    onKeys(this.table, {
      ArrowUp: () => this.step(-1),
      ArrowDown: () => this.step(1),
      PageUp: () => this.step(-page()),
      PageDown: () => this.step(page()),
      Home: () => this.step(-Infinity),
      End: () => this.step(Infinity),
    });
    this.scroller.addEventListener("scroll", () => this.render());
    new ResizeObserver(() => this.fit()).observe(this.scroller);
  }

  /** Takes the profile's figures, at first and each time that they change. `sortBy` shows them. */
  read() {
    this.columns = tableColumns();
    this.largest = this.columns.map(({ value }) =>
      profile.routines.reduce((most, routine) => Math.max(most, Number(value(routine))), 0));
    const countsOnly = profile.hasCalls && !profile.total;
    this.sorted = profile.routines.flatMap((routine, index) => {
      const { kind, self, total, calls, oldSelf } = routine;
      return kind !== "task" && (self || total || calls || oldSelf || countsOnly) ? index : [];
    });
    this.heads = this.columns.map((column) => this.makeHead(column));
    find("#functions thead tr").replaceChildren(...this.heads);
    this.measure();
  }

  /** @param {Column} column */
  makeHead({ title, hint, style }) {
    const button = make("button", "", title);
    button.title = hint;
    button.addEventListener("click", () => this.go({
      sort: this.order === title ? `-${title}` : title, function: routineKey(this.selected) ?? "",
    }));
    return make("th", style, button);
  }

  /** Figures get the width that they need, names the rest, and the panel asks for enough. */
  measure() {
    const ruler = /** @type {CanvasRenderingContext2D} */ (make("canvas", "").getContext("2d"));
    const style = getComputedStyle(this.table);
    const widthOf = (/** @type {string} */ text, /** @type {string} */ font) => {
      ruler.font = font;
      return Math.ceil(ruler.measureText(text).width);
    };
    const longest = this.columns.map(({ text }) => this.sorted.reduce((best, routine) => {
      const cell = text(profile.routines[routine]);
      return cell.length > best.length ? cell : best;
    }, ""));
    const widths = this.columns.slice(0, -1).map(({ title }, index) => CELL_PADDING + Math.max(
      widthOf(longest[index], `13px ${style.fontFamily}`),
      widthOf(`${title}▾`, `600 13px ${style.fontFamily}`)));
    const needed = widths.filter((_, index) => !this.columns[index].style.includes("size"));
    const figures = needed.reduce((sum, width) => sum + width, 2 * CELL_PADDING);
    this.sizesWidth = widths[needed.length] ?? 0;
    const names = (/** @type {number} */ letters) =>
      widthOf("m".repeat(Math.min(letters, longest[widths.length].length)),
        `12px ${style.getPropertyValue("--mono")}`);
    this.narrowest = figures + names(NARROWEST_NAMES);
    const panel = find("#table-panel").style;
    panel.setProperty("--figures", widths.map((width) => `${width}px`).join(" "));
    panel.setProperty("--fewer-figures", needed.map((width) => `${width}px`).join(" "));
    // Once only, so that the panels keep still while a range is dragged.
    if (panel.getPropertyValue("--wanted")) return;
    panel.setProperty("--wanted", `${figures + names(ROOMY_NAMES)}px`);
  }

  /** @param {string} order As in a View. */
  sortBy(order) {
    const index = Math.max(0, this.columns.findIndex(({ title }) => order.endsWith(title)));
    const { title, value, style } = this.columns[index];
    const isReversed = order === `-${title}`;
    const ascending = style.includes("text") !== isReversed;
    this.order = isReversed ? order : title;
    const sign = ascending ? 1 : -1;
    const { routines } = profile;
    const values = routines.map(value);
    this.sorted.sort((a, b) =>
      sign * (Number(values[a] > values[b]) - Number(values[a] < values[b])) ||
      routines[b].self - routines[a].self || routines[b].total - routines[a].total ||
      Number(routines[a].name > routines[b].name) - Number(routines[a].name < routines[b].name));
    for (const head of this.heads) head.removeAttribute("aria-sort");
    this.heads[index].setAttribute("aria-sort", ascending ? "ascending" : "descending");
    this.filter(this.matches);
  }

  /** @param {boolean[] | null} matches By routine. */
  filter(matches) {
    this.matches = matches;
    this.shown = this.sorted.filter((routine) => !matches || matches[routine]);
    this.table.setAttribute("aria-rowcount", String(this.shown.length + 1));
    this.scroller.scrollTop = 0;
    this.render();
  }

  /** @param {number} routine */
  select(routine) {
    this.selected = routine;
    const top = this.shown.indexOf(routine) * this.rowHeight;
    if (top >= 0) scrollInto(this.scroller, top, 3 * this.rowHeight);
    this.render();
  }

  fit() {
    const spare = this.scroller.offsetWidth - this.narrowest;
    const isStacked = spare < 0 && this.columns.length > 1;
    this.table.classList.toggle("cramped", spare < this.sizesWidth);
    this.table.classList.toggle("stacked", isStacked);
    this.rowHeight = isStacked ? STACKED_ROW_HEIGHT : TABLE_ROW_HEIGHT;
    this.select(this.selected);
  }

  render() {
    const { scrollTop, clientHeight } = this.scroller;
    const first = Math.max(0, Math.floor(scrollTop / this.rowHeight) - SPARE_ROWS);
    const count = Math.ceil(clientHeight / this.rowHeight) + 2 * SPARE_ROWS;
    const routines = this.shown.slice(first, first + count);
    const spacer = (/** @type {number} */ rows) => {
      const row = make("tr", "spacer");
      row.style.height = `${rows * this.rowHeight}px`;
      row.setAttribute("aria-hidden", "true");
      return row;
    };
    find("#functions tbody").replaceChildren(spacer(first),
      ...routines.map((routine, i) => this.makeRow(routine, first + i)),
      spacer(Math.max(0, this.shown.length - first - count)));
    this.table.setAttribute("aria-activedescendant", `routine-${this.selected}`);
  }

  /**
   * @param {number} index
   * @param {number} position
   */
  makeRow(index, position) {
    const routine = profile.routines[index];
    const cells = this.columns.map(({ style, text, value, tone }, column) => {
      const cell = make("td", `${style} ${tone?.(routine) ?? ""}`, text(routine));
      if (style.includes("bar")) setBar(cell, Number(value(routine)) / this.largest[column]);
      return cell;
    });
    const name = cells[cells.length - 1];
    name.title = routine.name;
    name.append(make("span", "place", formatPlace(routine)));
    if (routine.tooShort) {
      const doubt = make("span", "doubt worse", "too short");
      doubt.title = "Too short to time well: read it together with its caller";
      name.append(doubt);
      name.classList.add("doubted");
    }

    const row = make("tr", "", ...cells);
    row.id = `routine-${index}`;
    row.style.height = `${this.rowHeight}px`;
    row.setAttribute("aria-rowindex", String(position + 2));
    row.setAttribute("aria-selected", String(index === this.selected));
    row.addEventListener("click", () => this.go({ function: routineKey(index) }));
    return row;
  }

  /** @param {number} rows */
  step(rows) {
    const position = clamp(this.shown.indexOf(this.selected) + rows, 0, this.shown.length - 1);
    if (this.shown.length) this.go({ function: routineKey(this.shown[position]) }, "table keys");
  }
}
