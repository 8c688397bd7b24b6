// The samples in the order of time, and their sums over ranges.
/* exported Samples */
"use strict";

// With fewer, a column of the load shows chance more than load.
const SAMPLES_IN_COLUMN = 16;

class Samples {
  /**
   * @param {TimelineData} data
   * @param {Sums} sums
   */
  constructor(data, sums) {
    const count = data.sampleCount;
    /** @type {Kind[]} The last ones, with no node, are what a filter has left out on each core. */
    this.kinds = sums.kinds.concat(Array.from({ length: data.cores }, (_, core) =>
      ({ node: 0, frame: 0, actor: -1, core, isAsleep: false, isLate: false, weight: 0 })));
    this.step = data.step;
    this.times = new Float64Array(count);
    this.kind = new Uint32Array(count);
    this.weight = new Float64Array(count);
    /** The times for which samples were held up. Each one's extra is its sample's index. */
    this.late = new Track(0);
    const numbers = new Packed(data.samples);
    let moments = 0;
    for (let index = 0, time = 0; index < count; index++) {
      const wait = numbers.next();
      if (wait || !index) moments++;
      this.times[index] = time += wait;
      this.kind[index] = numbers.next();
      this.weight[index] = numbers.next();
      const delay = this.kinds[this.kind[index]].isLate ? numbers.next() : 0;
      const earliest = this.late.ends[this.late.count - 1] ?? 0;
      if (delay) this.late.add(Math.max(earliest, time - delay), time, 0, index);
    }
    this.late.finish();
    const length = count ? this.times[count - 1] - this.times[0] : 0;
    /** The shortest time over which shares mean something. */
    this.grain = this.step || length * Math.max(SAMPLES_IN_COLUMN / count, 2 / moments) || 0;
  }

  /**
   * Widens a range to whole steps, so that it says truly which samples it has.
   * @param {TimeRange | null} range
   */
  snap(range) {
    const { step } = this;
    if (!range || !step) return range;
    return { from: Math.floor(range.from / step) * step, to: Math.ceil(range.to / step) * step };
  }

  /**
   * Widens a range to take in a sample that was held up for most of its wait inside it.
   * @param {TimeRange} range
   */
  withLate({ from, to }) {
    const { starts, ends } = this.late;
    const index = firstAfter(ends, to - 1);
    const inside = to - Math.max(from, starts[index]);
    return { from, to: inside > ends[index] - to ? ends[index] + 1 : Math.max(to, from + 1) };
  }

  /**
   * The index of the first that is not before `time`.
   * @param {number} time
   */
  indexAt(time) {
    return firstAfter(this.times, Math.ceil(time) - 1);
  }

  /**
   * By kind.
   * @param {TimeRange} range
   */
  weightsIn({ from, to }) {
    const weights = new Float64Array(this.kinds.length);
    for (let i = this.indexAt(from), end = this.indexAt(to); i < end; i++) {
      weights[this.kind[i]] += this.weight[i];
    }
    return weights;
  }

  /**
   * Each group's share of the samples in a range; NaN where there are none.
   * @param {TimeRange} range
   * @param {Int32Array} groups By kind; -1 for those that do not count at all.
   * @param {number} count Of groups.
   */
  sharesIn({ from, to }, groups, count) {
    const { kind, weight } = this;
    const sums = new Float64Array(count + 1);
    for (let i = this.indexAt(from), end = this.indexAt(to); i < end; i++) {
      sums[groups[kind[i]] + 1] += weight[i];
    }
    const shares = sums.subarray(1);
    const whole = shares.reduce((sum, part) => sum + part, 0);
    return shares.map((part) => part / whole);
  }
}
