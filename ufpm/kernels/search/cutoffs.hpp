// The rising thresholds of a top-k search. It keeps one ranking of all itemsets, or one for each item.
#pragma once

#include <cmath>
#include <functional>

#include "search/goal.hpp"

namespace ufpm {

class Cutoffs {
 public:
  Cutoffs(const Goal& goal, size_t n_items)
      : per_item_(goal.per_item),
        k_(goal.top_k),
        cutoffs_(per_item_ ? n_items : 1, goal.least_count()),
        heaps_(cutoffs_.size()) {}

  // The count that an itemset needs to be among the best, for each ranking.
  const Vec<double>& all() const { return cutoffs_; }
  double of(int32_t item) const { return cutoffs_[ranking_of(item)]; }

  void raise_to(Span<double> others) {
    require(others.size == cutoffs_.size(), "the cutoffs are of another search");
    for (size_t ranking = 0; ranking < others.size; ++ranking) raise(ranking, others[ranking]);
  }

  // Returns whether the count is among the best so far in the item's ranking.
  // Itemsets must come in the order of the result, because a tie goes to the earlier one. Near ties are
  // all kept, and left to the final cut: being within a tolerance is not transitive.
  bool offer(int32_t item, double count) {
    if (count < of(item)) return false;
    const size_t ranking = ranking_of(item);
    std::vector<double>& heap = heaps_[ranking];
    if (heap.size() == k_) {
      std::pop_heap(heap.begin(), heap.end(), std::greater<>());
      heap.pop_back();
    }
    heap.push_back(count);
    std::push_heap(heap.begin(), heap.end(), std::greater<>());
    if (heap.size() == k_) raise(ranking, std::nextafter(heap.front(), INFINITY));
    return true;
  }

 private:
  bool per_item_;
  size_t k_;
  Vec<double> cutoffs_;
  std::vector<std::vector<double>> heaps_;  // each ranking's best counts, the lowest on top

  size_t ranking_of(int32_t item) const { return per_item_ ? item : 0; }
  void raise(size_t ranking, double cutoff) { cutoffs_[ranking] = std::max(cutoffs_[ranking], cutoff); }
};

}  // namespace ufpm
