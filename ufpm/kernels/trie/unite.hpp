// The union of several tries of itemsets, all in depth-first order with rising siblings.
#pragma once

#include "common/common.hpp"

namespace ufpm {

struct United {
  Vec<int32_t> lengths;
  Vec<int32_t> items;
  Vec<int32_t> places;  // for each node of the tries, its node in the union
};

// The tries lie end to end, and trie t has the nodes from starts[t] up to starts[t + 1].
//
// The parent of each trie's next node lies on the path to the node last written. So the longest of those nodes comes
// first, and among equally long ones, which are siblings, the one with the lowest item.
inline United unite(Span<int32_t> lengths, Span<int32_t> items, Span<int64_t> starts) {
  require(lengths.size == items.size && items.size <= INT32_MAX, "each itemset needs a length and an item");
  require(starts.size && starts[0] == 0 && size_t(starts[starts.size - 1]) == items.size &&
              std::is_sorted(starts.begin(), starts.end()),
          "the starts do not span the tries");
  constexpr int64_t kFinished = INT64_MAX;
  constexpr int64_t kItemRange = int64_t(1) << 32;
  const size_t n_tries = starts.size - 1;
  Vec<int64_t> next(starts.begin(), starts.end() - 1);
  Vec<int64_t> turns(n_tries);
  const auto turn_of = [&](size_t trie) {
    const int64_t node = next[trie];
    if (node == starts[trie + 1]) return kFinished;
    require(lengths[node] > 0 && items[node] >= 0, "a node is out of range");
    return items[node] - lengths[node] * kItemRange;
  };

  United united;
  united.places.resize(items.size);
  Meter meter;
  int64_t earliest = kFinished;
  for (size_t trie = 0; trie < n_tries; ++trie) {
    turns[trie] = turn_of(trie);
    earliest = std::min(earliest, turns[trie]);
  }
  while (earliest != kFinished) {
    const int64_t now = earliest;
    const int32_t place = int32_t(united.items.size());
    int64_t example = 0;
    earliest = kFinished;
    for (size_t trie = 0; trie < n_tries; ++trie) {
      if (turns[trie] == now) {
        example = next[trie]++;
        united.places[example] = place;
        turns[trie] = turn_of(trie);
      }
      earliest = std::min(earliest, turns[trie]);
    }
    united.lengths.push_back(lengths[example]);
    united.items.push_back(items[example]);
    meter.spend(n_tries);
  }
  return united;
}

}  // namespace ufpm
