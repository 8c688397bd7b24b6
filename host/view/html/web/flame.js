// The flame graph's behaviour: zoom, pointer, keyboard and tooltip.
/* exported Flame */
"use strict";

const ZOOM_MILLISECONDS = 180;
const CALLERS_IN_SIGHT = 3;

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

/** @param {Frame | null} frame */
function pathOf(frame) {
  const keys = [];
  for (let at = frame; at?.parent; at = at.parent) keys.push(routineKey(at.routine));
  return keys.reverse().join("/");
}

class Flame {
  /**
   * @param {Stacks} stacks
   * @param {Go} go
   */
  constructor(stacks, go) {
    this.stacks = stacks;
    this.go = go;
    this.element = find("#flame");
    this.painter = new Painter(/** @type {HTMLCanvasElement} */ (find("#flame canvas")));
    this.tree = new FrameTree(stacks, { inverted: false, byTask: false, oldWidths: false });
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
    const here = () => this.marks.cursor ?? this.marks.zoom;
    onKeys(element, {
      ArrowUp: () => this.moveTo(here().parent),
      ArrowDown: () => this.moveTo(this.below(here())),
      ArrowLeft: () => this.moveTo(this.beside(here(), -1)),
      ArrowRight: () => this.moveTo(this.beside(here(), 1)),
      Home: () => this.moveTo(this.tree.root),
      Enter: () => this.choose(here()),
      Backspace: () => this.go({ zoom: pathOf(this.marks.zoom.parent) }),
    });
    element.addEventListener("focus", () => {
      if (element.matches(":focus-visible")) this.setCursor(here());
    });
    element.addEventListener("blur", () => this.setCursor(null));
    canvas.addEventListener("mousemove", (event) => this.hover(event));
    canvas.addEventListener("mouseleave", () => this.setCursor(null));
    canvas.addEventListener("click", (event) => {
      const frame = this.frameUnder(event);
      if (frame) this.choose(frame);
      hideTooltip();
    });
  }

  /** After a change of size or theme. */
  refresh() {
    this.painter.palette = new Palette();
    this.painter.resize(this.element.clientWidth, this.element.clientHeight);
    this.show(this.span);
  }

  /**
   * Nothing new is drawn until zoomTo.
   * @param {Shape} shape
   */
  reshape(shape) {
    this.tree = new FrameTree(this.stacks, shape);
    this.tree.search(this.marks.matches);
    this.span = this.tree.root;
    this.setCursor(null);
  }

  /** @param {boolean[] | null} matches By routine. */
  search(matches) {
    this.marks.matches = matches;
    this.tree.search(matches);
    this.show(this.span);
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

  /**
   * Follows the path as far as the graph has it.
   * @param {string} path
   * @param {boolean} mayGlide
   */
  zoomTo(path, mayGlide) {
    let frame = this.tree.root;
    for (const key of path.split("/")) {
      const child = this.tree.childrenOf(frame).find(({ routine }) => routineKey(routine) === key);
      if (!child) break;
      frame = child;
    }
    const from = this.span;
    const fromTop = this.element.scrollTop;
    const top = this.scrollFor(frame);
    const began = performance.now();
    const glides = mayGlide && !matchMedia("(prefers-reduced-motion: reduce)").matches;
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

  /** @param {Frame} frame */
  choose(frame) {
    const isFunction = frame.parent && profile.routines[frame.routine].kind !== "task";
    this.go({ zoom: pathOf(frame), ...(isFunction && { function: routineKey(frame.routine) }) });
  }

  /** @param {Frame | null} frame */
  setCursor(frame) {
    hideTooltip();
    const status = find("#status");
    if (frame) {
      status.replaceChildren(make("b", "name", briefName(frameName(frame))), " ",
        describeFrame(frame).join(" · "));
    } else if (!profile.total) {
      status.textContent = this.whyEmpty();
    } else if (profile.hasStacks) {
      status.textContent = "Click a frame to zoom. Arrow keys move, Enter zooms in, Esc resets.";
    } else {
      status.textContent = "This capture has no call stacks. To see callers here, record with " +
        "--stacks, run with --exact, or have the runtime copy the stack.";
    }
    this.mark({ cursor: frame });
  }

  whyEmpty() {
    if (this.stacks.count > 1) return `There are no ${profile.unit} in this part of the capture.`;
    return profile.hasCalls ? "This capture has call counts, and no times to draw."
      : "This capture has events, and no samples to draw.";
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
    const place = frame.parent ? formatPlace(profile.routines[frame.routine]) : "";
    showTooltip(event, frameName(frame), place, describeFrame(frame));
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
    const isInSight = this.painter.rows[frame.depth]?.some((box) => box.frame === frame);
    if (!isInSight) this.go({ zoom: pathOf(frame) }, "flame keys");
    scrollInto(this.element, frame.depth * ROW_HEIGHT, ROW_HEIGHT);
    this.setCursor(frame);
  }
}
