// The timeline's behaviour: zooming, panning and selecting, by pointer and by key.
/* exported Timeline, windowAround */
"use strict";

const NARROWEST_WINDOW = 20;
const ZOOM_FACTOR = 2;
const WHEEL_PIXELS_TO_DOUBLE = 170;
const WHEEL_LINE_PIXELS = 30;
const PAN_SHARE = 0.2;
const MARGIN_SHARE = 0.2;
const DRAG_PIXELS = 4;
// A drag narrows the panels as it goes, for as long as they keep up.
const LIVE_MILLISECONDS = 50;

/**
 * A window that shows a range with some room on each side.
 * @param {TimeRange} range
 */
function windowAround({ from, to }) {
  const margin = Math.ceil(MARGIN_SHARE * (to - from));
  return rangeText({ from: Math.max(0, from - margin), to: to + margin });
}

/** @type {(one: number, other: number) => TimeRange} */
const between = (one, other) => ({ from: Math.min(one, other), to: Math.max(one, other) });

class Timeline {
  /**
   * @param {Plot} plot
   * @param {Go} go
   */
  constructor(plot, go) {
    const { data } = plot.maker;
    this.plot = plot;
    this.go = go;
    /** @type {View} */
    this.view = FIRST_VIEW;
    this.drags = 0;
    /** The start of the item that the keys last stepped to. */
    this.cursor = -Infinity;
    find("#timeline-panel").hidden = false;
    find("#load-by").hidden = !plot.maker.hasSamples || !plot.maker.hasTasks;
    find("#states").hidden = !["ready", "blocked", "mutex"].some((kind) =>
      plot.maker.trace.groups.has(/** @type {IntervalShape["kind"]} */ (kind)));
    find("#timeline-status").textContent = [
      data.step &&
        `Samples are in steps of ${formatDuration(data.step)}; --from and --to export finer ones.`,
      data.timeError && `A sample's time may be off by ${formatDuration(data.timeError)}.`,
      "Drag or click to narrow every panel. The wheel zooms, and Shift pans.",
    ].filter(Boolean).join(" ");
    this.listenToControls();
    this.listenToPointer();
  }

  listenToControls() {
    const { plot } = this;
    const actions = {
      "#zoom-in": () => this.zoom(1 / ZOOM_FACTOR),
      "#zoom-out": () => this.zoom(ZOOM_FACTOR),
      "#zoom-all": () => this.go({ window: "" }),
      "#zoom-selection": () => plot.selection && this.go({ window: windowAround(plot.selection) }),
      "#select-window": () => this.go({ range: rangeText(plot.window) }),
      "#load-by": () => this.go({ load: this.view.load ? "" : "function" }),
    };
    for (const [selector, action] of Object.entries(actions)) {
      find(selector).addEventListener("click", action);
    }
    const names = find("#lane-names");
    names.addEventListener("click", ({ target }) => {
      const wanted = plot.lanes[plot.names.findIndex((name) =>
        name.contains(/** @type {Node} */ (target)))]?.title.view ?? {};
      this.go(Object.fromEntries(Object.entries(wanted).map(([part, value]) =>
        [part, this.shows(wanted) ? "" : value])));
    });
    const move = (/** @type {number} */ direction) => (/** @type {KeyboardEvent} */ event) =>
      (event.shiftKey ? this.step(direction) : this.pan(direction * PAN_SHARE * plot.sheet.width));
    onKeys(names, {
      ArrowUp: () => this.focusLane(this.focusedLane - 1),
      ArrowDown: () => this.focusLane(this.focusedLane + 1),
      ArrowLeft: move(-1),
      ArrowRight: move(1),
    });
  }

  listenToPointer() {
    const area = find("#plot");
    for (const selector of ["#plot", "#axis", "#overview"]) {
      find(selector).addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
    }
    area.addEventListener("pointerdown", (down) => {
      if (down.button > 1) return;
      down.preventDefault();
      if (down.shiftKey || down.button === 1) this.dragWindow(area, down);
      else this.dragSelection(area, down);
    });
    area.addEventListener("pointermove", (event) => this.hover(event));
    area.addEventListener("pointerleave", () => this.hover(null));
    area.addEventListener("dblclick", () => find("#zoom-selection").click());
    find("#axis").addEventListener("pointerdown", (down) => this.dragWindow(find("#axis"), down));
    find("#overview").addEventListener("pointerdown", (down) => this.dragOverview(down));
  }

