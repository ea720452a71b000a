// Uncertain and well filled: a column of probabilities for each item, and many pairs counted at once.
#pragma once

#include "search/bases/shape.hpp"

namespace ufpm {

class DenseBase final : public Base {
 public:
  // Makes room for a new base. The caller must then `write` all its rows, and call `finish`.
  void start(size_t n_rows, size_t n_columns) {
    matrix_.allocate(n_rows, n_columns);
    depth_ = 0;
  }

  // `new_columns` has each item's column, or -1. Threads may write different rows at once.
  template <class Paths>
  void write(Paths paths, size_t first_row, const int32_t* new_columns, Meter& meter) {
    double* row = matrix_.own_row(first_row);
    const auto write_row = [&row, new_columns, weight_column = n_columns(), height = matrix_.height](Path path) {
      const size_t length = path.climb([&](const Node& node) {
        // With no branch: dropped items land in the weight's cell, which is written last.
        const size_t column = std::min(size_t(new_columns[node.item]), weight_column);
        row[column * height] = node.probability;
      });
      row[weight_column * height] = path.weight;
      ++row;
      return length;
    };
    for (size_t done = 0; done < paths.size; done += Matrix::kRowsPerPass) {
      const size_t stop = std::min(paths.size, done + Matrix::kRowsPerPass);
      matrix_.clear_rows(first_row + done, first_row + stop);
      meter.spend(visit_paths(paths, done, Matrix::kRowsPerPass, write_row));
    }
  }

  void finish(Extensions& kept, Context& context) {
    keep_possible_columns(matrix_, matrix_.sum_squares(context.numbers, context.meter), kept, context);
    count_pairs(kept, context);
  }

  // `finish` in three steps, so that threads can share the second. Returns how many shares would have any work.
  size_t plan_shares(Extensions& kept, Context& context) {
    keep_possible_columns(matrix_, matrix_.sum_squares(context.numbers, context.meter), kept, context);
    if (n_columns() < 2) return 0;
    start_pairs(context);
    if (!has_table_) return 0;
    return round_up(n_columns(), kPanel) / kPanel;
  }

  void count_share(Share share) {
    Matrix view;
    view.borrow(matrix_);
    Meter meter;
    view.add_pairs(widths_.data(), false, share, pairs_, meter);
  }

  void finish_pairs(const Extensions& kept, Context& context) {
    const bool branches_get_bases = kept.most_added > 2;
    if (is_tall() && branches_get_bases) sum_squares_of_branches(widths_.data(), context);
  }

  Form form() const override { return Form::dense; }

  void count(int32_t column, Context& context, Vec<Extension>& out) const override {
    const double* pairs = has_table_ ? pairs_[column] : pairs_in_band(column, context);
    out.resize(column);
    size_t n = 0;
    for (int32_t j = 0; j < column; ++j) {
      out[n] = {pairs[j], j, items_[j], 0};
      n += one_if(pairs[j] >= context.threshold);
    }
    out.resize(n);
    context.meter.spend(column);
  }

  bool in_every_row(int32_t, const Extension&, const Context&) const override { return false; }

  Base* project(int32_t column, Extensions& kept, Context& context, Forms& forms) const override;

 private:
  static constexpr double kRounding = 1e-9;  // the share by which a bound is loosened, far above any error in it
  Matrix matrix_;                            // borrows the columns of a base above, unless it has dropped rows
  Matrix heavy_rows_;
  Vec<double> own_weights_;
  Vec<int32_t> items_;
  Vec<int32_t> widths_;    // for each column, how many of the first ones to pair it with
  size_t depth_ = 0;       // how many dense bases lie above it
  bool has_table_ = true;  // whether `pairs_` has all the pairs; if not, they are counted a band of columns at a time
  PairTable pairs_;
  PairTable squares_of_branches_;

  size_t n_columns() const { return matrix_.columns.size(); }

  // A tall base works out, in one more matrix product, the sums of squares that each branch needs for its bound
  // (see keep_possible_columns). Most branches are then ruled out without a pass over the rows.
  bool is_tall() const {
    constexpr size_t kShort = 64;
    return matrix_.height > kShort && has_table_;
  }

  // Columns are mostly asked for in order, so it counts the pairs of the next ones too, and keeps them in the context.
  const double* pairs_in_band(size_t column, Context& context) const {
    if (context.bands.size() <= depth_) context.bands.resize(depth_ + 1);
    PairTable& band = context.bands[depth_];
    if (!band.has(column)) {
      Matrix view;
      view.borrow(matrix_);
      view.columns.resize(std::min(column + kPanel, n_columns()));
      band.clear(view.columns.size(), column);
      Meter meter;  // of its own, so that a task's work does not depend on what an earlier task has left in the band
      view.add_pairs(widths_.data(), false, Share{0, 1}, band, meter);
    }
    context.meter.spend(column * matrix_.height / Matrix::kProductsPerNode);
    return band[column];
  }

