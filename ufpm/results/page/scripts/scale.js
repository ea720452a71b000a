// From values to places on an axis, and to colours.
"use strict";

const WIDEST_LINEAR_RANGE = 20; // the ratio of the ends past which a scale is logarithmic
const PADDING = 0.04; // of a scale's length, at each end
const MOST_TICKS = 6;
const N_SHADES = 6; // style.css has as many

/**
 * The least and the greatest finite value in some rows. Without any, they are infinite.
 * @param {Float64Array} values
 * @param {Uint32Array} rows
 */
function extent(values, rows) {
  let least = Infinity;
  let most = -Infinity;
  for (let i = 0; i < rows.length; i++) {
    const value = values[rows[i]];
    if (Number.isFinite(value)) {
      least = Math.min(least, value);
      most = Math.max(most, value);
    }
  }
  return [least, most];
}

/** It takes the values of some rows to shares from 0 to 1. */
class Scale {
  /**
   * @param {NumberColumn} column
   * @param {Uint32Array} rows
   */
  constructor(column, rows) {
    const [least, most] = extent(column.values, rows);
    this.column = column;
    this.least = least <= most ? least : 0;
    this.most = least <= most ? most : 0;
    this.isLogarithmic = this.least > 0 && this.most > WIDEST_LINEAR_RANGE * this.least;
    const low = this.stretched(this.least);
    const high = this.stretched(this.most);
    const margin = PADDING * (high - low || Math.abs(high) || 1);
    this.start = low - margin;
    this.length = high - low + 2 * margin;
  }

  /** @param {number} value */
  stretched(value) {
    return this.isLogarithmic ? Math.log(value) : value;
  }

  /** @param {number} value */
  share(value) {
    return (this.stretched(value) - this.start) / this.length;
  }

  /** @param {number} share */
  value(share) {
    const stretched = this.start + share * this.length;
    return this.isLogarithmic ? Math.exp(stretched) : stretched;
  }

  /**
   * Which shade a row has. A missing value has the first.
   * @param {number} row
   */
  shade(row) {
    const shade = Math.floor(this.share(this.column.values[row]) * N_SHADES);
    return Math.max(0, Math.min(shade, N_SHADES - 1)) || 0;
  }

  /** Round values within the scale. */
  ticks() {
    if (this.least === this.most) {
      return [this.least];
    }
    const candidates = this.isLogarithmic ? this.logarithmicTicks() : this.evenTicks();
    const highest = this.column.isPercentage ? Math.max(this.most, 1) : Infinity;
    return candidates.filter((tick) => this.share(tick) >= 0 && this.share(tick) <= 1 && tick <= highest);
  }

  evenTicks() {
    const leastStep = Math.max(this.length / MOST_TICKS, this.column.isWhole ? 1 / unitOf(this.column) : 0);
    const power = 10 ** Math.floor(Math.log10(leastStep));
    const step = power * ([1, 2, 5].find((multiple) => multiple * power >= leastStep) ?? 10);
    const first = Math.floor(this.start / step);
    return Array.from({ length: MOST_TICKS + 2 }, (_, i) => Number(((first + i) * step).toPrecision(12)));
  }

  logarithmicTicks() {
    const nDecades = Math.log10(this.most) - Math.log10(this.least);
    const multiples = nDecades * 3 <= MOST_TICKS + 1 ? [1, 2, 5] : [1];
    const step = Math.ceil(nDecades / MOST_TICKS);
    const first = Math.floor(Math.log10(this.least));
    const powers = Array.from({ length: MOST_TICKS + 2 }, (_, i) => 10 ** (first + i * step));
    return powers.flatMap((power) => multiples.map((multiple) => multiple * power));
  }
}
