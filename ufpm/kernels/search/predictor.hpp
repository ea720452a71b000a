// Predicts the work of a task by entering a sample of the bases that the search would enter.
#pragma once

#include "search/search.hpp"

namespace ufpm {

class LoadPredictor {
 public:
  explicit LoadPredictor(Search& search) : search_(search) {}

  // The work of extending the prefix by the item, and of all below that.
  double predict(const std::vector<int32_t>& prefix, int32_t item) {
    if (!search_.go_to(prefix, item, item) || here().is_done()) return 0;
    return sample(here().next, kDepthsSampled);
  }

 private:
  static constexpr int kDepthsSampled = 2;  // a third depth costs more, and hardly improves the prediction
  Search& search_;

  Prefix& here() { return search_.current(); }

  // Later branches have more items to combine with, and cost far more. So the last branch is entered itself, and the
  // earlier ones are cut into runs of growing length, with the middle branch of each run standing for all of it.
  double sample(size_t branch, int n_depths) {
    if (!n_depths) return follow_last(branch);
    const size_t top = search_.depth_;
    double total = enter(branch);
    if (search_.depth_ == top) return total;
    size_t stop = here().stop;
    size_t longest_run = 1;
    while (stop > here().next) {
      const size_t run = std::min(longest_run, stop - here().next);
      const size_t middle = stop - 1 - run / 2;
      total += run * sample(middle, n_depths - 1);
      stop -= run;
      longest_run += (longest_run + 1) / 2;
    }
    search_.depth_ = top;
    return total;
  }

  // Goes down the last branch of each base, and takes its cost for that of every itemset of the same length. It counts
  // those as a binomial coefficient, which is exact if every combination of the branches is frequent.
  double follow_last(size_t branch) {
    const size_t top = search_.depth_;
    double total = enter(branch);
    double n_alike = 1;
    for (size_t length = 1; search_.depth_ == top + length; ++length) {
      n_alike *= double(here().stop - here().next) / length;
      total += n_alike * enter(here().stop - 1);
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
