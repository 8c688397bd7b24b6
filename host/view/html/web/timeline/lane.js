// A row of the timeline, and the kinds of it that show tracks.
/* exported Lane, BarLane, MarkLane, ValueLane */
"use strict";

const LANE_HEIGHT = 20;
const LANE_MARGIN = 2;
const BAR_HEIGHT = LANE_HEIGHT - 2 * LANE_MARGIN;
const ROW_PITCH = BAR_HEIGHT + 1;
const PLOT_HEIGHT = 38;
const REACH_IN_PIXELS = 3;
const DIAMOND_RADIUS = 4;
const SPARSE_PIXELS = 6;

/**
 * @typedef {object} LaneTitle
 * @property {string} name
 * @property {string} hint
 * @property {Partial<View>} [view] What a click on the name asks for.
 * @property {(sheet: Sheet) => string} [colour]
 * @property {(range: TimeRange) => string} [figure] Shown after the name.
 */

class Lane {
  /**
   * @param {LaneTitle} title
   * @param {number} height
   */
  constructor(title, height) {
    this.title = title;
    this.height = height;
    /** From the top of all lanes. */
    this.top = 0;
    /** @type {Track[]} Those that the keys step through. */
    this.tracks = [];
  }

  /** @type {(sheet: Sheet, top: number) => void} */
  draw() {}

  /** @type {(sheet: Sheet, x: number, y: number) => Item | null} `y` is inside the lane. */
  itemAt(sheet, x) {
    for (const track of this.tracks) {
      const index = track.indexNear(sheet.time(x), REACH_IN_PIXELS / sheet.scale);
      if (index >= 0) return itemAt(track, index);
    }
    return null;
  }

  /**
   * The first item that starts after a time, or the last that starts before it.
   * @param {number} time
   * @param {number} direction
   * @returns {Item | undefined}
   */
  itemBeyond(time, direction) {
    return this.tracks.flatMap((track) => {
      const index = direction > 0 ? firstAfter(track.starts, time)
        : firstAfter(track.starts, time - 1) - 1;
      return index >= 0 && index < track.count ? itemAt(track, index) : [];
    }).sort((a, b) => direction * (a.range.from - b.range.from))[0];
  }
}

/** @typedef {{track: Track, style: BarStyle, row?: number, isDecor?: boolean}} Layer */

class BarLane extends Lane {
  /**
   * @param {LaneTitle} title
   * @param {Layer[]} layers From the back to the front.
   */
  constructor(title, layers) {
    const rows = 1 + layers.reduce((most, { row = 0 }) => Math.max(most, row), 0);
    super(title, LANE_HEIGHT + (rows - 1) * ROW_PITCH);
    this.layers = layers;
    this.tracks = layers.filter(({ row, isDecor }) => !row && !isDecor).map(({ track }) => track);
  }

  /** @type {Lane["draw"]} */
  draw(sheet, top) {
    for (const { track, style, row = 0 } of this.layers) {
      const y = top + LANE_MARGIN + row * ROW_PITCH;
      if (y > -BAR_HEIGHT && y < sheet.height) sheet.bars(track, y, BAR_HEIGHT, style);
    }
  }

  /** @type {Lane["itemAt"]} */
  itemAt(sheet, x, y) {
    const at = Math.floor(clamp(y - LANE_MARGIN, 0, this.height - 2 * LANE_MARGIN) / ROW_PITCH);
    const time = sheet.time(x);
    const found = this.layers.flatMap(({ track, row = 0, isDecor }) => {
      const index = row === at && !isDecor ? track.indexNear(time, 1 / sheet.scale) : -1;
      return index >= 0 ? itemAt(track, index) : [];
    });
    return found.at(-1) ?? (at ? null : super.itemAt(sheet, x, y));
  }
}

class MarkLane extends Lane {
  /** @param {Track[]} tracks */
  constructor(tracks) {
    super({ name: "Marks", hint: "From FWPROF_MARK and fwprof_trigger" }, LANE_HEIGHT);
    this.tracks = tracks;
  }

