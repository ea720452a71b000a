// The scatter plot of the rows that the filters leave.
"use strict";

// Distances are in pixels. Each square of the plot shows one row, so that drawing takes no longer for more rows.
const SQUARE = 4;
const MARGIN = { left: 54, right: 14, top: 8, bottom: 24 };
const REACH = 12; // how near to a point a click must be
const LEAST_DRAG = 6;
const RADIUS = { least: 2, most: 5 };
const NO_ROW = -1;

/** @typedef {{x: number, y: number}} Point */

class Scatter {
  /**
   * @param {View} view
   * @param {Filters} filters
   * @param {Scale} colours
   */
  constructor(view, filters, colours) {
    this.view = view;
    this.filters = filters;
    this.colours = colours;
    this.shades = Uint8Array.from(colours.column.values, (_, row) => colours.shade(row));
    this.canvas = byId("scatter", HTMLCanvasElement);
    this.brush = byId("brush", HTMLElement);
    this.xChoice = this.axisChoice("x-axis", view.result.axes[0]);
    this.yChoice = this.axisChoice("y-axis", view.result.axes[1]);
    this.xScale = colours;
    this.yScale = colours;
    this.width = 0;
    this.height = 0;
    /** @type {number[]} The rows that have a point. */
    this.drawn = [];
    /** @type {Point | null} */
    this.dragStart = null;

    this.drawLegend();
    view.addEventListener("rows", () => this.draw());
    view.addEventListener("choice", () => this.markChoice());
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
    this.canvas.addEventListener("pointerdown", (event) => {
      this.dragStart = { x: event.offsetX, y: event.offsetY };
      this.canvas.setPointerCapture(event.pointerId);
    });
    this.canvas.addEventListener("pointermove", (event) => this.hover({ x: event.offsetX, y: event.offsetY }));
    this.canvas.addEventListener("pointerup", (event) => this.release({ x: event.offsetX, y: event.offsetY }));
    this.canvas.addEventListener("lostpointercapture", () => {
      this.dragStart = null;
      this.brush.hidden = true;
    });
  }

  /**
   * @param {string} id
   * @param {NumberColumn} first
   */
  axisChoice(id, first) {
    const select = byId(id, HTMLSelectElement);
    for (const column of this.view.result.measures) {
      select.append(make("option", { selected: column === first }, column.heading));
    }
    select.addEventListener("change", () => this.draw());
    return select;
  }

  drawLegend() {
    const { column, least, most } = this.colours;
    const shades = Array.from({ length: N_SHADES }, (_, shade) => make("i", { className: `shade-${shade}` }));
    const low = `${column.heading} ${numberText(column, least)}`;
    byId("legend", HTMLElement).append(low, make("span", {}, ...shades), numberText(column, most));
  }

  /** @param {number} value */
  across(value) {
    return MARGIN.left + this.xScale.share(value) * this.width;
  }

  /** @param {number} value */
  down(value) {
    return MARGIN.top + (1 - this.yScale.share(value)) * this.height;
  }

  /**
   * @param {number} row
   * @returns {Point}
   */
  pointOf(row) {
    return { x: this.across(this.xScale.column.values[row]), y: this.down(this.yScale.column.values[row]) };
  }

  draw() {
    const { canvas, view } = this;
    this.width = canvas.clientWidth - MARGIN.left - MARGIN.right;
    this.height = canvas.clientHeight - MARGIN.top - MARGIN.bottom;
    if (this.width <= 0) {
      return;
    }
    this.xScale = new Scale(view.result.measures[this.xChoice.selectedIndex], view.rows);
    this.yScale = new Scale(view.result.measures[this.yChoice.selectedIndex], view.rows);
    this.drawn = this.oneForEachSquare();

    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    const style = getComputedStyle(canvas);
    pen.scale(devicePixelRatio, devicePixelRatio);
    if (this.drawn.length > 0) {
      this.drawGrid(pen, style);
      this.drawPoints(pen, style);
    }
    this.markChoice();
  }

