// What a rule claims, as pairs of itemsets that must go together for it to be a finding of its own.
#pragma once

#include "rules/subsets.hpp"

namespace ufpm {

// Four nodes: in the rows that hold `among`, those that hold `left` tend to hold `right`. The last three include the
// items of `among`, which is the root where the claim is about all rows.
struct Claim {
  int32_t among;
  int32_t left;
  int32_t right;
  int32_t both;
};

// Lists the claims of the rules of one itemset. A visitor returns false to end a list, and the list then returns false.
class Claims {
 public:
  explicit Claims(Subsets& subsets) : subsets_(subsets) {}

  void start(int32_t whole) {
    whole_ = whole;
    subsets_.path_of(whole, items_);
  }

  // Against padding: each item on a side of several goes with the other side, among the rows that hold the rest of its
  // own. These are Webb's productive rules.
  template <class Visit>
  bool each_of_items(int32_t left, int32_t right, Visit visit) {
    return each_of_side(left, visit) && each_of_side(right, visit);
  }

  // Against unions: however the items are split in two, the parts go together. These are his productive itemsets.
  template <class Visit>
  bool each_of_splits(Visit visit) {
    // The first item stays in one part, since a split and its mirror image are one claim.
    return each_split_from(1, subsets_.with(Edges::kRoot, items_[0]), Edges::kRoot, visit);
  }

 private:
  Subsets& subsets_;
  Meter meter_;
  int32_t whole_ = 0;
  std::vector<int32_t> items_;  // of the whole, in the order of the trie's paths
  std::vector<int32_t> side_items_;

  int32_t without(const std::vector<int32_t>& items, int32_t dropped) {
    int32_t node = Edges::kRoot;
    for (int32_t item : items) {
      if (item != dropped) node = subsets_.with(node, item);
    }
    return node;
  }

  template <class Visit>
  bool each_of_side(int32_t side, Visit& visit) {
    subsets_.path_of(side, side_items_);
    if (side_items_.size() == 1) return true;
    // The first item is the rarest, and the last the most frequent, which is the likeliest to be padding.
    for (size_t at = side_items_.size(); at--;) {
      const int32_t item = side_items_[at];
      if (!visit(Claim{without(side_items_, item), side, without(items_, item), whole_})) return false;
    }
    return true;
  }

  template <class Visit>
  bool each_split_from(size_t at, int32_t one, int32_t other, Visit& visit) {
    if (at == items_.size()) {
      meter_.spend(items_.size());
      return other == Edges::kRoot || visit(Claim{Edges::kRoot, one, other, whole_});
    }
    return each_split_from(at + 1, subsets_.with(one, items_[at]), other, visit) &&
           each_split_from(at + 1, one, subsets_.with(other, items_[at]), visit);
  }
};

}  // namespace ufpm
