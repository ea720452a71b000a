// Makes each conditional base in the form that its shape suits.
#pragma once

#include "search/bases/paths.hpp"

namespace ufpm {

// The memory of one depth of the search, reused by every base at that depth.
struct Forms {
  PathBase paths;
  DenseBase dense;
  MaskBase masks;
};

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
      base =
          context.whole_rows ? to_whole_tree(kept, context, forms.paths) : to_tree(column, kept, context, forms.paths);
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
