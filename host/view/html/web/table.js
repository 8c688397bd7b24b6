// The sortable table of functions. Only the rows in sight exist as elements.
/* exported FunctionTable, toneOfChange */
"use strict";

const TABLE_ROW_HEIGHT = 24;
const SPARE_ROWS = 8;
const MEAN_COLUMN_WIDTH = 80;
const NARROWEST_NAMES = 160;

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
      style: "number wide", tone: toneOfChange,
      // The clear changes come first, whichever way they go.
      value: (r) => Math.abs(difference(r)) * (r.withinNoise ? Number.EPSILON : 1),
      text: (r) => (difference(r) ? (r.withinNoise ? "~ " : "") + signed(difference(r)) : "") },
    { title: "By", hint: "The change, against its own cost before", style: "number wide",
      value: (r) => difference(r) / Math.max(r.oldSelf ?? 0, Number.EPSILON), tone: toneOfChange,
      text: (r) => (difference(r) ? formatChange(r.oldSelf ?? 0, r.self) : "") },
  ];
}

/** @returns {Column[]} */
function tableColumns() {
  const estimated = profile.totals === "estimated";
  const secondary = profile.old ? " secondary" : "";
  /** @type {[unknown, ...Column[]][]} Each group follows the condition for showing it. */
  const groups = [
    [profile.old, ...changeColumns()],
    [profile.total,
      { title: "Self", hint: "The share spent in its own code", style: "number bar",
        value: (r) => r.self, text: (r) => (r.self ? formatShare(r.self) : "") }],
    [profile.total && profile.sampleWeight && !profile.old,
      { title: "±", hint: "The 95% margin of error of Self", style: "number short quiet optional",
        value: (r) => r.margin,
        text: (r) => (r.self ? ((100 * r.margin) / profile.total).toFixed(2) : "") }],
    [profile.total,
      { title: profile.rate ? "Time" : "Count", hint: "Spent in its own code",
        style: "number wide optional",
        value: (r) => r.self, text: (r) => (r.self ? formatTime(r.self) : "") }],
    [profile.total && profile.totals !== "unknown",
      { title: "Total", style: `number bar${secondary}`,
        hint: estimated ? "With its callees, estimated from call counts" : "With its callees",
        value: (r) => r.total,
        text: (r) => (r.total ? (estimated ? "~" : "") + formatShare(r.total) : "") }],
    [profile.hasCalls,
      { title: "Calls", hint: "How often it was called", style: `number wide${secondary}`,
        value: (r) => r.calls, text: (r) => (r.calls ? formatCount(r.calls) : "") }],
    [profile.hasCallTimes,
      { title: "Longest", hint: "Its longest call", style: "number wide optional",
        value: (r) => r.longest, text: (r) => (r.longest ? formatTime(r.longest) : "") }],
    [true,
      { title: "Function", hint: "", style: "text name", value: (r) => r.name,
        text: (r) => briefName(r.name) }],
  ];
  return groups.flatMap(([shown, ...columns]) => (shown ? columns : []));
}

class FunctionTable {
  /** @param {(routine: number) => void} onSelect */
  constructor(onSelect) {
    this.onSelect = onSelect;
    this.scroller = find("#functions");
    this.table = find("#functions table");
    this.columns = tableColumns();
    this.largest = this.columns.map(({ value }) =>
      profile.routines.reduce((most, routine) => Math.max(most, Number(value(routine))), 0));
    this.sorted = profile.routines.flatMap((routine, index) => {
      const { kind, self, total, calls, oldSelf } = routine;
      return kind !== "task" && (self || total || calls || oldSelf || !profile.total) ? index : [];
    });
    /** @type {number[]} */
    this.shown = [];
    /** @type {boolean[] | null} */
    this.matches = null;
    this.selected = NO_ROUTINE;
    this.sortColumn = -1;
    this.ascending = false;

    this.heads = this.columns.map((column, index) => this.makeHead(column, index));
    find("#functions thead tr").append(...this.heads);
    this.table.addEventListener("keydown", (event) => this.onKey(event));
    this.scroller.addEventListener("scroll", () => this.render());
    new ResizeObserver(() => this.fit()).observe(this.scroller);
    this.sortBy(0);
  }

  /**
   * @param {Column} column
   * @param {number} index
   */
  makeHead({ title, hint, style }, index) {
    const button = make("button", "", title);
    button.title = hint;
    button.addEventListener("click", () => this.sortBy(index));
    return make("th", style, button);
  }

  /** @param {number} index */
  sortBy(index) {
    const { value, style } = this.columns[index];
    this.ascending = index === this.sortColumn ? !this.ascending : style.includes("text");
    this.sortColumn = index;
    const sign = this.ascending ? 1 : -1;
    const values = profile.routines.map(value);
    this.sorted.sort((a, b) =>
      sign * (Number(values[a] > values[b]) - Number(values[a] < values[b])));
    for (const head of this.heads) head.removeAttribute("aria-sort");
    this.heads[index].setAttribute("aria-sort", this.ascending ? "ascending" : "descending");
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
    const { scroller } = this;
    const top = this.shown.indexOf(routine) * TABLE_ROW_HEIGHT;
    const lowest = top + 3 * TABLE_ROW_HEIGHT - scroller.clientHeight;
    if (top >= 0) scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, lowest));
    this.render();
  }

  /** Where room is short, optional columns go, then secondary ones, and then the table scrolls. */
  fit() {
    const widthOf = (/** @type {Column[]} */ columns) =>
      (columns.length - 1) * MEAN_COLUMN_WIDTH + NARROWEST_NAMES;
    const wanted = this.columns.filter(({ style }) => !style.includes("optional"));
    const needed = wanted.filter(({ style }) => !style.includes("secondary"));
    this.table.classList.toggle("cramped", this.scroller.offsetWidth < widthOf(this.columns));
    this.table.classList.toggle("squeezed", this.scroller.offsetWidth < widthOf(wanted));
    this.table.style.minWidth = `${widthOf(needed)}px`;
    this.render();
  }

  render() {
    const { scrollTop, clientHeight } = this.scroller;
    const first = Math.max(0, Math.floor(scrollTop / TABLE_ROW_HEIGHT) - SPARE_ROWS);
    const count = Math.ceil(clientHeight / TABLE_ROW_HEIGHT) + 2 * SPARE_ROWS;
    const routines = this.shown.slice(first, first + count);
    const spacer = (/** @type {number} */ rows) => {
      const row = make("tr", "spacer");
      row.style.height = `${rows * TABLE_ROW_HEIGHT}px`;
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
    row.style.height = `${TABLE_ROW_HEIGHT}px`;
    row.setAttribute("aria-rowindex", String(position + 2));
    row.setAttribute("aria-selected", String(index === this.selected));
    row.addEventListener("click", () => this.onSelect(index));
    return row;
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    const page = Math.floor(this.scroller.clientHeight / TABLE_ROW_HEIGHT) - 2;
    /** @type {Record<string, number | undefined>} */
    const steps = {
      ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity,
    };
    const step = steps[event.key];
    if (!step || !this.shown.length) return;
    event.preventDefault();
    const position = this.shown.indexOf(this.selected) + step;
    this.onSelect(this.shown[Math.max(0, Math.min(this.shown.length - 1, position))]);
  }
}
