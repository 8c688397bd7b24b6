// Moments and durations, which the timeline counts in nanoseconds from the start of the capture.
/* exported rangeOf, rangeText, formatDuration, formatMoment, formatRange, roundStep, firstAfter */
"use strict";

const SECOND = 1e9;

/** @typedef {{from: number, to: number}} TimeRange `to` is exclusive. */

/**
 * Null for anything but two times in order.
 * @param {string} text As in a View.
 * @returns {TimeRange | null}
 */
function rangeOf(text) {
  const [from, to] = text.split(",").map((seconds) => Math.round(Number(seconds) * SECOND));
  return from >= 0 && from < to && to < Infinity ? { from, to } : null;
}

/** @param {TimeRange} range */
function rangeText({ from, to }) {
  return [from, to].map((time) => (time / SECOND).toFixed(9).replace(/\.?0+$/, "")).join(",");
}

/** @param {number} duration */
function formatDuration(duration) {
  return duration < 99.5 ? `${Math.round(duration)} ns` : formatSeconds(duration / SECOND);
}

/**
 * In seconds, as --from takes them, with the digits in threes.
 * @param {number} time
 * @param {number} detail The least difference that is to show.
 */
function formatMoment(time, detail) {
  const digits = clamp(Math.ceil(Math.log10(SECOND / detail) - 1e-9), 0, 9);
  const text = (time / SECOND).toFixed(digits > 3 ? 3 * Math.ceil(digits / 3) : digits);
  return `${text.replace(/(?<=\.(?:\d{3})+)(?=\d)/g, "\u202f")} s`;
}

/** @param {TimeRange} range */
function formatRange({ from, to }) {
  return [from, to].map((time) => formatMoment(time, (to - from) / 100)).join(" to ");
}

/**
 * The next of 1, 2, 5, 10, 20 and so on.
 * @param {number} least
 */
function roundStep(least) {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(least)));
  return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}

/**
 * The index of the first that is later than `time`, or the length.
 * @param {Float64Array} times In order.
 * @param {number} time
 */
function firstAfter(times, time) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (times[middle] > time) high = middle;
    else low = middle + 1;
  }
  return low;
}
