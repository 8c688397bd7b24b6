// Joins the panels. Each asks the address for a change of view, and the page shows it in all.
"use strict";

/** @typedef {(changes: Partial<View>, gesture?: string) => void} Go As Address.go. */

/** @type {[selector: string, setting: keyof Shape, applies: boolean][]} */
const TOGGLES = [
  ["#inverted", "inverted", profile.hasStacks && !profile.isFlattened],
  ["#by-task", "byTask", profile.routines.some(({ kind }) => kind === "task")],
  ["#old-widths", "oldWidths", Boolean(profile.old)],
];

class Page {
  constructor() {
    followTheme(() => {
      this.flame.refresh();
      this.timeline?.plot.refresh();
    });
    showFacts();
    addDividers();
    this.address = new Address((view, before) => this.show(view, before));
    /** @type {Go} */
    this.go = (changes, gesture) => this.address.go(changes, gesture);
    this.stacks = new Stacks();
    this.flame = new Flame(this.stacks, this.go);
    this.table = new FunctionTable(this.go);
    this.neighbours = new Neighbours((routine) => this.go({ function: routineKey(routine) }));
    this.source = new SourceView();
    this.searchBox = /** @type {HTMLInputElement} */ (find("#search"));
    const sums = profile.sums && new Sums(profile.sums, this.stacks);
    const { timeline } = profile;
    const samples = timeline && sums && new Samples(timeline, sums);
    this.narrowing = sums && new Narrowing(sums, samples ?? null, this.go);
    this.timeline = samples && new Timeline(new Plot(timeline, sums, samples), this.go);
    this.latency = samples && new LatencyPanel(timeline.latencies, samples, this.go);
    showAdvice(this.go);

    find("#legend").hidden = !profile.old;
    find("#flame").hidden = find("#reset").hidden = !profile.total;
    document.body.classList.toggle("has-times", Boolean(timeline));
    document.body.classList.toggle("has-events", Boolean(timeline?.events));
    document.body.classList.toggle("has-no-profile", !profile.routines.length);
    this.listen();
    this.show(this.address.view, null);
  }

  listen() {
    for (const [selector, setting, applies] of TOGGLES) {
      find(selector).hidden = !applies;
      find(selector).addEventListener("click", () =>
        this.go({ [setting]: this.address.view[setting] ? "" : "1", zoom: "" }));
    }
    find("#reset").addEventListener("click", () => this.go({ zoom: "" }));
    this.searchBox.addEventListener("input", () =>
      this.go({ search: this.searchBox.value }, "search"));
    document.addEventListener("keydown", (event) => this.onKey(event));
  }

  /**
   * @param {View} view
   * @param {View | null} before
   */
  show(view, before) {
    const differs = (/** @type {(keyof View)[]} */ ...parts) =>
      parts.some((part) => view[part] !== before?.[part]);
    const narrowed = differs("range", "task", "core");
    const reshaped = narrowed || differs("inverted", "byTask", "oldWidths");
    this.timeline?.show(view);
    if (narrowed) this.narrow(view);
    if (reshaped) this.reshape(view);
    if (narrowed || differs("sort")) this.table.sortBy(view.sort);
    if (narrowed || differs("search")) this.search(view.search);
    if (reshaped || differs("zoom")) this.flame.zoomTo(view.zoom, !reshaped);
    if (narrowed || differs("function", "line")) this.select(view);
    if (differs("search")) this.latency?.list(this.flame.marks.matches);
    if (differs("latency", "case")) {
      const row = this.latency?.show(view);
      if (row && view.latency) this.timeline?.reveal(row);
    }
  }

  /** @param {View} view */
  narrow(view) {
    this.narrowing?.apply(view);
    this.table.read();
    this.table.fit();
    this.neighbours.read();
  }

  /** @param {View} view */
  reshape(view) {
    const shape = { inverted: false, byTask: false, oldWidths: false };
    for (const [selector, setting, applies] of TOGGLES) {
      shape[setting] = applies && Boolean(view[setting]);
      find(selector).setAttribute("aria-pressed", String(shape[setting]));
    }
    this.flame.reshape(shape);
  }

  /** The table's first, unless there is more to see at the next one, or at the code that masked. */
  firstOfNote() {
    const [first, second = first] = this.table.sorted;
    const name = profile.routines[first]?.name;
    if (name === "[masked]") return this.neighbours.edgesAt("callee", first).at(0)?.caller ?? first;
    return name === "[sleep]" ? second : first;
  }

  /** @param {View} view */
  select(view) {
    const chosen = routineOfKey(view.function);
    const index = chosen === NO_ROUTINE ? this.firstOfNote() : chosen;
    const routine = profile.routines[index];
    find("#details").classList.toggle("empty", !routine);
    if (!routine) return;
    find("#selected-name").textContent = find("#selected-name").title = routine.name;
    find("#selected-doubt").hidden = !routine.tooShort;
    find("#selected-place").textContent = [formatPlace(routine),
      routine.size && formatAmount(routine.size, "byte")].filter(Boolean).join(" · ");
    find("#selected-place").title = formatPlace(routine, true);
    this.flame.mark({ selected: index });
    this.table.select(index);
    this.neighbours.show(index);
    this.source.show(index, Number(view.line));
  }

  /** @param {string} text */
  search(text) {
    const { matches, fault } = searchRoutines(text);
    if (this.searchBox.value !== text) this.searchBox.value = text;
    this.searchBox.setAttribute("aria-invalid", String(Boolean(fault)));
    this.flame.search(matches);
    this.table.filter(matches);
    find("#matches").className = fault ? "worse" : "quiet";
    find("#matches").textContent = matches
      ? describeSearch(this.table.shown.length, this.stacks.weightWithin(matches),
        !find("#narrowed").hidden)
      : fault;
  }

  /** Undoes one thing, the narrowest first. */
  escape() {
    const isTyping = document.activeElement === this.searchBox;
    this.searchBox.blur();
    const { zoom, search } = this.address.view;
    if (zoom && !isTyping) this.go({ zoom: "" });
    else this.go(search || isTyping ? { search: "" } : WHOLE_CAPTURE);
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey || event.defaultPrevented) return;
    const isTyping = event.target === this.searchBox;
    if (event.key === "Escape") {
      this.escape();
    } else if (isTyping && event.key === "Enter") {
      if (this.table.shown.length) this.go({ function: routineKey(this.table.shown[0]) });
      this.table.table.focus();
    } else if (!isTyping) {
      const key = CSS.escape(event.key.toLowerCase().replace("+", "Plus"));
      const control = document.querySelector(`[aria-keyshortcuts~="${key}"]`);
      if (!(control instanceof HTMLElement) || control.closest("[hidden]")) return;
      event.preventDefault();
      if (control !== this.searchBox) return control.click();
      this.searchBox.focus();
      this.searchBox.select();
    }
  }
}

/* exported page */
const page = new Page();
