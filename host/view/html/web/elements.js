// Making and finding elements. Text only ever enters the page as text nodes.
/* exported find, make, setBar, groupBy, clamp, onKeys, followDrag, fitCanvas, scrollInto */
"use strict";

/**
 * @param {string} selector
 * @returns {HTMLElement}
 */
function find(selector) {
  const element = document.querySelector(selector);
  if (!(element instanceof HTMLElement)) throw new Error(`the page has no ${selector}`);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/**
 * Sets the length of the bar, or the depth of the colour, that the style sheet gives an element.
 * @param {HTMLElement} element
 * @param {number} fraction
 */
function setBar(element, fraction) {
  element.style.setProperty("--bar", Math.min(fraction || 0, 1).toFixed(3));
}

/**
 * @template Item, Key
 * @param {Item[]} items
 * @param {(item: Item) => Key} keyOf
 */
function groupBy(items, keyOf) {
  /** @type {Map<Key, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/**
 * Where the limits cross, `least` wins.
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

/**
 * @param {HTMLElement} element
 * @param {Record<string, ((event: KeyboardEvent) => void) | undefined>} actions By key.
 */
function onKeys(element, actions) {
  element.addEventListener("keydown", (event) => {
    if (event.altKey || event.ctrlKey || event.metaKey || !actions[event.key]) return;
    event.preventDefault();
    actions[event.key]?.(event);
  });
}

/**
 * Reports each move of a pointer that has gone down on an element, until it comes up.
 * @param {HTMLElement} element
 * @param {PointerEvent} down
 * @param {(event: PointerEvent) => void} onMove
 * @param {(event: PointerEvent) => void} [onEnd]
 */
function followDrag(element, down, onMove, onEnd) {
  const drag = new AbortController();
  const { signal } = drag;
  element.setPointerCapture(down.pointerId);
  element.addEventListener("pointermove", onMove, { signal });
  for (const ending of /** @type {const} */ (["pointerup", "pointercancel"])) {
    element.addEventListener(ending, (event) => {
      drag.abort();
      onEnd?.(event);
    }, { signal });
  }
}

/**
 * Scrolls no more than it takes to bring a stretch of the content into sight, its top first.
 * @param {HTMLElement} scroller
 * @param {number} top
 * @param {number} height
 */
function scrollInto(scroller, top, height) {
  const lowest = top + height - scroller.clientHeight;
  scroller.scrollTop = Math.min(top, Math.max(scroller.scrollTop, lowest));
}

/**
 * Sizes a canvas for the screen's own pixels. Gives the width of a letter.
 * @param {CanvasRenderingContext2D} context
 * @param {number} width
 * @param {number} height
 * @param {string} font One of fixed width.
 */
function fitCanvas(context, width, height, font) {
  const { canvas } = context;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.width = `${width}px`;
  canvas.style.height = `${height}px`;
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = font;
  context.textBaseline = "middle";
  return context.measureText("m").width;
}
