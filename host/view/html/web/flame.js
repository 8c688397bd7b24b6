// The flame graph's behaviour: zoom, pointer, keyboard and tooltip.
/* exported Flame */
"use strict";

const ZOOM_MILLISECONDS = 180;
const CALLERS_IN_SIGHT = 3;
const TOOLTIP_GAP = 14;

/**
 * @param {Frame} frame
 * @returns {string[]}
 */
function describeFrame(frame) {
  const lines = [`${formatShare(frame.now)} · ${formatCost(frame.now)}`];
  if (profile.old) {
    const doubt = frame.now !== frame.old && changeIsNoise(frame) ? ", within noise" : "";
    lines.push(`${formatChange(frame.old, frame.now)} from ${formatTime(frame.old)}${doubt}`);
  }
  if (frame.parent?.parent) {
    const parent = briefName(frameName(frame.parent));
    lines.push(`${formatShare(frame.width, frame.parent.width)} of ${parent}`);
  }
  return lines;
}

class Flame {
  /**
   * @param {Stacks} stacks
   * @param {Shape} shape
   * @param {(routine: number) => void} onSelect
   */
  constructor(stacks, shape, onSelect) {
    this.stacks = stacks;
    this.onSelect = onSelect;
    this.element = find("#flame");
    this.tooltip = find("#tooltip");
    this.painter = new Painter(/** @type {HTMLCanvasElement} */ (find("#flame canvas")));
    this.tree = new FrameTree(stacks, shape);
    /** @type {Marks} */
    this.marks = { zoom: this.tree.root, cursor: null, selected: NO_ROUTINE - 1, matches: null };
    /** @type {Span} */
    this.span = this.tree.root;
    this.animation = 0;

    this.element.style.setProperty("--depth", `${(stacks.depth + 1) * ROW_HEIGHT}px`);
    this.listen();
    this.setCursor(null);
    new ResizeObserver(() => this.refresh()).observe(this.element);
  }

  listen() {
    const { element } = this;
    const { canvas } = this.painter;
    element.addEventListener("scroll", () => this.paint());
    element.addEventListener("keydown", (event) => this.onKey(event));
    element.addEventListener("focus", () => {
      if (element.matches(":focus-visible")) this.setCursor(this.marks.cursor ?? this.marks.zoom);
    });
    element.addEventListener("blur", () => this.setCursor(null));
    canvas.addEventListener("mousemove", (event) => this.hover(event));
    canvas.addEventListener("mouseleave", () => this.setCursor(null));
    canvas.addEventListener("click", (event) => {
      const frame = this.frameUnder(event);
      if (frame) this.choose(frame);
      this.tooltip.hidden = true;
    });
  }

  /** After a change of size or theme. */
  refresh() {
    this.painter.palette = new Palette();
    this.painter.resize(this.element.clientWidth, this.element.clientHeight);
    this.show(this.span);
  }

  /** @param {Shape} shape */
  reshape(shape) {
    this.tree = new FrameTree(this.stacks, shape);
    this.span = this.tree.root;
    this.setCursor(null);
    this.zoomTo(this.tree.root);
  }

  /** @param {Partial<Marks>} marks */
  mark(marks) {
    Object.assign(this.marks, marks);
    this.paint();
  }

  /** @param {Span} span */
  show(span) {
    this.span = span;
    this.painter.layOut(this.tree, span);
    find("#flame-extent").style.height = `${this.painter.rows.length * ROW_HEIGHT}px`;
    this.paint();
  }

  paint() {
    this.painter.paint(this.element.scrollTop, this.marks);
  }

  /** @param {Frame} frame */
  zoomTo(frame) {
    const from = this.span;
    const fromTop = this.element.scrollTop;
    const top = this.scrollFor(frame);
    const began = performance.now();
    const glides = from !== frame && !matchMedia("(prefers-reduced-motion: reduce)").matches;
    const step = () => {
      const left = glides ? 1 - (performance.now() - began) / ZOOM_MILLISECONDS : 0;
      const rest = Math.max(0, left) ** 3;
      this.show(left <= 0 ? frame : {
        start: frame.start + (from.start - frame.start) * rest,
        width: frame.width + (from.width - frame.width) * rest,
      });
      this.element.scrollTop = top + (fromTop - top) * rest;
      if (left > 0) this.animation = requestAnimationFrame(step);
    };
    this.marks.zoom = frame;
    find("#reset").toggleAttribute("disabled", !frame.parent);
    cancelAnimationFrame(this.animation);
    step();
  }

