// The items that rules point to, for new baskets.
#pragma once

#include "common/rows.hpp"
#include "trie/edges.hpp"

namespace ufpm {

// A hint is an item to recommend, with its score and the rule that gives it that score.
struct Hint {
  double score;
  int32_t item;
  int32_t rule;
};

// Keeps the best hint for each item. Ties go to the earlier rule.
class BestHints {
 public:
  explicit BestHints(size_t n_items) : places_(n_items, kNone) {}

  void offer(const Hint& hint) {
    if (!(hint.score > 0)) return;  // NaN too
    int32_t& place = places_[hint.item];
    if (place == kNone) {
      place = int32_t(hints_.size());
      hints_.push_back(hint);
      return;
    }
    Hint& best = hints_[place];
    if (hint.score > best.score || (hint.score == best.score && hint.rule < best.rule)) best = hint;
  }

  // Appends the hints to a list, and starts afresh.
  void move_to(std::vector<Hint>& list) {
    for (const Hint& hint : hints_) places_[hint.item] = kNone;
    list.insert(list.end(), hints_.begin(), hints_.end());
    hints_.clear();
  }

 private:
  static constexpr int32_t kNone = -1;
  Vec<int32_t> places_;
  std::vector<Hint> hints_;
};

// Compressed sparse rows of hints, best first.
struct Recommendations {
  Vec<int64_t> starts;
  Vec<int32_t> items;
  Vec<double> scores;
  Vec<int32_t> rules;
};

// Rules by antecedent. A basket then visits only the antecedents that it holds, and not every rule.
class Recommender {
 public:
  // Rule i leads from the node lefts[i] to the node rights[i].
  Recommender(Span<int32_t> parents, Span<int32_t> items, size_t n_items, Span<int32_t> lefts, Span<int32_t> rights,
              Span<double> confidences)
      : edges_(parents, items), n_items_(n_items) {
    require(lefts.size == rights.size && lefts.size == confidences.size, "each rule needs two sides and a confidence");
    require(lefts.size <= INT32_MAX, "over 2**31 rules");
    for (int32_t item : items) require(size_t(item) < n_items, "an item is out of range");
    for (Span<int32_t> side : {lefts, rights})
      for (int32_t node : side) require(size_t(node) < items.size, "a node is out of range");

    // The rules of each antecedent, as a linked list.
    Vec<int32_t> first_rule(items.size, -1);
    Vec<int32_t> next_rule(lefts.size);
    for (size_t rule = lefts.size; rule--;) {
      next_rule[rule] = first_rule[lefts[rule]];
      first_rule[lefts[rule]] = int32_t(rule);
    }

    BestHints best(n_items);
    Meter meter;
    for (size_t left = 0; left < items.size; ++left) {
      hint_starts_.push_back(hints_.size());
      for (int32_t rule = first_rule[left]; rule >= 0; rule = next_rule[rule]) {
        for (int32_t node = rights[rule]; node != Edges::kRoot; node = parents[node])
          best.offer({confidences[rule], items[node], rule});
        meter.spend(1);
      }
      best.move_to(hints_);
    }
    hint_starts_.push_back(hints_.size());
  }

  // At most k hints for each row. `ranks` has the item of each of the rows' labels, or -1.
  Recommendations recommend(const Rows& rows, Span<int32_t> ranks, size_t k) const {
    for (int32_t rank : ranks) require(rank >= -1 && rank < int64_t(n_items_), "a rank is out of range");
    Recommendations found;
    found.starts.push_back(0);
    Basket basket(n_items_);
    std::vector<Hint> hints;
    for (size_t row = 0; row < rows.size(); ++row) {
      basket.fill(rows, row, ranks);
      visit_children(Edges::kRoot, 1, basket);
      hints.clear();
      basket.best.move_to(hints);
      const auto last = hints.begin() + std::min(k, hints.size());
      std::partial_sort(hints.begin(), last, hints.end(), is_better);
      for (auto hint = hints.begin(); hint != last; ++hint) {
        found.items.push_back(hint->item);
        found.scores.push_back(hint->score);
        found.rules.push_back(hint->rule);
      }
      found.starts.push_back(found.items.size());
    }
    return found;
  }

 private:
  struct Basket {
    std::vector<int32_t> items;
    std::vector<double> probabilities;  // of every item
    BestHints best;
    Meter meter;

    explicit Basket(size_t n_items) : probabilities(n_items, 0.0), best(n_items) {}

    void fill(const Rows& rows, size_t row, Span<int32_t> ranks) {
      for (int32_t item : items) probabilities[item] = 0;
      items.clear();
      for (int64_t entry = rows.starts[row]; entry < rows.starts[row + 1]; ++entry) {
        const int32_t item = ranks[rows.items[entry]];
        if (item < 0) continue;
        items.push_back(item);
        probabilities[item] = rows.probability(entry);
      }
    }
  };

  Edges edges_;
  size_t n_items_;
  std::vector<size_t> hint_starts_;  // for each node
  std::vector<Hint> hints_;          // whose scores are confidences

  static bool is_better(const Hint& a, const Hint& b) {
    return a.score != b.score ? a.score > b.score : a.item < b.item;
  }

  // `held` is the probability that the basket holds the node's itemset.
  void visit(int32_t node, double held, Basket& basket) const {
    for (size_t at = hint_starts_[node]; at < hint_starts_[node + 1]; ++at) {
      const Hint& hint = hints_[at];
      const double lacking = 1 - basket.probabilities[hint.item];
      basket.best.offer({hint.score * held * lacking, hint.item, hint.rule});
    }
    visit_children(node, held, basket);
  }

  // Goes through the node's children or the basket's items, whichever are fewer.
  void visit_children(int32_t node, double held, Basket& basket) const {
    const Span<Edges::Edge> children = edges_.of(node);
    basket.meter.spend(1 + std::min(children.size, basket.items.size()));
    if (children.size <= basket.items.size()) {
      for (const Edges::Edge& child : children) {
        const double probability = basket.probabilities[child.item];
        if (probability > 0) visit(child.node, held * probability, basket);
      }
      return;
    }
    for (int32_t item : basket.items) {
      const int32_t child = edges_.find(node, item);
      if (child != Edges::kAbsent) visit(child, held * basket.probabilities[item], basket);
    }
  }
};

}  // namespace ufpm