  /** @param {Partial<View>} wanted */
  shows(wanted) {
    return Object.entries(wanted).every(([part, value]) =>
      this.view[/** @type {keyof View} */ (part)] === value);
  }

  /** @param {View} view */
  show(view) {
    const { plot } = this;
    const before = this.view;
    this.view = view;
    plot.window = this.fit(rangeOf(view.window) ?? plot.extent);
    plot.selection = plot.maker.samples.snap(rangeOf(view.range));
    if (!plot.lanes.length || view.load !== before.load) plot.layOut(Boolean(view.load));
    else if (view.window !== before.window) plot.paintSoon();
    else if (view.range !== before.range) plot.showSelection();
    plot.lanes.forEach(({ title }, index) => title.view &&
      plot.names[index].setAttribute("aria-pressed", String(this.shows(title.view))));
    find("#load-by").setAttribute("aria-pressed", String(Boolean(view.load)));
    find("#zoom-all").toggleAttribute("disabled", !view.window);
    find("#zoom-selection").toggleAttribute("disabled", !plot.selection);
  }

  /**
   * The nearest window that lies inside the capture.
   * @param {TimeRange} range
   */
  fit(range) {
    const { extent } = this.plot;
    const length = Math.round(
      Math.min(Math.max(range.to - range.from, NARROWEST_WINDOW), extent.to - extent.from));
    const from = Math.round(clamp(range.from, extent.from, extent.to - length));
    return { from, to: from + length };
  }

  /**
   * @param {TimeRange} range
   * @param {string} gesture
   */
  moveTo(range, gesture = "window") {
    const text = rangeText(this.fit(range));
    this.go({ window: text === rangeText(this.plot.extent) ? "" : text }, gesture);
  }

  /**
   * @param {number} factor
   * @param {number} [pivot] The time that stays put: the selection's middle, if that is in sight.
   */
  zoom(factor, pivot) {
    const { window: { from, to }, selection } = this.plot;
    const middle = selection ? (selection.from + selection.to) / 2 : NaN;
    const still = pivot ?? (middle > from && middle < to ? middle : (from + to) / 2);
    const scale = Math.max(factor, NARROWEST_WINDOW / (to - from));
    this.moveTo({ from: still - (still - from) * scale, to: still + (to - still) * scale });
  }

  /** @param {number} pixels */
  pan(pixels, { from, to } = this.plot.window) {
    const shift = (pixels * (to - from)) / this.plot.sheet.width;
    this.moveTo({ from: from + shift, to: to + shift });
  }

  get focusedLane() {
    return this.plot.names.findIndex((name) => name === document.activeElement);
  }

  /** @param {number} index */
  focusLane(index, preventScroll = false) {
    const { names } = this.plot;
    if (!names[index]) return;
    for (const name of names) name.tabIndex = name === names[index] ? 0 : -1;
    names[index].focus({ preventScroll });
  }

  /**
   * Scrolls to the lane of a case.
   * @param {LatencyRow} row
   */
  reveal({ kind, name, longest }) {
    const { lanes, scroller } = this.plot;
    const end = longest?.to ?? NaN;
    for (const lane of lanes.filter((one) => one instanceof BarLane)) {
      const layer = lane.layers.find(({ track }) => {
        const index = firstAfter(track.ends, end - 1);
        return track.ends[index] === end && shapeAt(track, index).name === name;
      });
      if (kind === "function" ? !layer : lane.title.name !== name) continue;
      // A call goes near the top, with its caller above it and room for its callees.
      if (kind === "function") scroller.scrollTop = lane.top + ((layer?.row ?? 0) - 2) * ROW_PITCH;
      else scrollInto(scroller, lane.top, lane.height);
    }
  }

  /**
   * Selects the next item in the focused lane, or the one before.
   * @param {number} direction
   */
  step(direction) {
    const { lanes, window: { from, to }, selection } = this.plot;
    const start = [this.cursor, selection?.from ?? NaN].find((time) => time >= from && time <= to);
    const item = lanes[this.focusedLane]?.itemBeyond(start ?? (direction > 0 ? from - 1 : to),
      direction);
    if (!item) return;
    const { range } = item;
    const shift = range.from < from || range.to > to ? range.from - (from + to) / 2 : 0;
    if (shift) this.moveTo({ from: from + shift, to: to + shift }, "steps");
    this.go({ range: item.isSelectable ? rangeText(range) : "" }, "steps");
    this.cursor = range.from;
    find("#timeline-status").textContent = [item.name, item.kind, ...item.lines].join(" · ");
  }

