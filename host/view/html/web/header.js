// The top of the page: the capture's facts, notes and warnings, and the theme.
/* exported showFacts, followTheme */
"use strict";

function showFacts() {
  document.title = `${profile.title}${profile.selection ? " (filtered)" : ""} · fwprof`;
  if (profile.selection) find("#notes").append(make("li", "", `Only ${profile.selection}.`));
  if (profile.isFlattened) {
    const without = profile.hasStacks ? "older" : "newer";
    find("#notes").append(make("li", "",
      `The ${without} capture has no call stacks, so the graph compares functions' own costs.`));
  }
  if (profile.whyNoTimeline) find("#no-times").append(`No timeline: ${profile.whyNoTimeline}.`);
  find("#title").textContent = profile.title;
  const date = new Date(1000 * profile.date).toLocaleString();
  const taken = profile.date ? [{ label: "Taken", text: date, headline: false }] : [];
  const events = profile.timeline?.events;
  const counted = events ? [{ label: "Events", text: formatCount(events), headline: true }] : [];
  for (const { label, text, headline } of [...taken, ...profile.facts, ...counted]) {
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

/**
 * Sets the system's theme now, and later ones as the system or the button asks.
 * @param {() => void} onChange
 */
function followTheme(onChange) {
  const { dataset } = document.documentElement;
  const set = (/** @type {boolean} */ dark) => {
    dataset.theme = dark ? "dark" : "light";
    find("#theme").textContent = dark ? "Light" : "Dark";
  };
  const system = matchMedia("(prefers-color-scheme: dark)");
  set(system.matches);
  system.addEventListener("change", () => {
    set(system.matches);
    onChange();
  });
  find("#theme").addEventListener("click", () => {
    set(dataset.theme !== "dark");
    onChange();
  });
}
