// The source of the selected function and of what was inlined into it, with each line's heat.
/* exported SourceView */
"use strict";

const LINES_BEFORE = 2;
const LINES_AFTER = 3;
// Behind the text, the colour is paler than behind the figures.
const CODE_WARMTH = 0.6;

const KEYWORDS = "break case catch class const continue default do else enum extern fn for goto " +
  "if impl inline let loop match mut return sizeof static struct switch template throw try " +
  "typedef union unsigned void volatile while";

// A line that opens with "* " counts as a comment, whose start may not be in the page.
const TOKENS = new RegExp([
  /(?<comment>\/\/.*|\/\*.*?(?:\*\/|$)|^\s*\*(?:\/|\s.*|$))/.source,
  /(?<literal>"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|\b\d[\w.]*)/.source,
  `(?<keyword>^\\s*#\\s*\\w+|\\b(?:${KEYWORDS.replaceAll(" ", "|")})\\b)`,
].join("|"), "g");

/** @param {string} text */
function highlight(text) {
  const code = make("td", "code");
  let end = 0;
  for (const match of text.matchAll(TOKENS)) {
    const [kind] = Object.entries(match.groups ?? {}).find(([, token]) => token) ?? [""];
    code.append(text.slice(end, match.index), make("span", kind, match[0]));
    end = match.index + match[0].length;
  }
  code.append(text.slice(end));
  return code;
}

/**
 * The lines to show, in order: those with heat, and the text around them that the page holds.
 * @param {Heat[]} block
 */
function linesToShow(block) {
  const hot = block.map((heat) => heat.line).sort((a, b) => a - b);
  const { start, file } = block[0];
  const first = start && start <= hot[0] ? start : hot[0] - LINES_BEFORE;
  const last = hot[hot.length - 1] + LINES_AFTER;
  const texts = profile.files[file].lines ?? {};
  const lines = new Set(hot);
  // A set's loop reaches what is added during it.
  for (const line of first in texts ? lines.add(first) : lines) {
    if (line > first && line - 1 in texts) lines.add(line - 1);
    const endsFunction = line >= last - LINES_AFTER && texts[line]?.startsWith("}");
    if (line < last && line + 1 in texts && !endsFunction) lines.add(line + 1);
  }
  return [...lines].sort((a, b) => a - b);
}

/** @param {Heat[]} block */
function blockTitle([{ inlined, file }]) {
  const { path, lines, modified = 0 } = profile.files[file];
  const name = make("span", "", formatPlace({ file, line: 0 }));
  name.title = path;
  const title = make("th", "", name);
  if (inlined) title.prepend(make("b", "name", `inlined ${briefName(inlined)}`));
  if (!lines && profile.hasSource) {
    name.textContent = `${path} (not found; see export --source-map)`;
  } else if (profile.date && modified > profile.date) {
    title.append(make("span", "worse", " (edited since the capture, so lines may have moved)"));
  }
  title.colSpan = 2;
  return title;
}

/** @typedef {{self: Heat, total: Heat}} Peaks The lines with the most of each cost. */

class SourceView {
  constructor() {
    this.element = find("#source");
    /** @type {("self" | "total")[]} */
    this.columns = profile.hasStacks ? ["self", "total"] : ["self"];
  }

  /**
   * @param {number} routine
   * @param {number} marked A line to point out, or 0.
   */
  show(routine, marked) {
    const heats = profile.heat.filter((heat) => heat.routine === routine);
    if (!heats.length) {
      this.element.replaceChildren(make("p", "note", this.whyNoLines(profile.routines[routine])));
      return;
    }
    const weightOf = (/** @type {Heat[]} */ block) => block.reduce((sum, h) => sum + h.total, 0);
    const blocks = [...groupBy(heats, (heat) => `${heat.file} ${heat.inlined ?? ""}`).values()];
    blocks.sort((a, b) =>
      Number(Boolean(a[0].inlined)) - Number(Boolean(b[0].inlined)) || weightOf(b) - weightOf(a));
    const peak = (/** @type {"self" | "total"} */ key) =>
      blocks[0].reduce((best, heat) => (heat[key] > best[key] ? heat : best));
    const hottest = { self: peak("self"), total: peak("total") };
    const table = make("table", "", ...blocks.map((block) => this.makeBlock(block, hottest)));
    this.element.replaceChildren(table);
    const row = [...table.rows].find(({ dataset }) => Number(dataset.line) === marked);
    row?.classList.add("marked");
    const top = (row ?? find("#source .hottest")).offsetTop - this.element.clientHeight / 2;
    this.element.scrollTo(0, top);
  }

  /** @param {Routine} routine */
  whyNoLines({ kind, self, file }) {
    if (kind !== "code") return "This row stands for no one function, so it has no source.";
    if (profile.unit === "ticks") return "Whole calls were timed, so no line has a cost.";
    if (file < 0) return "The ELF gave no line numbers for this function.";
    return self ? "No line is known for its samples." : "No time was seen in its lines.";
  }

  /**
   * @param {Heat[]} block
   * @param {Peaks} hottest
   */
  makeBlock(block, hottest) {
    const heads = this.columns.map((key) => (key === "self" ? "Self" : "Total"));
    const body = make("tbody", "",
      make("tr", "", ...heads.map((head) => make("th", "number", head)), blockTitle(block)));
    const byLine = new Map(block.map((heat) => [heat.line, heat]));
    const texts = profile.files[block[0].file].lines;
    let previous = Infinity;
    for (const line of linesToShow(block)) {
      if (texts && line > previous + 1) {
        const gap = make("td", "", `⋯ ${formatCount(line - previous - 1)} lines with no cost`);
        body.append(make("tr", "gap", ...[...heads, ""].map(() => make("td", "")), gap));
      }
      body.append(this.makeLine(line, texts?.[line] ?? "", byLine.get(line), hottest));
      previous = line;
    }
    return body;
  }

  /**
   * @param {number} line
   * @param {string} text
   * @param {Heat | undefined} heat
   * @param {Peaks} hottest
   */
  makeLine(line, text, heat, hottest) {
    const warmthOf = (/** @type {"self" | "total"} */ key) =>
      (heat?.[key] ? heat[key] / hottest[key][key] : 0);
    const cells = this.columns.map((key) => {
      const cell = make("td", "number", heat?.[key] ? formatShare(heat[key]) : "");
      if (heat?.[key]) cell.title = formatCost(heat[key]);
      setBar(cell, warmthOf(key));
      return cell;
    });
    const isHottest = heat === (hottest.self.self ? hottest.self : hottest.total);
    const row = make("tr", isHottest ? "hottest" : "", ...cells, make("td", "line", String(line)),
      highlight(text));
    if (heat) row.dataset.line = String(line);
    setBar(row, CODE_WARMTH * Math.max(warmthOf("self"), warmthOf("total")));
    return row;
  }
}
