// Which form a conditional base takes: its shape decides.
#pragma once

#include "search/bases/masks.hpp"

namespace ufpm {

// If a tree has under half as many nodes as its rows have entries, the bases below it are likely to merge well too.
inline bool prefixes_repeat(size_t n_nodes, double n_entries) { return 2.0 * n_nodes < n_entries; }

// Merging whole rows costs a hash look-up for every node, so it must save far more than that to be worth repeating.
inline bool whole_rows_repeat(size_t n_nodes, size_t n_entries) {
  constexpr size_t kEntriesPerNode = 10;
  return kEntriesPerNode * n_nodes < n_entries;
}

struct Shape {
  size_t n_columns;
  size_t n_rows;
  double fill;  // the share of the cells that are not zero
  bool prefixes_repeat;
  double unevenness = 1;  // how much the rows differ in length, as Context defines it
};

// Trees and masks add up the weights of their rows in one run, whose rounding must stay within the tolerance.
inline bool may_sum_in_one_run(size_t n_rows, const Traits& traits) {
  constexpr size_t kLongestSafeRun = 1 << 20;  // even if every term is rounded the same way
  if (!traits.precise) return n_rows <= kSumRun;
  return traits.whole_weights || n_rows <= kLongestSafeRun;
}

// The least fills are those, as measured, at which a form starts to beat paths.
inline bool suits_masks(const Shape& shape) {
  constexpr double kLeastFill = 0.05;
  return shape.n_columns <= MaskBase::kMaxItems && shape.fill >= kLeastFill;
}

inline bool suits_dense(const Shape& shape) {
  constexpr size_t kCellsInCache = 1 << 17;
  constexpr double kLeastFillInCache = 0.15;
  constexpr double kLeastFill = 0.3;       // which also keeps the cells not much larger than the nodes that they copy
  constexpr size_t kSmallTable = 1 << 22;  // a larger table of pairs must not outweigh the cells
  const size_t n_cells = shape.n_columns * shape.n_rows;
  if (shape.n_columns * shape.n_columns > std::max(kSmallTable, n_cells)) return false;
  // A path costs the square of its length in pairs, so a few long ones are as dear as a fuller base.
  constexpr double kMostUnevenness = 3;  // a cap, so that the matrix never has very many cells for each entry
  const double fill = shape.fill * std::min(shape.unevenness, kMostUnevenness);
  return fill >= (n_cells <= kCellsInCache ? kLeastFillInCache : kLeastFill);
}

inline bool suits_tree(size_t n_rows, bool repeat) {
  constexpr size_t kFewRows = 32;  // merging these costs more than it saves
  return repeat && n_rows > kFewRows;
}

inline Form choose_form(const Shape& shape, const Traits& traits) {
  if (!traits.precise && suits_dense(shape)) return Form::dense;
  if (!may_sum_in_one_run(shape.n_rows, traits)) return Form::flat;
  if (traits.precise && suits_masks(shape)) return Form::masks;
  return suits_tree(shape.n_rows, shape.prefixes_repeat) ? Form::tree : Form::flat;
}

}  // namespace ufpm
