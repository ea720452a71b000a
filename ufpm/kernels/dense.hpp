// Uncertain and well filled: a column of probabilities for each item, and every pair counted at once.
#pragma once

#include <numeric>
#include <utility>

#include "base.hpp"

namespace ufpm {

class DenseBase final : public Base {
 public:
  // The caller then writes all the rows, and calls finish.
  void start(size_t n_rows, size_t k) {
    height_ = (n_rows + kPadding - 1) / kPadding * kPadding;
    double* cells = room(cells_, height_ * (k + 1));
    columns_.resize(k);
    for (size_t j = 0; j < k; ++j) columns_[j] = cells + j * height_;
    weights_ = cells + k * height_;
    clear_rows(n_rows, height_);
  }
  // `renamed` has each item's column, or -1. Threads may write different rows at once.
  template <class Paths>
  void write(Paths paths, size_t first_row, const int32_t* renamed, Meter& meter) {
    double* row = cells_.data() + first_row;
    const auto write_row = [&row, renamed, k = columns_.size(), height = height_](Path path) {
      // Dropped items land in the weight's cell, which is written last.
      const size_t length = path.climb(
          [&](const Node& node) { row[std::min(size_t(renamed[node.item]), k) * height] = node.probability; });
      row[k * height] = path.weight;
      ++row;
      return length;
    };
    for (size_t done = 0; done < paths.size; done += kRowsPerPass) {
      clear_rows(first_row + done, first_row + std::min(paths.size, done + kRowsPerPass));
      meter.spend(visit_paths(paths, done, kRowsPerPass, write_row));
    }
  }
  void finish(Extensions& kept, Context& context) {
    keep_hopeful_columns(*this, own_squares(context), kept, context);
    count_pairs(context);
  }

  void count(int32_t column, Context& context, Vec<Extension>& out) const override {
    const double* pairs = pairs_.data() + column * stride_;
    out.resize(column);
    size_t n = 0;
    for (int32_t j = 0; j < column; ++j) out[n] = {pairs[j], j, items_[j], 0}, n += pairs[j] >= context.threshold;
    out.resize(n);
    context.meter.spend(column);
  }

  Base* project(int32_t column, Extensions& kept, Context& context, Forms& forms) const override;

 private:
  static constexpr size_t kRowsPerPass = 512;  // keeps the columns in cache
  size_t height_, stride_;
  const double* weights_;
  Vec<const double*> columns_;  // in an ancestor's cells, unless rows were dropped
  Vec<int32_t> items_;
  Vec<double> cells_, own_weights_, pairs_, squares_;

  void clear_rows(size_t first, size_t last) {
    for (size_t j = 0; j <= columns_.size(); ++j) std::fill_n(cells_.data() + j * height_ + first, last - first, 0.0);
  }

  // Runs a vector loop over the rows, a pass at a time. The loops read the columns in fours.
  template <class Loop>
  void in_passes(size_t cost_of_row, Context& context, Loop loop) {
    const size_t k = columns_.size();
    columns_.resize(k + 4, weights_);
    for (size_t first = 0; first < height_; first += kRowsPerPass) {
      const size_t last = std::min(height_, first + kRowsPerPass);
      loop(first, last);
      context.meter.spend((last - first) * cost_of_row / 16);
    }
    columns_.resize(k);
  }

  const double* own_squares(Context& context) {
    const size_t k = columns_.size();
    double* squares = room(context.numbers, k + 4);
    std::fill_n(squares, k + 4, 0.0);
    in_passes(k, context, [&](size_t first, size_t last) {
      simd->add_squares(weights_, columns_.data(), int(k), first, last, squares);
    });
    return squares;
  }

