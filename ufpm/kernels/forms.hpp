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

// `fill` is the share of the cells, items by rows, that are not zero.
inline Form choose_form(size_t n_items, size_t n_rows, double fill, bool prefixes_repeat, bool precise) {
  constexpr size_t kMaxDenseItems = 256, kCellsInCache = 1 << 16, kMaxDenseCells = 1 << 25;
  const size_t n_cells = n_items * n_rows;
  if (precise && n_items <= MaskBase::kMaxItems && fill >= 0.05) return Form::masks;
  if (!precise && n_items <= kMaxDenseItems && n_cells <= kMaxDenseCells &&
      fill >= (n_cells <= kCellsInCache ? 0.15 : 0.3))
    return Form::dense;
  // A tree adds up the weights of its rows in one run, which is exact only for whole numbers.
  return prefixes_repeat && n_rows > 32 && (precise || n_rows <= kSumRun) ? Form::tree : Form::flat;
}

// Numbers the kept columns from 0, and notes in the context what each was.
inline void rename_columns(Extensions& kept, Context& context) {
  context.old_columns.resize(kept.list.size());
  for (size_t j = 0; j < kept.list.size(); ++j) {
    context.old_columns[j] = kept.list[j].column;
    kept.list[j].column = context.renamed[context.old_columns[j]] = int32_t(j);
  }
}

inline Base* PathBase::project(int32_t column, Extensions& kept, Context& context, Forms& forms) const {
  const size_t k = kept.list.size(), n_rows = n_paths(column);
  if (!n_rows) return nullptr;  // no row holds two of the items
  const Form form = choose_form(k, n_rows, double(kept.n_entries()) / (k * n_rows), prefixes_repeat_, context.precise);
  rename_columns(kept, context);
  Base* base = form == Form::masks   ? to_masks(column, kept, context, forms.masks)
               : form == Form::dense ? to_dense(column, kept, context, forms.dense)
               : form == Form::tree  ? to_tree(column, kept, context, forms.paths)
                                     : to_flat(column, kept, context, forms.paths);
  for (int32_t old : context.old_columns) context.renamed[old] = -1;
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
