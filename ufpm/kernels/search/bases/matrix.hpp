// Weighted rows stored as a column for each item, and the sums of products over them.
#pragma once

#include <numeric>

#include "common/common.hpp"
#include "common/simd.hpp"

namespace ufpm {

// A number for each column i with each column before it. It may leave out the i before `first`.
class PairTable {
 public:
  // The vector loops write whole tiles of cells, so the table has spare rows and columns.
  void clear(size_t n_columns, size_t first = 0) {
    first_ = first;
    stop_ = n_columns;
    stride_ = round_up(n_columns - 1, kColumnsAtOnce);
    const size_t size = stride_ * (n_columns - first + kColumnsAtOnce - 1);
    std::fill_n(room(cells_, size), size, 0.0);
  }
  void forget() { stop_ = 0; }
  bool has(size_t i) const { return i >= first_ && i < stop_; }
  size_t first() const { return first_; }
  size_t stride() const { return stride_; }
  double* data() { return cells_.data(); }
  const double* operator[](size_t i) const { return cells_.data() + (i - first_) * stride_; }

 private:
  Vec<double> cells_;
  size_t stride_ = 0;
  size_t first_ = 0;
  size_t stop_ = 0;
};

class Matrix {
 public:
  static constexpr size_t kRowsPerPass = 512;  // keeps the columns in cache
  // What takes as long as reading one node of a path, which is the unit of work.
  static constexpr size_t kProductsPerNode = 16;
  static constexpr size_t kCopiesPerNode = 2;

  size_t height = 0;  // the number of rows, rounded up to kPadding
  // The weights and the columns may be borrowed from another matrix.
  const double* weights = nullptr;
  Vec<const double*> columns;

  // Makes room for cells of its own, with the weights as a last column. Only the padding is cleared.
  void allocate(size_t n_rows, size_t n_columns) {
    height = round_up(n_rows, kPadding);
    const double* cells = room(cells_, height * (n_columns + 1));
    columns.resize(n_columns);
    for (size_t j = 0; j < n_columns; ++j) columns[j] = cells + j * height;
    weights = cells + n_columns * height;
    clear_rows(n_rows, height);
  }

  void borrow(const Matrix& from) {
    height = from.height;
    weights = from.weights;
    columns = from.columns;
  }

  // The row's first cell. The others follow `height` apart.
  double* own_row(size_t row) { return cells_.data() + row; }

  void clear_rows(size_t first, size_t stop) {
    for (size_t j = 0; j <= columns.size(); ++j) std::fill_n(own_row(first) + j * height, stop - first, 0.0);
  }

  // Keeps only the `n_kept` rows that are heavier than `light`, by copying them to this matrix's own memory. The
  // columns must be borrowed from another matrix until then, or the copy would overwrite them.
  void keep_rows_above(double light, size_t n_kept, Vec<int32_t>& scratch, Meter& meter) {
    int32_t* kept = room(scratch, n_kept + 1);
    size_t n = 0;
    for (size_t r = 0; r < height; ++r) {
      kept[n] = int32_t(r);
      n += one_if(weights[r] > light);
    }
    height = round_up(n_kept, kPadding);
    double* to = room(cells_, height * (columns.size() + 1));
    const auto gather = [&](const double*& column) {
      for (size_t r = 0; r < n_kept; ++r) to[r] = column[kept[r]];
      std::fill(to + n_kept, to + height, 0.0);
      column = to;
      to += height;
    };
    gather(weights);
    std::for_each(columns.begin(), columns.end(), gather);
    meter.spend(height * columns.size() / kCopiesPerNode);
  }

  // For each column, the sum of weight * cell * cell.
  const double* sum_squares(Vec<double>& out, Meter& meter) {
    const size_t size = columns.size() + kColumnsAtOnce;
    double* squares = room(out, size);
    std::fill_n(squares, size, 0.0);
    in_passes(columns.size(), meter, [&](const DenseRows& rows) { simd.add_squares(rows, squares); });
    return squares;
  }

  // For each column i and each j < widths[i], the sum of weight * cell i * cell j, the last squared or not.
  void sum_pairs(const int32_t* widths, bool squared, PairTable& out, Meter& meter) {
    out.clear(columns.size());
    add_pairs(widths, squared, Share{0, 1}, out, meter);
  }

  // Adds a share of those sums to the table. Threads may add different shares at once, each through its own Matrix.
  void add_pairs(const int32_t* widths, bool squared, Share share, PairTable& out, Meter& meter) {
    const size_t n_products = std::accumulate(widths + out.first(), widths + columns.size(), columns.size());
    const auto add = [&](DenseRows rows) {
      rows.first_paired = int(out.first());
      simd.add_pairs(rows, widths, squared, share, out.data(), out.stride());
    };
    in_passes(n_products, meter, add);
  }

 private:
  Vec<double> cells_;

  template <class Loop>
  void in_passes(size_t products_per_row, Meter& meter, Loop loop) {
    const size_t n_columns = columns.size();
    columns.resize(n_columns + kColumnsAtOnce, weights);  // the loops read whole tiles, past the last column
    for (size_t first = 0; first < height; first += kRowsPerPass) {
      const size_t stop = std::min(height, first + kRowsPerPass);
      loop(DenseRows{weights, columns.data(), int(n_columns), 0, first, stop});
      meter.spend((stop - first) * products_per_row / kProductsPerNode);
    }
    columns.resize(n_columns);
  }
};

}  // namespace ufpm
