// A canvas with time across it, and the ways in which intervals are drawn there.
/* exported Sheet */
"use strict";

const TASK_HUES = [212, 140, 314, 182, 80, 24, 238];
const INTERRUPT_HUES = [258, 280];
const SHORTEST_SPIKE = 3;
const CROWD_PIXELS = 3;
const CROWD_ALPHA = 0.25;
const HATCH_PITCH = 6;
const HATCH_ALPHA = 0.65;

/** @typedef {string | CanvasPattern} Paint */

/**
 * @typedef {object} BarStyle
 * @property {(shape: IntervalShape) => string} colour
 * @property {(shape: IntervalShape, duration: number, extra: number) => string[]} [labels] The
 *   best first.
 * @property {number} [height] Of the bar, where that is less than its row's.
 * @property {number} [alpha]
 * @property {string} [ink] The variable of the style sheet that colours its label.
 * @property {"cover" | "longest" | "hidden"} [crowd] What the height says where intervals are
 *   narrower than a pixel: their share of its time, or how long the longest is. Else it is full.
 */

/** Joins boxes that are alike and side by side, since a canvas is slow to fill each pixel alone. */
class Brush {
  /**
   * @param {Sheet} sheet
   * @param {number} alpha
   */
  constructor(sheet, alpha) {
    this.sheet = sheet;
    this.alpha = alpha;
    this.box = { colour: /** @type {Paint} */ (""), x: 0, y: 0, width: 0, height: 0 };
  }

  /** @type {(colour: Paint, x: number, y: number, width: number, height: number) => void} */
  add(colour, x, y, width, height) {
    const { box } = this;
    if (box.colour === colour && box.x + box.width === x && box.height === height) {
      box.width += width;
    } else {
      this.flush();
      this.box = { colour, x, y, width, height };
    }
  }

  flush() {
    const { colour, x, y, width, height } = this.box;
    if (width && this.alpha) this.sheet.fill(colour, this.alpha, x, y, width, height);
    Object.assign(this.box, { x: x + width, width: 0 });
  }
}

class Sheet {
  /** @param {string} selector */
  constructor(selector) {
    this.canvas = /** @type {HTMLCanvasElement} */ (find(selector));
    this.context = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    this.palette = new Palette();
    this.width = this.height = this.letterWidth = 1;
    /** @type {TimeRange} */
    this.range = { from: 0, to: 1 };
    /** Pixels to a nanosecond. */
    this.scale = 1;
    /** @type {Record<string, string>} */
    this.colours = {};
  }

  /**
   * After a change of size or theme.
   * @param {number} width
   * @param {number} height
   */
  resize(width, height) {
    Object.assign(this, { width, height, palette: new Palette(), colours: {} });
    this.letterWidth = fitCanvas(this.context, width, height, this.palette.font);
  }

  /** @param {TimeRange} range */
  clear(range) {
    this.range = range;
    this.scale = this.width / (range.to - range.from);
    this.context.clearRect(0, 0, this.width, this.height);
  }

  /** @param {number} time */
  x(time) {
    return (time - this.range.from) * this.scale;
  }

  /** @param {number} x */
  time(x) {
    return this.range.from + x / this.scale;
  }

  /** @param {string} name Of a variable in the style sheet. */
  colour(name) {
    return (this.colours[name] ??=
      getComputedStyle(document.documentElement).getPropertyValue(`--${name}`));
  }

  /** @param {number} index */
  actorColour(index) {
    return (this.colours[index] ??= this.chooseColour(index));
  }

  /** @param {number} index */
  chooseColour(index) {
    const { kind, isIdle } = profile.actors[index];
    if (isIdle) return this.palette.neutral;
    if (kind === "none") return this.colour("span");
    const hues = kind === "interrupt" ? INTERRUPT_HUES : TASK_HUES;
    const peers = ACTOR_ORDER.filter((other) => profile.actors[other].kind === kind);
    return this.seriesColour(hues, peers.indexOf(index));
  }

  /**
   * @param {number[]} hues
   * @param {number} turn Past the last hue, they come again in another shade.
   */
  seriesColour(hues, turn) {
    const shade = [0, 11, -9][Math.floor(turn / hues.length) % 3];
    return `hsl(${hues[turn % hues.length]} ${
      this.palette.dark ? `46% ${41 - shade}%` : `56% ${70 + shade}%`})`;
  }

  /**
   * @param {Paint} colour
   * @param {number} alpha
   * @param {[x: number, y: number, width: number, height: number]} box
   */
  fill(colour, alpha, ...box) {
    this.context.fillStyle = colour;
    this.context.globalAlpha = alpha;
    this.context.fillRect(...box);
  }

