// Splits itemsets into the antecedents and consequents of rules.
#pragma once

#include <optional>

#include "rules/significance.hpp"
#include "rules/subsets.hpp"

namespace ufpm {

// Three nodes of a trie. The antecedent is the left side and the consequent is the right.
struct Rule {
  int32_t whole;
  int32_t left;
  int32_t right;
};

struct RuleTests {
  Span<bool> may_be_left;  // for each item
  Span<bool> may_be_right;
  size_t max_right;
  double min_confidence;
  double min_lift;
  std::optional<double> min_improvement;
  bool keep_redundant;
  std::optional<double> log_level;  // of the highest p-value that passes, where rules are tested
  double total_weight;
  double tolerance;
};

// Moves items to the right one at a time. That only lowers the confidence, so it stops at a rule that is too weak.
class RuleMaker {
 public:
  Vec<Rule> rules;

  RuleMaker(Subsets& subsets, const RuleTests& tests) : subsets_(subsets), tests_(tests) {
    if (tests.log_level) significance_.emplace(subsets, *tests.log_level, tests.total_weight, tests.tolerance);
  }

  // Splits the itemsets in turn until there are enough rules, and returns how many it split.
  size_t split_until(Span<int64_t> wholes, size_t enough) {
    size_t n_split = 0;
    while (n_split < wholes.size && rules.size() < enough) {
      require(subsets_.holds(wholes[n_split]), "a node is out of range");
      split(int32_t(wholes[n_split]));
      ++n_split;
    }
    // The caller keeps every batch of rules, so each is copied to free the vector's spare capacity.
    Vec<Rule> exact(rules.size());
    std::copy(rules.begin(), rules.end(), exact.begin());
    rules.swap(exact);
    return n_split;
  }

 private:
  // An item of the itemset that is being split.
  struct Place {
    int32_t item;
    bool is_right;
    bool may_move;
  };
  struct Sides {
    int32_t left;
    int32_t right;
  };

  Subsets& subsets_;
  const RuleTests& tests_;
  std::optional<Significance> significance_;
  Meter meter_;
  int32_t whole_ = 0;
  double count_ = 0;
  double least_confidence_ = 0;
  std::vector<Place> places_;  // in the order of the trie's paths

  bool reaches(double value, double threshold) const { return value >= threshold * (1 - tests_.tolerance); }

  void split(int32_t whole) {
    whole_ = whole;
    count_ = subsets_.count(whole);
    if (!take_items()) return;
    const size_t n_right = std::count_if(places_.begin(), places_.end(), [](Place place) { return place.is_right; });
    if (n_right > tests_.max_right || n_right == places_.size()) return;

    // A lift is at most the confidence over the whole's support, since the consequent is no rarer than the whole.
    least_confidence_ = std::max(tests_.min_confidence, tests_.min_lift * count_ / tests_.total_weight);
    least_confidence_ = std::max(least_confidence_, tests_.min_improvement.value_or(0));
    if (count_ == 0 && least_confidence_ > 0) return;
    visit({Edges::kRoot, Edges::kRoot}, 0, n_right);
  }

  // Puts each item on the left if it may be there. False if one may be on neither side.
  bool take_items() {
    places_.clear();
    for (int32_t node = whole_; node != Edges::kRoot; node = subsets_.parent(node)) {
      const int32_t item = subsets_.item(node);
      require(size_t(item) < tests_.may_be_left.size, "an item is out of range");
      const bool left = tests_.may_be_left[item];
      const bool right = tests_.may_be_right[item];
      if (!left && !right) return false;
      places_.push_back({item, !left, left && right});
    }
    std::reverse(places_.begin(), places_.end());
    return true;
  }

  Sides with(Sides sides, const Place& place) {
    if (place.is_right) return {sides.left, subsets_.with(sides.right, place.item)};
    return {subsets_.with(sides.left, place.item), sides.right};
  }

