// Transactions as the kernels read them.
#pragma once

#include <cmath>

#include "common/common.hpp"

namespace ufpm {

// Compressed sparse rows, checked once so that no kernel reads out of bounds.
struct Rows {
  Span<int64_t> starts;
  Span<int32_t> items;
  const double* probabilities;  // null if all are 1
  const double* weights;        // null if all are 1
  size_t n_labels;

  size_t size() const { return starts.size - 1; }
  double probability(int64_t entry) const { return probabilities ? probabilities[entry] : 1; }
  double weight(size_t row) const { return weights ? weights[row] : 1; }

  // Starts to fetch the first entries of a row.
  void prefetch_entries(size_t row) const {
    for (int line = 0; line < 2; ++line) {
      prefetch(items.data + starts[row], line);
      if (probabilities) prefetch(probabilities + starts[row], line);
    }
  }

  void check() const {
    require(starts.size && starts[0] == 0 && size_t(starts[size()]) == items.size, "indptr does not span the items");
    require(size() <= INT32_MAX && std::is_sorted(starts.begin(), starts.end()), "indptr decreases");
    const uint32_t bound = uint32_t(std::min<size_t>(n_labels, INT32_MAX));
    uint32_t any_stray = 0;  // gathered with no early exit, so that the loop is vectorized
    for (int32_t item : items) any_stray |= uint32_t(item) >= bound;
    require(!any_stray, "an item has no label");
    if (!weights) return;
    for (size_t row = 0; row < size(); ++row)
      require(weights[row] >= 0 && std::isfinite(weights[row]), "a weight is negative or not finite");
  }
};

}  // namespace ufpm
