// The dividers between panels. Each sets the size of the neighbour that its aria-controls names.
/* exported addDividers */
"use strict";

const DIVIDER_STEP = 24;
const SMALLEST_PANEL = 90;

/** @param {HTMLElement} divider */
function addDivider(divider) {
  const panel = find(`#${divider.getAttribute("aria-controls")}`);
  const isUpright = divider.getAttribute("aria-orientation") === "vertical";
  const sign = panel === divider.previousElementSibling ? 1 : -1;
  const sizeOf = (/** @type {Element | null} */ element) =>
    element?.getBoundingClientRect()[isUpright ? "width" : "height"] ?? 0;
  const resize = (/** @type {number} */ size) => {
    const room = sizeOf(divider.parentElement);
    const kept = clamp(size, SMALLEST_PANEL, room - SMALLEST_PANEL);
    panel.style.setProperty("--size", isUpright ? `${(100 * kept) / room}%` : `${kept}px`);
  };
  new ResizeObserver(() => divider.setAttribute("aria-valuenow",
    String(Math.round((100 * sizeOf(panel)) / sizeOf(divider.parentElement)) || 0))).observe(panel);

  divider.tabIndex = 0;
  divider.title = "Drag to resize. A double click restores.";
  divider.addEventListener("dblclick", () => panel.style.removeProperty("--size"));
  divider.addEventListener("pointerdown", (down) => {
    const size = sizeOf(panel);
    followDrag(divider, down, ({ clientX, clientY }) =>
      resize(size + sign * (isUpright ? clientX - down.clientX : clientY - down.clientY)));
  });
  const [back, forth] = isUpright ? ["ArrowLeft", "ArrowRight"] : ["ArrowUp", "ArrowDown"];
  onKeys(divider, {
    [back]: () => resize(sizeOf(panel) - sign * DIVIDER_STEP),
    [forth]: () => resize(sizeOf(panel) + sign * DIVIDER_STEP),
    Enter: () => panel.style.removeProperty("--size"),
  });
}

function addDividers() {
  for (const divider of document.querySelectorAll("[role=separator]")) {
    addDivider(/** @type {HTMLElement} */ (divider));
  }
}
