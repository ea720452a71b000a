// What the root of a search needs to know of a block's rows, whether they come as a tree or as a bitmap.
#pragma once

#include <cmath>

#include "common/common.hpp"

namespace ufpm {

struct Totals {
  const Vec<uint8_t> in_group;  // whether each item is the group's to mine
  Sums counts;
  double total_weight = 0;
  double weight_of_entries = 0;  // each row's weight times its length
  double lightest_row = INFINITY;
  bool whole_weights = true;

  explicit Totals(Span<bool> group) : in_group(group.begin(), group.end()), counts(group.size) {}

  void add_row(double weight) {
    total_weight += weight;
    lightest_row = std::min(lightest_row, weight);
    whole_weights &= weight == std::floor(weight);
  }
};

}  // namespace ufpm