  /**
   * Writes the first of the texts that fits, or else what fits of the last.
   * @param {string[]} texts
   * @param {number} x
   * @param {number} y Of their middle.
   * @param {number} width
   */
  write(texts, x, y, width, colour = this.palette.text) {
    const letters = Math.floor((width - 2 * LABEL_PADDING) / this.letterWidth);
    let text = texts.find(({ length }) => length <= letters);
    if (text === undefined && letters >= SHORTEST_FRAGMENT) {
      text = briefName(texts[texts.length - 1], letters);
      if (text.length > letters) text = `${[...text].slice(0, letters - 1).join("")}…`;
    }
    if (!text) return;
    this.context.fillStyle = colour;
    this.context.globalAlpha = 1;
    this.context.fillText(text, x + LABEL_PADDING, y + 0.5, width - 2 * LABEL_PADDING);
  }

  /**
   * Visits each interval in sight that is a pixel wide, and the others once for each pixel.
   * @param {Track} track
   * @param {(longest: number, left: number, width: number, cover: number) => void} visit
   *   `cover` is the share of the pixel's time, and Infinity for a wide interval.
   */
  visit({ starts, ends, count }, visit) {
    const pixel = 1 / this.scale;
    for (let i = firstAfter(ends, this.range.from - 1); starts[i] <= this.range.to;) {
      const left = Math.floor(Math.max(-1, this.x(starts[i])));
      if (ends[i] - starts[i] >= pixel) {
        const right = Math.floor(Math.min(this.width + 1, this.x(ends[i])));
        visit(i++, left, Math.max(1, right - left), Infinity);
        continue;
      }
      const until = this.time(left + 1);
      let longest = i;
      let most = ends[i] - starts[i];
      let cover = most;
      for (i++; i < count && starts[i] < until; i++) {
        const length = ends[i] - starts[i];
        if (length >= pixel) break;
        cover += length;
        if (length > most) [longest, most] = [i, length];
      }
      visit(longest, left, 1, cover / pixel);
    }
  }

  /**
   * @param {Track} track
   * @param {number} top
   * @param {number} room The height of the row.
   * @param {BarStyle} style
   */
  bars(track, top, room, { colour, labels, height = room, alpha = 1, ink, crowd }) {
    const y = top + Math.floor((room - height) / 2);
    const [ground, figure] = [new Brush(this, alpha * CROWD_ALPHA), new Brush(this, alpha)];
    this.visit(track, (index, left, width, cover) => {
      const shape = shapeAt(track, index);
      if (crowd === "hidden" && cover !== Infinity) return;
      const length = track.ends[index] - track.starts[index];
      const next = this.x(track.starts[index + 1]);
      let solid = height;
      if (cover !== Infinity && crowd === "longest") {
        solid = Math.max(SHORTEST_SPIKE, Math.round((height * length) / track.longest) || 0);
      } else if (cover !== Infinity && crowd === "cover" &&
        (next < left + CROWD_PIXELS || this.x(track.ends[index - 1]) > left - CROWD_PIXELS)) {
        ground.add(colour(shape), left, y, 1, height);
        solid = clamp(Math.round(height * cover), 1, height);
      }
      const meetsNext = width > CROWD_PIXELS && next < left + width + 1;
      const drawn = crowd === "longest" && solid > height / 2 ? Math.max(2, width) : width;
      figure.add(colour(shape), left, y + height - solid, drawn - Number(meetsNext), solid);
      if (!labels || width < FEWEST_LETTERS * this.letterWidth) return;
      figure.flush();
      this.write(labels(shape, length, track.extras[index]), left, top + room / 2, width,
        ink && this.colour(ink));
    });
    ground.flush();
    figure.flush();
  }

  /** @param {Track} track Its intervals are hatched from top to bottom. */
  hatch(track) {
    const tile = /** @type {CanvasRenderingContext2D} */ (make("canvas", "").getContext("2d"));
    tile.canvas.width = tile.canvas.height = HATCH_PITCH;
    tile.fillStyle = this.colour("panel");
    tile.fillRect(0, 0, HATCH_PITCH, HATCH_PITCH);
    tile.fillStyle = this.colour("quiet");
    for (let x = 0; x < HATCH_PITCH; x++) tile.fillRect(x, HATCH_PITCH - 1 - x, 1, 1);
    const pattern = this.context.createPattern(tile.canvas, "repeat") ?? "";
    const brush = new Brush(this, HATCH_ALPHA);
    this.visit(track, (_, left, width) => brush.add(pattern, left, 0, width, this.height));
    brush.flush();
  }
}
