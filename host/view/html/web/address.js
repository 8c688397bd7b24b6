// The view, as it stands after the # of the address: Back, reload and a sent link restore it.
/* exported Address, routineKey, routineOfKey, makeKeys, WHOLE_CAPTURE */
"use strict";

// Browsers refuse a page that rewrites its address at every move of the mouse.
const ADDRESS_DELAY_MILLISECONDS = 150;

/**
 * Each part is text, as in the address, and empty by default.
 * @typedef {object} View
 * @property {string} function The selected one, by its key.
 * @property {string} line One to point out in its source. It goes when another is selected.
 * @property {string} search
 * @property {string} sort A column's title, after a "-" for the reverse of its usual order.
 * @property {string} zoom The keys of the path to a frame, with "/" between them.
 * @property {string} inverted
 * @property {string} byTask
 * @property {string} oldWidths
 * @property {string} range Two times in seconds, with a comma between: the selection.
 * @property {string} task The name of an actor.
 * @property {string} core
 * @property {string} window Like `range`: what the timeline has in sight.
 * @property {string} load "function" to show the load by function.
 * @property {string} latency The key of a row.
 * @property {string} case "latest" for that row's latest start, and not its longest case.
 */

const WHOLE_CAPTURE = { range: "", task: "", core: "" };

/** @type {View} */
const FIRST_VIEW = {
  function: "", line: "", search: "", sort: "", zoom: "", inverted: "", byTask: "", oldWidths: "",
  ...WHOLE_CAPTURE, window: "", load: "", latency: "", case: "",
};

/**
 * Names and not numbers, so that a link outlives a new export. Namesakes are counted.
 * @param {string[]} names
 */
function makeKeys(names) {
  /** @type {Map<string, number>} */
  const seen = new Map();
  return names.map((name) => {
    const count = (seen.get(name) ?? 0) + 1;
    seen.set(name, count);
    return name.replace(/[%/*]/g, (sign) => `%${sign.charCodeAt(0).toString(16)}`) +
      (count > 1 ? `*${count}` : "");
  });
}

const ROUTINE_KEYS = makeKeys(profile.routines.map(({ name }) => name));

/** @param {number} routine */
function routineKey(routine) {
  return ROUTINE_KEYS[routine];
}

/**
 * NO_ROUTINE where the page has none such.
 * @param {string} key
 */
function routineOfKey(key) {
  return ROUTINE_KEYS.indexOf(key);
}

class Address {
  /** @param {(view: View, before: View | null) => void} show */
  constructor(show) {
    this.show = show;
    this.view = this.read();
    this.gesture = "";
    this.timer = 0;
    addEventListener("hashchange", () => {
      clearTimeout(this.timer);
      this.timer = 0;
      this.gesture = "";
      this.change(this.read());
    });
  }

  /** @returns {View} */
  read() {
    const parts = new URLSearchParams(location.hash.slice(1));
    const known = [...parts].filter(([name]) => Object.hasOwn(FIRST_VIEW, name));
    return { ...FIRST_VIEW, ...Object.fromEntries(known) };
  }

  get hash() {
    const parts = new URLSearchParams(Object.entries(this.view).filter(([, value]) => value));
    return `#${String(parts).replace(/%2F|%2C|%3A/g, decodeURIComponent)}`;
  }

  /** @param {View} view */
  change(view) {
    const before = this.view;
    this.view = view;
    this.show(view, before);
  }

  /**
   * @param {Partial<View>} changes
   * @param {string} gesture Changes in a row with the same one, as in typing, are one step back.
   */
  go(changes, gesture = "") {
    const view = { ...this.view, ...("function" in changes && { line: "" }), ...changes };
    if (JSON.stringify(view) === JSON.stringify(this.view)) return;
    const goesOn = gesture && gesture === this.gesture;
    if (!goesOn && this.timer) this.rewrite();
    this.gesture = gesture;
    this.change(view);
    if (goesOn) this.timer ||= setTimeout(() => this.rewrite(), ADDRESS_DELAY_MILLISECONDS);
    else history.pushState(null, "", this.hash);
  }

  rewrite() {
    clearTimeout(this.timer);
    this.timer = 0;
    history.replaceState(null, "", this.hash);
  }
}
