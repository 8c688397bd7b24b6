// Load over time: the shares of tasks or of functions, in columns, and the lanes that show samples.
/* exported loadOfTrace, loadOfTasks, loadOfFunctions, LoadLane, SampleLane */
"use strict";

const LOAD_COLUMN_PIXELS = 4;
const FUNCTIONS_IN_LOAD = TASK_HUES.length;
// The lane of one series has the least of these at its top that leaves it room.
const SHARE_CEILINGS = [0.1, 0.25, 0.5];
const SHARES_IN_TOOLTIP = 8;
const FRAMES_IN_TOOLTIP = 8;

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {(sheet: Sheet) => string} colour
 * @property {boolean} isIdle
 */

/** @typedef {{range: TimeRange, shares: Float64Array}} LoadColumn */

class Load {
  /**
   * @param {Series[]} series
   * @param {number} grain The shortest time that a column may stand for.
   * @param {(range: TimeRange) => Float64Array} sharesIn By series; NaN where nothing is known.
   */
  constructor(series, grain, sharesIn) {
    this.series = series;
    this.grain = grain;
    this.sharesIn = sharesIn;
    /** @type {{key: string, columns: LoadColumn[]}} Many lanes draw the same ones. */
    this.last = { key: "", columns: [] };
    this.lastWhole = { key: "", shares: new Float64Array(0) };
  }

  /**
   * They keep their places in time while the view is panned.
   * @param {Sheet} sheet
   */
  columnsOn({ range: { from, to }, scale }) {
    const least = Math.max(this.grain, LOAD_COLUMN_PIXELS / scale);
    const step = this.grain ? this.grain * Math.ceil(least / this.grain) : roundStep(least);
    const key = `${from} ${to} ${step}`;
    if (key !== this.last.key) {
      const columns = [];
      for (let turn = Math.floor(from / step); turn * step < to; turn++) {
        const range = { from: turn * step, to: (turn + 1) * step };
        columns.push({ range, shares: this.sharesIn(range) });
      }
      this.last = { key, columns };
    }
    return this.last.columns;
  }

  /**
   * The share of some of the series, in words.
   * @param {TimeRange} range
   * @param {number[]} chosen
   */
  figure(range, chosen) {
    const key = rangeText(range);
    if (key !== this.lastWhole.key) this.lastWhole = { key, shares: this.sharesIn(range).slice() };
    const share = chosen.reduce((sum, index) => sum + this.lastWhole.shares[index], 0);
    return Number.isNaN(share) ? "" : formatShare(share, 1);
  }
}

/** @returns {Series[]} */
function actorSeries() {
  return profile.actors.map(({ name, isIdle }, index) =>
    ({ name, isIdle, colour: (sheet) => sheet.actorColour(index) }));
}

/** @param {Trace} trace */
function loadOfTrace(trace) {
  const hasTasks = trace.groupsOf("run").length > 0;
  const coverOf = (/** @type {Track[]} */ tracks, /** @type {TimeRange} */ range) =>
    tracks.reduce((sum, track) => sum + track.coverIn(range), 0);
  const gaps = trace.tracksOf("gap");
  return new Load(actorSeries(), 0, (range) => {
    const times = Float64Array.from(trace.running, (tracks) => coverOf(tracks, range));
    const known = hasTasks ? times.reduce((sum, time) => sum + time, 0)
      : trace.cores.length * (range.to - range.from) - coverOf(gaps, range);
    return times.map((time) => time / known);
  });
}

/**
 * @param {Samples} samples
 * @param {Series[]} series Two are added: sleep, and what a filter has left out.
 * @param {(kind: Kind) => number} seriesOf
 * @param {number} [core]
 */
function loadOfSamples(samples, series, seriesOf, core) {
  const groups = Int32Array.from(samples.kinds, (kind) => {
    if (core !== undefined && kind.core !== core) return -1;
    if (!kind.node) return series.length + 1;
    return kind.isAsleep ? series.length : seriesOf(kind);
  });
  /** @type {Series[]} */
  const all = series.concat(["[sleep]", "[filtered out]"].map((name) =>
    ({ name, isIdle: true, colour: (on) => on.palette.neutral })));
  return new Load(all, samples.grain, (range) => samples.sharesIn(range, groups, all.length));
}

/**
 * @param {Samples} samples
 * @param {number} [core]
 */
function loadOfTasks(samples, core) {
  return loadOfSamples(samples, actorSeries(), ({ actor }) => actor, core);
}

/**
 * Gives the load, and the routines of its first series.
 * @param {Samples} samples
 * @param {Sums} sums
 * @param {number} [core]
 */
function loadOfFunctions(samples, sums, core) {
  const { routines } = sums.whole;
  const hottest = routines.flatMap(({ self, name }, i) => (self && name !== "[sleep]" ? i : []))
    .sort((a, b) => routines[b].self - routines[a].self).slice(0, FUNCTIONS_IN_LOAD);
  /** @type {Series[]} */
  const series = hottest.map((routine, turn) => ({
    name: briefName(routines[routine].name), isIdle: false,
    colour: (sheet) => sheet.seriesColour(TASK_HUES, turn),
  }));
  series.push({ name: "other functions", isIdle: false, colour: (on) => on.colour("other") });
  const load = loadOfSamples(samples, series, ({ node }) => {
    const turn = hottest.indexOf(sums.stacks.routine[node]);
    return turn < 0 ? hottest.length : turn;
  }, core);
  return { load, hottest };
}

