// Numbers, cells and whole rows as text for people.
"use strict";

const THREE_DIGITS = new Intl.NumberFormat("en", { minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
const FEW_DIGITS = new Intl.NumberFormat("en", { maximumSignificantDigits: 6 });
const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const LISTING = new Intl.ListFormat("en-GB");
const SMALLEST_PLAIN = 1e-4; // smaller numbers get an exponent
const SMALLEST_WITHOUT_DECIMALS = 100;

/**
 * What a column's values are multiplied by for people.
 * @param {NumberColumn} column
 */
function unitOf(column) {
  return column.isPercentage ? 100 : 1;
}

/**
 * @param {NumberColumn} column
 * @param {number} value
 * @param {Intl.NumberFormat} [format] By default, three digits.
 */
function numberText(column, value, format) {
  if (Number.isNaN(value)) {
    return "–";
  }
  if (column.name === "p_value" && value === 0) {
    return "≈ 0"; // too small for a float
  }
  const shown = value * unitOf(column);
  const size = Math.abs(shown);
  const sign = column.isPercentage ? "%" : "";
  if (size > 0 && size < SMALLEST_PLAIN) {
    return shown.toExponential(1) + sign;
  }
  const needsNoDecimals = column.isWhole || size === 0 || size >= SMALLEST_WITHOUT_DECIMALS;
  const text = (format ?? (needsNoDecimals ? WHOLE : THREE_DIGITS)).format(shown) + sign;
  // "Always" is another claim than "nearly always".
  return text === "100%" && value < 1 && !format ? ">99.9%" : text;
}

/**
 * Such as "40.1% to 45.2%", or nothing for a column without an interval.
 * @param {Result} result
 * @param {Column} column
 * @param {number} row
 */
function intervalText(result, column, row) {
  if (column.kind !== "numbers") {
    return "";
  }
  const notWhole = { ...column, isWhole: false };
  return column.interval.map((end) => numberText(notWhole, result.numbers(end).values[row])).join(" to ");
}

/**
 * @param {number} n
 * @param {string} noun
 */
function plural(n, noun) {
  return `${WHOLE.format(n)} ${noun}${n === 1 ? "" : "s"}`;
}

/**
 * A row's items, with each side in its own colour.
 * @param {Result} result
 * @param {SetColumn} column
 * @param {number} row
 */
function itemElements(result, column, row) {
  const className = `item side-${result.sets.indexOf(column)}`;
  return itemsOf(column, row).map((item) => labelElement(result.labels[item], className));
}

/**
 * @param {Result} result
 * @param {number} row
 * @returns {(Node | string)[]}
 */
function sentenceOf(result, row) {
  return result.sentence.flatMap(({ words, cell, interval }) => {
    if (cell !== undefined) {
      return cellInWords(result, result.column(cell), row);
    }
    if (interval !== undefined) {
      const text = intervalText(result, result.column(interval), row);
      return text ? [make("span", { className: "hint" }, ` (${result.intervalName} ${text})`)] : [];
    }
    return [words ?? ""];
  });
}

/**
 * @param {Result} result
 * @param {number} row
 */
function plainSentenceOf(result, row) {
  return make("p", {}, ...sentenceOf(result, row)).textContent;
}

/**
 * @param {Result} result
 * @param {Column} column
 * @param {number} row
 * @returns {(Node | string)[]}
 */
function cellInWords(result, column, row) {
  if (column.kind === "numbers") {
    return [make("strong", {}, numberText(column, column.values[row]))];
  }
  if (column.kind === "categories") {
    return [make("strong", {}, labelElement(column.texts[column.positions[row]], ""))];
  }
  const items = itemElements(result, column, row);
  const parts = LISTING.formatToParts(items.map((_, position) => String(position)));
  return parts.map(({ type, value }) => (type === "element" ? items[Number(value)] : value));
}
