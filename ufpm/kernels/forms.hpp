// Which form a conditional base takes: its shape decides.
#pragma once

#include "paths.hpp"

namespace ufpm {

// The memory of one depth of the search, reused by every base at that depth.
struct Forms {
  PathBase paths;
  DenseBase dense;
  MaskBase masks;
};

struct Shape {
  size_t n_columns;
  size_t n_rows;
  double fill;  // the share of the cells that are not zero
  bool prefixes_repeat;
  double unevenness = 1;  // as in Context
};

// Trees and masks add up the weights of their rows in one run, whose rounding must stay within the tolerance.
inline bool may_sum_in_one_run(const Shape& shape, const Traits& traits) {
  constexpr size_t kLongestSafeRun = 1 << 20;  // even if every term is rounded the same way
  if (!traits.precise) return shape.n_rows <= kSumRun;
  return traits.whole_weights || shape.n_rows <= kLongestSafeRun;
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
  constexpr double kMostUnevenness = 3;  // which bounds the cells that are spent on one entry
  const double fill = shape.fill * std::min(shape.unevenness, kMostUnevenness);
  return fill >= (n_cells <= kCellsInCache ? kLeastFillInCache : kLeastFill);
}

inline bool suits_tree(const Shape& shape) {
  constexpr size_t kFewRows = 32;  // merging these costs more than it saves
  return shape.prefixes_repeat && shape.n_rows > kFewRows;
}

inline Form choose_form(const Shape& shape, const Traits& traits) {
  if (!traits.precise && suits_dense(shape)) return Form::dense;
  if (!may_sum_in_one_run(shape, traits)) return Form::flat;
  if (traits.precise && suits_masks(shape)) return Form::masks;
  return suits_tree(shape) ? Form::tree : Form::flat;
}

// Numbers the kept columns from 0, and notes in the context what each was.
inline void renumber_columns(Extensions& kept, Context& context) {
  context.old_columns.resize(kept.list.size());
  for (size_t j = 0; j < kept.list.size(); ++j) {
    const int32_t old = kept.list[j].column;
    context.old_columns[j] = old;
    context.new_columns[old] = int32_t(j);
    kept.list[j].column = int32_t(j);
  }
}

inline Base* PathBase::project(int32_t column, Extensions& kept, Context& context, Forms& forms) const {
  const size_t n_columns = kept.list.size();
  const size_t n_rows = n_paths(column);
  if (!n_rows) return nullptr;  // no row holds two of the items
  const double fill = double(kept.n_entries()) / (n_columns * n_rows);
  const Form form = choose_form({n_columns, n_rows, fill, prefixes_repeat_, context.unevenness}, context.traits);
  context.forms_used.insert(form);
  renumber_columns(kept, context);
  Base* base = nullptr;
  switch (form) {
    case Form::masks:
      base = to_masks(column, kept, context, forms.masks);
      break;
    case Form::dense:
      base = to_dense(column, kept, context, forms.dense);
      break;
    case Form::tree:
      base = to_tree(column, kept, context, forms.paths);
      break;
    case Form::flat:
      base = context.whole_rows ? to_whole_rows(column, kept, context, forms.paths)
                                : to_flat(column, kept, context, forms.paths);
      break;
  }
  for (int32_t old : context.old_columns) context.new_columns[old] = -1;
  return base;
}

inline Base* DenseBase::project(int32_t column, Extensions& kept, Context& context, Forms& forms) const {
  forms.dense.derive(*this, column, kept, context);
  return &forms.dense;
}

inline Base* MaskBase::project(int32_t, Extensions& kept, Context& context, Forms& forms) const {
  forms.masks.rows_.swap(context.chosen);
  forms.masks.n_rows_ = context.n_chosen;
  forms.masks.finish(kept, context);
  return &forms.masks;
}

}  // namespace ufpm
