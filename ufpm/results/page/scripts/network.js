// The rows on the table's page as a network in columns: the items of one side, a dot for each row, the other side.
// Every item has a place to itself, so no label can cover another.
"use strict";

const SVG = "http://www.w3.org/2000/svg";
const ROOM = { dot: 20, label: 34 }; // the least height that each has, in pixels
const N_SWEEPS = 4;

/**
 * @typedef {object} Vertex An item on one side, or a row.
 * @property {number} id The item or the row.
 * @property {number} height Its place in its column, from 0 at the top to 1.
 * @property {Vertex[]} neighbours
 */

class Network {
  /**
   * @param {View} view
   * @param {Table} table
   * @param {Filters} filters
   * @param {Scale | null} colours
   */
  constructor(view, table, filters, colours) {
    this.view = view;
    this.table = table;
    this.filters = filters;
    this.colours = colours;
    this.element = byId("network", HTMLElement);
    /** @type {Map<Element, number[]>} The rows that each label, dot and link belongs to. */
    this.rowsOf = new Map();
    table.addEventListener("page", () => this.draw());
    view.addEventListener("choice", () => this.highlight([]));
    this.element.addEventListener("pointerover", (event) => {
      this.highlight(this.rowsOf.get(/** @type {Element} */ (event.target)) ?? []);
    });
    this.element.addEventListener("pointerleave", () => this.highlight([]));
  }

  draw() {
    const { result } = this.view;
    /** @type {Vertex[]} */
    const dots = this.table.rows.map((row) => ({ id: row, height: 0, neighbours: [] }));
    const sides = result.sets.slice(0, 2).map((column) => joinItems(column, dots));
    untangle(dots, sides);

    this.rowsOf.clear();
    const links = document.createElementNS(SVG, "svg");
    links.setAttribute("viewBox", `0 0 ${sides.length} 1`);
    links.setAttribute("preserveAspectRatio", "none");
    for (const [side, items] of sides.entries()) {
      links.append(...items.flatMap((item) => item.neighbours.map((dot) => this.link(side, item, dot))));
    }
    const middle = make("div", { className: "links" }, links, ...dots.map((dot) => this.dot(dot)));
    const [left, ...right] = sides.map((items, side) =>
      make("div", { className: "labels" }, ...items.map((item) => this.label(side, item))),
    );
    this.element.replaceChildren(left, middle, ...right);
    this.element.classList.toggle("one-sided", sides.length === 1);
    const mostLabels = Math.max(...sides.map((items) => items.length));
    this.element.style.height = `${Math.max(ROOM.dot * dots.length, ROOM.label * mostLabels)}px`;
    const direction = sides.length > 1 ? `: ${result.sets[0].heading} → ${result.sets[1].heading}`.toLowerCase() : "";
    byId("network-title", HTMLElement).textContent = `The ${plural(dots.length, result.noun)} in view${direction}`;
    this.highlight([]);
  }

  /**
   * @param {number} side
   * @param {Vertex} item
   * @param {Vertex} dot
   */
  link(side, item, dot) {
    const [from, to] = side === 0 ? [item, dot] : [dot, item];
    const bend = side + 0.5;
    const path = document.createElementNS(SVG, "path");
    path.setAttribute(
      "d",
      `M${side} ${from.height} C${bend} ${from.height} ${bend} ${to.height} ${side + 1} ${to.height}`,
    );
    path.classList.add(`side-${side}`);
    this.rowsOf.set(path, [dot.id]);
    return path;
  }

  /** @param {Vertex} dot */
  dot(dot) {
    const title = plainSentenceOf(this.view.result, dot.id);
    const className = `dot shade-${this.colours?.shade(dot.id) ?? 0}`;
    // The keyboard reaches the same rows in the table.
    const button = make("button", { type: "button", className, title, tabIndex: -1 });
    button.style.top = `${100 * dot.height}%`;
    button.addEventListener("click", () => this.view.choose(dot.id));
    this.rowsOf.set(button, [dot.id]);
    return button;
  }

  /**
   * @param {number} side
   * @param {Vertex} item
   */
  label(side, item) {
    const title = this.view.result.labels[item.id];
    const button = make("button", { type: "button", className: `side-${side}`, title }, labelElement(title, ""));
    button.style.top = `${100 * item.height}%`;
    button.addEventListener("click", () => {
      this.filters.items[side].pin(item.id);
      this.element.focus({ preventScroll: true }); // drawing again has removed this button
    });
    this.rowsOf.set(
      button,
      item.neighbours.map((dot) => dot.id),
    );
    return button;
  }

  /** @param {number[]} pointedAt The rows to pick out. Without any, it is the chosen one. */
  highlight(pointedAt) {
    const wanted = pointedAt.length > 0 ? pointedAt : [this.view.chosen];
    for (const [element, rows] of this.rowsOf) {
      const isLit = rows.some((row) => wanted.includes(row));
      element.classList.toggle("lit", isLit);
    }
  }
}

/**
 * The items that some rows have in a column, joined to those rows.
 * @param {SetColumn} column
 * @param {Vertex[]} dots
 */
function joinItems(column, dots) {
  /** @type {Map<number, Vertex>} */
  const vertices = new Map();
  for (const dot of dots) {
    for (const id of itemsOf(column, dot.id)) {
      const item = vertices.get(id) ?? { id, height: 0, neighbours: [] };
      vertices.set(id, item);
      item.neighbours.push(dot);
      dot.neighbours.push(item);
    }
  }
  return [...vertices.values()];
}

/**
 * Order each column by the mean height of each vertex's neighbours, in turn, so that few links cross.
 * @param {Vertex[]} dots
 * @param {Vertex[][]} sides
 */
function untangle(dots, sides) {
  sides.forEach(spread);
  for (let sweep = 0; sweep < N_SWEEPS; sweep++) {
    for (const column of [dots, ...sides]) {
      for (const vertex of column) {
        const heights = vertex.neighbours.map((neighbour) => neighbour.height);
        vertex.height = heights.reduce((sum, height) => sum + height, 0) / (heights.length || 1);
      }
      spread(column.sort((a, b) => a.height - b.height));
    }
  }
}

/** @param {Vertex[]} column */
function spread(column) {
  for (const [place, vertex] of column.entries()) {
    vertex.height = (place + 0.5) / column.length;
  }
}
