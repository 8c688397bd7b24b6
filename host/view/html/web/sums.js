// Adds the profile up anew for a part of its samples, and puts the result in `profile`, where every
// panel reads it. The rules are those of profile/summary.c and view/html/heat.c.
/* exported Sums */
"use strict";

const KIND_ASLEEP = 1;
const KIND_LATE = 2;

/**
 * @typedef {object} Kind Samples with one stack and one context.
 * @property {number} node In Stacks.
 * @property {number} frame
 * @property {number} actor
 * @property {number} core
 * @property {boolean} isAsleep
 * @property {boolean} isLate
 * @property {number} weight In the whole profile.
 */

/**
 * @typedef {object} Place What an address is charged to.
 * @property {number[]} routines The outermost first.
 * @property {number[]} lines Each is twice an index into `heat`, plus 1 if Self counts too.
 */

class Sums {
  /**
   * @param {PackedSums} packed
   * @param {Stacks} stacks
   */
  constructor(packed, stacks) {
    this.stacks = stacks;
    /** @type {Place[]} */
    const places = [];
    for (const numbers = new Packed(packed.places); !numbers.isAtEnd;) {
      places.push({ routines: numbers.nextList(), lines: numbers.nextList() });
    }
    /** By frame. Frame 0 is the root. */
    this.callers = [0];
    /** @type {Place[]} By frame. */
    this.places = [{ routines: [], lines: [] }];
    for (const numbers = new Packed(packed.frames); !numbers.isAtEnd;) {
      this.callers.push(this.callers.length - numbers.next());
      this.places.push(places[numbers.next()]);
    }
    /** @type {Kind[]} */
    this.kinds = [];
    for (const numbers = new Packed(packed.kinds); !numbers.isAtEnd;) {
      const [node, frame, actor, core, flags, weight] = numbers.nextList(6);
      const [isAsleep, isLate] = [Boolean(flags & KIND_ASLEEP), Boolean(flags & KIND_LATE)];
      this.kinds.push({ node, frame, actor, core, isAsleep, isLate, weight });
    }

    const { total, totals, hasCalls, hasCallTimes, routines, edges, heat } = profile;
    this.whole = { total, totals, hasCalls, hasCallTimes, routines, edges, heat };
    this.wholeSelf = stacks.self;
    this.edgeNumbers = new Map(edges.map(([caller, callee], index) =>
      [caller * routines.length + callee, index]));
    /** @type {(number[] | undefined)[]} By frame; see countersOf. */
    this.counters = [];
  }

  /**
   * The totals that a frame adds to. They are numbered: routines, then lines, then edges.
   * @param {number} frame
   */
  countersOf(frame) {
    const { routines, heat } = this.whole;
    const place = this.places[frame];
    const counters = [...place.routines, ...place.lines.map((l) => routines.length + (l >> 1))];
    let caller = this.places[this.callers[frame]].routines.at(-1) ?? NO_ROUTINE;
    for (const callee of place.routines) {
      const edge = this.edgeNumbers.get(caller * routines.length + callee);
      if (edge !== undefined) counters.push(routines.length + heat.length + edge);
      caller = callee;
    }
    return counters;
  }

  /** @param {Float64Array | null} weights By kind; null for the whole profile. */
  narrow(weights) {
    Object.assign(profile, this.whole);
    if (!weights) return this.stacks.weigh(this.wholeSelf);

    const { routines, heat, edges } = this.whole;
    const [firstLine, firstEdge] = [routines.length, routines.length + heat.length];
    const nodes = new Float64Array(this.stacks.count);
    const self = new Float64Array(firstEdge);
    const total = new Float64Array(firstEdge + edges.length);
    // So that recursion counts once.
    const lastKind = new Int32Array(total.length).fill(-1);
    this.kinds.forEach(({ node, frame }, kind) => {
      const weight = weights[kind];
      if (!weight) return;
      nodes[node] += weight;
      self[this.stacks.routine[node]] += weight;
      for (const line of this.places[frame].lines) {
        if (line & 1) self[firstLine + (line >> 1)] += weight;
      }
      for (let at = frame; at; at = this.callers[at]) {
        for (const counter of (this.counters[at] ??= this.countersOf(at))) {
          if (lastKind[counter] !== kind) total[counter] += weight;
          lastKind[counter] = kind;
        }
      }
    });

    this.stacks.weigh(nodes);
    profile.total = this.stacks.total[0];
    // Calls know neither their time nor their task.
    profile.hasCalls = profile.hasCallTimes = false;
    if (!profile.hasStacks) profile.totals = "unknown";
    profile.routines = routines.map((routine, i) =>
      ({ ...routine, self: self[i], total: total[i], calls: 0, longest: 0 }));
    profile.heat = heat.flatMap((line, i) => (total[firstLine + i]
      ? { ...line, self: self[firstLine + i], total: total[firstLine + i] } : []));
    profile.edges = edges
      .map(([caller, callee], i) => /** @type {Edge} */ ([caller, callee, 0, total[firstEdge + i]]))
      .filter(([, , , weight]) => weight);
  }

  /**
   * Its stack, the innermost routine first.
   * @param {Kind} kind
   */
  stackOf({ node }) {
    const { parent, routine, task } = this.stacks;
    const stack = [];
    for (let at = node; at !== task[at]; at = parent[at]) stack.push(routine[at]);
    return stack;
  }
}
