// What the text in the search box finds.
/* exported searchRoutines, describeSearch */
"use strict";

/**
 * @typedef {object} Found
 * @property {boolean[] | null} matches By routine; null where nothing is searched for.
 * @property {string} fault What is wrong with the pattern, or empty.
 */

/**
 * Which routines hold the text, or else match it as a regular expression.
 * @param {string} typed
 * @returns {Found}
 */
function searchRoutines(typed) {
  const text = typed.trim();
  if (!text) return { matches: null, fault: "" };
  const lower = text.toLowerCase();
  const literal = profile.routines.map(({ name }) => name.toLowerCase().includes(lower));
  if (literal.includes(true)) return { matches: literal, fault: "" };
  try {
    // No name starts or ends with a space, so those around a | are strays too.
    const pattern = new RegExp(text.replace(/ *(?<!\\)\| */g, "|"), "i");
    return { matches: profile.routines.map(({ name }) => pattern.test(name)), fault: "" };
  } catch (error) {
    const reason = String(error).split(": ").at(-1) ?? "";
    return { matches: null, fault: `Broken pattern: ${reason.toLowerCase()}` };
  }
}

/**
 * @param {number} count Of functions.
 * @param {number} weight Of the stacks that hold a match.
 * @param {boolean} isNarrowed
 */
function describeSearch(count, weight, isNarrowed) {
  if (!count && !weight) return "No function matches";
  const functions = count ? formatAmount(count, "function") : "A task";
  if (!profile.total) return functions;
  const where = profile.hasStacks ? "on the stack in" : "running in";
  const whole = `${isNarrowed ? "the selected" : "all"} ${profile.unit}`;
  return `${functions}, ${where} ${formatShare(weight)} of ${whole}`;
}