  // Tries the rule as it stands, then those that move more items from `first` on. `settled` holds the earlier items.
  void visit(Sides settled, size_t first, size_t n_right) {
    if (significance_ && significance_->is_union(whole_)) return;
    meter_.spend(places_.size());
    if (n_right > 0) {
      Sides rule = settled;
      for (size_t at = first; at < places_.size(); ++at) rule = with(rule, places_[at]);
      const double left_count = subsets_.count(rule.left);
      // An antecedent that never occurs, as in other data, makes no rule. A part of it still may.
      if (left_count != 0) {
        const double confidence = count_ / left_count;
        if (!reaches(confidence, least_confidence_)) return;
        if (is_wanted(rule, confidence)) rules.push_back({whole_, rule.left, rule.right});
      }
    }
    if (n_right == tests_.max_right || n_right + 1 == places_.size()) return;
    for (size_t at = first; at < places_.size(); ++at) {
      Place& place = places_[at];
      if (place.may_move) {
        place.is_right = true;
        visit(with(settled, place), at + 1, n_right + 1);
        place.is_right = false;
      }
      if (at + 1 < places_.size()) settled = with(settled, place);
    }
  }

  bool is_wanted(Sides rule, double confidence) {
    const double right_support = subsets_.count(rule.right) / tests_.total_weight;
    if (std::isnan(right_support)) return false;
    if (tests_.min_lift > 0 && !reaches(confidence / right_support, tests_.min_lift)) return false;
    // With an empty antecedent, the confidence is the consequent's support.
    if (tests_.min_improvement && !reaches(confidence, right_support + *tests_.min_improvement)) return false;
    if (significance_ && !significance_->passes(whole_, rule.left, rule.right)) return false;
    if (tests_.keep_redundant && !tests_.min_improvement) return true;
    return !is_matched_by_simpler(rule, confidence);
  }

  // Whether a rule with part of this antecedent is too close to its confidence.
  bool is_matched_by_simpler(Sides rule, double confidence) {
    if (subsets_.parent(rule.left) == Edges::kRoot) return false;
    // A simpler rule's count lies between this rule's and the consequent's. Those bounds decide most rules at once.
    const double rarest_part = subsets_.lowest_subset_count(rule.left);
    if (std::isnan(rarest_part)) return true;  // the rule is tried again once that subset is counted
    if (is_too_close(count_ / rarest_part, confidence)) return true;
    const double most_possible = subsets_.count(rule.right) / rarest_part;
    if (!is_too_close(most_possible, confidence)) return false;

    // The last items are dropped first, because what remains is then found by going up the trie.
    int32_t left = rule.left;
    int32_t whole = whole_;
    for (size_t at = places_.size(); at--;) {
      whole = subsets_.parent(whole);
      if (places_[at].is_right) continue;
      left = subsets_.parent(left);
      if (is_matched_from(at + 1, left, whole, confidence)) return true;
    }
    return false;
  }

  // The same, among the rules that have `left` and `whole` so far and may keep or drop each later item on the left.
  bool is_matched_from(size_t at, int32_t left, int32_t whole, double confidence) {
    if (at == places_.size()) {
      meter_.spend(places_.size());
      return left != Edges::kRoot && is_too_close(subsets_.count(whole) / subsets_.count(left), confidence);
    }
    const int32_t item = places_[at].item;
    if (places_[at].is_right) return is_matched_from(at + 1, left, subsets_.with(whole, item), confidence);
    return is_matched_from(at + 1, subsets_.with(left, item), subsets_.with(whole, item), confidence) ||
           is_matched_from(at + 1, left, whole, confidence);
  }

  bool is_too_close(double simpler, double confidence) const {
    if (std::isnan(simpler)) return false;  // so that the search goes on, and notes every count that it lacks
    if (!tests_.keep_redundant && reaches(simpler, confidence)) return true;
    return tests_.min_improvement && !reaches(confidence, simpler + *tests_.min_improvement);
  }
};

}  // namespace ufpm
