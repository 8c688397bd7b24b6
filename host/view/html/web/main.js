// Fills in the header, and joins the panels to each other and to the controls.
"use strict";

function showFacts() {
  document.title = `${profile.title}${profile.selection ? " (filtered)" : ""} · fwprof`;
  if (profile.selection) find("#notes").append(make("li", "", `Only ${profile.selection}.`));
  if (profile.isFlattened) {
    const without = profile.hasStacks ? "older" : "newer";
    find("#notes").append(make("li", "",
      `The ${without} capture has no call stacks, so the graph compares functions' own costs.`));
  }
  find("#title").textContent = profile.title;
  const date = new Date(1000 * profile.date).toLocaleString();
  const taken = profile.date ? [{ label: "Taken", text: date, headline: false }] : [];
  for (const { label, text, headline } of [...taken, ...profile.facts]) {
    const list = find(headline ? "#headline" : "#facts");
    list.append(make("span", "", make("i", "", label), " ", text));
  }
  if (profile.old) {
    const { awakeBefore, awakeNow, withinNoise } = profile.old;
    const tone = toneOfChange({ self: awakeNow, oldSelf: awakeBefore, withinNoise });
    const change = make("span", "", make("i", "", "Change"), " ",
      make("b", tone, formatChange(awakeBefore, awakeNow)),
      withinNoise && awakeBefore !== awakeNow ? " (within noise)" : "");
    change.title = "In the cost of everything but sleep";
    find("#headline").append(change);
  }
  const oldWarnings = profile.oldWarnings.map((text) => `in the older capture, ${text}`);
  for (const text of [...profile.warnings, ...oldWarnings]) {
    find("#warnings").append(make("li", "", text));
  }
  find("#show-facts").addEventListener("click", () => {
    const isHidden = find("#facts").toggleAttribute("hidden");
    find("#show-facts").setAttribute("aria-expanded", String(!isHidden));
  });
}

/** @param {boolean} dark */
function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  find("#theme").textContent = dark ? "Light" : "Dark";
}

/**
 * Which routines hold the text, or match it as a regular expression. Null for no text.
 * @param {string} text
 */
function matchRoutines(text) {
  if (!text) return null;
  const lower = text.toLowerCase();
  const literal = profile.routines.map(({ name }) => name.toLowerCase().includes(lower));
  if (literal.includes(true)) return literal;
  try {
    const pattern = new RegExp(text, "i");
    return profile.routines.map(({ name }) => pattern.test(name));
  } catch {
    return literal;
  }
}

class Page {
  constructor() {
    const select = (/** @type {number} */ routine) => this.select(routine);
    /** @type {Shape} */
    this.shape = { inverted: false, byTask: false, oldWidths: false };
    this.stacks = new Stacks();
    this.flame = new Flame(this.stacks, this.shape, select);
    this.table = new FunctionTable(select);
    this.neighbours = new Neighbours(select);
    this.source = new SourceView();
    this.searchBox = /** @type {HTMLInputElement} */ (find("#search"));

    this.addToggle("#inverted", "inverted", profile.hasStacks && !profile.isFlattened);
    this.addToggle("#by-task", "byTask", profile.routines.some(({ kind }) => kind === "task"));
    this.addToggle("#old-widths", "oldWidths", Boolean(profile.old));
    find("#legend").hidden = !profile.old;
    if (!profile.total) {
      find("#flame").hidden = find("#reset").hidden = true;
      find("#status").textContent = "This capture has call counts, and no times to draw.";
    }
    this.listen();
  }

  listen() {
    find("#reset").addEventListener("click", () => this.flame.reset());
    this.searchBox.addEventListener("input", () => this.search());
    document.addEventListener("keydown", (event) => this.onKey(event));
    const changeTheme = (/** @type {boolean} */ dark) => {
      setTheme(dark);
      this.flame.refresh();
    };
    PREFERS_DARK.addEventListener("change", (event) => changeTheme(event.matches));
    find("#theme").addEventListener("click", () =>
      changeTheme(document.documentElement.dataset.theme !== "dark"));
  }

  /**
   * @param {string} selector
   * @param {keyof Shape} setting
   * @param {boolean} applies
   */
  addToggle(selector, setting, applies) {
    const button = find(selector);
    button.hidden = !applies;
    button.addEventListener("click", () => {
      this.shape[setting] = !this.shape[setting];
      button.setAttribute("aria-pressed", String(this.shape[setting]));
      this.flame.reshape(this.shape);
    });
  }

  /** @param {number} index */
  select(index) {
    const routine = profile.routines[index];
    find("#selected-name").textContent = find("#selected-name").title = routine.name;
    find("#selected-doubt").hidden = !routine.tooShort;
    find("#selected-place").textContent = formatPlace(routine);
    find("#selected-place").title = formatPlace(routine, true);
    this.flame.mark({ selected: index });
    this.table.select(index);
    this.neighbours.show(index);
    this.source.show(index);
  }

  selectFirst() {
    if (this.table.shown.length) this.select(this.table.shown[0]);
  }

  search() {
    const matches = matchRoutines(this.searchBox.value);
    this.flame.mark({ matches });
    this.table.filter(matches);
    const count = this.table.shown.length;
    const parts = matches
      ? [`${formatCount(count)} function${count === 1 ? "" : "s"}`,
        formatShare(this.stacks.weightWithin(matches))]
      : [];
    find("#matches").textContent = parts.filter(Boolean).join(", ");
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    if (event.altKey || event.ctrlKey || event.metaKey) return;
    const isTyping = event.target === this.searchBox;
    if (event.key === "Escape" && (isTyping || !this.flame.marks.zoom.parent)) {
      this.searchBox.value = "";
      this.searchBox.blur();
      this.search();
    } else if (event.key === "Escape") {
      this.flame.reset();
    } else if (isTyping && event.key === "Enter") {
      this.selectFirst();
      this.table.table.focus();
    } else if (!isTyping) {
      const selector = `[aria-keyshortcuts="${CSS.escape(event.key.toLowerCase())}"]:not([hidden])`;
      const control = document.querySelector(selector);
      if (!(control instanceof HTMLElement)) return;
      event.preventDefault();
      if (control === this.searchBox) control.focus();
      else control.click();
    }
  }
}

const PREFERS_DARK = matchMedia("(prefers-color-scheme: dark)");
setTheme(PREFERS_DARK.matches);
showFacts();
const page = new Page();
page.selectFirst();