  // By Cauchy and Schwarz, a pair's count is at most the root of the product of its columns' weighted squares.
  // Most pairs are infrequent, and this rules out many of them in linear time. `from` may be this base.
  void keep_hopeful_columns(const DenseBase& from, const double* squares, Extensions& kept, Context& context) {
    double largest = 0;
    for (const Extension& extension : kept.list) largest = std::max(largest, squares[extension.column]);
    const bool may_underflow = context.threshold < 1e-100;
    const double needed = may_underflow ? 0 : context.threshold * context.threshold * (1 - 1e-9);
    int32_t *items = room(items_, kept.list.size()), n = 0;
    columns_.resize(kept.list.size());
    for (Extension& extension : kept.list) {
      const bool hopeful = squares[extension.column] * largest >= needed;
      columns_[n] = from.columns_[extension.column], items[n] = extension.item;
      extension.column = hopeful && n ? n : kLeaf;
      n += hopeful;
    }
    columns_.resize(n);
  }

  void sum_pairs(const int32_t* widths, bool squared, Vec<double>& table, Context& context) {
    const size_t k = columns_.size();
    double* sums = room(table, stride_ * (k + 3));
    std::fill_n(sums, stride_ * (k + 3), 0.0);
    in_passes(std::accumulate(widths, widths + k, k), context, [&](size_t first, size_t last) {
      simd->add_pairs(weights_, columns_.data(), int(k), widths, squared, first, last, sums, stride_);
    });
  }

  // In a tall base, one more product gives all the children their squares, and most then need no pass of their own.
  bool is_tall() const { return height_ > 64; }
  void sum_squares_of_children(Context& context) {
    int32_t* widths = room(context.indices, columns_.size());
    for (size_t i = 0; i < columns_.size(); ++i) {
      int32_t n_frequent = 0, width = 0;
      for (size_t j = 0; j < i; ++j)
        if (pairs_[i * stride_ + j] >= context.threshold) ++n_frequent, width = int32_t(j + 1);
      widths[i] = n_frequent > 1 ? width : 0;  // Search::enter projects no base for a single branch
    }
    sum_pairs(widths, true, squares_, context);
  }

  void drop_empty_rows(size_t n_live, Context& context) {
    int32_t* live = room(context.indices, n_live + 1);
    for (size_t r = 0, n = 0; r < height_; ++r) live[n] = int32_t(r), n += weights_[r] != 0;
    height_ = (n_live + kPadding - 1) / kPadding * kPadding;
    double* to = room(cells_, height_ * (columns_.size() + 1));
    const auto gather = [&](const double*& column) {
      for (size_t n = 0; n < n_live; ++n) to[n] = column[live[n]];
      std::fill(to + n_live, to + height_, 0.0);
      column = to, to += height_;
    };
    gather(weights_);
    std::for_each(columns_.begin(), columns_.end(), gather);
    context.meter.spend(height_ * columns_.size() / 2);
  }

  void count_pairs(Context& context) {
    const int32_t k = int32_t(columns_.size());
    if (k < 2) return;
    stride_ = (k + 2) / 4 * 4;
    int32_t* widths = room(context.indices, k);
    std::iota(widths, widths + k, 0);
    sum_pairs(widths, false, pairs_, context);
    if (is_tall()) sum_squares_of_children(context);
  }

  void derive(const DenseBase& parent, int32_t column, Extensions& kept, Context& context) {
    if (parent.is_tall()) {
      keep_hopeful_columns(parent, &parent.squares_[column * parent.stride_], kept, context);
      if (columns_.size() < 2) return;  // every branch is a leaf, so nothing will read this base
    }
    height_ = parent.height_;
    double* weights = room(own_weights_, height_);
    const size_t n_live = simd->multiply(parent.weights_, parent.columns_[column], height_, weights);
    weights_ = weights;
    if (!parent.is_tall()) {
      columns_.resize(kept.list.size());
      for (size_t j = 0; j < columns_.size(); ++j)
        columns_[j] = parent.columns_[std::exchange(kept.list[j].column, int32_t(j))];
      keep_hopeful_columns(*this, own_squares(context), kept, context);
    }
    if (columns_.size() > 5 && n_live + kPadding < height_ * 0.75) drop_empty_rows(n_live, context);
    count_pairs(context);
  }
};

}  // namespace ufpm
