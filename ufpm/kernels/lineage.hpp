// The way up from the nodes of a tree or a trie.
#pragma once

#include "common.hpp"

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

// For each of some nodes, a row of the nodes from the root to it.
struct Lineages {
  Vec<int64_t> starts;
  Vec<int32_t> members;
};

inline Lineages lineages_of(Span<int32_t> parents, Span<int64_t> nodes) {
  Vec<int64_t> starts(1, 0);
  Vec<int32_t> members;
  Meter meter;
  for (int64_t node : nodes) {
    require(size_t(node) < parents.size, "a node is out of range");
    for (; node >= 0; node = parents[node]) {
      require(parents[node] < node, "a parent follows its child");
      members.push_back(int32_t(node));
    }
    std::reverse(members.begin() + starts.back(), members.end());
    meter.spend(members.size() - starts.back());
    starts.push_back(members.size());
  }
  return {std::move(starts), std::move(members)};
}

}  // namespace ufpm