  /**
   * Where to scroll, so that there is room to see what the frame calls.
   * @param {Frame} frame
   */
  scrollFor(frame) {
    const { scrollTop, clientHeight } = this.element;
    const y = frame.depth * ROW_HEIGHT - scrollTop;
    const staysPut = y >= 0 && y < clientHeight / 2;
    return staysPut ? scrollTop : Math.max(0, frame.depth - CALLERS_IN_SIGHT) * ROW_HEIGHT;
  }

  reset() {
    this.zoomTo(this.tree.root);
  }

  /** @param {Frame} frame */
  choose(frame) {
    this.zoomTo(frame);
    if (frame.parent && profile.routines[frame.routine].kind !== "task") {
      this.onSelect(frame.routine);
    }
  }

  /** @param {Frame | null} frame */
  setCursor(frame) {
    this.tooltip.hidden = true;
    const status = find("#status");
    if (frame) {
      status.replaceChildren(make("b", "name", briefName(frameName(frame))), " ",
        describeFrame(frame).join(" · "));
    } else if (profile.hasStacks) {
      status.textContent = "Click a frame to zoom. Arrow keys move, Enter zooms in, Esc resets.";
    } else {
      status.textContent = "This capture has no call stacks. To see callers here, record with " +
        "--stacks, run with --exact, or have the runtime copy the stack.";
    }
    this.mark({ cursor: frame });
  }

  /** @param {MouseEvent} event */
  frameUnder(event) {
    return this.painter.frameAt(event.offsetX, event.offsetY + this.element.scrollTop);
  }

  /** @param {MouseEvent} event */
  hover(event) {
    const frame = this.frameUnder(event);
    if (frame !== this.marks.cursor) this.setCursor(frame);
    this.painter.canvas.style.cursor = frame ? "pointer" : "";
    if (!frame) return;

    const { tooltip } = this;
    const place = frame.parent ? formatPlace(profile.routines[frame.routine]) : "";
    tooltip.replaceChildren(make("b", "name", frameName(frame)), make("p", "quiet", place),
      ...describeFrame(frame).map((line) => make("p", "", line)));
    tooltip.hidden = false;
    const rightmost = innerWidth - tooltip.offsetWidth - TOOLTIP_GAP;
    const left = Math.min(event.clientX + TOOLTIP_GAP, rightmost);
    const top = Math.min(event.clientY + TOOLTIP_GAP, innerHeight - tooltip.offsetHeight);
    tooltip.style.translate = `${Math.max(0, left)}px ${Math.max(0, top)}px`;
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const frame = this.marks.cursor ?? this.marks.zoom;
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowUp: () => this.moveTo(frame.parent),
      ArrowDown: () => this.moveTo(this.below(frame)),
      ArrowLeft: () => this.moveTo(this.beside(frame, -1)),
      ArrowRight: () => this.moveTo(this.beside(frame, 1)),
      Home: () => this.moveTo(this.tree.root),
      Enter: () => this.choose(frame),
      Backspace: () => this.zoomTo(this.marks.zoom.parent ?? this.tree.root),
    };
    if (!actions[event.key]) return;
    event.preventDefault();
    actions[event.key]?.();
  }

  /**
   * The widest child that is in sight.
   * @param {Frame} frame
   */
  below(frame) {
    const shown = this.painter.rows[frame.depth + 1]?.find((box) => box.frame?.parent === frame);
    return shown?.frame ?? this.tree.childrenOf(frame)[0];
  }

  /**
   * The next sibling, or else the next frame in the row.
   * @param {Frame} frame
   * @param {number} direction
   */
  beside(frame, direction) {
    const siblings = frame.parent ? this.tree.childrenOf(frame.parent) : [];
    const row = (this.painter.rows[frame.depth] ?? []).flatMap((box) => box.frame ?? []);
    const after = (/** @type {Frame[]} */ frames) =>
      frames.includes(frame) ? frames[frames.indexOf(frame) + direction] : undefined;
    return after(siblings) ?? after(row);
  }

  /** @param {Frame | null | undefined} frame */
  moveTo(frame) {
    if (!frame) return;
    if (!this.painter.rows[frame.depth]?.some((box) => box.frame === frame)) this.zoomTo(frame);
    const { element } = this;
    const top = frame.depth * ROW_HEIGHT;
    const lowest = top + ROW_HEIGHT - element.clientHeight;
    element.scrollTop = Math.min(top, Math.max(element.scrollTop, lowest));
    this.setCursor(frame);
  }
}
