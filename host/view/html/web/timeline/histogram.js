// A measure's histogram. Both scales are logarithmic, so that one slow case in a million shows.
/* exported makeHistogram */
"use strict";

// The buckets of timeline/distribution.c are up to this wide, and a bin must be no narrower.
const BUCKET_RATIO = 1.016;
const LOWEST_BIN = 0.14;

/**
 * @param {Measure} measure
 * @param {number} most Bins.
 */
function binsOf({ min, max, buckets }, most) {
  const width = Math.log((max + 1) / (min + 1));
  const count = clamp(Math.floor(width / Math.log(BUCKET_RATIO)), 1, most);
  const edge = (/** @type {number} */ bin) => (min + 1) * Math.exp((width * bin) / count) - 1;
  const bins = Array.from({ length: count }, (_, i) =>
    ({ from: edge(i), to: edge(i + 1), cases: 0 }));
  for (const numbers = new Packed(buckets); !numbers.isAtEnd;) {
    const [start, cases] = [numbers.next(), numbers.next()];
    const across = numbers.isAtEnd ? 1 : Math.log((start + 1) / (min + 1)) / width;
    bins[clamp(Math.floor(across * count), 0, count - 1)].cases += cases;
  }
  return bins;
}

/**
 * @param {Measure} measure
 * @param {number} most Bins.
 */
function makeHistogram(measure, most) {
  const bins = binsOf(measure, most);
  const tallest = Math.max(...bins.map(({ cases }) => cases));
  return make("span", "histogram", ...bins.map(({ from, to, cases }) => {
    const bar = make("i", from > measure.p99 ? "tail" : "");
    const height = cases === tallest ? 1 : Math.log(cases) / Math.log(tallest);
    setBar(bar, cases && LOWEST_BIN + (1 - LOWEST_BIN) * height);
    bar.title = `${formatAmount(cases, "case")}: ${formatDuration(from)} to ${formatDuration(to)}`;
    return bar;
  }));
}
