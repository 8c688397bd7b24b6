// The stacks, and the trees of frames that the flame graph shows of them. A frame's children are
// worked out when it first is wide enough to draw, so the cost follows the screen, not the profile.
/* exported Stacks, FrameTree */
"use strict";

const NO_ROUTINE = -1;

class Stacks {
  constructor() {
    /** From this node on, the stacks are those of the older profile. */
    this.firstOld = 1 + profile.stacks.length / 3;
    const count = this.firstOld + (profile.old?.stacks.length ?? 0) / 3;
    this.count = count;
    this.parent = new Int32Array(count);
    this.routine = new Int32Array(count);
    this.self = new Float64Array(count);
    this.read(profile.stacks, 1, 1);
    if (profile.old) this.read(profile.old.stacks, this.firstOld, profile.old.scale);

    this.total = this.self;
    this.weigh(this.self);
    this.firstChild = new Int32Array(count);
    this.nextSibling = new Int32Array(count);
    for (let node = count - 1; node > 0; node--) {
      const parent = this.parent[node];
      this.nextSibling[node] = this.firstChild[parent];
      this.firstChild[parent] = node;
    }

    /** The node of each node's task, or 0. */
    this.task = new Int32Array(count);
    this.depth = 0;
    const depths = new Int32Array(count);
    for (let node = 1; node < count; node++) {
      const parent = this.parent[node];
      const isTask = parent === 0 && profile.routines[this.routine[node]].kind === "task";
      this.task[node] = isTask ? node : this.task[parent];
      depths[node] = depths[parent] + 1;
      this.depth = Math.max(this.depth, depths[node]);
    }
  }

  /** @param {Float64Array<ArrayBuffer>} self By node. */
  weigh(self) {
    const total = self.slice();
    for (let node = this.count - 1; node > 0; node--) total[this.parent[node]] += total[node];
    Object.assign(this, { self, total });
  }

  /**
   * @param {StackList} list
   * @param {number} first The node that it starts at.
   * @param {number} scale
   */
  read(list, first, scale) {
    for (let at = 0, node = first; at < list.length; at += 3, node++) {
      this.parent[node] = node - list[at] < first ? 0 : node - list[at];
      this.routine[node] = list[at + 1];
      this.self[node] = list[at + 2] * scale;
    }
  }

  /**
   * The weight of the stacks that hold any of the routines.
   * @param {boolean[]} chosen By routine.
   */
  weightWithin(chosen) {
    const within = new Uint8Array(this.firstOld);
    let weight = 0;
    for (let node = 1; node < this.firstOld; node++) {
      if (!within[this.parent[node]] && !chosen[this.routine[node]]) continue;
      within[node] = 1;
      weight += this.self[node];
    }
    return weight;
  }
}

class Frame {
  /**
   * @param {number} routine
   * @param {Frame | null} parent
   */
  constructor(routine, parent) {
    this.routine = routine;
    this.parent = parent;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.now = 0;
    this.old = 0;
    /** Its place across the graph, in weight. */
    this.start = 0;
    this.width = 0;
    /** @type {Frame[] | null} */
    this.children = null;
    /** @type {number[]} The nodes that it merges. */
    this.nodes = [];
    /** @type {number[]} For each of them, the node whose weight it carries. */
    this.origins = [];
  }
}

/** @typedef {{inverted: boolean, byTask: boolean, oldWidths: boolean}} Shape */
/** @typedef {(node: number, origin: number) => void} Visitor */

class FrameTree {
  /**
   * @param {Stacks} stacks
   * @param {Shape} shape
   */
  constructor(stacks, shape) {
    this.stacks = stacks;
    this.shape = { ...shape };
    this.root = new Frame(NO_ROUTINE, null);
    this.root.nodes.push(0);
    this.root.now = profile.total;
    this.root.old = profile.old?.total ?? 0;
    this.root.width = shape.oldWidths ? this.root.old : this.root.now;
    /** @type {boolean[] | null} By routine. */
    this.matches = null;
    /** By node: whether the graph has a match at it or below it. */
    this.leadsToMatch = new Uint8Array(0);
  }

  /** @param {boolean[] | null} matches By routine. */
  search(matches) {
    this.matches = matches;
    if (!matches) return;
    const { count, parent, routine, total, task } = this.stacks;
    const leads = (this.leadsToMatch = new Uint8Array(count));
    for (let node = 1; node < count; node++) {
      if (total[node] && task[node] !== node && matches[routine[node]]) leads[node] = 1;
      if (this.shape.inverted) leads[node] |= leads[parent[node]];
    }
    if (this.shape.inverted) return;
    for (let node = count - 1; node > 0; node--) leads[parent[node]] |= leads[node];
  }

  /** @param {Frame} frame */
  holdsMatch({ routine, nodes, origins }) {
    if (!this.matches) return false;
    const isTask = profile.routines[routine].kind === "task";
    return this.matches[routine] ||
      (isTask ? origins : nodes).some((node) => this.leadsToMatch[node]);
  }

  /**
   * The widest first.
   * @param {Frame} frame
   */
  childrenOf(frame) {
    if (frame.children) return frame.children;
    const children = this.gather(frame);
    for (const child of children) child.width = this.shape.oldWidths ? child.old : child.now;
    frame.children = children.filter((child) => child.width > 0).sort((a, b) => b.width - a.width);
    let start = frame.start;
    for (const child of frame.children) {
      child.start = start;
      start += child.width;
    }
    return frame.children;
  }

  /** @param {Frame} frame */
  gather(frame) {
    const { stacks } = this;
    const weights = this.shape.inverted ? stacks.self : stacks.total;
    /** @type {Map<number, Frame>} */
    const children = new Map();
    /** @type {Visitor} */
    const visit = (node, origin) => {
      const routine = stacks.routine[node];
      let child = children.get(routine);
      if (!child) children.set(routine, (child = new Frame(routine, frame)));
      child.nodes.push(node);
      child.origins.push(origin);
      if (origin < stacks.firstOld) child.now += weights[origin];
      else child.old += weights[origin];
    };
    if (!this.shape.inverted) frame.nodes.forEach((node) => this.visitCallees(node, visit));
    else if (frame === this.root) this.visitLeaves(visit);
    else frame.nodes.forEach((node, i) => this.visitCaller(node, frame.origins[i], visit));
    return [...children.values()];
  }

  /**
   * @param {number} node
   * @param {Visitor} visit
   */
  visitCallees(node, visit) {
    const { firstChild, nextSibling, task } = this.stacks;
    for (let child = firstChild[node]; child; child = nextSibling[child]) {
      if (task[child] === child && !this.shape.byTask) this.visitCallees(child, visit);
      else visit(child, child);
    }
  }

  /** @param {Visitor} visit */
  visitLeaves(visit) {
    const { count, self, task } = this.stacks;
    for (let node = 1; node < count; node++) {
      if (self[node]) visit((this.shape.byTask && task[node]) || node, node);
    }
  }

  /**
   * @param {number} node
   * @param {number} leaf
   * @param {Visitor} visit
   */
  visitCaller(node, leaf, visit) {
    const { parent, task } = this.stacks;
    if (task[node] !== node) {
      if (parent[node] !== task[node]) visit(parent[node], leaf);
    } else if (leaf !== node) {
      visit(leaf, leaf);
    }
  }
}
