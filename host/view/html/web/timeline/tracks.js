// The intervals of the timeline, sorted into tracks of typed arrays.
/* exported Track, Trace */
"use strict";

/** Intervals that do not overlap, in the order of time. A moment is an interval of no length. */
class Track {
  /** @param {number} room */
  constructor(room) {
    this.count = 0;
    this.starts = new Float64Array(room);
    this.ends = new Float64Array(room);
    /** Indexes into the timeline's `shapes`. */
    this.shapes = new Uint32Array(room);
    /** As in TimelineData. */
    this.extras = new Float64Array(room);
    this.longest = 0;
    /** @type {Float64Array | null} The time in all intervals before each. */
    this.before = null;
  }

  /**
   * @param {number} start
   * @param {number} end
   * @param {number} shape
   * @param {number} extra
   */
  add(start, end, shape, extra) {
    if (this.count === this.starts.length) this.resize(2 * this.count + 8);
    this.starts[this.count] = start;
    this.ends[this.count] = end;
    this.shapes[this.count] = shape;
    this.extras[this.count++] = extra;
    if (end - start > this.longest) this.longest = end - start;
  }

  /** @param {number} room */
  resize(room) {
    const { starts, ends, shapes, extras } = new Track(room);
    starts.set(this.starts.subarray(0, room));
    ends.set(this.ends.subarray(0, room));
    shapes.set(this.shapes.subarray(0, room));
    extras.set(this.extras.subarray(0, room));
    Object.assign(this, { starts, ends, shapes, extras });
  }

  /** Call it after the last `add`. */
  finish() {
    this.starts = this.starts.subarray(0, this.count);
    this.ends = this.ends.subarray(0, this.count);
    return this;
  }

  /**
   * How much of the time before a moment lies in an interval.
   * @param {number} time
   */
  coverBefore(time) {
    const { starts, ends, count } = this;
    if (!this.before) {
      const sums = (this.before = new Float64Array(count + 1));
      for (let i = 0; i < count; i++) sums[i + 1] = sums[i] + ends[i] - starts[i];
    }
    const next = firstAfter(ends, time);
    return this.before[next] + (next < count ? Math.max(0, time - starts[next]) : 0);
  }

  /** @param {TimeRange} range */
  coverIn({ from, to }) {
    return this.coverBefore(to) - this.coverBefore(from);
  }

  /**
   * The interval at a time, or else the longest that is within reach of it; or -1.
   * @param {number} time
   * @param {number} reach
   */
  indexNear(time, reach) {
    const { starts, ends } = this;
    const at = firstAfter(ends, time);
    if (starts[at] <= time && ends[at] - starts[at] >= reach) return at;
    let best = -1;
    for (let i = firstAfter(ends, time - reach); starts[i] <= time + reach; i++) {
      if (best < 0 || ends[i] - starts[i] > ends[best] - starts[best]) best = i;
    }
    return best;
  }

  /**
   * This track, where the other does not hide it, and the other.
   * @param {Track} upper
   */
  below(upper) {
    const result = new Track(this.count + 2 * upper.count);
    let [next, shown] = [0, 0];
    for (let top = 0; top <= upper.count; top++) {
      const until = upper.starts[top] ?? Infinity;
      for (; this.starts[next] < until; next++) {
        const [start, end] = [Math.max(shown, this.starts[next]), Math.min(until, this.ends[next])];
        if (start < end) result.add(start, end, this.shapes[next], 0);
        if (this.ends[next] > until) break;
      }
      if (top < upper.count) result.add(until, (shown = upper.ends[top]), upper.shapes[top], 0);
    }
    return result.finish();
  }
}

/** @typedef {{shape: IntervalShape, tracks: Track[]}} Group With one of its shapes. */

/**
 * Those with the same key go into one group.
 * @param {IntervalShape} shape
 */
function groupKey({ kind, actor, core, depth, name }) {
  switch (kind) {
    case "run": case "gap": return [kind, core];
    case "interrupt": return [kind, core, depth];
    case "function": return [kind, actor, depth];
    case "ready": case "blocked": case "mutex": return [kind, actor];
    case "span": case "value": return [kind, name];
    default: return [kind];
  }
}

/**
 * Intervals come as they end. One that overlaps an earlier one opens another track.
 * @param {TimelineData} data
 */
function readGroups({ shapes, intervals }) {
  /** @type {Map<string, Group>} */
  const groups = new Map();
  const tracksOf = shapes.map((shape) => {
    const key = groupKey(shape).join();
    const group = groups.get(key) ?? { shape, tracks: [] };
    groups.set(key, group);
    return group.tracks;
  });
  let end = 0;
  for (const numbers = new Packed(intervals); !numbers.isAtEnd;) {
    const shape = numbers.next();
    end += numbers.nextSigned();
    const start = end - numbers.next();
    const tracks = tracksOf[shape];
    let row = 0;
    while (row < tracks.length && tracks[row].ends[tracks[row].count - 1] > start) row++;
    (tracks[row] ??= new Track(0)).add(start, end, shape, numbers.nextSigned());
  }
  for (const { tracks } of groups.values()) tracks.forEach((track) => track.finish());
  return [...groups.values()];
}

class Trace {
  /** @param {TimelineData} data */
  constructor(data) {
    this.shapes = data.shapes;
    this.groups = groupBy(readGroups(data), ({ shape }) => shape.kind);
    const stays = [...this.groupsOf("run"),
      ...this.groupsOf("interrupt").sort((a, b) => a.shape.depth - b.shape.depth)];
    /** For each core, who has it at each moment. */
    this.cores = [...groupBy(stays, ({ shape }) => shape.core)].sort(([a], [b]) => a - b)
      .map(([core, groups]) => ({
        core,
        track: groups.flatMap(({ tracks }) => tracks).reduce((lower, upper) => lower.below(upper)),
      }));
    /** By actor: a track for each core that it ran on, from its start to its end each time. */
    this.stays = this.byActor(stays.flatMap(({ tracks }) => tracks));
    /** The same, without what interrupted it. */
    this.running = this.byActor(this.cores.map(({ track }) => track));
  }

  /** @param {IntervalShape["kind"]} kind */
  groupsOf(kind) {
    return this.groups.get(kind) ?? [];
  }

  /**
   * @param {IntervalShape["kind"]} kind
   * @param {number} [actor]
   */
  tracksOf(kind, actor) {
    return this.groupsOf(kind).filter(({ shape }) => actor === undefined || shape.actor === actor)
      .flatMap(({ tracks }) => tracks);
  }

  /** @param {Track[]} tracks */
  byActor(tracks) {
    /** @type {Track[][]} */
    const parts = profile.actors.map(() => []);
    const actorOf = this.shapes.map(({ actor }) => actor);
    for (const { count, starts, ends, shapes, extras } of tracks) {
      const sizes = new Uint32Array(parts.length);
      for (let i = 0; i < count; i++) sizes[actorOf[shapes[i]]]++;
      const own = [...sizes].map((size) => new Track(size));
      for (let i = 0; i < count; i++) {
        own[actorOf[shapes[i]]].add(starts[i], ends[i], shapes[i], extras[i]);
      }
      own.forEach((part, actor) => part.count && parts[actor].push(part));
    }
    return parts;
  }
}
