// Which lanes a capture has, and in what order.
/* exported LaneMaker */
"use strict";

const LOAD_HEIGHT = 44;
const SHARE_HEIGHT = 24;

class LaneMaker {
  /**
   * @param {TimelineData} data
   * @param {Sheet} sheet
   * @param {Sums} sums
   * @param {Samples} samples
   */
  constructor(data, sheet, sums, samples) {
    this.data = data;
    this.sheet = sheet;
    this.sums = sums;
    this.samples = samples;
    this.trace = new Trace(data);
    this.hasSamples = samples.times.length > 0;
    this.sampled = loadOfTasks(samples);
    this.traced = loadOfTrace(this.trace);
    const isTraced = this.trace.groupsOf("run").length || !this.hasSamples;
    this.byTask = isTraced ? this.traced : this.sampled;
    this.byFunction = loadOfFunctions(samples, sums);
    this.hasTasks = profile.actors.some(({ kind }) => kind === "task");
  }

  /** @param {boolean} byFunction */
  loadOf(byFunction) {
    return this.hasSamples && (byFunction || !this.hasTasks) ? this.byFunction.load : this.byTask;
  }

  /**
   * @param {boolean} byFunction
   * @returns {Lane[]}
   */
  make(byFunction) {
    const { trace } = this;
    const load = this.loadOf(byFunction);
    const hint = `The share of the time that is not idle, from ${
      load === this.traced ? "events" : "samples"}`;
    const hasEachSample = this.hasSamples && !this.samples.step && profile.unit === "samples";
    const marks = [...trace.tracksOf("trigger"), ...trace.tracksOf("mark")];
    return [
      this.hasSamples || trace.cores.length
        ? new LoadLane({ name: "Load", hint }, LOAD_HEIGHT, load) : [],
      load === this.byFunction.load ? this.functionLanes() : [],
      this.coreLanes(load === this.byFunction.load),
      hasEachSample ? new SampleLane(this.samples, this.sums) : [],
      ACTOR_ORDER.flatMap((actor) => this.actorLane(actor)),
      trace.groupsOf("span").map((group) => this.spanLane(group)),
      marks.length ? new MarkLane(marks) : [],
      trace.groupsOf("value").map(({ shape, tracks }) =>
        new ValueLane(shape.name, tracks[0], trace.tracksOf("gap"))),
      ["none", "task", "interrupt"].flatMap((kind) => ACTOR_ORDER.flatMap((actor) =>
        (profile.actors[actor].kind === kind ? this.callLane(actor) : []))),
    ].flat();
  }

  functionLanes() {
    const { load, hottest } = this.byFunction;
    return hottest.map((routine, index) => new LoadLane({
      ...load.series[index], hint: "The share of its own code. Click to select it.",
      view: { function: routineKey(routine) },
    }, SHARE_HEIGHT, load, index));
  }

  /**
   * @param {boolean} byFunction
   * @returns {Lane[]}
   */
  coreLanes(byFunction) {
    const { data: { cores }, samples, sums } = this;
    /** @type {(core: number) => LaneTitle} */
    const titleOfCore = (core) => (cores > 1
      ? { name: `Core ${core}`, hint: "Click to narrow to it", view: { core: String(core) } }
      : { name: "CPU", hint: "What runs at each moment" });
    if (this.byTask !== this.traced) {
      const sampled = [...new Set(sums.kinds.map(({ core }) => core))].sort((a, b) => a - b);
      return (sampled.length > 1 ? sampled : []).map((core) => new LoadLane(titleOfCore(core),
        SHARE_HEIGHT,
        byFunction ? loadOfFunctions(samples, sums, core).load : loadOfTasks(samples, core)));
    }
    /** @type {BarStyle} */
    const style = { colour: ({ actor }) => this.sheet.actorColour(actor), labels: labelsOf };
    return this.trace.cores.map(({ core, track }) =>
      new BarLane(titleOfCore(core), [{ track, style }]));
  }

  /**
   * @param {number} actor
   * @returns {Lane | Lane[]}
   */
  actorLane(actor) {
    const { trace, sheet } = this;
    const { name, handler, priority } = profile.actors[actor];
    const hint = [handler && `Handled by ${handler}.`, priority !== null && `Priority ${priority}.`,
      "Click to narrow to it."].filter(Boolean).join(" ");
    const colour = () => sheet.actorColour(actor);
    const title = { name, colour, view: { task: name }, hint };
    /** @type {(tracks: Track[], style: BarStyle, isDecor?: boolean) => Layer[]} */
    const layers = (tracks, style, isDecor) => tracks.map((track) => ({ track, style, isDecor }));
    const waits = (/** @type {IntervalShape["kind"]} */ kind) => trace.tracksOf(kind, actor);
    const all = [
      ...layers(waits("blocked"),
        { colour: () => sheet.colour("waiting"), height: 12, ink: "quiet", labels: labelsOf,
          crowd: "hidden" }),
      ...layers(waits("ready"),
        { colour: () => sheet.colour("ready"), height: 12, labels: labelsOf, crowd: "cover" }),
      ...layers(trace.stays[actor], { colour, alpha: 0.3, crowd: "hidden" }),
      ...layers(trace.running[actor], { colour, crowd: "cover" }, true),
      ...layers(trace.stays[actor],
        { colour, alpha: 0, crowd: "hidden", labels: (_, length) => [formatDuration(length), ""] },
        true),
      ...layers(waits("mutex"),
        { colour: () => sheet.colour("blocked"), labels: labelsOf, crowd: "longest" }),
    ];
    if (all.length) {
      return new BarLane({ ...title, figure: (range) => this.traced.figure(range, [actor]) }, all);
    }
    const isSampled = profile.actors.length > 1 && this.hasSamples &&
      this.sums.kinds.some((kind) => kind.actor === actor && !kind.isAsleep);
    title.hint = `Its share of the samples. ${hint}`;
    return isSampled ? new LoadLane(title, SHARE_HEIGHT, this.sampled, actor) : [];
  }

  /** @param {Group} group */
  spanLane({ shape, tracks }) {
    /** @type {BarStyle} */
    const style = { colour: () => this.sheet.colour("span"), labels: labelsOf, crowd: "longest" };
    const hint = "A span. Where many share a pixel, its height is that of the longest.";
    return new BarLane({ name: shape.name, hint, colour: () => style.colour(shape) },
      tracks.map((track, row) => ({ track, style, row })));
  }

  /** @param {number} actor */
  callLane(actor) {
    const groups = this.trace.groupsOf("function").filter(({ shape }) => shape.actor === actor)
      .sort((a, b) => a.shape.depth - b.shape.depth);
    /** @type {BarStyle} */
    const style = {
      colour: ({ name }) => this.sheet.palette.colourOfName(name), labels: labelsOf, crowd: "cover",
    };
    const layers = groups.flatMap(({ tracks }, row) =>
      tracks.map((track) => ({ track, style, row })));
    const { name, kind } = profile.actors[actor];
    const title = { name: kind === "none" ? "Calls" : `Calls in ${name}`,
      hint: "Each call, below its caller" };
    return layers.length ? new BarLane(title, layers) : [];
  }
}
