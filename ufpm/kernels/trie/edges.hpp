// The edges of a trie of itemsets, for looking up the node that adds a given item to an itemset.
#pragma once

#include "common/common.hpp"

namespace ufpm {

class Edges {
 public:
  static constexpr int32_t kRoot = -1;    // the empty itemset
  static constexpr int32_t kAbsent = -2;  // an itemset that the trie does not hold

  struct Edge {
    int32_t item;
    int32_t node;
  };

  Edges(Span<int32_t> parents, Span<int32_t> items) : starts_(parents.size + 2, 0), edges_(parents.size) {
    require(parents.size == items.size, "each itemset needs a parent and an item");
    for (size_t node = 0; node < parents.size; ++node) {
      require(parents[node] >= kRoot && parents[node] < int64_t(node), "a parent follows its child");
      ++starts_[parents[node] + 1];
    }
    // Each start is first the end of its list, and moves back as the list is filled.
    for (size_t list = 1; list < starts_.size(); ++list) starts_[list] += starts_[list - 1];
    for (size_t node = parents.size; node--;) edges_[--starts_[parents[node] + 1]] = {items[node], int32_t(node)};
    for (size_t list = 0; list + 1 < starts_.size(); ++list) {
      Edge* first = edges_.data() + starts_[list];
      Edge* last = edges_.data() + starts_[list + 1];
      if (!std::is_sorted(first, last, by_item)) std::sort(first, last, by_item);
    }
  }

  // In order of item.
  Span<Edge> of(int32_t node) const {
    return {edges_.data() + starts_[node + 1], size_t(starts_[node + 2] - starts_[node + 1])};
  }

  int32_t find(int32_t node, int32_t item) const {
    const Span<Edge> edges = of(node);
    // Items are numbered by frequency, so a list often starts 0, 1, 2 and needs no search.
    if (size_t(item) < edges.size && edges[item].item == item) return edges[item].node;
    const Edge* found = std::lower_bound(edges.begin(), edges.end(), Edge{item, 0}, by_item);
    return found != edges.end() && found->item == item ? found->node : kAbsent;
  }

 private:
  Vec<int32_t> starts_;  // the root's list comes first
  Vec<Edge> edges_;

  static constexpr auto by_item = [](const Edge& a, const Edge& b) { return a.item < b.item; };
};

}  // namespace ufpm
