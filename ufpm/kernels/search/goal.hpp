// Which itemsets a search is to find.
#pragma once

#include "common/common.hpp"

namespace ufpm {

enum class Kind { all, closed, maximal };

// ufpm.core.goal.Goal, with a number for each limit.
struct Goal {
  double threshold;
  double tolerance;  // the share by which a count may fall short of another, and still reach it
  int32_t min_len;
  int32_t max_len;
  Kind kind;
  size_t top_k;  // 0 for no limit
  bool per_item;
  int32_t any_of_from;  // a result holds this item or a later one
  std::vector<std::vector<int32_t>> exclusive;
  bool spelled_out;  // every itemset is to be a node of the output

  double least_to_reach(double count) const { return count * (1 - tolerance); }
  // Whether an itemset is closed or maximal depends on its rarer items too, so the bases keep those.
  bool whole_rows() const { return kind != Kind::all; }
};

// Which items may not be in one itemset.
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
