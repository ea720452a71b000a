// What can be asked about given itemsets in given transactions.
#pragma once

#include "trie/bit_counter.hpp"
#include "trie/matcher.hpp"
#include "trie/tails.hpp"

namespace ufpm {

// A sparse matrix, row by row.
struct SparseRows {
  Vec<double> values;
  Vec<int32_t> columns;
  Vec<int64_t> starts;
};

// Each answer has an entry for each wanted node of a trie, in order.
struct Query {
  Rows rows;
  Span<int32_t> ranks;  // each label's number among the trie's items, or -1
  size_t n_items;
  Span<int32_t> lengths;
  Span<int32_t> items;
  Span<bool> wanted;

  Vec<double> counts() const {
    Vec<double> out(n_wanted(), 0.0);
    if (count_in_bits({}, 1, out.data())) return out;
    double* next = out.data();
    each_wanted(rows.weights, [&](Span<Hit> hits) { *next++ = expected_count(hits); });
    return out;
  }

  // For each itemset, its count in each group of rows.
  Vec<double> counts_by_group(Span<int32_t> groups, size_t n_groups) const {
    require(groups.size == rows.size(), "each row needs a group");
    for (int32_t group : groups) require(size_t(group) < n_groups, "a group is out of range");
    Vec<double> out(n_wanted() * n_groups, 0.0);
    if (count_in_bits(groups, n_groups, out.data())) return out;
    double* counts = out.data();
    each_wanted(rows.weights, [&](Span<Hit> hits) {
      for (const Hit& hit : hits) counts[groups[hit.row]] += hit.probability;
      counts += n_groups;
    });
    return out;
  }

  // The probability that each row holds each itemset, whatever the row's weight. The i-th wanted itemset goes in the
  // columns from columns[starts[i]] to before columns[starts[i + 1]].
  SparseRows matrix(Span<int64_t> starts, Span<int32_t> columns, size_t max_cells) const {
    require(starts.size == n_wanted() + 1 && starts[0] == 0, "each itemset needs its columns");
    require(std::is_sorted(starts.begin(), starts.end()) && size_t(starts[starts.size - 1]) == columns.size,
            "indptr does not span the columns");
    const auto each_column = [&](auto visit) {
      size_t itemset = 0;
      each_wanted(nullptr, [&](Span<Hit> hits) {
        for (int64_t i = starts[itemset]; i < starts[itemset + 1]; ++i) visit(columns[i], hits);
        ++itemset;
      });
    };

    // A first walk only counts, so that a refusal takes no memory, and a matrix no more than its own.
    SparseRows out;
    out.starts.assign(rows.size() + 1, 0);
    size_t n_cells = 0;
    each_column([&](int32_t, Span<Hit> hits) {
      n_cells += hits.size;
      if (n_cells > max_cells) throw std::overflow_error("too many cells");
      for (const Hit& hit : hits) ++out.starts[hit.row + 1];
    });
    std::partial_sum(out.starts.begin(), out.starts.end(), out.starts.begin());

    out.columns.resize(n_cells);
    out.values.resize(n_cells);
    Vec<int64_t> next_cells = out.starts;
    each_column([&](int32_t column, Span<Hit> hits) {
      for (const Hit& hit : hits) {
        int64_t& cell = next_cells[hit.row];
        out.columns[cell] = column;
        out.values[cell] = hit.probability;
        ++cell;
      }
    });
    return out;
  }

  // A row of weight w stands for w independent rows.
  Vec<double> distributions(size_t cap, double negligible) const {
    require(cap >= 1 && cap <= INT32_MAX, "the cap is out of range");
    for (size_t row = 0; row < rows.size(); ++row) {
      const double weight = rows.weight(row);
      require(weight == std::floor(weight) && weight <= kLargestExactSum,
              "a distribution needs whole weights up to 2**53");
    }
    Vec<double> out(n_wanted() * (cap + 1));
    Trials trials(cap, negligible);
    double* next = out.data();
    each_wanted(nullptr, [&](Span<Hit> hits) {
      if (rows.weights) {
        for (const Hit& hit : hits) trials.add(size_t(rows.weights[hit.row]), [&](size_t) { return hit.probability; });
      } else {
        trials.add(hits.size, [&](size_t i) { return hits[i].probability; });
      }
      trials.take_distribution(next);
      next += cap + 1;
    });
    return out;
  }

 private:
  size_t n_wanted() const { return std::count(wanted.begin(), wanted.end(), true); }

  // Returns false, and counts nothing, where the data does not suit bits.
  bool count_in_bits(Span<int32_t> groups, size_t n_groups, double* counts) const {
    require(wanted.size == items.size, "each itemset needs a flag");
    BitCounter counter(rows, ranks, n_items, lengths, items);
    if (!counter.suits_the_data(n_groups)) return false;
    counter.count(wanted, groups, n_groups, counts);
    return true;
  }

  template <class Visit>
  void each_wanted(const double* weights, Visit visit) const {
    require(wanted.size == items.size, "each itemset needs a flag");
    Matcher matcher(rows, weights, ranks, n_items);
    matcher.walk(lengths, items, [&](size_t node, Span<Hit> hits) {
      if (wanted[node]) visit(hits);
    });
  }
};

}  // namespace ufpm
