// The filtered rows as a CSV file. Python has spelled the names and labels, so that no cell is a formula.
"use strict";

const BYTE_ORDER_MARK = "\ufeff"; // without it, Excel does not read the file as UTF-8
const DIGITS = { value: 6, intervalEnd: 4 }; // as many as the page stores

/** @param {View} view */
function downloadCsv({ result, rows }) {
  const columns = [...new Set([...result.shown, ...result.columns])];
  const lines = [columns.map((column) => column.csvName).join(",")];
  for (const row of rows) {
    lines.push(columns.map((column) => csvCell(result, column, row)).join(","));
  }
  const file = new Blob([BYTE_ORDER_MARK, lines.join("\n"), "\n"], { type: "text/csv" });
  make("a", { href: URL.createObjectURL(file), download: `${result.noun}s.csv` }).click();
}

/**
 * @param {Result} result
 * @param {Column} column
 * @param {number} row
 */
function csvCell(result, column, row) {
  if (column.kind === "categories") {
    return column.csvTexts[column.positions[row]];
  }
  if (column.kind === "sets") {
    const labels = itemsOf(column, row).map((item) => result.csvLabels[item] ?? result.labels[item]);
    return `"{${labels.join(", ").replaceAll('"', '""')}}"`;
  }
  const value = column.values[row];
  if (!Number.isFinite(value)) {
    // A spreadsheet would take "-inf" for a formula.
    return { Infinity: "inf", "-Infinity": "'-inf" }[String(value)] ?? "";
  }
  const nDigits = column.isIntervalEnd ? DIGITS.intervalEnd : DIGITS.value;
  return String(column.isWhole ? value : Number(value.toPrecision(nDigits)));
}
