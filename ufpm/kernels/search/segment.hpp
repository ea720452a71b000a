// A run of the search's output: itemsets in depth-first order, each only its length, its last item and its count.
#pragma once

#include "common/common.hpp"

namespace ufpm {

enum Role : uint8_t {
  kWaypoint,  // not a result, but on the way to one
  kItemset,   // a result
  kPerfect,   // a perfect extension of the node before: each itemset from there on also occurs with this item
};

struct Segment {
  Vec<int32_t> lengths;
  Vec<int32_t> items;
  Vec<double> counts;
  Vec<uint8_t> roles;

  size_t size() const { return items.size(); }

  void resize(size_t n) {
    lengths.resize(n);
    items.resize(n);
    counts.resize(n);
    roles.resize(n);
  }

  // Faster than the copy constructor, which goes value by value under a custom allocator.
  Segment copy() const {
    Segment copy;
    copy.resize(size());
    std::copy(lengths.begin(), lengths.end(), copy.lengths.begin());
    std::copy(items.begin(), items.end(), copy.items.begin());
    std::copy(counts.begin(), counts.end(), copy.counts.begin());
    std::copy(roles.begin(), roles.end(), copy.roles.begin());
    return copy;
  }

  void add(int32_t length, int32_t item, double count, Role role) {
    lengths.push_back(length);
    items.push_back(item);
    counts.push_back(count);
    roles.push_back(role);
  }
};

}  // namespace ufpm
