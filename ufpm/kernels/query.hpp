// What can be asked about given itemsets in given transactions.
#pragma once

#include "contain.hpp"
#include "tails.hpp"

namespace ufpm {

// A sparse matrix, column by column.
struct Columns {
  Vec<double> values;
  Vec<int32_t> rows;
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
    Vec<double> out;
    each_wanted(rows.weights, [&](Span<Hit> hits) { out.push_back(expected_count(hits)); });
    return out;
  }

  // The probability that each row holds each itemset, whatever the row's weight.
  Columns columns(size_t max_cells) const {
    // A first walk only counts, so that a refusal takes no memory, and a matrix no more than its own.
    Columns out;
    out.starts.push_back(0);
    each_wanted(nullptr, [&](Span<Hit> hits) {
      out.starts.push_back(out.starts.back() + hits.size);
      if (size_t(out.starts.back()) > max_cells) throw std::overflow_error("too many cells");
    });
    out.rows.resize(out.starts.back());
    out.values.resize(out.starts.back());
    size_t cell = 0;
    each_wanted(nullptr, [&](Span<Hit> hits) {
      for (const Hit& hit : hits) {
        out.rows[cell] = hit.row;
        out.values[cell] = hit.probability;
        ++cell;
      }
    });
    return out;
  }

  // A row of weight w stands for w independent rows.
  Vec<double> distributions(size_t cap, double negligible) const {
    require(cap >= 1 && cap <= INT32_MAX, "the cap is out of range");
    for (size_t row = 0; row < rows.size(); ++row)
      require(rows.weight(row) == std::floor(rows.weight(row)), "a distribution needs whole weights");
    Vec<double> out(std::count(wanted.begin(), wanted.end(), true) * (cap + 1));
    Trials trials(cap, negligible);
    double* next = out.data();
    each_wanted(nullptr, [&](Span<Hit> hits) {
      for (const Hit& hit : hits)
        for (double repeats = rows.weight(hit.row); repeats > 0; --repeats) trials.add(hit.probability);
      trials.take_distribution(next);
      next += cap + 1;
    });
    return out;
  }

 private:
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
