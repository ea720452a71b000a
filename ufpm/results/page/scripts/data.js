// Reading the rows that payload.py packed into the page.
"use strict";

/**
 * @typedef {{name: string, csvName: string, heading: string, meaning: string}} Named
 *
 * @typedef {Named & {kind: "sets", starts: Uint32Array, items: Uint32Array}} SetColumn
 * The items of row r are those from starts[r] up to starts[r + 1]. Each is a position in the labels.
 *
 * @typedef {Named & {kind: "categories", positions: Uint32Array, texts: string[], csvTexts: string[]}} CategoryColumn
 *
 * @typedef {object} NumberFields
 * @property {"numbers"} kind
 * @property {Float64Array} values
 * @property {boolean} isWhole
 * @property {boolean} isPercentage
 * @property {boolean} isIntervalEnd
 * @property {string[]} interval The names of the columns of its two ends, or none.
 * @property {boolean} showsInterval Whether the table has the interval too.
 *
 * @typedef {Named & NumberFields} NumberColumn
 * @typedef {SetColumn | CategoryColumn | NumberColumn} Column
 * @typedef {{start: number, length: number}} Place
 */

/** The whole result. A row is known by its position in it. */
class Result {
  /**
   * @param {any} description
   * @param {Uint8Array} bytes
   */
  constructor(description, bytes) {
    /** @type {string} */
    this.noun = description.noun;
    /** @type {string[]} */
    this.labels = description.labels;
    /** @type {Record<number, string>} The labels that need quotes in a CSV file, by position. */
    this.csvLabels = description.csvLabels;
    /** @type {{words?: string, cell?: string, interval?: string}[]} */
    this.sentence = description.sentence;
    /** @type {string} */
    this.intervalName = description.intervalName;
    /** @type {string | null} */
    this.sortedBy = description.sortedBy;
    /** @type {Column[]} */
    this.columns = description.columns.map((/** @type {any} */ column) => readColumn(column, bytes));
    /** @type {Column[]} */
    this.shown = description.shown.map((/** @type {string} */ name) => this.column(name));

    this.sets = this.shown.filter((column) => column.kind === "sets");
    this.categories = this.shown.filter((column) => column.kind === "categories");
    const offered = this.columns.filter((column) => column.name === "length");
    this.measures = [...new Set([...this.shown, ...offered])].filter((column) => column.kind === "numbers");
    /** @type {NumberColumn[]} Across the scatter plot, up it, and its colours. */
    this.axes = description.axes.length > 1 ? description.axes.map(this.numbers, this) : this.measures.slice(0, 3);
    this.nRows = rowCount(this.columns[0]);
  }

  /** @param {string} name */
  column(name) {
    return /** @type {Column} */ (this.columns.find((column) => column.name === name));
  }

  /** @param {string} name */
  numbers(name) {
    return /** @type {NumberColumn} */ (this.column(name));
  }
}

async function loadResult() {
  const [description, bytes] = await Promise.all([unpack("description"), unpack("arrays")]);
  return new Result(JSON.parse(new TextDecoder().decode(description)), bytes);
}

/**
 * @param {SetColumn} column
 * @param {number} row
 */
function itemsOf(column, row) {
  return [...column.items.subarray(column.starts[row], column.starts[row + 1])];
}

/** @param {Column} column */
function rowCount(column) {
  if (column.kind === "sets") {
    return column.starts.length - 1;
  }
  return column.kind === "numbers" ? column.values.length : column.positions.length;
}

/** @param {string} id An element that holds deflated bytes in base 64. */
async function unpack(id) {
  const characters = atob(byId(id, HTMLScriptElement).text);
  const packed = new Uint8Array(characters.length);
  for (let i = 0; i < packed.length; i++) {
    packed[i] = characters.charCodeAt(i);
  }
  const inflated = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(inflated).arrayBuffer());
}

/**
 * @param {any} column
 * @param {Uint8Array} bytes
 * @returns {Column}
 */
function readColumn(column, bytes) {
  if (column.kind === "numbers") {
    const stored = new Float64Array(readArray(bytes, column.values, Float64Array.BYTES_PER_ELEMENT));
    return { ...column, values: stored.map((value) => value / column.divisor) };
  }
  /** @param {Place} place */
  const integers = (place) => new Uint32Array(readArray(bytes, place, Uint32Array.BYTES_PER_ELEMENT));
  if (column.kind === "categories") {
    return { ...column, positions: integers(column.positions) };
  }
  const lengths = integers(column.lengths);
  const starts = new Uint32Array(lengths.length + 1);
  for (let row = 0; row < lengths.length; row++) {
    starts[row + 1] = starts[row] + lengths[row];
  }
  return { ...column, starts, items: integers(column.items) };
}

/**
 * An array is stored as the first byte of every value, then the second, and so on.
 * @param {Uint8Array} bytes
 * @param {Place} place
 * @param {number} width The bytes of one value.
 */
function readArray(bytes, { start, length }, width) {
  const array = new Uint8Array(length * width);
  for (let byte = 0; byte < width; byte++) {
    const first = start + byte * length;
    for (let i = 0; i < length; i++) {
      array[i * width + byte] = bytes[first + i];
    }
  }
  return array.buffer;
}
