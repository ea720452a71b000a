// Precise, with at most 64 items: each row is one word, and equal rows merge.
#pragma once

#include "base.hpp"

namespace ufpm {

class MaskBase final : public Base {
 public:
  static constexpr size_t kMaxItems = 64;

  // The caller then writes up to so many rows, and calls finish.
  void start(size_t n_rows) { room(rows_, n_rows), n_rows_ = 0; }
  // `renamed` has each item's column, which is its bit, or -1.
  template <class Paths>
  void write(Paths paths, const int32_t* renamed, Meter& meter) {
    MaskRow* row = rows_.data() + n_rows_;
    const auto write_row = [&row, renamed](Path path) {
      uint64_t items = 0;
      const size_t length = path.climb([&](const Node& node) {
        const int32_t j = renamed[node.item];
        items |= uint64_t(j >= 0) << (j & 63);
      });
      *row = {items, path.weight}, row += items != 0;
      return length;
    };
    for (size_t done = 0; done < paths.size; done += kSumRun) meter.spend(visit_paths(paths, done, kSumRun, write_row));
    n_rows_ = row - rows_.data();
  }
  void finish(const Extensions& kept, Context& context) {
    uint64_t branches = 0;
    present_ = 0;
    for (size_t i = 0; i < kept.list.size(); ++i) {
      const Extension& extension = kept.list[i];
      items_[extension.column] = extension.item;
      present_ |= bit(extension.column);
      if (i < kept.n_branches) branches = present_;
    }
    width_ = kept.list.back().column + 1;
    // A rarer item spoils a closed itemset only by being in all its rows, so rows that differ only there can merge.
    merge(context.kind == Kind::maximal ? present_ : branches, context);
    weight_of_all = 0;
    if (context.kind == Kind::maximal)
      for (size_t r = 0; r < n_rows_; ++r)
        weight_of_all += (rows_[r].items & branches) == branches ? rows_[r].weight : 0;
  }

  void count(int32_t column, Context& context, Vec<Extension>& out) const override {
    MaskRow* chosen = room(context.chosen, n_rows_ + 1);
    size_t n = 0;
    for (const MaskRow& row : Span<MaskRow>(rows_.data(), n_rows_)) chosen[n] = row, n += row.items >> column & 1;
    context.n_chosen = n;

    const int width = context.whole_rows() ? width_ : column;
    double counts[kMaxItems];
    simd->count_bits(chosen, n, width, counts);
    counts[column] = 0;
    out.resize(width);
    n = 0;
    for (int32_t j = 0; j < width; ++j) out[n] = {counts[j], j, items_[j], 0}, n += counts[j] >= context.threshold;
    out.resize(n);
    context.meter.spend(n_rows_ + context.n_chosen + width);
  }

  Base* project(int32_t column, Extensions& kept, Context& context, Forms& forms) const override;

  static uint64_t bit(int32_t column) { return uint64_t(1) << column; }

 private:
  Vec<MaskRow> rows_;
  size_t n_rows_;
  uint64_t present_;
  int width_;
  int32_t items_[kMaxItems] = {};

  // Drops the items that are not present, then merges the rows that agree on `key`.
  void merge(uint64_t key, Context& context) {
    const size_t n_rows = n_rows_;
    MaskRow* rows = rows_.data();
    int shift = 60;
    while (uint64_t(1) << (64 - shift) < 4 * n_rows) --shift;
    const size_t n_slots = size_t(1) << (64 - shift);
    int32_t* slots = room(context.indices, n_slots);
    std::fill_n(slots, n_slots, 0);
    size_t n = 0;
    for (size_t r = 0; r < n_rows; ++r) {
      const MaskRow row = {rows[r].items & present_, rows[r].weight};
      // A collision only leaves two equal rows unmerged, so there is no probing.
      int32_t& slot = slots[(row.items & key) * 0x9E3779B97F4A7C15 >> shift];
      rows[n] = {row.items, 0};
      const size_t twin = (rows[slot].items ^ row.items) & key ? n : slot;
      rows[twin].items &= row.items, rows[twin].weight += row.weight;
      slot = int32_t(twin);
      n += twin == n;
    }
    n_rows_ = n;
    context.meter.spend(2 * n_rows);
  }
};

}  // namespace ufpm
