// The data that view/html/html.c writes, and how its numbers read.
/* exported profile, formatShare, formatCount, formatTime, formatCost, formatChange, formatPlace */
/* exported briefName, formatAmount, formatSeconds, byName */
"use strict";

/**
 * @typedef {object} Routine A function, a task, or a row such as [sleep].
 * @property {string} name
 * @property {"code" | "special" | "task"} kind
 * @property {number} file An index into `files`, or -1.
 * @property {number} line
 * @property {number} self
 * @property {number} total
 * @property {number} calls
 * @property {number} longest
 * @property {number} [size] Of its code, in bytes.
 * @property {boolean} [tooShort] To be timed well.
 * @property {number} [oldSelf] In the older profile, in the newer one's unit.
 * @property {boolean} [withinNoise] Whether sampling could explain the change in `self`.
 */

/** @typedef {[caller: number, callee: number, calls: number, weight: number]} Edge */

/**
 * @typedef {object} Heat The cost of one source line in one routine.
 * @property {number} routine
 * @property {string} [inlined] The inlined function that the line belongs to.
 * @property {number} start The line where that function, or the routine, begins; or 0.
 * @property {number} file
 * @property {number} line
 * @property {number} self
 * @property {number} total
 */

/**
 * A tree of stacks, in which parents precede their children. Each node but the root has three
 * numbers: how many nodes back its parent is, its routine, and its own weight.
 * @typedef {number[]} StackList
 */

/**
 * @typedef {object} OldProfile The one to compare with.
 * @property {StackList} stacks
 * @property {number} scale Brings the weights of its stacks to the newer profile's rate.
 * @property {number} total At that rate.
 * @property {number} sampleWeight At that rate too.
 * @property {number} awakeBefore The cost of everything but sleep, in any unit.
 * @property {number} awakeNow
 * @property {boolean} withinNoise Whether sampling could explain the change between those two.
 */

/**
 * @typedef {object} Finding As in advice/advice.h.
 * @property {string} title
 * @property {number} share
 * @property {string} name Of the function that causes it, or empty.
 * @property {number} others How many lighter functions the share covers too.
 * @property {number} file
 * @property {number} line
 * @property {string} text
 */

/**
 * @typedef {object} PackedSums See Packed, and Sums.
 * @property {string} places For each, a list of routines and a list of lines.
 * @property {string} frames For each: how many frames back its caller is, and its place.
 * @property {string} kinds For each: node, frame, actor, core, flags and weight.
 */

/**
 * @typedef {object} Profile
 * @property {string} title
 * @property {string} selection What a filter has kept, in words; or empty.
 * @property {{label: string, text: string, headline: boolean}[]} facts
 * @property {number} date In seconds since 1970, or 0.
 * @property {string[]} warnings
 * @property {string[]} oldWarnings
 * @property {string} unit
 * @property {number} rate Weight in one second; 0 to show weights as counts.
 * @property {number} total
 * @property {number} sampleWeight That of one real sample; 0 where nothing was sampled.
 * @property {"unknown" | "estimated" | "measured"} totals
 * @property {boolean} hasStacks
 * @property {boolean} isFlattened Just one of two captures has stacks, so none are drawn.
 * @property {boolean} hasCalls
 * @property {boolean} hasCallTimes
 * @property {OldProfile} [old]
 * @property {Routine[]} routines
 * @property {Edge[]} edges
 * @property {StackList} stacks
 * @property {Heat[]} heat
 * @property {PackedSums} [sums] Where there are tasks or times to narrow it to.
 * @property {Actor[]} actors
 * @property {Finding[]} findings
 * @property {TimelineData} [timeline]
 * @property {string} [whyNoTimeline]
 * @property {{path: string, modified?: number, lines?: Record<number, string>}[]} files
 * @property {boolean} hasSource False where the text of the source was left out on purpose.
 */

/** @type {Profile} */
const profile = JSON.parse(document.getElementById("profile")?.textContent ?? "");

const COUNT_FORMAT = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const byName = new Intl.Collator("en", { numeric: true }).compare;
const LONGEST_LISTED_NAME = 40;
// The first pair in `operator()(int)` is part of the name.
const INNERMOST_BRACKETS = /(operator\(\)|\w(?<!operator))(?:<[^<>]*>|\([^()]*\)(?: const)?)/g;
const TIME_UNITS = ["s", "ms", "µs", "ns"];

/**
 * A long name without its template arguments, and if need be its parameters.
 * @param {string} name
 */
function briefName(name, letters = LONGEST_LISTED_NAME) {
  let brief = name;
  for (let before = ""; brief.length > letters && brief !== before;) {
    before = brief;
    brief = brief.replace(INNERMOST_BRACKETS, "$1");
  }
  return brief;
}

/** @param {number} count */
function formatCount(count) {
  return COUNT_FORMAT.format(count);
}

/**
 * @param {number} count
 * @param {string} noun In the singular.
 */
function formatAmount(count, noun) {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {number} weight */
function formatShare(weight, whole = profile.total) {
  if (!whole) return "";
  const percent = (100 * weight) / whole;
  if (percent > 0 && percent < 0.005) return "<0.01%";
  return `${percent.toFixed(percent < 9.995 ? 2 : 1)}%`;
}

/**
 * A weight as time, or as a count where the rate is unknown.
 * @param {number} weight
 */
function formatTime(weight) {
  return profile.rate && weight ? formatSeconds(weight / profile.rate) : formatCount(weight);
}

/** @param {number} seconds */
function formatSeconds(seconds) {
  let time = seconds;
  let unit = 0;
  for (; time < 0.9995 && unit < TIME_UNITS.length - 1; unit++) time *= 1000;
  return `${time < 999.5 ? time.toPrecision(3) : formatCount(time)} ${TIME_UNITS[unit]}`;
}

/** @param {number} weight */
function formatCost(weight) {
  const count = `${formatCount(weight)} ${profile.unit}`;
  return profile.rate && weight ? `${formatTime(weight)} · ${count}` : count;
}

/**
 * @param {number} old
 * @param {number} now
 */
function formatChange(old, now) {
  if (old === now) return "0%";
  if (!old || !now) return now ? "new" : "gone";
  return (now > old ? "+" : "−") + formatShare(Math.abs(now - old), old);
}

/**
 * @param {{file: number, line: number}} place
 * @param {boolean} whole With the folders.
 */
function formatPlace({ file, line }, whole = false) {
  if (file < 0) return "";
  const { path } = profile.files[file];
  return (whole ? path : path.replace(/^.*[/\\]/, "")) + (line ? `:${line}` : "");
}
