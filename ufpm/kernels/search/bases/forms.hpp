// Makes each conditional base in the form that its shape suits.
#pragma once

#include "search/bases/projection.hpp"

namespace ufpm {

// The memory of one depth of the search, reused by every base at that depth.
struct Forms {
  PathBase paths;
  DenseBase dense;
  MaskBase masks;
  BitBase bits;
};

inline Base* PathBase::project(int32_t column, Extensions& kept, Context& context, Forms& forms) const {
  const PathProjection projection(*this, column, kept, context);
  if (!n_paths(column)) return nullptr;  // no row holds two of the items
  const Shape shape = projection.shape();
  const Form chosen = choose_form(shape, context.traits);
  renumber_columns(kept, context);
  Base* base = nullptr;
  switch (chosen) {
    case Form::masks:
      base = projection.to_masks(forms.masks);
      break;
    case Form::bits:
      base = projection.to_bits(forms.bits, forms.masks, repeats_rows(shape, context.traits));
      break;
    case Form::dense:
      base = projection.to_dense(forms.dense);
      break;
    case Form::tree:
      base = context.whole_rows ? projection.to_whole_tree(forms.paths) : projection.to_tree(forms.paths);
      break;
    case Form::flat:
      base = context.whole_rows ? projection.to_whole_rows(forms.paths) : projection.to_flat(forms.paths);
      break;
  }
  for (int32_t old : context.old_columns) context.new_columns[old] = -1;
  return base;
}

inline Base* DenseBase::project(int32_t column, Extensions& kept, Context& context, Forms& forms) const {
  forms.dense.derive(*this, column, kept, context);
  return &forms.dense;
}

inline Base* BitBase::project(int32_t, Extensions& kept, Context& context, Forms& forms) const {
  const size_t n_rows = context.n_chosen;
  forms.bits.narrow(*this, kept, context);
  return forms.bits.settle_form(n_rows, kept, context, forms.masks);
}

inline Base* MaskBase::project(int32_t, Extensions& kept, Context& context, Forms& forms) const {
  forms.masks.rows_.swap(context.chosen);
  forms.masks.n_rows_ = context.n_chosen;
  forms.masks.finish(kept, context);
  return &forms.masks;
}

}  // namespace ufpm
