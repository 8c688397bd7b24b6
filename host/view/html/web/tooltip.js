// The one tooltip, which follows the pointer.
/* exported showTooltip, hideTooltip */
"use strict";

const TOOLTIP_GAP = 14;

/**
 * @param {{clientX: number, clientY: number}} pointer
 * @param {string} name
 * @param {string} kind A quiet line below the name.
 * @param {string[]} lines
 */
function showTooltip({ clientX, clientY }, name, kind, lines) {
  const tooltip = find("#tooltip");
  tooltip.replaceChildren(make("b", "name", name), make("p", "quiet", kind),
    ...lines.map((line) => make("p", "", line)));
  tooltip.hidden = false;
  const left = Math.min(clientX + TOOLTIP_GAP, innerWidth - tooltip.offsetWidth - TOOLTIP_GAP);
  const top = Math.min(clientY + TOOLTIP_GAP, innerHeight - tooltip.offsetHeight);
  tooltip.style.translate = `${Math.max(0, left)}px ${Math.max(0, top)}px`;
}

function hideTooltip() {
  find("#tooltip").hidden = true;
}