class LoadLane extends Lane {
  /**
   * @param {LaneTitle} title
   * @param {number} height
   * @param {Load} load
   * @param {number} [only] A series; otherwise all but the idle ones are stacked.
   */
  constructor(title, height, load, only) {
    const busy = load.series.flatMap(({ isIdle }, index) => (isIdle ? [] : index));
    const shown = only === undefined ? busy : [only];
    super({ figure: (range) => load.figure(range, shown), ...title }, height);
    this.load = load;
    this.shown = shown;
    this.only = only;
  }

  /** @type {Lane["draw"]} */
  draw(sheet, top) {
    const room = this.height - 2 * LANE_MARGIN;
    const bottom = top + LANE_MARGIN + room;
    const colours = this.load.series.map(({ colour }) => colour(sheet));
    const columns = this.load.columnsOn(sheet).filter(({ shares }) => !Number.isNaN(shares[0]));
    const { only } = this;
    const ceiling = SHARE_CEILINGS.find((most) =>
      only !== undefined && columns.every(({ shares }) => shares[only] <= most)) ?? 1;
    for (const { range, shares } of columns) {
      const [left, right] = [range.from, range.to].map((time) =>
        Math.round(clamp(sheet.x(time), 0, sheet.width)));
      sheet.fill(sheet.colour("hover"), 1, left, bottom - room, right - left, room);
      let y = bottom;
      for (const index of this.shown) {
        if (!shares[index]) continue;
        const height = Math.max(only === undefined ? 0 : 1, (shares[index] * room) / ceiling);
        sheet.fill(colours[index], 1, left, (y -= height), right - left, height);
      }
    }
    if (only === undefined) return;
    const scale = `${100 * ceiling}%`;
    const width = (scale.length + 0.1) * sheet.letterWidth + 2 * LABEL_PADDING;
    sheet.fill(sheet.colour("panel"), 0.7, sheet.width - width, bottom - room, width, 12);
    sheet.write([scale], sheet.width - width, bottom - room + 6, width, sheet.colour("quiet"));
  }

  /** @type {Lane["itemAt"]} */
  itemAt(sheet, x) {
    const time = sheet.time(x);
    const column = this.load.columnsOn(sheet).find(({ range }) => time < range.to);
    if (!column || Number.isNaN(column.shares[0])) return null;
    const { range, shares } = column;
    const lines = this.load.series.map(({ name }, i) => ({ name, share: shares[i] }))
      .filter(({ share }) => share).sort((a, b) => b.share - a.share).slice(0, SHARES_IN_TOOLTIP)
      .map(({ name, share }) => `${formatShare(share, 1)} ${name}`);
    return { range, name: this.title.name, kind: formatRange(range), lines, isSelectable: true };
  }
}

/** Each sample is a tick in its function's colour, and a late one has its wait before it. */
class SampleLane extends Lane {
  /**
   * @param {Samples} samples
   * @param {Sums} sums
   */
  constructor(samples, sums) {
    super({ name: "Samples", hint: "Each sample. A red bar is the time that one was held up." },
      LANE_HEIGHT);
    this.samples = samples;
    this.sums = sums;
  }

  /** @param {number} index */
  stackAt(index) {
    const { kinds, kind } = this.samples;
    return this.sums.stackOf(kinds[kind[index]]).map((routine) => profile.routines[routine].name);
  }

  /** @type {Lane["draw"]} */
  draw(sheet, top) {
    const { times, kinds, kind, late } = this.samples;
    const [y, height] = [top + LANE_MARGIN, this.height - 2 * LANE_MARGIN];
    for (let i = this.samples.indexAt(sheet.range.from); times[i] <= sheet.range.to;) {
      const x = Math.floor(sheet.x(times[i]));
      const { node } = kinds[kind[i]];
      const routine = this.sums.stacks.routine[node];
      i = Math.max(i + 1, this.samples.indexAt(sheet.time(x + 1)));
      if (!node) continue;
      const room = Math.min(sheet.width, sheet.x(times[i] ?? Infinity)) - x;
      const { name } = profile.routines[routine];
      const width = room > SPARSE_PIXELS ? 3 : 1;
      sheet.fill(sheet.palette.colourOfRoutine(routine), 1, x, y, width, height);
      sheet.write([name], x + 1, y + height / 2, room, sheet.colour("quiet"));
    }
    sheet.bars(late, y, height, {
      colour: () => sheet.colour("blocked"),
      crowd: "longest",
      labels: (_, length, index) => {
        const [name, unmasker] = this.stackAt(index);
        const brief = `${name} · ${formatDuration(length)}`;
        return [unmasker ? `${brief}, by ${briefName(unmasker)}` : brief, brief, name];
      },
    });
  }

  /** @type {Lane["itemAt"]} */
  itemAt(sheet, x) {
    const { times, late, kinds, kind, weight } = this.samples;
    const [time, reach] = [sheet.time(x), REACH_IN_PIXELS / sheet.scale];
    const held = late.indexNear(time, reach);
    const index = held < 0 ? this.samples.indexAt(time - reach) : late.extras[held];
    if (held < 0 && !(times[index] <= time + reach && kinds[kind[index]].node)) return null;
    const [name, ...callers] = this.stackAt(index);
    const range = { from: held < 0 ? times[index] : late.starts[held], to: times[index] + 1 };
    const wait = held < 0 ? "" : `, held up for ${formatDuration(range.to - range.from)}`;
    const lines = callers.slice(0, FRAMES_IN_TOOLTIP).map((caller) => `in ${briefName(caller)}`);
    const what = `${formatAmount(weight[index], profile.unit.slice(0, -1))} in ` +
      `${profile.actors[kinds[kind[index]].actor].name} at ${formatMoment(times[index], 1000)}`;
    return { range, name, kind: what + wait, lines, isSelectable: true };
  }
}
