// Lays frames out in rows, and draws them on a canvas.
/* exported Painter, frameName */
"use strict";

const ROW_HEIGHT = 19;
const NARROWEST_BOX = 2;
const NARROWEST_MATCH = 4;
const LABEL_PADDING = 4;
const FEWEST_LETTERS = 3;
const SHORTEST_FRAGMENT = 6;
const FADED = 0.3;
const ABOVE_ZOOM = 0.55;

/** @typedef {{frame: Frame | null, x: number, width: number}} Box No frame: many narrow ones. */
/** @typedef {{start: number, width: number}} Span */

/**
 * @typedef {object} Marks
 * @property {Frame} zoom
 * @property {Frame | null} cursor
 * @property {number} selected A routine.
 * @property {boolean[] | null} matches By routine.
 */

/** @param {Frame} frame */
function frameName({ routine }) {
  return routine === NO_ROUTINE ? "all" : profile.routines[routine].name;
}

/**
 * What is still too long loses its start, because names in firmware share prefixes.
 * @param {string} name
 * @param {number} letters
 */
function shorten(name, letters) {
  const short = briefName(name, letters);
  if (short.length <= letters) return short;
  const tail = [...short].slice(-letters).join("");
  const wholeWords = tail.replace(/^[^_:]*[_:]+/, "");
  if (wholeWords !== tail && wholeWords.length >= FEWEST_LETTERS) return `…${wholeWords}`;
  return letters < SHORTEST_FRAGMENT ? "" : `…${[...tail].slice(1).join("")}`;
}

class Painter {
  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.palette = new Palette();
    this.width = 0;
    this.height = 0;
    this.letterWidth = 1;
    /** @type {Box[][]} */
    this.rows = [];
  }

  /**
   * @param {number} width
   * @param {number} height
   */
  resize(width, height) {
    this.width = width;
    this.height = height;
    this.letterWidth = fitCanvas(this.context, width, height, this.palette.font);
  }

  /**
   * @param {FrameTree} tree
   * @param {Span} span The part of the graph that fills the canvas.
   */
  layOut(tree, span) {
    const scale = this.width / span.width;
    /** @type {(row: Box[], frame: Frame | null, start: number, end: number) => void} */
    const place = (row, frame, start, end) => {
      const left = Math.max(0, (start - span.start) * scale);
      const right = Math.min(this.width, (end - span.start) * scale);
      if (right - left >= 0.5) row.push({ frame, x: left, width: right - left });
    };
    /** @type {Frame[][]} */
    const narrow = [];
    this.rows = [];
    /** @type {Box[]} */
    let row = [];
    place(row, tree.root, 0, tree.root.width);
    while (row.length) {
      const above = row;
      this.rows.push(above);
      row = [];
      for (const { frame } of above) {
        const children = frame ? tree.childrenOf(frame) : [];
        for (const child of children) {
          const isWide = child.width * scale >= NARROWEST_BOX;
          const last = isWide ? child : children[children.length - 1];
          place(row, isWide ? child : null, child.start, last.start + last.width);
          if (isWide) continue;
          if (tree.matches) narrow.push(children.slice(children.indexOf(child)));
          break;
        }
      }
    }
    this.addNarrowMatches(tree, narrow.flat(), (frame) => (frame.start - span.start) * scale);
  }

  /**
   * Gives a box to each match that is too narrow to have one, and to its path, one to a column.
   * @param {FrameTree} tree
   * @param {Frame[]} narrow
   * @param {(frame: Frame) => number} xOf
   */
  addNarrowMatches(tree, narrow, xOf) {
    const taken = new Set();
    for (const top of narrow) {
      const column = Math.floor(xOf(top) / NARROWEST_MATCH);
      const isInSight = xOf(top) >= 0 && xOf(top) < this.width;
      if (!isInSight || taken.has(column) || !tree.holdsMatch(top)) continue;
      taken.add(column);
      const x = Math.min(column * NARROWEST_MATCH, this.width - NARROWEST_MATCH);
      /** @type {Frame | undefined} */
      let frame = top;
      while (frame) {
        (this.rows[frame.depth] ??= []).push({ frame, x, width: NARROWEST_MATCH });
        if (tree.matches?.[frame.routine]) break;
        frame = tree.childrenOf(frame).find((child) => tree.holdsMatch(child));
      }
    }
  }

  /**
   * @param {number} x
   * @param {number} y From the top of the graph.
   */
  frameAt(x, y) {
    const row = this.rows[Math.floor(y / ROW_HEIGHT)];
    return row?.findLast((box) => x >= box.x && x < box.x + box.width)?.frame ?? null;
  }

  /**
   * @param {number} top How far the graph is scrolled.
   * @param {Marks} marks
   */
  paint(top, marks) {
    this.context.clearRect(0, 0, this.width, this.height);
    const end = Math.min(this.rows.length, Math.ceil((top + this.height) / ROW_HEIGHT));
    for (let depth = Math.max(0, Math.floor(top / ROW_HEIGHT)); depth < end; depth++) {
      for (const box of this.rows[depth]) this.paintBox(box, depth * ROW_HEIGHT - top, marks);
    }
  }

  /**
   * @param {Box} box
   * @param {number} y
   * @param {Marks} marks
   */
  paintBox({ frame, x, width }, y, { zoom, cursor, selected, matches }) {
    const { context, palette } = this;
    const left = Math.round(x);
    const inner = Math.max(1, Math.round(x + width) - left - 1);
    if (!frame) {
      context.globalAlpha = matches ? FADED : 1;
      context.fillStyle = palette.dust;
      context.fillRect(left, y, inner, ROW_HEIGHT - 1);
      return;
    }
    const isMatch = matches?.[frame.routine];
    let alpha = frame.depth < zoom.depth ? ABOVE_ZOOM : 1;
    if (matches) alpha = isMatch ? 1 : FADED;
    context.globalAlpha = alpha;
    context.fillStyle = isMatch && !profile.old ? palette.match : palette.colourOf(frame);
    context.fillRect(left, y, inner, ROW_HEIGHT - 1);
    context.globalAlpha = Math.sqrt(alpha);
    this.paintLabel(frameName(frame), left, y, inner);

    if (frame === cursor || (frame.routine === selected && inner > NARROWEST_BOX)) {
      const line = frame === cursor ? 2 : 1;
      context.globalAlpha = 1;
      context.lineWidth = line;
      context.strokeStyle = palette.outline;
      context.strokeRect(left + line / 2, y + line / 2, inner - line, ROW_HEIGHT - 1 - line);
    }
  }

  /**
   * @param {string} name
   * @param {number} x
   * @param {number} y
   * @param {number} width
   */
  paintLabel(name, x, y, width) {
    const room = width - 2 * LABEL_PADDING;
    const letters = Math.floor(room / this.letterWidth);
    if (letters < Math.min(name.length, FEWEST_LETTERS)) return;
    this.context.fillStyle = this.palette.text;
    this.context.fillText(shorten(name, letters), x + LABEL_PADDING, y + ROW_HEIGHT / 2, room);
  }
}
