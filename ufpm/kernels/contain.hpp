// Which transactions hold which itemsets, and with what probability.
#pragma once

#include "lineage.hpp"
#include "rows.hpp"

namespace ufpm {

struct Hit {
  int32_t row;
  double probability;
};

// Walks itemsets in depth-first order, each narrowing its parent's hits by one item.
class Matcher {
 public:
  // `ranks` gives each label's number among the itemsets' items, or -1.
  Matcher(const Rows& rows, const double* weights, Span<int32_t> ranks, size_t n_items)
      : rows_(rows), ranks_(ranks), columns_(n_items), slot_of_(n_items + 1, -1) {
    for (int32_t rank : ranks) require(rank >= -1 && rank < int64_t(n_items), "a rank is out of range");
    Vec<size_t> sizes(n_items + 1, 0);
    for (int32_t label : rows.items) ++sizes[ranks[label] + 1];
    for (size_t item = 0; item < n_items; ++item)
      if (sizes[item + 1] * kSparse >= rows.size()) columns_[item].assign(rows.size(), 0.0);
    for (size_t row = 0; row < rows.size(); ++row) {
      everything_.push_back({int32_t(row), weights ? weights[row] : 1});
      each_entry(int32_t(row), [&](int32_t item, double probability) {
        if (item >= 0 && !columns_[item].empty()) columns_[item][row] = probability;
      });
    }
  }

  // Calls visit(node, hits) for each itemset.
  template <class Visit>
  void walk(Span<int32_t> lengths, Span<int32_t> items, Visit visit) {
    require(lengths.size == items.size, "each itemset needs a length and an item");
    for (int32_t item : items) require(size_t(item) < columns_.size(), "an item is out of range");
    const Vec<int32_t> parents = parents_of(lengths);
    Vec<int32_t> first_child(items.size + 1, -1), next_sibling(items.size);
    for (size_t node = items.size; node--;)
      next_sibling[node] = first_child[parents[node] + 1], first_child[parents[node] + 1] = int32_t(node);

    const auto open = [&](size_t depth, int32_t child, Span<Hit> hits) {
      if (child < 0) return;
      if (depth == frames_.size()) frames_.emplace_back();
      sparse_items_.clear();
      for (; child >= 0; child = next_sibling[child])
        if (columns_[items[child]].empty()) sparse_items_.push_back(items[child]);
      deliver(hits, frames_[depth]);
    };
    open(0, first_child[0], everything_);
    for (size_t node = 0; node < items.size; ++node) {
      Frame& frame = frames_[lengths[node] - 1];
      const Vec<double>& column = columns_[items[node]];
      const Span<Hit> hits = column.empty() ? Span<Hit>(frame.delivered[frame.next++]) : narrow(frame, column);
      visit(node, hits);
      meter.spend(hits.size + 1);
      open(lengths[node], first_child[node + 1], hits);
    }
  }

  Meter meter;

 private:
  static constexpr size_t kSparse = 8;  // an item in fewer rows than one in so many gets no dense column

  // An itemset's hits, and those of its children.
  struct Frame {
    Span<Hit> hits;
    std::vector<Vec<Hit>> delivered;
    size_t next;
    Vec<Hit> narrowed;
  };
  const Rows& rows_;
  Span<int32_t> ranks_;
  std::vector<Vec<double>> columns_;
  Vec<int32_t> slot_of_, sparse_items_;
  Vec<Hit> everything_;
  std::vector<Frame> frames_;

  template <class Visit>
  void each_entry(int32_t row, Visit visit) const {
    for (int64_t entry = rows_.starts[row]; entry < rows_.starts[row + 1]; ++entry)
      visit(ranks_[rows_.items[entry]], rows_.probability(entry));
  }

  // One pass over the rows serves all the children that have no dense column.
  void deliver(Span<Hit> hits, Frame& frame) {
    frame.hits = hits, frame.next = 0;
    if (sparse_items_.empty()) return;
    if (frame.delivered.size() < sparse_items_.size()) frame.delivered.resize(sparse_items_.size());
    for (size_t slot = 0; slot < sparse_items_.size(); ++slot)
      slot_of_[sparse_items_[slot] + 1] = int32_t(slot), frame.delivered[slot].clear();
    for (const Hit& hit : hits) {
      each_entry(hit.row, [&](int32_t item, double probability) {
        const int32_t slot = slot_of_[item + 1];
        if (slot >= 0) frame.delivered[slot].push_back({hit.row, hit.probability * probability});
      });
      meter.spend(rows_.starts[hit.row + 1] - rows_.starts[hit.row]);
    }
    for (int32_t item : sparse_items_) slot_of_[item + 1] = -1;
  }

  Span<Hit> narrow(Frame& frame, const Vec<double>& column) {
    Hit* out = room(frame.narrowed, frame.hits.size + 1);
    size_t n = 0;
    for (const Hit& hit : frame.hits) {
      const double probability = column[hit.row];
      out[n] = {hit.row, hit.probability * probability}, n += probability > 0;
    }
    meter.spend(frame.hits.size);
    return {out, n};
  }
};

inline double expected_count(Span<Hit> hits) {
  double total = 0;
  for (size_t first = 0; first < hits.size; first += kSumRun) {
    const size_t last = std::min(hits.size, first + kSumRun);
    double sums[4] = {};
    size_t i = first;
    for (; i + 4 <= last; i += 4)
      for (size_t lane = 0; lane < 4; ++lane) sums[lane] += hits[i + lane].probability;
    for (; i < last; ++i) sums[0] += hits[i].probability;
    total += (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
  return total;
}

}  // namespace ufpm
