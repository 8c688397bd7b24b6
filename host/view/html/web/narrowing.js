// The task, core and range of time to which every panel is narrowed, and the controls that say so.
/* exported Narrowing */
"use strict";

/**
 * @param {string} selector
 * @param {HTMLOptionElement[]} options
 */
function fillMenu(selector, options) {
  const menu = /** @type {HTMLSelectElement} */ (find(selector));
  menu.append(...options);
  menu.hidden = options.length < 2;
  return menu;
}

class Narrowing {
  /**
   * @param {Sums} sums
   * @param {Samples | null} samples
   * @param {Go} go
   */
  constructor(sums, samples, go) {
    this.sums = sums;
    this.samples = samples;
    const once = (/** @type {string[]} */ texts) => [...new Set(texts)].sort(byName);
    const names = once(sums.kinds.map(({ actor }) => profile.actors[actor].name));
    const cores = once(sums.kinds.map(({ core }) => String(core)));
    this.menus = {
      task: fillMenu("#task", names.map((name) => new Option(name, name))),
      core: fillMenu("#core", cores.map((core) => new Option(`Core ${core}`, core))),
    };
    for (const [part, menu] of Object.entries(this.menus)) {
      menu.addEventListener("change", () => go({ [part]: menu.value }));
    }
    find("#widen").addEventListener("click", () => go(WHOLE_CAPTURE));
  }

  /** @param {View} view */
  apply(view) {
    const actor = profile.actors.findIndex(({ name }) => name === view.task);
    const core = /^\d+$/.test(view.core) ? Number(view.core) : -1;
    const range = this.samples?.snap(rangeOf(view.range)) ?? null;
    const parts = [
      range && `${formatRange(range)} (${formatDuration(range.to - range.from)})`,
      actor >= 0 && view.task,
      core >= 0 && `core ${core}`,
    ].filter(Boolean);
    this.menus.task.value = view.task;
    this.menus.core.value = view.core;
    for (const menu of Object.values(this.menus)) if (menu.selectedIndex < 0) menu.value = "";
    find("#narrowed").hidden = !parts.length;
    if (!parts.length) return this.sums.narrow(null);

    const { kinds } = this.sums;
    const weights = (range && this.samples?.weightsIn(range)) ??
      Float64Array.from(kinds, ({ weight }) => weight);
    kinds.forEach((kind, index) => {
      const isKept = (actor < 0 || kind.actor === actor) && (core < 0 || kind.core === core);
      if (!isKept) weights[index] = 0;
    });
    this.sums.narrow(weights);
    find("#narrowed span").textContent =
      `${parts.join(" · ")} · ${formatAmount(profile.total, profile.unit.slice(0, -1))}`;
  }
}
