// Which itemsets a search is to find.
#pragma once

#include "common/common.hpp"
#include "search/bases/kind.hpp"

namespace ufpm {

// The fields of ufpm.core.goal.Goal. Where a limit is None there, it is a number here that nothing reaches.
struct Goal {
  double threshold;
  double tolerance;  // the share by which a count may fall short of another, and still reach it
  int32_t min_len;
  int32_t max_len;
  Kind kind;
  size_t top_k;  // 0 for no limit
  bool per_item;
  int32_t any_of_from;  // each result must hold an item of this rank or a later one
  std::vector<std::vector<int32_t>> exclusive;
  bool spelled_out;  // whether each itemset needs a node of its own, with no perfect extension standing for it

  double least_to_reach(double count) const { return count * (1 - tolerance); }
  double least_count() const { return least_to_reach(threshold); }
  bool whole_rows() const { return needs_whole_rows(kind); }
};

// Items that share an exclusive group are rivals: no itemset may hold two of them.
class Exclusions {
 public:
  Exclusions(const Goal& goal, size_t n_items) {
    if (!goal.exclusive.empty()) groups_of_.resize(n_items);
    for (size_t group = 0; group < goal.exclusive.size(); ++group) {
      for (int32_t item : goal.exclusive[group]) {
        require(size_t(item) < n_items, "an exclusive item is out of range");
        groups_of_[item].push_back(group);
      }
    }
  }

  bool has_rivals(int32_t item) const { return !groups_of_.empty() && !groups_of_[item].empty(); }

  bool are_rivals(int32_t item, int32_t other) const {
    const std::vector<size_t>& own = groups_of_[item];
    const std::vector<size_t>& others = groups_of_[other];
    return item != other && std::find_first_of(own.begin(), own.end(), others.begin(), others.end()) != own.end();
  }

 private:
  std::vector<std::vector<size_t>> groups_of_;  // empty if there are no groups
};

}  // namespace ufpm
