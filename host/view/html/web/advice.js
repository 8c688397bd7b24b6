// The findings of `fwprof advise`. Each leads to the line that causes it.
/* exported showAdvice */
"use strict";

/**
 * The routine that holds the finding's line, into which its function may have been inlined.
 * @param {Finding} finding
 */
function routineOfFinding({ name, file, line }) {
  const lines = profile.heat.filter((heat) => heat.file === file && heat.line === line);
  return lines.sort((a, b) => b.total - a.total).at(0)?.routine ??
    profile.routines.findIndex((routine) => routine.kind === "code" && routine.name === name);
}

/**
 * Call it while the profile is whole.
 * @param {Go} go
 */
function showAdvice(go) {
  const panel = find("#advice-panel");
  panel.hidden = !profile.findings.length;
  // Alone, it is not worth a column of the graphs' width.
  if (!profile.timeline?.latencies.length) find("main").before(panel);
  find("#findings").append(...profile.findings.map((finding) => {
    const { title, share, name, others, text, line } = finding;
    const more = others ? `, and ${formatAmount(others, "other function")}` : "";
    const summary = make("summary", "", make("b", "", formatShare(share, 1)),
      ` ${title}${name ? ": " : ""}`, make("span", "name", briefName(name)), " ",
      make("span", "quiet", formatPlace(finding) + more));
    const details = make("details", "", summary, make("p", "", text));
    details.name = "finding";
    const routine = routineOfFinding(finding);
    const view = { ...WHOLE_CAPTURE, function: routineKey(routine), line: String(line || "") };
    summary.addEventListener("click", () => routine === NO_ROUTINE || go(view));
    return details;
  }));
}
