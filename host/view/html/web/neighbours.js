// The callers and callees of the selected function.
/* exported Neighbours */
"use strict";

const MOST_NEIGHBOURS = 200;

/** @typedef {{caller: number, callee: number, calls: number, weight: number}} Link */

/**
 * What to say of an empty list. Calls are counted only in code that has the hooks.
 * @param {Routine} routine
 * @param {"caller" | "callee"} end
 */
function whyNoNeighbours({ kind, calls }, end) {
  if (profile.hasStacks) return profile.sampleWeight ? "None in any sample" : "None";
  if (kind !== "code") return "Not known";
  if (!calls) return "Not counted";
  return end === "caller" ? "Not known" : "None counted";
}

class Neighbours {
  /** @param {(routine: number) => void} onSelect */
  constructor(onSelect) {
    this.onSelect = onSelect;
    /** @type {Link[]} */
    this.edges = [];
    find("#neighbours").addEventListener("keydown", (event) => this.onKey(event));
  }

  /** Takes the profile's figures, at first and each time that they change. */
  read() {
    this.edges = profile.edges
      .filter(([caller]) => profile.routines[caller].kind !== "task")
      .map(([caller, callee, calls, weight]) => ({ caller, callee, calls, weight }));
    find("#neighbours").hidden = !this.edges.length;
  }

  /**
   * Tab stops once in each list, and the arrows move inside it.
   * @param {KeyboardEvent} event
   */
  onKey(event) {
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    const item = document.activeElement?.parentElement;
    const next = event.key === "ArrowUp" ? item?.previousElementSibling : item?.nextElementSibling;
    next?.querySelector("button")?.focus();
  }

  /**
   * Those that have the routine at one end, the heaviest first.
   * @param {"caller" | "callee"} end
   * @param {number} routine
   */
  edgesAt(end, routine) {
    return this.edges.filter((edge) => edge[end] === routine)
      .sort((a, b) => b.weight - a.weight || b.calls - a.calls);
  }

  /** @param {number} routine */
  show(routine) {
    const selected = profile.routines[routine];
    this.fill(find("#callers"), this.edgesAt("callee", routine), "caller", selected);
    this.fill(find("#callees"), this.edgesAt("caller", routine), "callee", selected);
  }

  /**
   * @param {HTMLElement} list
   * @param {Link[]} edges
   * @param {"caller" | "callee"} end
   * @param {Routine} selected
   */
  fill(list, edges, end, selected) {
    const { total } = selected;
    const items = edges.slice(0, MOST_NEIGHBOURS).map((edge) => this.makeItem(edge, end, total));
    const more = edges.length - items.length;
    if (more || !edges.length) {
      const note = more ? `and ${formatCount(more)} more` : whyNoNeighbours(selected, end);
      items.push(make("li", "note", note));
    }
    list.replaceChildren(...items);
    list.querySelector("button")?.removeAttribute("tabindex");
    list.scrollTop = 0;
  }

  /**
   * @param {Link} edge
   * @param {"caller" | "callee"} end
   * @param {number} total
   */
  makeItem(edge, end, total) {
    const { name } = profile.routines[edge[end]];
    const mark = profile.totals === "estimated" ? "~" : "";
    const share = make("span", "number bar", edge.weight ? mark + formatShare(edge.weight) : "");
    setBar(share, edge.weight / total);
    const button = make("button", "", share, make("span", "name", briefName(name)),
      make("span", "quiet", edge.calls ? `${formatCount(edge.calls)}×` : ""));
    button.tabIndex = -1;
    button.title = edge.weight ? `${name}\n${mark}${formatCost(edge.weight)}` : name;
    button.addEventListener("click", () => {
      this.onSelect(edge[end]);
      // This button is gone now; stay in its list, so that Enter walks on along the calls.
      const list = find(`#${end}s`);
      (list.querySelector("button") ?? find("#source")).focus({ preventScroll: true });
    });
    return make("li", "", button);
  }
}
