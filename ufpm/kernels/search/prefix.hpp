// An itemset on the search's way down, and its conditional base.
#pragma once

#include "search/bases/forms.hpp"

namespace ufpm {

struct Prefix {
  int32_t item = -1;  // the last item of the prefix
  int32_t length = 0;
  Vec<int32_t> perfect;  // extensions that are in all its rows, and that need no branch of their own
  double copies = 1;  // how many itemsets each node below stands for: 2 to the power of the perfect extensions so far
  Extensions extensions;
  size_t next = 0;  // the branches from `next` to `stop` are still to be visited
  size_t stop = 0;
  // If the prefix is not itself a result, its nodes in the segment are waypoints, and are removed if no result follows.
  // These give their place. `waypoints_end` is 0 if there is nothing to remove.
  size_t first_waypoint = 0;
  size_t waypoints_end = 0;
  const Base* base = nullptr;  // null if no branch can be extended
  Forms forms;

  bool is_done() const { return next >= stop; }

  // Whether it is already known that nothing extends the branch.
  bool ends_at(const Extension& branch) const { return !base || branch.column == kLeaf; }

  void extend(const Prefix& parent, int32_t by) {
    item = by;
    length = parent.length + 1;
    copies = parent.copies;
    perfect.clear();
    extensions.list.clear();
  }

  // Limits the branches that are to be visited to those of the items from `first` to `last`.
  void aim(int32_t first, int32_t last) {
    const Span<Extension> branches = extensions.branches();
    const auto n_up_to = [&](int64_t bound) {
      const auto is_within = [&](const Extension& branch) { return branch.item <= bound; };
      return std::partition_point(branches.begin(), branches.end(), is_within) - branches.begin();
    };
    next = n_up_to(int64_t(first) - 1);
    stop = n_up_to(last);
  }
};

}  // namespace ufpm
