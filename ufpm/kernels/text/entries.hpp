// Single passes over the entries of raw input, where NumPy would sort or make several.
#pragma once

#include <cmath>

#include "common/common.hpp"

namespace ufpm {

inline void require_below(int32_t code, size_t n_codes) {
  require(code >= 0 && static_cast<size_t>(code) < n_codes, "a code is out of range");
}

// The codes that occur, in order of first appearance.
inline Vec<int32_t> first_seen(Span<int32_t> codes, size_t n_codes) {
  std::vector<uint8_t> seen(n_codes);
  Vec<int32_t> order;
  for (const int32_t code : codes) {
    require_below(code, n_codes);
    if (seen[code]) continue;
    seen[code] = true;
    order.push_back(code);
  }
  return order;
}

inline void translate(Span<int32_t> codes, Span<int32_t> new_codes, int32_t* translated) {
  for (size_t at = 0; at < codes.size; ++at) {
    require_below(codes[at], new_codes.size);
    translated[at] = new_codes[codes[at]];
  }
}

// Each entry whose item its row has had before, and the entry where it first had it.
struct Repeats {
  Vec<int64_t> firsts;
  Vec<int64_t> laters;
};

inline Repeats find_repeats(Span<int64_t> indptr, Span<int32_t> items, size_t n_labels) {
  Repeats repeats;
  std::vector<int64_t> first_entry(n_labels, -1);
  for (size_t row = 0; row + 1 < indptr.size; ++row) {
    const int64_t start = indptr[row];
    const int64_t stop = indptr[row + 1];
    require(start >= 0 && stop <= static_cast<int64_t>(items.size), "a row is out of range");
    for (int64_t entry = start; entry < stop; ++entry) {
      require_below(items[entry], n_labels);
      int64_t& first = first_entry[items[entry]];
      if (first < start) {
        first = entry;
      } else {
        repeats.firsts.push_back(first);
        repeats.laters.push_back(entry);
      }
    }
  }
  return repeats;
}

// Whether a sparse matrix's columns are all within its width, and no row has one twice. They need not be sorted.
template <class Index>
bool are_distinct_columns(Span<int64_t> indptr, Span<Index> columns, size_t width, int32_t* narrowed) {
  std::vector<size_t> last_row(width, SIZE_MAX);
  for (size_t row = 0; row + 1 < indptr.size; ++row) {
    const int64_t stop = indptr[row + 1];
    require(indptr[row] >= 0 && stop <= static_cast<int64_t>(columns.size), "a row is out of range");
    for (int64_t entry = indptr[row]; entry < stop; ++entry) {
      const auto column = static_cast<size_t>(columns[entry]);  // a negative one becomes huge
      if (column >= width || last_row[column] == row) return false;
      last_row[column] = row;
      if (narrowed != nullptr) narrowed[entry] = static_cast<int32_t>(column);
    }
  }
  return true;
}

// A stable counting sort. Where the codes never fall, as in most long tables, the order is left empty.
struct Grouping {
  Vec<int64_t> starts;
  Vec<int64_t> order;
};

inline Grouping group_by_code(Span<int32_t> codes, size_t n_codes) {
  Grouping grouping{Vec<int64_t>(n_codes + 1, 0), {}};
  Vec<int64_t>& starts = grouping.starts;
  for (const int32_t code : codes) {
    require_below(code, n_codes);
    ++starts[code + 1];
  }
  for (size_t code = 0; code < n_codes; ++code) starts[code + 1] += starts[code];
  if (std::is_sorted(codes.begin(), codes.end())) return grouping;

  Vec<int64_t> next = starts;
  grouping.order.resize(codes.size);
  for (size_t at = 0; at < codes.size; ++at) grouping.order[next[codes[at]]++] = static_cast<int64_t>(at);
  return grouping;
}

// The cells of a dense matrix that are not zero.
template <class Cell>
struct Compressed {
  Vec<int64_t> indptr{0};
  Vec<int32_t> columns;
  Vec<Cell> cells;
};

template <class Cell, class Matrix>
Compressed<Cell> compress_rows(const Matrix& matrix) {
  const size_t height = matrix.shape(0);
  const size_t width = matrix.shape(1);
  size_t n_present = 0;
  for (size_t row = 0; row < height; ++row) {
    for (size_t column = 0; column < width; ++column) n_present += matrix(row, column) != 0;
  }

  // Every cell is written, and the next overwrites a zero: a branch here would often be mispredicted.
  Compressed<Cell> compressed;
  compressed.columns.resize(n_present + 1);
  compressed.cells.resize(n_present + 1);
  int32_t* const columns = compressed.columns.data();
  Cell* const cells = compressed.cells.data();
  size_t n_kept = 0;
  for (size_t row = 0; row < height; ++row) {
    for (size_t column = 0; column < width && n_kept <= n_present; ++column) {
      const Cell cell = matrix(row, column);
      columns[n_kept] = static_cast<int32_t>(column);
      cells[n_kept] = cell;
      n_kept += cell != 0;
    }
    compressed.indptr.push_back(static_cast<int64_t>(n_kept));
  }
  require(n_kept == n_present, "the matrix changed while it was read");
  compressed.columns.pop_back();
  compressed.cells.pop_back();
  return compressed;
}

// The decimal of up to seven places that a float stands for, or else its own value: 0.7f is 0.699999988.
inline double widened(float value) {
  constexpr double kScale = 1e7;
  constexpr double kRoundsToWhole = 6755399441055744.0;  // 1.5 * 2^52, where doubles are one apart
  const double whole = (value * kScale + kRoundsToWhole) - kRoundsToWhole;
  const double decimal = whole / kScale;
  return static_cast<float>(decimal) == value ? decimal : value;
}

}  // namespace ufpm
