// The counts that rules are made of, with a note of those that the trie lacks.
#pragma once

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "trie/edges.hpp"

namespace ufpm {

// A trie whose items fall along each path. Asking for an itemset that it does not hold adds a node with no count,
// numbered after its own, so that the caller can have all such nodes counted and try again.
class Subsets {
 public:
  Vec<int32_t> added_parents;
  Vec<int32_t> added_items;
  bool lacks_counts = false;

  Subsets(Span<int32_t> parents, Span<int32_t> items, Span<double> counts, size_t max_added)
      : parents_(parents), items_(items), counts_(counts), edges_(parents, items), max_added_(max_added) {
    require(counts.size == items.size, "each itemset needs a count");
  }

  bool holds(int64_t node) const { return size_t(node) < items_.size; }
  // These two are for nodes that it holds.
  int32_t parent(int32_t node) const { return parents_[node]; }
  int32_t item(int32_t node) const { return items_[node]; }

  // Sets `items` to those of a node that it holds, from the root down.
  void path_of(int32_t node, std::vector<int32_t>& items) const {
    items.clear();
    for (; node != Edges::kRoot; node = parent(node)) items.push_back(item(node));
    std::reverse(items.begin(), items.end());
  }

  int32_t with(int32_t node, int32_t item) {
    const bool is_added = node >= int64_t(items_.size);
    const int32_t child = is_added ? Edges::kAbsent : edges_.find(node, item);
    return child == Edges::kAbsent ? add(node, item) : child;
  }

  // NaN if it is not known, which fails every comparison.
  double count(int32_t node) {
    const double known = holds(node) ? counts_[node] : NAN;
    if (std::isnan(known)) note_lack();
    return known;
  }

  // The lowest count among the itemsets that drop one of a node's items, of which it has two or more. NaN if one is
  // not known. It is remembered, since an antecedent comes up in many rules.
  double lowest_subset_count(int32_t node) {
    if (lowest_subset_counts_.empty()) lowest_subset_counts_.assign(items_.size, kNotYet);
    double& lowest = lowest_subset_counts_[node];
    if (lowest != kNotYet) return lowest;
    lowest = INFINITY;
    std::vector<int32_t> later_items;  // from the last back
    for (int32_t dropped = node; dropped != Edges::kRoot; dropped = parent(dropped)) {
      int32_t subset = parent(dropped);
      for (size_t at = later_items.size(); at--;) subset = with(subset, later_items[at]);
      const double subset_count = count(subset);
      if (std::isnan(subset_count) || subset_count < lowest) lowest = subset_count;
      later_items.push_back(item(dropped));
    }
    return lowest;
  }

 private:
  static constexpr double kNotYet = -1;

  Span<int32_t> parents_;
  Span<int32_t> items_;
  Span<double> counts_;
  Edges edges_;
  size_t max_added_;
  std::vector<double> lowest_subset_counts_;
  std::unordered_map<uint64_t, int32_t> added_;  // by parent and item

  int32_t add(int32_t node, int32_t item) {
    const size_t next_node = items_.size + added_items.size();
    require(next_node < INT32_MAX, "over 2**31 itemsets");
    const uint64_t key = uint64_t(uint32_t(node)) << 32 | uint32_t(item);
    const auto [place, is_new] = added_.try_emplace(key, int32_t(next_node));
    if (is_new) {
      added_parents.push_back(node);
      added_items.push_back(item);
    }
    return place->second;
  }

  void note_lack() {
    lacks_counts = true;
    if (added_items.size() >= max_added_) throw std::overflow_error("too many subsets have no count");
  }
};

}  // namespace ufpm