  /** Of the rows in each square, the first of the strongest shade. */
  oneForEachSquare() {
    const { rows } = this.view;
    const xValues = this.xScale.column.values;
    const yValues = this.yScale.column.values;
    const nAcross = Math.ceil(this.width / SQUARE);
    const nUp = Math.ceil(this.height / SQUARE);
    const squares = new Int32Array(nAcross * nUp).fill(NO_ROW);
    for (let i = 0; i < rows.length; i++) {
      const row = rows[i];
      const across = Math.floor(this.xScale.share(xValues[row]) * nAcross);
      const up = Math.floor(this.yScale.share(yValues[row]) * nUp);
      const square = up * nAcross + across;
      if (Number.isFinite(square) && (squares[square] === NO_ROW || this.shades[row] > this.shades[squares[square]])) {
        squares[square] = row;
      }
    }
    return [...squares.filter((row) => row !== NO_ROW)];
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {CSSStyleDeclaration} style
   */
  drawGrid(pen, style) {
    const xTicks = this.xScale.ticks();
    const yTicks = this.yScale.ticks();
    pen.fillStyle = style.getPropertyValue("--line");
    for (const tick of xTicks) {
      pen.fillRect(Math.floor(this.across(tick)), MARGIN.top, 1, this.height);
    }
    for (const tick of yTicks) {
      pen.fillRect(MARGIN.left, Math.floor(this.down(tick)), this.width, 1);
    }

    pen.fillStyle = style.color;
    pen.font = `${style.fontSize} ${style.fontFamily}`;
    pen.textBaseline = "middle";
    pen.textAlign = "center";
    const belowPlot = MARGIN.top + this.height + MARGIN.bottom / 2;
    for (const tick of xTicks) {
      pen.fillText(numberText(this.xScale.column, tick, FEW_DIGITS), this.across(tick), belowPlot);
    }
    pen.textAlign = "right";
    const room = MARGIN.left - RADIUS.most;
    for (const tick of yTicks) {
      pen.fillText(numberText(this.yScale.column, tick, FEW_DIGITS), room, this.down(tick), room);
    }
  }

  /**
   * @param {CanvasRenderingContext2D} pen
   * @param {CSSStyleDeclaration} style
   */
  drawPoints(pen, style) {
    // Points shrink as they crowd: to a fifth of the distance between them, if they were spread evenly.
    const spacing = Math.sqrt((this.width * this.height) / this.drawn.length);
    const radius = Math.max(RADIUS.least, Math.min(spacing / 5, RADIUS.most));
    for (let shade = 0; shade < N_SHADES; shade++) {
      pen.fillStyle = style.getPropertyValue(`--shade-${shade}`);
      for (const row of this.drawn.filter((row) => this.shades[row] === shade)) {
        const { x, y } = this.pointOf(row);
        pen.beginPath();
        pen.arc(x, y, radius, 0, 2 * Math.PI);
        pen.fill();
      }
    }
  }

  markChoice() {
    const marker = byId("marker", HTMLElement);
    const { x, y } = this.pointOf(this.view.chosen ?? NO_ROW);
    marker.hidden = !Number.isFinite(x + y);
    marker.style.left = `${x}px`;
    marker.style.top = `${y}px`;
  }

  /** @param {Point} point */
  rowNear(point) {
    let nearest = NO_ROW;
    let leastDistance = REACH;
    for (const row of this.drawn) {
      const { x, y } = this.pointOf(row);
      const distance = Math.hypot(x - point.x, y - point.y);
      if (distance < leastDistance) {
        nearest = row;
        leastDistance = distance;
      }
    }
    return nearest;
  }

  /** @param {Point} point */
  hover(point) {
    const start = this.dragStart;
    if (start === null) {
      const row = this.rowNear(point);
      this.canvas.title = row === NO_ROW ? "" : plainSentenceOf(this.view.result, row);
      this.canvas.classList.toggle("over-point", row !== NO_ROW);
      return;
    }
    this.brush.hidden = false;
    this.brush.style.left = `${Math.min(start.x, point.x)}px`;
    this.brush.style.top = `${Math.min(start.y, point.y)}px`;
    this.brush.style.width = `${Math.abs(point.x - start.x)}px`;
    this.brush.style.height = `${Math.abs(point.y - start.y)}px`;
  }

  /**
   * A click chooses a row, and a drag sets the filters of both axes.
   * @param {Point} end
   */
  release(end) {
    const start = this.dragStart;
    if (start === null) {
      return;
    }
    if (Math.hypot(end.x - start.x, end.y - start.y) < LEAST_DRAG) {
      const row = this.rowNear(end);
      this.view.choose(row === NO_ROW ? null : row);
      return;
    }
    const xShares = [start.x, end.x].map((x) => (x - MARGIN.left) / this.width);
    const yShares = [start.y, end.y].map((y) => 1 - (y - MARGIN.top) / this.height);
    const bounds = new Map();
    bounds.set(this.xScale.column, valuesAt(this.xScale, xShares));
    bounds.set(this.yScale.column, valuesAt(this.yScale, yShares));
    this.filters.narrowTo(bounds);
  }
}

/**
 * In rising order, and within the scale.
 * @param {Scale} scale
 * @param {number[]} shares
 */
function valuesAt(scale, shares) {
  const values = shares.map((share) => scale.value(Math.max(0, Math.min(share, 1))));
  return values.sort((a, b) => a - b);
}
