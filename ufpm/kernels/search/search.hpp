// Pattern growth: a depth-first search on a stack of its own, which can stop anywhere and resume from a list of items.
#pragma once

#include <memory>
#include <optional>

#include "search/cutoffs.hpp"
#include "search/pruning.hpp"
#include "search/segment.hpp"

namespace ufpm {

// A prefix, and the items by which it is still to be extended.
struct Child {
  std::vector<int32_t> prefix;
  Vec<int32_t> items;
};

class Search {
 public:
  Segment segment;
  double n_itemsets = 0;           // how many results the segment stands for
  double n_nodes = 0;              // how many nodes of a trie it stands for, waypoints included
  std::optional<Cutoffs> cutoffs;  // in a top-k search

  explicit Search(const Root& root)
      : goal_(root.goal),
        n_items_(root.n_items),
        context_(goal_.kind, goal_.least_count(), root.traits, n_items_),
        pruning_(root, context_) {
    require(root.base, "the root is not finished");
    Prefix& empty = prefix_at(0);
    empty.base = root.base;
    empty.extensions = root.extensions;
    forget_cutoffs();
  }

  Search(const Search&) = delete;

  uint64_t work() const { return context_.meter.work - work_before_; }

  // The form of the prefix's base, if the search makes one for it.
  std::optional<Form> form_at(const std::vector<int32_t>& prefix) {
    if (!go_to(prefix, 0, INT32_MAX) || !current().base) return std::nullopt;
    return current().base->form();
  }

  // Starts the cutoffs afresh, and drops the bases that they have pruned.
  void forget_cutoffs() {
    if (!goal_.top_k) return;
    cutoffs.emplace(goal_, n_items_);
    depth_ = 0;
  }

  // Extends the prefix by the items from `first` to `last`, until the budget is spent. Returns what is left, in order.
  std::vector<Child> grow(const std::vector<int32_t>& prefix, int32_t first, int32_t last, double budget) {
    segment.resize(0);
    n_itemsets = 0;
    n_nodes = 0;
    const bool reached = go_to(prefix, first, last);
    work_before_ = context_.meter.work;
    if (!reached) return {};
    while (true) {
      Prefix& here = current();
      if (here.is_done()) {
        if (depth_ == prefix.size()) return {};
        leave();
      } else if (work() > budget) {
        return children(prefix.size());
      } else {
        const size_t branch = here.next;
        ++here.next;
        visit(here, branch);
      }
    }
  }

 private:
  friend class LoadPredictor;
  static constexpr uint64_t kCostOfVisit = 16;  // in nodes read

  enum class Outcome {
    subsumed,  // neither the itemset nor any below it is a result
    leaf,      // no itemset below it is a result
    entered,   // the search has gone down to it
  };

  const Goal& goal_;
  const size_t n_items_;
  Context context_;
  const Pruning pruning_;
  std::vector<std::unique_ptr<Prefix>> stack_;
  size_t depth_ = 0;
  uint64_t work_before_ = 0;

  Prefix& current() { return *stack_[depth_]; }

  Prefix& prefix_at(size_t depth) {
    if (depth == stack_.size()) deepen();
    return *stack_[depth];
  }

  // Seldom called, and kept out of line so that `prefix_at` stays small enough to be inlined.
  [[gnu::noinline]] void deepen() { stack_.push_back(std::make_unique<Prefix>()); }

  // Keeps the bases that the last task shares with this one, and rebuilds the rest.
  bool go_to(const std::vector<int32_t>& prefix, int32_t first, int32_t last) {
    size_t shared = 0;
    while (shared < std::min(depth_, prefix.size()) && stack_[shared + 1]->item == prefix[shared]) ++shared;
    depth_ = shared;
    while (depth_ < prefix.size()) {
      Prefix& here = current();
      here.aim(prefix[depth_], prefix[depth_]);
      if (here.is_done() || enter(here, here.next) != Outcome::entered) return false;
    }
    current().aim(first, last);
    return true;
  }

  // The branches that are left, from the deepest up to the depth `top`.
  std::vector<Child> children(size_t top) const {
    std::vector<Child> left;
    for (size_t depth = depth_ + 1; depth-- > top;) {
      const Prefix& here = *stack_[depth];
      if (here.is_done()) continue;
      Child& child = left.emplace_back();
      for (size_t above = 1; above <= depth; ++above) child.prefix.push_back(stack_[above]->item);
      for (size_t i = here.next; i < here.stop; ++i) child.items.push_back(here.extensions.list[i].item);
    }
    return left;
  }

  void visit(Prefix& here, size_t branch) {
    const Extension own = here.extensions.list[branch];
    context_.meter.spend(kCostOfVisit);
    if (goal_.kind != Kind::all) return visit_for_kind(here, branch, own);

    bool wanted = here.length + 1 >= goal_.min_len && !pruning_.lacks_any_of(here, own);
    if (cutoffs) {
      if (own.count < lowest_cutoff(depth_, {here.extensions.list.data(), branch + 1})) return;
      wanted = wanted && offer(own);
    }
    // Single items always stay, since rules need their counts.
    const bool stays = wanted || here.length == 0;
    // Most branches are known leaves, which are not worth entering.
    if (here.ends_at(own)) {
      if (stays) record(here.length + 1, own, wanted, here.copies);
      return;
    }
    Prefix& next = prefix_at(depth_ + 1);
    const Outcome outcome = enter(here, branch);
    if (outcome == Outcome::leaf && !stays && next.perfect.empty()) return;
    record(next.length, own, wanted, next.copies);
    for (int32_t item : next.perfect) segment.add(next.length + 1, item, own.count, kPerfect);
  }

