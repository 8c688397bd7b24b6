// Draws the timeline: the overview, the axis, and the lanes with their names.
/* exported Plot */
"use strict";

const OVERVIEW_HEIGHT = 20;
const AXIS_HEIGHT = 20;

class Plot {
  /**
   * @param {TimelineData} data
   * @param {Sums} sums
   * @param {Samples} samples
   */
  constructor(data, sums, samples) {
    /** @type {TimeRange} */
    this.extent = data;
    this.window = this.extent;
    /** @type {TimeRange | null} */
    this.selection = null;
    this.scroller = find("#lanes");
    this.sheet = new Sheet("#plot canvas");
    this.axis = new Sheet("#axis canvas");
    this.overview = new Sheet("#overview canvas");
    this.maker = new LaneMaker(data, this.sheet, sums, samples);
    this.byFunction = false;
    /** @type {Lane[]} */
    this.lanes = [];
    /** @type {HTMLButtonElement[]} By lane. */
    this.names = [];
    this.request = 0;
    this.scroller.addEventListener("scroll", () => this.paintSoon());
    new ResizeObserver(() => this.refresh()).observe(this.scroller);
  }

  /** @param {boolean} byFunction */
  layOut(byFunction) {
    this.byFunction = byFunction;
    this.lanes = this.maker.make(byFunction);
    let top = 0;
    this.names = this.lanes.map((lane, index) => {
      const { name, hint } = lane.title;
      const button = make("button", "", make("i", ""), make("span", "", name), make("small", ""));
      button.title = `${name}\n${hint}`;
      button.tabIndex = index ? -1 : 0;
      button.style.height = `${lane.height}px`;
      lane.top = top;
      top += lane.height;
      return button;
    });
    find("#lane-names").replaceChildren(...this.names);
    const letters = this.lanes.reduce((most, { title }) => Math.max(most, title.name.length), 0);
    find("#timeline-panel").style.setProperty("--longest-name", String(letters));
    this.scroller.style.setProperty("--depth", `${top}px`);
    this.refresh();
  }

  /** After a change of size or theme. */
  refresh() {
    const width = find("#plot").clientWidth;
    this.sheet.resize(width, this.scroller.clientHeight);
    this.axis.resize(width, AXIS_HEIGHT);
    this.overview.resize(width, OVERVIEW_HEIGHT);
    this.lanes.forEach(({ title }, index) =>
      this.names[index].style.setProperty("--colour", title.colour?.(this.sheet) ?? ""));

    this.overview.clear(this.extent);
    const load = this.maker.loadOf(this.byFunction);
    new LoadLane({ name: "", hint: "" }, OVERVIEW_HEIGHT, load).draw(this.overview, 0);
    for (const track of this.maker.trace.tracksOf("gap")) this.overview.hatch(track);
    this.paint();
  }

  paintSoon() {
    this.request ||= requestAnimationFrame(() => this.paint());
  }

  paint() {
    cancelAnimationFrame(this.request);
    this.request = 0;
    const { sheet, maker: { trace } } = this;
    sheet.clear(this.window);
    this.paintAxis();
    for (const lane of this.lanes) {
      const top = lane.top - this.scroller.scrollTop;
      if (top + lane.height <= 0 || top >= sheet.height) continue;
      sheet.fill(sheet.colour("border"), 0.5, 0, top + lane.height - 1, sheet.width, 1);
      lane.draw(sheet, top);
    }
    for (const track of trace.tracksOf("gap")) {
      sheet.hatch(track);
      sheet.bars(track, LANE_MARGIN, BAR_HEIGHT,
        { colour: () => sheet.colour("other"), labels: labelsOf });
    }
    for (const track of trace.tracksOf("trigger")) {
      sheet.visit(track, (_, x) => sheet.fill(sheet.colour("worse"), 1, x, 0, 1, sheet.height));
    }
    this.showSelection();
  }

  /** Where whole times would be long, the first tick has its time, and the rest count from it. */
  paintAxis() {
    const { axis, sheet } = this;
    const { from, to } = this.window;
    axis.clear(this.window);
    const step = roundStep((16 * axis.letterWidth) / axis.scale);
    const first = Math.ceil(from / step) * step;
    for (let time = first; time < to; time += step) {
      const x = Math.round(axis.x(time));
      const isRelative = time > first && step < SECOND / 1000;
      const text = isRelative
        ? `+${formatDuration(time - first).replace(/^[\d.]+ /, (n) => `${Number(n)} `)}`
        : formatMoment(time, step);
      axis.fill(axis.colour("border"), 1, x, 4, 1, AXIS_HEIGHT);
      axis.write([text, ""], x, AXIS_HEIGHT / 2 + 1, axis.width - x, axis.colour("quiet"));
      sheet.fill(sheet.colour("border"), 0.5, x, 0, 1, sheet.height);
    }
  }

  /** These are elements over the canvases, so that a drag draws no lane again. */
  showSelection() {
    const { selection, window, extent } = this;
    /** @type {(selector: string, range: TimeRange | null, across: TimeRange) => void} */
    const place = (selector, range, { from, to }) => {
      const element = find(selector);
      element.hidden = !range || range.to < from || range.from > to;
      if (!range) return;
      const [left, right] = [range.from, range.to].map((time) =>
        clamp(((time - from) / (to - from)) * this.sheet.width, -1, this.sheet.width + 1));
      Object.assign(element.style, { left: `${left}px`, width: `${right - left}px` });
    };
    const isWhole = window.to - window.from >= extent.to - extent.from;
    place("#overview .window", isWhole ? null : window, extent);
    place("#overview .selection", selection, extent);
    place("#plot .selection", selection, window);
    place("#axis .selection", selection, window);
    const shown = selection ?? window;
    this.lanes.forEach(({ title }, index) => {
      this.names[index].children[2].textContent = title.figure?.(shown) ?? "";
    });
    find("#figures-of").replaceChildren(make("b", "", formatDuration(shown.to - shown.from)),
      selection ? " selected" : " in sight");
    find("#figures-of").classList.toggle("selected", Boolean(selection));
  }

  /**
   * @param {number} x
   * @param {number} y From the top of the canvas.
   */
  itemAt(x, y) {
    const { sheet } = this;
    const at = y + this.scroller.scrollTop;
    const lane = this.lanes.find(({ top, height }) => at < top + height);
    const gaps = this.maker.trace.tracksOf("gap").flatMap((track) => {
      const index = track.indexNear(sheet.time(x), 1 / sheet.scale);
      return index < 0 ? [] : itemAt(track, index);
    });
    return lane?.itemAt(sheet, x, at - lane.top) ?? gaps.at(0) ?? null;
  }
}
