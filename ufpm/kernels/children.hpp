// The way down a trie of itemsets: from an itemset to those that add one item.
#pragma once

#include "common.hpp"

namespace ufpm {

class Children {
 public:
  static constexpr int32_t kRoot = -1;    // the empty itemset
  static constexpr int32_t kAbsent = -2;  // an itemset that the trie does not hold

  struct Child {
    int32_t item;
    int32_t node;
  };

  Children(Span<int32_t> parents, Span<int32_t> items) : starts_(parents.size + 2, 0), children_(parents.size) {
    require(parents.size == items.size, "each itemset needs a parent and an item");
    for (size_t node = 0; node < parents.size; ++node) {
      require(parents[node] >= kRoot && parents[node] < int64_t(node), "a parent follows its child");
      ++starts_[parents[node] + 1];
    }
    // Each start is first the end of its list, and moves back as the list is filled.
    for (size_t list = 1; list < starts_.size(); ++list) starts_[list] += starts_[list - 1];
    for (size_t node = parents.size; node--;) children_[--starts_[parents[node] + 1]] = {items[node], int32_t(node)};
    for (size_t list = 0; list + 1 < starts_.size(); ++list) {
      Child* first = children_.data() + starts_[list];
      Child* last = children_.data() + starts_[list + 1];
      if (!std::is_sorted(first, last, by_item)) std::sort(first, last, by_item);
    }
  }

  // In order of item.
  Span<Child> of(int32_t node) const {
    return {children_.data() + starts_[node + 1], size_t(starts_[node + 2] - starts_[node + 1])};
  }

  int32_t find(int32_t node, int32_t item) const {
    const Span<Child> children = of(node);
    // Items are numbered by frequency, so a list often starts 0, 1, 2 and needs no search.
    if (size_t(item) < children.size && children[item].item == item) return children[item].node;
    const Child* found = std::lower_bound(children.begin(), children.end(), Child{item, 0}, by_item);
    return found != children.end() && found->item == item ? found->node : kAbsent;
  }

 private:
  Vec<int32_t> starts_;  // the root's list comes first
  Vec<Child> children_;

  static constexpr auto by_item = [](const Child& a, const Child& b) { return a.item < b.item; };
};

}  // namespace ufpm