  /** @type {Lane["draw"]} */
  draw(sheet, top) {
    const { context } = sheet;
    const y = top + this.height / 2;
    /** @type {{x: number, shape: IntervalShape}[]} */
    const marks = [];
    for (const track of this.tracks) {
      sheet.visit(track, (index, x) => marks.push({ x: x + 0.5, shape: shapeAt(track, index) }));
    }
    marks.sort((a, b) => a.x - b.x).forEach(({ x, shape }, index) => {
      const colour = sheet.colour(shape.kind === "trigger" ? "worse" : "text");
      const room = (marks[index + 1]?.x ?? sheet.width) - x - DIAMOND_RADIUS;
      if (room < 0) return sheet.fill(colour, 0.6, x - 0.5, y - BAR_HEIGHT / 4, 1, BAR_HEIGHT / 2);
      context.beginPath();
      for (const [dx, dy] of [[0, -1], [1, 0], [0, 1], [-1, 0]]) {
        context.lineTo(x + dx * DIAMOND_RADIUS, y + dy * (DIAMOND_RADIUS + 1));
      }
      Object.assign(context, { fillStyle: colour, globalAlpha: 1 }).fill();
      sheet.write([shape.name], x + DIAMOND_RADIUS, y, room, colour);
    });
  }
}

/** A value holds until the next one, or until a gap. */
class ValueLane extends Lane {
  /**
   * @param {string} name
   * @param {Track} track
   * @param {Track[]} gaps
   */
  constructor(name, track, gaps) {
    const values = track.extras.subarray(0, track.count);
    const least = values.reduce((best, value) => Math.min(best, value));
    const most = values.reduce((best, value) => Math.max(best, value));
    const limits = `${formatCount(least)} to ${formatCount(most)}`;
    super({ name, hint: `A value, from ${limits}`, figure: () => limits }, PLOT_HEIGHT);
    this.tracks = [track];
    this.gaps = gaps;
    this.floor = least >= 0 && least <= most / 2 ? 0 : least;
    this.ceiling = most;
  }

  /** @param {number} index */
  endOf(index) {
    const { starts } = this.tracks[0];
    const breaks = this.gaps.map((gap) => gap.starts[firstAfter(gap.ends, starts[index])]);
    return Math.min(...[starts[index + 1], ...breaks].map((time) => time ?? Infinity));
  }

  /** @type {Lane["draw"]} */
  draw(sheet, top) {
    const { starts, extras } = this.tracks[0];
    const colour = sheet.colour("literal");
    const bottom = top + this.height - LANE_MARGIN - 1;
    const scale = (this.height - 3 * LANE_MARGIN - 2) / (this.ceiling - this.floor || 1);
    const yOf = (/** @type {number} */ value) => Math.round(bottom - (value - this.floor) * scale);
    let i = Math.max(0, firstAfter(starts, sheet.range.from) - 1);
    while (starts[i] <= sheet.range.to) {
      const left = Math.floor(Math.max(-1, sheet.x(starts[i])));
      const until = sheet.time(left + 1);
      const before = i && this.endOf(i - 1) === starts[i] ? extras[i - 1] : extras[i];
      let [least, most] = [before, before];
      do {
        if (extras[i] < least) least = extras[i];
        if (extras[i] > most) most = extras[i];
      } while (starts[++i] < until);
      const y = yOf(extras[i - 1]);
      const width = Math.floor(Math.min(sheet.width, sheet.x(this.endOf(i - 1)))) - left;
      sheet.fill(colour, 1, left, yOf(most), 1, yOf(least) - yOf(most) + 1);
      if (width <= 0) continue;
      sheet.fill(colour, 0.14, left, y, width, bottom - y + 1);
      sheet.fill(colour, 1, left, y, width, 1);
      const text = formatCount(extras[i - 1]);
      if (width < (text.length + SPARSE_PIXELS) * sheet.letterWidth) continue;
      sheet.write([text], left, y + (y - top < this.height / 2 ? 8 : -7), width, colour);
    }
  }

  /** @type {Lane["itemAt"]} */
  itemAt(sheet, x) {
    const index = firstAfter(this.tracks[0].starts, sheet.time(x)) - 1;
    return index >= 0 && sheet.time(x) < this.endOf(index) ? itemAt(this.tracks[0], index) : null;
  }
}
