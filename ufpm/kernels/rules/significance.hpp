// Whether all the claims of a rule pass Fisher's test.
#pragma once

#include <optional>

#include "rules/claims.hpp"
#include "rules/fisher.hpp"

namespace ufpm {

// A rule for which a count is lacking does not pass. The subsets note the lack, and the caller tries again.
class Significance {
 public:
  Significance(Subsets& subsets, double log_level, double total_weight, double tolerance)
      : subsets_(subsets),
        claims_(subsets),
        log_level_(log_level),
        total_weight_(total_weight),
        tolerance_(tolerance) {}

  // Whether an earlier rule has shown that this itemset splits into parts that may be independent.
  bool is_union(int32_t whole) const { return whole == whole_ && splits_ == Verdict::kFails; }

  // The rules of one itemset should come together, since its splits are tested once for all of them.
  bool passes(int32_t whole, int32_t left, int32_t right) {
    if (whole != whole_) {
      whole_ = whole;
      claims_.start(whole);
      splits_.reset();
    }
    if (!splits_ && judge({Edges::kRoot, left, right, whole}) == Verdict::kFails) splits_ = Verdict::kFails;
    if (is_union(whole)) return false;
    // The items' claims come first. They are few, while the splits double with each item.
    const Verdict items = judge_all([&](auto visit) { claims_.each_of_items(left, right, visit); });
    if (items != Verdict::kPasses) return false;
    if (!splits_) splits_ = judge_all([&](auto visit) { claims_.each_of_splits(visit); });
    return splits_ == Verdict::kPasses;
  }

 private:
  enum class Verdict { kPasses, kFails, kLacksCounts };

  Subsets& subsets_;
  Claims claims_;
  double log_level_;
  double total_weight_;
  double tolerance_;
  int32_t whole_ = Edges::kRoot;
  std::optional<Verdict> splits_;

  Verdict judge(const Claim& claim) {
    const double total = claim.among == Edges::kRoot ? total_weight_ : subsets_.count(claim.among);
    const double left = subsets_.count(claim.left);
    const double right = subsets_.count(claim.right);
    const double both = subsets_.count(claim.both);
    if (std::isnan(total + left + right + both)) return Verdict::kLacksCounts;
    return FisherTest(both, left, right, total, tolerance_).passes(log_level_) ? Verdict::kPasses : Verdict::kFails;
  }

  // It goes on past a count that is lacking, so that one pass over the data can count them all.
  template <class List>
  Verdict judge_all(List list) {
    Verdict worst = Verdict::kPasses;
    list([&](const Claim& claim) {
      const Verdict verdict = judge(claim);
      if (verdict != Verdict::kPasses) worst = verdict;
      return verdict != Verdict::kFails;
    });
    return worst;
  }
};

}  // namespace ufpm
