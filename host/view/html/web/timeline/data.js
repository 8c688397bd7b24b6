// The part of the data that view/html/timeline/ writes. Times are in nanoseconds.
/* exported ACTOR_ORDER */
"use strict";

/**
 * @typedef {object} Actor A task, an interrupt, or the code that is in neither.
 * @property {string} name No two are the same.
 * @property {"task" | "interrupt" | "none"} kind
 * @property {string} handler The function of an interrupt, or empty.
 * @property {boolean} isIdle
 * @property {number | null} priority The kernel's own number.
 * @property {number} urgency The greater, the more urgent.
 */

/**
 * @typedef {object} IntervalShape All that an interval is, but for its times.
 * @property {"run" | "ready" | "blocked" | "mutex" | "interrupt" | "span" | "function" | "gap" |
 *   "value" | "mark" | "trigger"} kind
 * @property {string} name Of the span, function, value or mark, or of what a task waits for.
 * @property {number} actor Whom it is of, or in. Gaps and some moments have none.
 * @property {number} core
 * @property {number} depth
 * @property {number} [holder] The actor that holds the mutex.
 * @property {boolean} [isPartial] It began or ended out of sight.
 */

/**
 * @typedef {object} Measure
 * @property {"Wall" | "CPU" | "Wait" | "Period"} name
 * @property {number} min
 * @property {number} mean
 * @property {number} median
 * @property {number} p99
 * @property {number} max
 * @property {string} buckets Packed: the least duration and the count of each that has any.
 */

/** @typedef {TimeRange & {story: string[]}} Case The story's first line is its heading. */

/**
 * @typedef {object} LatencyRow
 * @property {"span" | "task" | "interrupt" | "function"} kind
 * @property {string} name
 * @property {string} handler
 * @property {number} count
 * @property {number} neverEnded
 * @property {number} endedTwice
 * @property {Measure[]} measures
 * @property {Case} [longest]
 * @property {Case} [latest]
 */

/**
 * @typedef {object} TimelineData
 * @property {number} from
 * @property {number} to
 * @property {number} cores
 * @property {number} events
 * @property {number} timeError How far a sample's time may be off, if that is unusually far; or 0.
 * @property {number} step In which the samples were summed, or 0.
 * @property {number} sampleCount
 * @property {string} samples Packed, for each: the time since the last, its kind in Samples, its
 *   weight, and for a late kind, its delay.
 * @property {IntervalShape[]} shapes
 * @property {string} intervals Packed, for each: its shape, its end less the last one's (signed),
 *   its length, and an extra (signed): a value, or else the time that it spent off the CPU.
 * @property {LatencyRow[]} latencies
 */

/** Interrupts, then tasks from the most urgent down, and the idle ones last. */
const ACTOR_ORDER = profile.actors
  .map((actor, index) => ({
    ...actor, index, rank: actor.isIdle ? 3 : ["interrupt", "task", "none"].indexOf(actor.kind),
  }))
  .sort((a, b) => a.rank - b.rank || Number(!a.handler) - Number(!b.handler) ||
    b.urgency - a.urgency || byName(a.name, b.name))
  .map(({ index }) => index);
