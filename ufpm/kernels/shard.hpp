// Packs transactions into one tree for each group of items.
#pragma once

#include <utility>

#include "rows.hpp"
#include "simd.hpp"
#include "tree.hpp"

namespace ufpm {

class Sharder {
 public:
  std::vector<Tree> trees;

  Sharder(Span<int32_t> group_of, size_t n_groups, bool whole_rows)
      : trees(n_groups), group_of_(group_of.begin(), group_of.end()), sent_(n_groups, 0), whole_rows_(whole_rows) {
    for (int32_t group : group_of) require(size_t(group) < n_groups, "a group is out of range");
  }

  // `ranks` has each label's place in the F-list, or -1.
  void add(const Rows& rows, Span<int32_t> ranks) {
    for (int32_t rank : ranks) require(rank < int64_t(group_of_.size()), "a rank is out of range");
    if (trees.size() == 1 && trees[0].nodes.empty()) trees[0].reserve(rows.items.size, rows.size());
    for (size_t row = 0; row < rows.size(); ++row) {
      const double weight = rows.weight(row);
      if (weight == 0) continue;
      const size_t length = sort_row(rows, row, ranks);
      ++turn_;
      // A group gets the row once: the longest prefix that ends in one of its items.
      for (size_t n = length, n_sent = 0; n && n_sent < trees.size(); --n) {
        const int32_t group = group_of_[path_[n - 1].item];
        if (sent_[group] == turn_) continue;
        sent_[group] = turn_, ++n_sent;
        trees[group].add(path_.data(), whole_rows_ ? length : n, weight);
        meter_.spend(n);
      }
    }
  }

  Tree take(size_t group) { return std::exchange(trees.at(group), Tree()); }

 private:
  static constexpr size_t kShortRow = 128;  // counting smaller values has no branches, and beats sorting up to here
  Vec<int32_t> group_of_, row_ranks_, places_;
  Vec<uint64_t> sent_;
  Vec<double> probabilities_;
  Vec<Node> path_;
  uint64_t turn_ = 0;
  bool whole_rows_;
  Meter meter_;

  // Leaves the row's frequent items in `path_`, in the F-list's order, and returns their number.
  size_t sort_row(const Rows& rows, size_t row, Span<int32_t> ranks) {
    const int64_t first = rows.starts[row], last = rows.starts[row + 1];
    int32_t* kept = room(row_ranks_, last - first + 16);
    double* probabilities = room(probabilities_, last - first);
    size_t n = 0;
    for (int64_t entry = first; entry < last; ++entry) {
      kept[n] = ranks[rows.items[entry]], probabilities[n] = rows.probability(entry);
      n += kept[n] >= 0;
    }
    Node* path = room(path_, n);
    bool distinct;
    if (n <= kShortRow) {
      int32_t* places = room(places_, n + 16);
      simd->place(kept, int(n), places);
      size_t total = 0;
      for (size_t i = 0; i < n; ++i) path[places[i]] = {0, kept[i], probabilities[i]}, total += places[i];
      distinct = 2 * total + n == n * n;
    } else {
      for (size_t i = 0; i < n; ++i) path[i] = {0, kept[i], probabilities[i]};
      std::sort(path, path + n, [](const Node& a, const Node& b) { return a.item < b.item; });
      distinct = std::adjacent_find(path, path + n, [](auto& a, auto& b) { return a.item == b.item; }) == path + n;
    }
    require(distinct, "a transaction holds an item twice");
    return n;
  }
};

}  // namespace ufpm
