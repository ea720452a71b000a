// Packs transactions into one tree for each group of items.
#pragma once

#include <utility>

#include "common/rows.hpp"
#include "common/simd.hpp"
#include "tree/tree.hpp"

namespace ufpm {

// Puts a row's frequent items in the F-list's order.
class RowSorter {
 public:
  explicit RowSorter(size_t n_items) : n_items_(n_items) {}

  // `ranks` has each label's place in the F-list, or -1. The path lasts until the next call.
  Span<Node> sort(const Rows& rows, size_t row, Span<int32_t> ranks) {
    const size_t n = keep_frequent(rows, row, ranks);
    Node* path = room(path_, n + 1);
    bool distinct;
    if (n <= kShortRow) {
      distinct = sort_by_counting(n, path);
    } else if (n * kItemsPerEntry >= n_items_) {
      distinct = sort_by_scattering(n, path);
    } else {
      distinct = sort_by_comparing(n, path);
    }
    require(distinct, "a transaction holds an item twice");
    return {path, n};
  }

 private:
  static constexpr size_t kShortRow = 128;      // up to this length, it is fastest to count the items below each
  static constexpr size_t kItemsPerEntry = 16;  // scanning so many items costs as much as sorting one entry
  static constexpr double kAbsent = -1;
  size_t n_items_;
  Vec<int32_t> items_;
  Vec<double> probabilities_;
  Vec<int32_t> places_;
  Vec<double> by_item_;
  Vec<Node> path_;

  size_t keep_frequent(const Rows& rows, size_t row, Span<int32_t> ranks) {
    const int64_t first = rows.starts[row];
    const int64_t stop = rows.starts[row + 1];
    int32_t* items = room(items_, stop - first + kValuesAtOnce);
    double* probabilities = room(probabilities_, stop - first);
    size_t n = 0;
    for (int64_t entry = first; entry < stop; ++entry) {
      const int32_t label = rows.items[entry];
      items[n] = ranks[label];
      probabilities[n] = rows.probability(entry);
      n += one_if(items[n] >= 0);
    }
    return n;
  }

  // Each way of sorting returns whether the items are distinct.

  bool sort_by_counting(size_t n, Node* path) {
    const int32_t* items = items_.data();
    const double* probabilities = probabilities_.data();
    int32_t* places = room(places_, n + kValuesAtOnce);
    simd.place(items, int(n), places);
    size_t sum_of_places = 0;
    for (size_t i = 0; i < n; ++i) {
      const int32_t place = places[i];
      path[place] = {0, items[i], probabilities[i]};
      sum_of_places += place;
    }
    return sum_of_places == n * (n - 1) / 2;  // equal items share the lowest of their places
  }

  bool sort_by_scattering(size_t n, Node* path) {
    by_item_.assign(n_items_, kAbsent);
    for (size_t i = 0; i < n; ++i) {
      const int32_t item = items_[i];
      by_item_[item] = probabilities_[i];
    }
    size_t n_distinct = 0;
    for (size_t item = 0; item < n_items_; ++item) {
      path[n_distinct] = {0, int32_t(item), by_item_[item]};
      n_distinct += one_if(by_item_[item] != kAbsent);
    }
    return n_distinct == n;
  }

  bool sort_by_comparing(size_t n, Node* path) {
    for (size_t i = 0; i < n; ++i) path[i] = {0, items_[i], probabilities_[i]};
    std::sort(path, path + n, [](const Node& a, const Node& b) { return a.item < b.item; });
    const auto same_item = [](const Node& a, const Node& b) { return a.item == b.item; };
    return std::adjacent_find(path, path + n, same_item) == path + n;
  }
};

class Sharder {
 public:
  // Uncertain rows seldom share nodes. If the first kRowsOnTrial have shared few, the later rows get paths of their
  // own, unless it `always_merges`.
  Sharder(Span<int32_t> group_of, size_t n_groups, bool whole_rows, bool always_merges)
      : trees_(n_groups),
        group_of_(group_of.begin(), group_of.end()),
        last_sent_(n_groups, 0),
        whole_rows_(whole_rows),
        always_merges_(always_merges),
        sorter_(group_of.size) {
    for (int32_t group : group_of) require(size_t(group) < n_groups, "a group is out of range");
  }

  // `ranks` has each label's place in the F-list, or -1.
  void add(const Rows& rows, Span<int32_t> ranks) {
    for (int32_t rank : ranks) require(rank < int64_t(group_of_.size()), "a rank is out of range");
    if (trees_.size() == 1 && trees_[0].nodes.empty()) trees_[0].reserve(rows.items.size, rows.size());
    for (size_t row = 0; row < rows.size(); ++row) {
      const double weight = rows.weight(row);
      if (weight > 0) send(sorter_.sort(rows, row, ranks), weight);
      if (n_rows_ == kRowsOnTrial && rows.probabilities && !always_merges_) merges_ = has_merging_paid();
    }
  }

  Tree take(size_t group) { return std::exchange(trees_.at(group), Tree()); }

 private:
  static constexpr uint64_t kRowsOnTrial = 1 << 12;
  std::vector<Tree> trees_;
  Vec<int32_t> group_of_;
  Vec<uint64_t> last_sent_;  // the number of the last row that each group got
  uint64_t n_rows_ = 0;
  uint64_t n_entries_sent_ = 0;
  bool whole_rows_;
  bool always_merges_;
  bool merges_ = true;
  RowSorter sorter_;
  Meter meter_;

  bool has_merging_paid() const {
    constexpr double kLeastSaved = 0.1;  // the share of the nodes that pays for a cache miss in each row
    size_t n_nodes = 0;
    for (const Tree& tree : trees_) n_nodes += tree.nodes.size();
    return n_nodes <= (1 - kLeastSaved) * n_entries_sent_;
  }

  // A group gets the row once: the longest prefix that ends in one of its items, or the whole of it.
  void send(Span<Node> path, double weight) {
    ++n_rows_;
    size_t n_sent = 0;
    for (size_t length = path.size; length && n_sent < trees_.size(); --length) {
      const int32_t last_item = path[length - 1].item;
      const int32_t group = group_of_[last_item];
      if (last_sent_[group] == n_rows_) continue;
      last_sent_[group] = n_rows_;
      ++n_sent;
      const size_t n_nodes = whole_rows_ ? path.size : length;
      n_entries_sent_ += n_nodes;
      if (!merges_) {
        trees_[group].add_apart(path.data, n_nodes, weight);
      } else if (weight == 1) {
        trees_[group].add(path.data, n_nodes, weight);
      } else {
        trees_[group].add_without_drift(path.data, n_nodes, weight);
      }
      meter_.spend(length);
    }
  }
};

}  // namespace ufpm
