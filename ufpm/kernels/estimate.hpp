// Predicts the work of a task by entering a sample of the bases that the search would enter.
#pragma once

#include "search.hpp"

namespace ufpm {

class Estimator {
 public:
  explicit Estimator(Search& search) : search_(search) {}

  // The work of extending the prefix by the item, and of all below that.
  double predict(const std::vector<int32_t>& prefix, int32_t item) {
    if (!search_.go_to(prefix, item, item) || here().next >= here().stop) return 0;
    return sample(here().next, kLevelsSampled);
  }

 private:
  static constexpr int kLevelsSampled = 2;  // a third hardly ranks tasks better
  Search& search_;

  Search::Level& here() { return *search_.levels_[search_.depth_]; }

  // Later branches lead to more, so the last stands for itself, and those before it for ever longer runs.
  double sample(size_t branch, int n_levels) {
    if (!n_levels) return follow_last(branch);
    const size_t top = search_.depth_;
    double total = enter(branch);
    if (search_.depth_ == top) return total;
    for (size_t stop = here().stop, longest = 1; stop > here().next; longest += (longest + 1) / 2) {
      const size_t run = std::min(longest, stop - here().next);
      total += run * sample(stop - 1 - run / 2, n_levels - 1);
      stop -= run;
    }
    search_.depth_ = top;
    return total;
  }

  // Assumes that all itemsets of one length cost the same. It is exact in number where all combinations are frequent.
  double follow_last(size_t branch) {
    const size_t top = search_.depth_;
    double total = enter(branch), alike = 1;
    for (size_t length = 1; search_.depth_ == top + length; ++length) {
      alike *= double(here().stop - here().next) / length;
      total += alike * enter(here().stop - 1);
    }
    search_.depth_ = top;
    return total;
  }

  double enter(size_t branch) {
    const uint64_t before = search_.work();
    search_.enter(here(), branch);
    return double(search_.work() - before + Search::kCostOfVisit);
  }
};

}  // namespace ufpm
