// What an interval says of itself, in its bar and in the tooltip.
/* exported shapeAt, itemAt, labelsOf */
"use strict";

/**
 * @typedef {object} Item Something on the timeline to point at.
 * @property {TimeRange} range
 * @property {string} name
 * @property {string} kind
 * @property {string[]} lines
 * @property {boolean} isSelectable Whether a click selects its range.
 */

/**
 * @param {Track} track
 * @param {number} index
 */
function shapeAt(track, index) {
  return /** @type {TimelineData} */ (profile.timeline).shapes[track.shapes[index]];
}

/**
 * The longest first.
 * @param {IntervalShape} shape
 * @param {number} duration
 */
function labelsOf({ kind, name, actor, holder }, duration) {
  const held = holder === undefined ? [] : [`${name}, held by ${profile.actors[holder].name}`];
  const own = kind === "run" || kind === "interrupt" ? profile.actors[actor].name : name;
  return [...held, own].flatMap((text) => [`${text} · ${formatDuration(duration)}`, text]);
}

/**
 * @param {IntervalShape} shape
 * @returns {[name: string, kind: string]}
 */
function titleOf(shape) {
  const { kind, name, core } = shape;
  const actor = profile.actors[shape.actor]?.name;
  const where = (profile.timeline?.cores ?? 1) > 1 ? ` on core ${core}` : "";
  switch (kind) {
    case "run": return [actor, `Running${where}`];
    case "interrupt": return [actor, `Interrupt${where}`];
    case "ready": return [actor, `Waiting for the CPU: ${name}`];
    case "blocked": case "mutex": return [actor, `Blocked on ${labelsOf(shape, 0)[1]}`];
    case "gap": return [name, `Nothing is known of this time${where}`];
    default: return [name, 
      `${kind[0].toUpperCase()}${kind.slice(1)}${actor ? ` in ${actor}` : ""}${where}`];
  }
}

/**
 * @param {Track} track
 * @param {number} index
 * @returns {Item}
 */
function itemAt(track, index) {
  const shape = shapeAt(track, index);
  const range = { from: track.starts[index], to: track.ends[index] };
  const [length, extra] = [range.to - range.from, track.extras[index]];
  const lines = [];
  if (shape.kind === "value") lines.push(formatCount(extra));
  if (length) lines.push((shape.isPartial ? "At least " : "") + formatDuration(length));
  if (length && extra) {
    lines[0] += `, of which ${formatDuration(length - extra)} on the CPU`;
  }
  lines.push(`${length ? "From" : "At"} ${formatMoment(range.from, 1)}`);
  const [name, kind] = titleOf(shape);
  return { range, name, kind, lines, isSelectable: length > 0 };
}