  void derive(const DenseBase& parent, int32_t column, Extensions& kept, Context& context) {
    const Matrix& above = parent.matrix_;
    depth_ = parent.depth_ + 1;
    if (parent.is_tall()) {
      keep_possible_columns(above, parent.squares_of_branches_[column], kept, context);
      if (n_columns() < 2) return;  // every branch is a leaf, so nothing will read this base
    }
    double* weights = room(own_weights_, above.height);
    const size_t n_live = simd.multiply(above.weights, above.columns[column], above.height, weights);
    matrix_.height = above.height;
    matrix_.weights = weights;
    if (!parent.is_tall()) {
      borrow_columns(above, kept);
      keep_possible_columns(matrix_, matrix_.sum_squares(context.numbers, context.meter), kept, context);
    }
    if (dropping_rows_pays(n_live)) matrix_.keep_rows_above(0, n_live, context.indices, context.meter);
    count_pairs(kept, context);
  }

  bool dropping_rows_pays(size_t n_live) const {
    constexpr size_t kFewColumns = 5;  // their pairs cost less than a copy
    constexpr double kMostLeft = 0.75;
    return n_columns() > kFewColumns && n_live + kPadding < matrix_.height * kMostLeft;
  }

  void borrow_columns(const Matrix& from, Extensions& kept) {
    matrix_.columns.resize(kept.list.size());
    for (size_t j = 0; j < kept.list.size(); ++j) {
      Extension& extension = kept.list[j];
      matrix_.columns[j] = from.columns[extension.column];
      extension.column = int32_t(j);
    }
  }

  // By Cauchy and Schwarz, a pair's count is at most the root of the product of its columns' weighted squares.
  // Most pairs are infrequent, and this rules out many of them in linear time. `from` may be its own matrix.
  void keep_possible_columns(const Matrix& from, const double* squares, Extensions& kept, Context& context) {
    constexpr double kLeastSafeToSquare = 1e-100;  // below this, the squares may have underflowed
    double largest = 0;
    for (const Extension& extension : kept.list) largest = std::max(largest, squares[extension.column]);
    const double threshold = context.threshold;
    const double needed = threshold < kLeastSafeToSquare ? 0 : threshold * threshold * (1 - kRounding);

    int32_t* items = room(items_, kept.list.size());
    matrix_.columns.resize(kept.list.size());
    size_t n = 0;
    for (Extension& extension : kept.list) {
      const bool may_pair = squares[extension.column] * largest >= needed;
      matrix_.columns[n] = from.columns[extension.column];
      items[n] = extension.item;
      extension.column = may_pair && n > 0 ? int32_t(n) : kLeaf;  // the first has no column before it to pair with
      n += one_if(may_pair);
    }
    matrix_.columns.resize(n);
  }

  void count_pairs(const Extensions& kept, Context& context) {
    if (n_columns() < 2) return;
    start_pairs(context);
    if (!has_table_) return;
    matrix_.add_pairs(widths_.data(), false, Share{0, 1}, pairs_, context.meter);
    finish_pairs(kept, context);
  }

  // Settles which pairs to count.
  void start_pairs(Context& context) {
    constexpr size_t kFewColumns = 16;  // counting all their pairs costs little more than screening them
    int32_t* widths = room(widths_, n_columns());
    std::iota(widths, widths + n_columns(), 0);
    has_table_ = suits_table_of_pairs(n_columns(), matrix_.height);
    if (!has_table_) {
      if (depth_ < context.bands.size()) context.bands[depth_].forget();
      return;
    }
    if (n_columns() > kFewColumns && is_tall()) screen_by_heavy_rows(widths, context);
    pairs_.clear(n_columns());
  }

  // A classifier's probabilities are often tiny but not zero, so most rows weigh next to nothing and yet must be
  // counted. Each adds at most its weight to a pair. So a pair that falls short in the few heavy rows by more than the
  // weight of all the light ones is infrequent, and each column's width is cut to leave such pairs out.
  void screen_by_heavy_rows(int32_t* widths, Context& context) {
    constexpr double kLightShare = 0.25;    // of the threshold, which all the light rows together stay below
    constexpr size_t kRowsPerHeavyRow = 4;  // at least, so that a screen that rules out nothing wastes little
    const Span<double> weights(matrix_.weights, matrix_.height);
    const double light = kLightShare * context.threshold / weights.size;
    size_t n_heavy = 0;
    for (double weight : weights) n_heavy += one_if(weight > light);
    if (n_heavy * kRowsPerHeavyRow > weights.size) return;

    double light_weight = 0;
    for (double weight : weights) light_weight += weight > light ? 0 : weight;
    heavy_rows_.borrow(matrix_);
    heavy_rows_.keep_rows_above(light, n_heavy, context.indices, context.meter);
    heavy_rows_.sum_pairs(widths, false, pairs_, context.meter);
    const double needed = context.threshold * (1 - kRounding) - light_weight;
    for (size_t i = 0; i < n_columns(); ++i) {
      const double* pairs = pairs_[i];
      int32_t& width = widths[i];
      while (width > 0 && pairs[width - 1] < needed) --width;
    }
  }

  void sum_squares_of_branches(int32_t* widths, Context& context) {
    for (size_t i = 0; i < n_columns(); ++i) {
      const double* pairs = pairs_[i];
      int32_t n_frequent = 0;
      int32_t width = 0;
      for (size_t j = 0; j < i; ++j) {
        if (pairs[j] < context.threshold) continue;
        ++n_frequent;
        width = int32_t(j + 1);
      }
      widths[i] = n_frequent > 1 ? width : 0;  // a prefix with a single branch gets no base
    }
    matrix_.sum_pairs(widths, true, squares_of_branches_, context.meter);
  }
};

}  // namespace ufpm
