// Counts of items along paths, or of pairs within rows.
#pragma once

#include "tree/index.hpp"

namespace ufpm {

struct Tally {
  double count;
  double n_rows;  // a double too, so that one vector addition updates both

  void add(double weight) {
    count += weight;
    ++n_rows;
  }
  void add(Tally other) {
    count += other.count;
    n_rows += other.n_rows;
  }
};

// Keeps long sums accurate, by moving the counts aside after each run of terms and back at the end.
class Carry {
 public:
  void start(Tally* tallies, size_t n, size_t n_terms) {
    tallies_ = tallies;
    carried_.assign(n_terms > kSumRun ? n : 0, 0.0);
  }
  void after_run() {
    for (size_t i = 0; i < carried_.size(); ++i) {
      carried_[i] += tallies_[i].count;
      tallies_[i].count = 0;
    }
  }
  void finish() {
    for (size_t i = 0; i < carried_.size(); ++i) tallies_[i].count += carried_[i];
  }

 private:
  Tally* tallies_ = nullptr;
  Vec<double> carried_;
};

// Where an item's tallies with each more frequent item start, in a triangle of all pairs.
inline size_t pairs_before(size_t item) { return item * (item - 1) / 2; }

[[gnu::noinline]] inline void tally_pairs(Span<FlatRow> rows, Tally* pairs) {
  for (const FlatRow& row : rows) {
    for (const Node* a = row.first + 1; a != row.stop; ++a) {
      Tally* tallies = pairs + pairs_before(a->item);
      const double weight = row.weight * a->probability;
      for (const Node* b = row.first; b != a; ++b) tallies[b->item].add(weight * b->probability);
    }
  }
}

inline const Node* last_node(Span<Path> paths, size_t i) { return paths[i].last; }

// Calls `visit`, which returns the path's length, on up to `most` paths, and returns the work done.
// It is kept out of line, since within its long callers the loop would run out of registers.
template <class Paths, class Visit>
[[gnu::noinline]] size_t visit_paths(Paths paths, size_t first, size_t most, Visit visit) {
  constexpr size_t kCostOfPath = 4;  // in nodes read
  constexpr size_t kAhead = 20;      // paths, which take about as long as one fetch from memory
  constexpr int kLinesOfPath = 3;
  const size_t stop = std::min(paths.size, first + most);
  size_t work = kCostOfPath * (stop - first);
  const auto fetch = [&](size_t i) {
    for (int line = 0; line < kLinesOfPath; ++line) prefetch(last_node(paths, i), -line);
  };
  // The loop below fetches only from kAhead on, and most items of sparse data have fewer paths than that.
  for (size_t i = first; i < std::min(stop, first + kAhead); ++i) fetch(i);
  for (size_t i = first; i < stop; ++i) {
    if (i + kAhead < stop) fetch(i + kAhead);
    work += visit(paths[i]);
  }
  return work;
}

}  // namespace ufpm
