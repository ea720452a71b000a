// Which transactions hold which itemsets, and with what probability.
#pragma once

#include "common/rows.hpp"
#include "trie/lineage.hpp"

namespace ufpm {

// A row that holds an itemset.
struct Hit {
  int32_t row;
  double probability;  // times the row's weight, if the matcher was given weights
};

// Walks itemsets in depth-first order, each narrowing its parent's hits by one item.
class Matcher {
 public:
  // `weights` may be null. `ranks` gives each label's number among the itemsets' items, or -1.
  Matcher(const Rows& rows, const double* weights, Span<int32_t> ranks, size_t n_items)
      : rows_(rows), ranks_(ranks), columns_(n_items), slots_(n_items + 1, -1) {
    for (int32_t rank : ranks) require(rank >= -1 && rank < int64_t(n_items), "a rank is out of range");
    make_dense_columns();
    for (size_t row = 0; row < rows.size(); ++row) everything_.push_back({int32_t(row), weights ? weights[row] : 1});
  }

  // Calls visit(node, hits) for each itemset.
  template <class Visit>
  void walk(Span<int32_t> lengths, Span<int32_t> items, Visit visit) {
    require(lengths.size == items.size, "each itemset needs a length and an item");
    for (int32_t item : items) require(size_t(item) < columns_.size(), "an item is out of range");
    const Family family(lengths);
    const auto open = [&](size_t length, int32_t node, Span<Hit> hits) {
      if (family.first_child(node) < 0) return;
      if (length == frames_.size()) frames_.emplace_back();
      sparse_items_.clear();
      for (int32_t child = family.first_child(node); child >= 0; child = family.next_sibling(child)) {
        const int32_t item = items[child];
        if (columns_[item].empty()) sparse_items_.push_back(item);
      }
      deliver(hits, frames_[length]);
    };
    open(0, -1, everything_);
    for (size_t node = 0; node < items.size; ++node) {
      const int32_t length = lengths[node];
      const int32_t item = items[node];
      Frame& parent = frames_[length - 1];
      const Span<Hit> hits = columns_[item].empty() ? parent.take_delivered() : narrow(parent, columns_[item]);
      visit(node, hits);
      meter_.spend(hits.size + 1);
      open(length, int32_t(node), hits);
    }
  }

 private:
  static constexpr size_t kSparse = 8;  // an item in fewer rows than one in so many gets no dense column

  // The hits of an itemset, and of the itemsets directly below it in the trie.
  struct Frame {
    Span<Hit> hits;
    std::vector<Vec<Hit>> delivered;  // for each one whose last item has no dense column, in order
    size_t n_taken;
    Vec<Hit> narrowed;  // for the latest one whose last item has a dense column

    Span<Hit> take_delivered() {
      ++n_taken;
      return delivered[n_taken - 1];
    }
  };
  const Rows& rows_;
  Span<int32_t> ranks_;
  std::vector<Vec<double>> columns_;
  Vec<int32_t> slots_;
  Vec<int32_t> sparse_items_;
  Vec<Hit> everything_;
  std::vector<Frame> frames_;
  Meter meter_;

  // The item's place in `delivered` of the frame being filled, or -1. The item -1, of unused labels, has a slot too.
  int32_t& slot_of(int32_t item) { return slots_[item + 1]; }

  template <class Visit>
  void each_entry(int32_t row, Visit visit) const {
    for (int64_t entry = rows_.starts[row]; entry < rows_.starts[row + 1]; ++entry) {
      const int32_t label = rows_.items[entry];
      visit(ranks_[label], rows_.probability(entry));
    }
  }

  void make_dense_columns() {
    Vec<size_t> sizes(ranks_.size, 0);
    for (int32_t label : rows_.items) ++sizes[label];
    for (size_t label = 0; label < ranks_.size; ++label) {
      const int32_t item = ranks_[label];
      if (item >= 0 && sizes[label] * kSparse >= rows_.size()) columns_[item].assign(rows_.size(), 0.0);
    }
    for (size_t row = 0; row < rows_.size(); ++row) {
      each_entry(int32_t(row), [&](int32_t item, double probability) {
        if (item >= 0 && !columns_[item].empty()) columns_[item][row] = probability;
      });
    }
  }

  // Finds the hits of all the `sparse_items_` in one pass over the rows that hold the frame's itemset.
  void deliver(Span<Hit> hits, Frame& frame) {
    frame.hits = hits;
    frame.n_taken = 0;
    if (sparse_items_.empty()) return;
    if (frame.delivered.size() < sparse_items_.size()) frame.delivered.resize(sparse_items_.size());
    for (size_t slot = 0; slot < sparse_items_.size(); ++slot) {
      slot_of(sparse_items_[slot]) = int32_t(slot);
      frame.delivered[slot].clear();
    }
    for (const Hit& hit : hits) {
      each_entry(hit.row, [&](int32_t item, double probability) {
        const int32_t slot = slot_of(item);
        if (slot >= 0) frame.delivered[slot].push_back({hit.row, hit.probability * probability});
      });
      meter_.spend(rows_.starts[hit.row + 1] - rows_.starts[hit.row]);
    }
    for (int32_t item : sparse_items_) slot_of(item) = -1;
  }

  Span<Hit> narrow(Frame& frame, const Vec<double>& column) {
    Hit* out = room(frame.narrowed, frame.hits.size + 1);
    size_t n = 0;
    for (const Hit& hit : frame.hits) {
      const double probability = column[hit.row];
      out[n] = {hit.row, hit.probability * probability};
      n += one_if(probability > 0);
    }
    meter_.spend(frame.hits.size);
    return {out, n};
  }
};

inline double expected_count(Span<Hit> hits) {
  constexpr size_t kSums = 4;  // side by side, so that no addition waits for the one before
  double total = 0;
  for (size_t first = 0; first < hits.size; first += kSumRun) {
    const size_t stop = std::min(hits.size, first + kSumRun);
    double sums[kSums] = {};
    size_t i = first;
    for (; i + kSums <= stop; i += kSums)
      for (size_t lane = 0; lane < kSums; ++lane) sums[lane] += hits[i + lane].probability;
    for (; i < stop; ++i) sums[0] += hits[i].probability;
    total += (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
  return total;
}

}  // namespace ufpm
