// How the nodes of a tree or a trie are related.
#pragma once

#include "common/common.hpp"

namespace ufpm {

// The parent of each node, or -1, from the nodes' depths in depth-first order.
inline Vec<int32_t> parents_of(Span<int32_t> lengths) {
  require(lengths.size <= INT32_MAX, "over 2**31 itemsets");
  Vec<int32_t> parents(lengths.size);
  Vec<int32_t> latest(1, -1);  // the last node seen of each length
  size_t previous_length = 0;
  for (size_t node = 0; node < lengths.size; ++node) {
    const size_t length = lengths[node];
    require(length >= 1 && length <= previous_length + 1, "lengths are not in depth-first order");
    if (length == latest.size()) latest.emplace_back();
    parents[node] = latest[length - 1];
    latest[length] = int32_t(node);
    previous_length = length;
  }
  return parents;
}

// The nodes directly below each node, in order. As an argument -1 means the root, and as a result that there is none.
class Family {
 public:
  explicit Family(Span<int32_t> lengths) : first_children_(lengths.size + 1, -1), next_siblings_(lengths.size) {
    const Vec<int32_t> parents = parents_of(lengths);
    for (size_t node = lengths.size; node--;) {
      const int32_t parent = parents[node];
      next_siblings_[node] = first_child(parent);
      first_children_[parent + 1] = int32_t(node);
    }
  }

  int32_t first_child(int32_t node) const { return first_children_[node + 1]; }
  int32_t next_sibling(int32_t node) const { return next_siblings_[node]; }

 private:
  Vec<int32_t> first_children_;
  Vec<int32_t> next_siblings_;
};

// For each node of a trie, how many of its itemset's items are flagged.
inline Vec<int32_t> count_flagged(Span<int32_t> parents, Span<int32_t> items, Span<bool> flags) {
  require(items.size == parents.size, "each node needs an item");
  Vec<int32_t> counts(parents.size);
  for (size_t node = 0; node < parents.size; ++node) {
    const int32_t parent = parents[node];
    require(parent < int64_t(node) && size_t(items[node]) < flags.size, "a node is out of range");
    counts[node] = (parent < 0 ? 0 : counts[parent]) + flags[items[node]];
  }
  return counts;
}

// Visits a node and its ancestors.
template <class Visit>
void climb(Span<int32_t> parents, int64_t node, Visit visit) {
  require(size_t(node) < parents.size, "a node is out of range");
  for (; node >= 0; node = parents[node]) {
    require(parents[node] < node, "a parent follows its child");
    visit(int32_t(node));
  }
}

// Compressed rows, one for each node that was asked about.
struct Lineages {
  Vec<int64_t> starts;
  Vec<int32_t> members;
};

// For each of some nodes, a row of the nodes on the way from the root to it.
inline Lineages lineages_of(Span<int32_t> parents, Span<int64_t> nodes) {
  Vec<int64_t> starts(1, 0);
  Vec<int32_t> members;
  Meter meter;
  for (int64_t node : nodes) {
    climb(parents, node, [&](int32_t member) { members.push_back(member); });
    std::reverse(members.begin() + starts.back(), members.end());
    meter.spend(members.size() - starts.back());
    starts.push_back(members.size());
  }
  return {std::move(starts), std::move(members)};
}

// For each of some nodes of a trie, a row of its itemset's items in rising order.
inline Lineages members_of(Span<int32_t> parents, Span<int32_t> items, Span<int64_t> nodes) {
  require(items.size == parents.size, "each node needs an item");
  Vec<int64_t> starts(nodes.size + 1);
  Vec<int32_t> members;
  Meter meter;
  starts[0] = 0;
  for (size_t row = 0; row < nodes.size; ++row) {
    climb(parents, nodes[row], [&](int32_t node) { members.push_back(items[node]); });
    // Items rise on the way up, except in closed and maximal itemsets.
    const auto first = members.begin() + starts[row];
    if (!std::is_sorted(first, members.end())) std::sort(first, members.end());
    meter.spend(members.end() - first);
    starts[row + 1] = members.size();
  }
  return {std::move(starts), std::move(members)};
}

}  // namespace ufpm
