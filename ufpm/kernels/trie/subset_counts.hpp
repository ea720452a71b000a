// The counts of the itemsets that lack one item of another.
#pragma once

#include "trie/edges.hpp"
#include "trie/lineage.hpp"

namespace ufpm {

// For each node, the highest count among its own itemset and those that drop one of its items. Subsets that the trie
// lacks, or that have no count, are passed over. Items must fall along each path.
inline Vec<double> highest_subset_counts(Span<int32_t> lengths, Span<int32_t> items, Span<double> counts) {
  require(counts.size == lengths.size, "each itemset needs a count");
  const Vec<int32_t> parents = parents_of(lengths);
  const Edges edges(parents, items);
  Vec<double> highest(counts.size);
  std::vector<Vec<int32_t>> subsets(1);  // of the itemset of each length on the way down
  Meter meter;
  for (size_t node = 0; node < counts.size; ++node) {
    const size_t length = lengths[node];
    if (length == subsets.size()) subsets.emplace_back();
    // They are its parent, and its parent's subsets with its own last item added.
    Vec<int32_t>& own = subsets[length];
    own.assign(1, parents[node]);
    for (int32_t above : subsets[length - 1]) {
      const int32_t subset = edges.find(above, items[node]);
      if (subset != Edges::kAbsent) own.push_back(subset);
    }
    double most = counts[node];
    for (int32_t subset : own)
      if (subset != Edges::kRoot && counts[subset] > most) most = counts[subset];
    highest[node] = most;
    meter.spend(length);
  }
  return highest;
}

}  // namespace ufpm
