// An itemset on the search's way down, and its conditional base.
#pragma once

#include "search/bases/forms.hpp"

namespace ufpm {

struct Prefix {
  int32_t item = -1;  // the last one
  int32_t length = 0;
  Vec<int32_t> perfect;  // extensions that are in all its rows, and that need no branch of their own
  double copies = 1;     // the itemsets that each node below stands for, by perfect extensions
  Extensions extensions;
  size_t next = 0;  // the branches from `next` to `stop` are still to be visited
  size_t stop = 0;
  // Where its own nodes lie in the output if they are only waypoints, to be taken back if nothing follows; or 0.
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

  // Leaves to visit only the branches of the items from `first` to `last`.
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
