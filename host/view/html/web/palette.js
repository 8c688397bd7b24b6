// The colours of frames.
/* exported Palette, changeIsNoise */
"use strict";

// The rule of profile/compare.c, which judges functions, applied to frames.
const NOISE_DEVIATIONS = 3;
const COUNT_VARIANCE = 1 / 12;

/**
 * How far sampling scatters a weight: through its share, and through the number of samples.
 * @param {number} weight
 * @param {{total: number, sampleWeight: number}} capture
 */
function varianceOf(weight, { total, sampleWeight }) {
  const share = weight / total;
  return sampleWeight * (weight * (1 - share + share * COUNT_VARIANCE) + sampleWeight);
}

/** @param {Frame} frame */
function changeIsNoise({ now, old }) {
  const variance = varianceOf(now, profile) + varianceOf(old, profile.old ?? profile);
  // Scaling the older weights to the newer rate leaves fractions, which are no change.
  return Math.abs(now - old) <= Math.max(0.5, NOISE_DEVIATIONS * Math.sqrt(variance));
}

/**
 * From 0 to 1, and the same in every profile, so that a function keeps its colour.
 * @param {string} name
 */
function scatter(name) {
  let hash = 0x811c9dc5;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 0x01000193);
  return (Math.imul(hash ^ (hash >>> 15), 0x2c1b3c6d) >>> 0) / 2 ** 32;
}

/** Reads the style sheet, so it lasts until the theme changes. */
class Palette {
  constructor() {
    const style = getComputedStyle(document.documentElement);
    const value = (/** @type {string} */ name) => style.getPropertyValue(name).trim();
    this.dark = document.documentElement.dataset.theme === "dark";
    this.font = `11.5px ${value("--mono")}`;
    this.text = value("--frame-text");
    this.outline = value("--text");
    this.neutral = value("--frame-neutral");
    this.dust = value("--frame-dust");
    this.task = value("--frame-task");
    this.match = value("--frame-match");
    /** @type {Map<string, string>} */
    this.byName = new Map();
  }

  /** @param {Frame} frame */
  colourOf(frame) {
    if (profile.old) return this.colourOfChange(frame);
    return frame.routine === NO_ROUTINE ? this.neutral : this.colourOfRoutine(frame.routine);
  }

  /** @param {number} routine */
  colourOfRoutine(routine) {
    const { name, kind } = profile.routines[routine];
    if (kind !== "code") return kind === "task" ? this.task : this.neutral;
    return this.colourOfName(name);
  }

  /** @param {string} name Of a function. */
  colourOfName(name) {
    let colour = this.byName.get(name);
    if (!colour) {
      const place = scatter(name);
      colour = this.dark
        ? `hsl(${4 + 28 * place} ${54 + 24 * place}% ${41 - 4 * place}%)`
        : `hsl(${10 + 34 * place} 95% ${77 - 6 * place}%)`;
      this.byName.set(name, colour);
    }
    return colour;
  }

  /** @param {Frame} frame */
  colourOfChange(frame) {
    if (changeIsNoise(frame)) return this.neutral;
    const { now, old } = frame;
    // The root lifts small changes, which are the common ones, into sight.
    const strength = Math.sqrt(Math.abs(now - old) / Math.max(now, old));
    const hue = now > old ? 4 : 212;
    return this.dark
      ? `hsl(${hue} ${22 + 50 * strength}% ${27 + 17 * strength}%)`
      : `hsl(${hue} 88% ${91 - 27 * strength}%)`;
  }
}
