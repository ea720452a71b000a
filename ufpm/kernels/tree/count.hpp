// The first pass over the rows: how often each item occurs.
#pragma once

#include "common/rows.hpp"

namespace ufpm {

struct ItemCounts {
  Vec<double> counts;
  // The F-list is sorted by these: the counts with each probability cut to a whole multiple of kKeyUnit. Under whole
  // weights they add up with no rounding, so the order does not depend on how the rows are split into blocks.
  Vec<double> keys;
  Vec<int64_t> sizes;  // how many rows hold the item, leaving out those of weight 0

  explicit ItemCounts(size_t n_labels) : counts(n_labels), keys(n_labels), sizes(n_labels, 0) {}
};

constexpr double kKeyUnit = 1.0 / (1 << 20);

inline int64_t key_units(double probability) {
  require(probability >= 0 && probability <= 1, "a probability is outside [0, 1]");
  return int64_t(probability / kKeyUnit);
}

inline void count_precise_items(const Rows& rows, ItemCounts& out) {
  for (int32_t item : rows.items) ++out.sizes[item];
  std::copy(out.sizes.begin(), out.sizes.end(), out.counts.begin());
  std::copy(out.sizes.begin(), out.sizes.end(), out.keys.begin());
}

inline void count_uncertain_items(const Rows& rows, ItemCounts& out) {
  Sums counts(rows.n_labels);
  Vec<int64_t> units(rows.n_labels, 0);
  for (size_t entry = 0; entry < rows.items.size; ++entry) {
    const int32_t item = rows.items[entry];
    const double probability = rows.probabilities[entry];
    units[item] += key_units(probability);
    counts.add(item, probability);
  }
  for (size_t item = 0; item < rows.n_labels; ++item) {
    out.counts[item] = counts[item];
    out.keys[item] = units[item] * kKeyUnit;
    out.sizes[item] = counts.terms(item);
  }
}

inline void count_weighted_items(const Rows& rows, ItemCounts& out) {
  Sums counts(rows.n_labels);
  Sums keys(rows.n_labels);
  for (size_t row = 0; row < rows.size(); ++row) {
    const double weight = rows.weights[row];
    if (weight == 0) continue;
    for (int64_t entry = rows.starts[row]; entry < rows.starts[row + 1]; ++entry) {
      const double probability = rows.probability(entry);
      keys.add(rows.items[entry], weight * (key_units(probability) * kKeyUnit));
      counts.add(rows.items[entry], weight * probability);
    }
  }
  for (size_t item = 0; item < rows.n_labels; ++item) {
    out.counts[item] = counts[item];
    out.keys[item] = keys[item];
    out.sizes[item] = counts.terms(item);
  }
}

inline ItemCounts count_items(const Rows& rows) {
  ItemCounts out(rows.n_labels);
  if (rows.weights) {
    count_weighted_items(rows, out);
  } else if (rows.probabilities) {
    count_uncertain_items(rows, out);
  } else {
    count_precise_items(rows, out);
  }
  return out;
}

}  // namespace ufpm