  void record(int32_t length, const Extension& own, bool wanted, double copies) {
    segment.add(length, own.item, own.count, wanted ? kItemset : kWaypoint);
    n_nodes += copies;
    n_itemsets += wanted ? copies : copies - 1;
  }

  // For closed and maximal itemsets, where the perfect extensions belong to the itemset itself, and to all below it.
  void visit_for_kind(Prefix& here, size_t branch, const Extension& own) {
    if (pruning_.lacks_any_of(here, own)) return;
    Prefix& next = prefix_at(depth_ + 1);
    const Outcome outcome = enter(here, branch);
    if (outcome == Outcome::subsumed) return;
    const bool wanted = next.length >= goal_.min_len && pruning_.is_of_kind(own, next);
    if (outcome == Outcome::leaf && !wanted) return;

    next.first_waypoint = segment.size();
    int32_t length = here.length + 1;
    segment.add(length, own.item, own.count, kWaypoint);
    for (int32_t item : next.perfect) {
      ++length;
      segment.add(length, item, own.count, kWaypoint);
    }
    if (wanted) {
      segment.roles.back() = kItemset;
      ++n_itemsets;
    }
    next.waypoints_end = wanted ? 0 : segment.size();
    n_nodes = double(segment.size());
  }

  void leave() {
    const Prefix& here = current();
    --depth_;
    const bool led_nowhere = here.waypoints_end && here.waypoints_end == segment.size();
    if (!led_nowhere) return;
    segment.resize(here.first_waypoint);
    n_nodes = double(segment.size());
  }

  // Works out the prefix below a branch, and goes there if it has branches of its own.
  Outcome enter(Prefix& here, size_t branch) {
    const Extension own = here.extensions.list[branch];
    Prefix& next = prefix_at(depth_ + 1);
    next.extend(here, own.item);
    if (here.ends_at(own)) return Outcome::leaf;
    const int64_t n_before = depth_ ? branch : own.item;  // the root lists only its group's items
    if (pruning_.length_ends_branch(next, n_before) || pruning_.lacks_any_of(here, own)) return Outcome::leaf;

    context_.rarer_may_join = pruning_.rarer_may_join(next, n_before);
    list_extensions(here, own, next.extensions);
    if (!next.extensions.list.empty()) {
      if (goal_.kind == Kind::all) {
        pruning_.set_aside_for_copies(here, own, next);
      } else {
        if (pruning_.is_subsumed(here, own, next)) return Outcome::subsumed;
        pruning_.absorb_perfect(here, own, next);
      }
    }
    const size_t n_branches = next.extensions.n_branches;
    if (!n_branches || pruning_.stays_too_short(next)) return Outcome::leaf;

    make_base(here, own, next);
    next.next = pruning_.only_last_can_be_maximal(next) ? n_branches - 1 : 0;
    next.stop = n_branches;
    ++depth_;
    return Outcome::entered;
  }

  // The items that are frequent with the branch, that the constraints allow, and that may still reach a top k.
  void list_extensions(const Prefix& here, const Extension& own, Extensions& out) {
    Vec<Extension>& list = out.list;
    if (cutoffs && !goal_.per_item) context_.threshold = cutoffs->of(own.item);
    here.base->count(own.column, context_, list);
    pruning_.drop_rivals(own.item, list);
    if (cutoffs && goal_.per_item) {
      const double cutoff = lowest_cutoff(depth_ + 1, list);
      drop_if(list, [&](const Extension& extension) { return extension.count < cutoff; });
    }
    size_t n_branches = list.size();
    while (n_branches && list[n_branches - 1].item > own.item) --n_branches;
    out.n_branches = n_branches;
  }

  // A base is needed only to count what extends its branches.
  void make_base(const Prefix& here, const Extension& own, Prefix& next) {
    Extensions& extensions = next.extensions;
    extensions.most_added = goal_.max_len - next.length;
    extensions.prefix_count = own.count;
    const bool has_pairs = context_.whole_rows || extensions.n_branches > 1;
    const bool needed = has_pairs && extensions.most_added > 1;
    next.base = needed ? here.base->project(own.column, extensions, context_, next.forms) : nullptr;
  }

  // The lowest cutoff among the rankings that an itemset below could enter. With a ranking for each item, those are the
  // rankings of the prefix's items, and of each extension whose count reaches its own cutoff.
  double lowest_cutoff(size_t depth, Span<Extension> extensions) {
    if (!goal_.per_item) return cutoffs->all().front();
    if (!depth) return 0;
    double lowest = INFINITY;
    for (size_t above = 1; above <= depth; ++above) lowest = std::min(lowest, cutoffs->of(stack_[above]->item));
    for (const Extension& extension : extensions) {
      const double cutoff = cutoffs->of(extension.item);
      if (extension.count >= cutoff) lowest = std::min(lowest, cutoff);
    }
    context_.meter.spend(extensions.size);
    return lowest;
  }

  // Enters the itemset in each ranking that it belongs to, and returns whether any took it.
  bool offer(const Extension& own) {
    bool taken = cutoffs->offer(own.item, own.count);
    if (!goal_.per_item) return taken;
    for (size_t above = 1; above <= depth_; ++above) taken |= cutoffs->offer(stack_[above]->item, own.count);
    return taken;
  }
};

}  // namespace ufpm
