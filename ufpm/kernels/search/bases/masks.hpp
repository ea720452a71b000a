// Precise, with at most 64 items: each row is one word, and equal rows merge.
#pragma once

#include "search/bases/base.hpp"

namespace ufpm {

class MaskBase final : public Base {
 public:
  static constexpr size_t kMaxItems = 64;

  // The caller then writes up to so many rows, and calls finish.
  void start(size_t n_rows) {
    room(rows_, n_rows + 1);
    n_rows_ = 0;
  }

  // Rows with no item are left out, and need no room.
  void add(uint64_t items, double weight) {
    rows_[n_rows_] = {items, weight};
    n_rows_ += one_if(items != 0);
  }

  // `new_columns` has each item's column, which is its bit, or -1.
  template <class Paths>
  void write(Paths paths, const int32_t* new_columns, Meter& meter) {
    MaskRow* row = rows_.data() + n_rows_;
    const auto write_row = [&row, new_columns](Path path) {
      uint64_t items = 0;
      const size_t length = path.climb([&](const Node& node) { items |= bit_of(new_columns[node.item]); });
      *row = {items, path.weight};
      row += one_if(items != 0);
      return length;
    };
    for (size_t done = 0; done < paths.size; done += kSumRun) meter.spend(visit_paths(paths, done, kSumRun, write_row));
    n_rows_ = row - rows_.data();
  }

  // The same for the rows of the context's subtree.
  void write_subtree(Context& context) {
    const auto extend = [&](uint64_t items, int32_t item) { return items | bit_of(context.new_columns[item]); };
    context.subtree.fold(uint64_t(0), context.subtree_masks, extend,
                         [&](uint64_t items, double weight) { add(items, weight); });
  }

  void finish(const Extensions& kept, Context& context) {
    const uint64_t branches = note_items(kept.branches());
    const uint64_t present = branches | note_items(kept.rarer());
    width_ = kept.list.back().column + 1;
    // For closed itemsets it matters only whether a rarer item is in all the rows, and not in how many. So rows that
    // differ only in rarer items can merge, and keep those that they share.
    const bool needs_rarer_counts = context.kind == Kind::maximal || !context.traits.every_row_shows;
    merge(present, needs_rarer_counts ? present : branches, context);
    if (context.kind == Kind::maximal) weight_of_all = weight_with(branches);
  }

  Form form() const override { return Form::masks; }

  void count(int32_t column, Context& context, Vec<Extension>& out) const override {
    choose_rows(column, context);
    const int width = context.whole_rows ? width_ : column;
    double counts[kMaxItems];
    simd.weigh_masks(context.chosen.data(), context.n_chosen, width, counts);
    counts[column] = 0;
    out.resize(width);
    size_t n = 0;
    for (int32_t j = 0; j < width; ++j) {
      out[n] = {counts[j], j, items_[j], 0};
      n += one_if(counts[j] >= context.threshold);
    }
    out.resize(n);
    context.meter.spend(n_rows_ + context.n_chosen + width);
  }

  bool in_every_row(int32_t, const Extension& extension, const Context& context) const override {
    const MaskRow* chosen = context.chosen.data();
    const auto holds_it = [&](const MaskRow& row) { return holds(row, extension.column); };
    return std::all_of(chosen, chosen + context.n_chosen, holds_it);
  }

  Base* project(int32_t column, Extensions& kept, Context& context, Forms& forms) const override;

 private:
  Vec<MaskRow> rows_;
  size_t n_rows_;
  int width_;
  int32_t items_[kMaxItems] = {};

  // The column's bit, or 0 for the column -1. It has no branch for the processor to mispredict.
  static uint64_t bit_of(int32_t column) { return uint64_t(one_if(column >= 0)) << (uint32_t(column) % kMaxItems); }
  static bool holds(const MaskRow& row, int32_t column) { return (row.items >> column) & 1; }
  Span<MaskRow> rows() const { return {rows_.data(), n_rows_}; }

  // Notes each extension's item under its column, and returns the bits of those columns.
  uint64_t note_items(Span<Extension> extensions) {
    uint64_t bits = 0;
    for (const Extension& extension : extensions) {
      items_[extension.column] = extension.item;
      bits |= uint64_t(1) << extension.column;
    }
    return bits;
  }

  double weight_with(uint64_t items) const {
    double weight = 0;
    for (const MaskRow& row : rows()) weight += (row.items & items) == items ? row.weight : 0;
    return weight;
  }

  void choose_rows(int32_t column, Context& context) const {
    MaskRow* chosen = room(context.chosen, n_rows_ + 1);
    size_t n = 0;
    for (const MaskRow& row : rows()) {
      chosen[n] = row;
      n += one_if(holds(row, column));
    }
    context.n_chosen = n;
  }

  // Drops the items that are not present, then merges the rows that agree on `key`, keeping the items that they share.
  void merge(uint64_t present, uint64_t key, Context& context) {
    constexpr size_t kSlotsPerRow = 4;  // at least, so that collisions are rare
    constexpr int kFewestSlotBits = 4;
    const size_t n_rows = n_rows_;
    MaskRow* rows = rows_.data();
    int slot_bits = kFewestSlotBits;
    while ((size_t(1) << slot_bits) < kSlotsPerRow * n_rows) ++slot_bits;
    const size_t n_slots = size_t(1) << slot_bits;
    const int shift = kMaxItems - slot_bits;
    int32_t* slots = room(context.indices, n_slots);
    std::fill_n(slots, n_slots, 0);
    size_t n = 0;
    for (size_t r = 0; r < n_rows; ++r) {
      const MaskRow row = {rows[r].items & present, rows[r].weight};
      // A collision only leaves two equal rows unmerged, so there is no probing.
      const size_t hash = ((row.items & key) * kGoldenRatio) >> shift;
      int32_t& slot = slots[hash];
      // The row is added to its twin, an earlier equal row. To avoid a branch, an empty copy is always written at the
      // end, and serves as the twin of a new row.
      rows[n] = {row.items, 0};
      const bool is_new = ((rows[slot].items ^ row.items) & key) != 0;
      const size_t twin = is_new ? n : slot;
      rows[twin].items &= row.items;
      rows[twin].weight += row.weight;
      slot = int32_t(twin);
      n += one_if(twin == n);
    }
    n_rows_ = n;
    context.meter.spend(2 * n_rows);  // each is read and written
  }
};

}  // namespace ufpm
