// Which rows the filters leave, in what order, and which one is chosen. Every part of the page listens to this.
"use strict";

/** @typedef {(row: number) => boolean} Test */

const ALPHABETICAL = new Intl.Collator(undefined, { numeric: true });

/** It sends "rows" when the rows or their order change, and "choice" when another row is chosen. */
class View extends EventTarget {
  /** @param {Result} result */
  constructor(result) {
    super();
    this.result = result;
    /** @type {Column | null} */
    this.sortedBy = result.sortedBy === null ? null : result.column(result.sortedBy);
    // The best p-value is the lowest, and the best of any other measure is the highest.
    this.isDescending = result.sortedBy !== "p_value";
    /** All the rows, in order. */
    this.order = new Uint32Array(result.nRows).map((_, row) => row);
    /** Those of them that pass the tests. */
    this.rows = this.order;
    /** @type {Test[]} */
    this.tests = [];
    /** @type {number | null} */
    this.chosen = null;
  }

  /** @param {Test[]} tests */
  filter(tests) {
    this.tests = tests;
    const rows = this.order.slice();
    let nRows = rows.length;
    for (const passes of tests) {
      let nKept = 0;
      for (let i = 0; i < nRows; i++) {
        if (passes(rows[i])) {
          rows[nKept++] = rows[i];
        }
      }
      nRows = nKept;
    }
    this.rows = rows.subarray(0, nRows);
    if (this.chosen !== null && !this.rows.includes(this.chosen)) {
      this.choose(null);
    }
    this.dispatchEvent(new Event("rows"));
  }

  /**
   * Sort by a column, or turn the order round if it is sorted by that one. Ties keep the result's own order.
   * @param {Column} column
   */
  sort(column) {
    const startsDescending = column.kind === "numbers" && column.name !== "p_value";
    this.isDescending = column === this.sortedBy ? !this.isDescending : startsDescending;
    this.sortedBy = column;
    const direction = this.isDescending ? -1 : 1;
    const compare = this.comparison(column);
    /** @param {number} row */
    const isMissing = (row) => Number(column.kind === "numbers" && Number.isNaN(column.values[row]));
    this.order.sort((a, b) => isMissing(a) - isMissing(b) || direction * compare(a, b) || a - b);
    this.filter(this.tests);
  }

  /** @param {number | null} row */
  choose(row) {
    this.chosen = row;
    this.dispatchEvent(new Event("choice"));
  }

  /**
   * @param {Column} column
   * @returns {(a: number, b: number) => number}
   */
  comparison(column) {
    if (column.kind === "numbers") {
      return (a, b) => column.values[a] - column.values[b];
    }
    if (column.kind === "categories") {
      const ranks = alphabeticalRanks(column.texts);
      return (a, b) => ranks[column.positions[a]] - ranks[column.positions[b]];
    }
    const ranks = alphabeticalRanks(this.result.labels);
    const { starts, items } = column;
    return (a, b) => {
      const lengthOfA = starts[a + 1] - starts[a];
      const lengthOfB = starts[b + 1] - starts[b];
      for (let i = 0; i < Math.min(lengthOfA, lengthOfB); i++) {
        const difference = ranks[items[starts[a] + i]] - ranks[items[starts[b] + i]];
        if (difference) {
          return difference;
        }
      }
      return lengthOfA - lengthOfB;
    };
  }
}

/** @param {string[]} texts */
function alphabeticalRanks(texts) {
  const order = [...texts.keys()].sort((a, b) => ALPHABETICAL.compare(texts[a], texts[b]));
  const ranks = new Uint32Array(texts.length);
  for (const [rank, position] of order.entries()) {
    ranks[position] = rank;
  }
  return ranks;
}