  /**
   * Where the pointer is on the canvas of the lanes.
   * @param {MouseEvent} event
   */
  pointOf({ clientX, clientY }) {
    const { left, top } = this.plot.sheet.canvas.getBoundingClientRect();
    return { x: clientX - left, y: clientY - top };
  }

  /** @param {MouseEvent} event */
  timeOf(event, { from, to } = this.plot.window) {
    const across = clamp(this.pointOf(event).x / this.plot.sheet.width, 0, 1);
    return Math.round(from + across * (to - from));
  }

  /** @param {WheelEvent} event */
  onWheel(event) {
    event.preventDefault();
    this.hover(null);
    const [across, down] = [event.deltaX, event.deltaY].map((delta) =>
      delta * (event.deltaMode ? WHEEL_LINE_PIXELS : 1));
    if (event.shiftKey || Math.abs(across) > Math.abs(down)) return this.pan(across || down);
    const isOverview = event.currentTarget === find("#overview");
    this.zoom(2 ** (down / WHEEL_PIXELS_TO_DOUBLE), isOverview ? undefined : this.timeOf(event));
  }

  /** @param {PointerEvent | null} event */
  hover(event) {
    const crosshair = find("#crosshair");
    crosshair.hidden = !event;
    if (!event || event.buttons) return hideTooltip();
    const { x, y } = this.pointOf(event);
    crosshair.style.left = `${Math.floor(x)}px`;
    find("#plot").style.cursor = this.farEdge(x) === undefined ? "" : "ew-resize";
    const item = this.plot.itemAt(x, y);
    if (item) showTooltip(event, item.name, item.kind, item.lines);
    else hideTooltip();
  }

  /**
   * If `x` is at an edge of the selection, the time of the other edge.
   * @param {number} x
   */
  farEdge(x) {
    const { selection, sheet } = this.plot;
    if (!selection) return undefined;
    if (Math.abs(sheet.x(selection.to) - x) < DRAG_PIXELS) return selection.from;
    return Math.abs(sheet.x(selection.from) - x) < DRAG_PIXELS ? selection.to : undefined;
  }

  /**
   * @param {HTMLElement} element
   * @param {PointerEvent} down
   */
  dragWindow(element, down) {
    const { window } = this.plot;
    followDrag(element, down, ({ clientX }) => this.pan(down.clientX - clientX, window));
  }

  /**
   * A drag moves the window if it starts inside it, and else draws a new one. A click centres it.
   * @param {PointerEvent} down
   */
  dragOverview(down) {
    const { window: { from, to }, extent } = this.plot;
    const start = this.timeOf(down, extent);
    const grabs = this.view.window && start >= from && start <= to;
    const gesture = `drag ${++this.drags}`;
    const shift = (/** @type {number} */ by) =>
      this.moveTo({ from: from + by, to: to + by }, gesture);
    let hasMoved = false;
    followDrag(find("#overview"), down, (event) => {
      const time = this.timeOf(event, extent);
      hasMoved ||= Math.abs(event.clientX - down.clientX) >= DRAG_PIXELS;
      if (grabs) shift(time - start);
      else if (hasMoved) this.moveTo(between(start, time), gesture);
    }, () => hasMoved || grabs || shift(start - (from + to) / 2));
  }

  /**
   * A drag selects a range, and a click the item there.
   * @param {HTMLElement} element
   * @param {PointerEvent} down
   */
  dragSelection(element, down) {
    const { plot } = this;
    const { x, y } = this.pointOf(down);
    const start = this.farEdge(x) ?? this.timeOf(down);
    const gesture = `drag ${++this.drags}`;
    /** @type {TimeRange | null} */
    let dragged = null;
    let keepsUp = true;
    this.cursor = -Infinity;
    this.focusLane(plot.lanes.findLastIndex(({ top }) => top <= y + plot.scroller.scrollTop), true);
    followDrag(element, down, (event) => {
      const time = this.timeOf(event);
      const isStill = !dragged && Math.abs(event.clientX - down.clientX) < DRAG_PIXELS;
      if (isStill || time === start) return;
      plot.selection = dragged = between(start, time);
      if (!keepsUp) return plot.showSelection();
      const began = performance.now();
      this.go({ range: rangeText(dragged) }, gesture);
      keepsUp = performance.now() - began < LIVE_MILLISECONDS;
    }, ({ type }) => {
      if (!dragged && type === "pointercancel") return;
      const item = plot.itemAt(x, y);
      const range = dragged ?? (item?.isSelectable ? item.range : null);
      this.go({ range: range ? rangeText(range) : "" }, gesture);
    });
  }
}
