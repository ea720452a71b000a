// Pattern growth: a depth-first search on a stack of its own, which can stop anywhere and resume from a list of items.
#pragma once

#include <cmath>
#include <memory>
#include <optional>

#include "best.hpp"
#include "found.hpp"
#include "root.hpp"

namespace ufpm {

// A prefix, and the items by which it is still to be extended.
using Child = std::pair<std::vector<int32_t>, Vec<int32_t>>;

class Search {
 public:
  Found found;
  double n_itemsets = 0;  // how many results `found` stands for
  double n_nodes = 0;     // and how many nodes, steps included
  std::optional<Best> best;

  explicit Search(const Root& root) : goal_(root.goal), context_(goal_, root.n_items) {
    require(root.base, "the root is not finished");
    Level& top = level(0);
    top.base = root.base, top.extensions.n_branches = root.extensions.n_branches;
    top.extensions.list.assign(root.extensions.list.begin(), root.extensions.list.end());
    forget_best();
  }

  Search(const Search&) = delete;

  uint64_t work() const { return context_.meter.work - work_before_; }

  // Starts the top-k thresholds afresh, and drops the bases that they have pruned.
  void forget_best() {
    if (!goal_.top_k) return;
    best.emplace(goal_.top_k, goal_.per_item ? context_.tallies.size() : 1, goal_.threshold);
    depth_ = 0;
  }

  // Extends the prefix by the items from `first` to `last`, until the budget is spent. Returns what is left, in order.
  std::vector<Child> grow(const std::vector<int32_t>& prefix, int32_t first, int32_t last, double budget) {
    found.resize(0), n_itemsets = n_nodes = 0;
    const bool reached = go_to(prefix, first, last);
    work_before_ = context_.meter.work;
    while (reached) {
      Level& here = *levels_[depth_];
      if (here.next >= here.stop) {
        if (depth_ == prefix.size()) break;
        leave();
      } else if (work() > budget) {
        return children(prefix.size());
      } else {
        visit(here, here.next++);
      }
    }
    return {};
  }

 private:
  friend class Estimator;
  static constexpr uint64_t kCostOfVisit = 16;

  // An itemset on the way down, and its conditional base.
  struct Level {
    int32_t item = -1, length = 0;
    double copies = 1;  // the itemsets that each node below stands for, by perfect extensions
    Vec<int32_t> perfect;
    Extensions extensions;
    size_t next = 0, stop = 0;     // the branches still to visit
    size_t before = 0, after = 0;  // the size of `found` around the itemset's own nodes, if they are only steps
    const Base* base = nullptr;    // null if no branch can be extended
    Forms forms;
  };
  enum class Step { subsumed, leaf, entered };

  Goal goal_;
  Context context_;
  std::vector<std::unique_ptr<Level>> levels_;
  size_t depth_ = 0;
  uint64_t work_before_ = 0;

  Level& level(size_t depth) {
    if (depth == levels_.size()) levels_.push_back(std::make_unique<Level>());
    return *levels_[depth];
  }

  // Keeps the bases that the last task shares with this one, and rebuilds the rest.
  bool go_to(const std::vector<int32_t>& prefix, int32_t first, int32_t last) {
    size_t shared = 0;
    while (shared < std::min(depth_, prefix.size()) && levels_[shared + 1]->item == prefix[shared]) ++shared;
    for (depth_ = shared; depth_ < prefix.size();) {
      Level& here = *levels_[depth_];
      aim(here, prefix[depth_], prefix[depth_]);
      if (here.next >= here.stop || enter(here, here.next) != Step::entered) return false;
    }
    aim(*levels_[depth_], first, last);
    return true;
  }

  static void aim(Level& here, int32_t first, int32_t last) {
    const Extension *begin = here.extensions.list.data(), *end = begin + here.extensions.n_branches;
    here.next = std::partition_point(begin, end, [&](const Extension& e) { return e.item < first; }) - begin;
    here.stop = std::partition_point(begin, end, [&](const Extension& e) { return e.item <= last; }) - begin;
  }

  std::vector<Child> children(size_t top) const {
    std::vector<Child> left;
    for (size_t depth = depth_ + 1; depth-- > top;) {
      const Level& here = *levels_[depth];
      if (here.next >= here.stop) continue;
      Child& child = left.emplace_back();
      for (size_t above = 1; above <= depth; ++above) child.first.push_back(levels_[above]->item);
      for (size_t i = here.next; i < here.stop; ++i) child.second.push_back(here.extensions.list[i].item);
    }
    return left;
  }

  void visit(Level& here, size_t branch) {
    const Extension own = here.extensions.list[branch];
    context_.meter.spend(kCostOfVisit);
    bool wanted = here.length + 1 >= goal_.min_len;
    if (best) {
      if (own.count < lowest_bar(depth_, here.extensions.list.data(), branch + 1)) return;
      wanted = wanted && offer(own);
    }
    Level& next = level(depth_ + 1);
    const Step step = enter(here, branch);
    if (goal_.kind == Kind::all) {
      // Single items always stay, since rules need their counts.
      if (step == Step::leaf && !wanted && here.length && next.perfect.empty()) return;
      found.add(here.length + 1, own.item, own.count, wanted ? kItemset : kStep);
      for (int32_t item : next.perfect) found.add(here.length + 2, item, own.count, kPerfect);
      n_nodes += next.copies, n_itemsets += next.copies - !wanted;
      next.after = 0;
      return;
    }
    wanted = next.length >= goal_.min_len && (goal_.kind == Kind::closed || next.extensions.list.empty());
    if (step == Step::subsumed || (step == Step::leaf && !wanted)) return;
    // The perfect extensions belong to the itemset itself, and to all below it.
    next.before = found.size();
    int32_t length = here.length;
    found.add(++length, own.item, own.count, kStep);
    for (int32_t item : next.perfect) found.add(++length, item, own.count, kStep);
    if (wanted) found.roles.back() = kItemset, ++n_itemsets;
    next.after = wanted ? 0 : found.size();
    n_nodes = double(found.size());
  }

  void leave() {
    const Level& here = *levels_[depth_--];
    if (here.after && here.after == found.size()) found.resize(here.before), n_nodes = double(here.before);
  }

  // Works out the level below a branch, and goes there if it has branches of its own.
  Step enter(Level& here, size_t branch) {
    const Extension own = here.extensions.list[branch];
    Level& next = level(depth_ + 1);
    Vec<Extension>& list = next.extensions.list;
    next.item = own.item, next.length = here.length + 1, next.copies = here.copies;
    next.perfect.clear(), list.clear();
    if (!here.base || own.column == kLeaf) return Step::leaf;
    const int64_t most_added = depth_ ? branch : own.item;
    if (next.length >= goal_.max_len || next.length + most_added < goal_.min_len) return Step::leaf;
    if (!most_added && !context_.whole_rows()) return Step::leaf;

    if (best && !best->per_item()) context_.threshold = best->bar(0);
    here.base->count(own.column, context_, list);
    if (best && best->per_item()) {
      const double bar = lowest_bar(depth_ + 1, list.data(), list.size());
      list.erase(std::remove_if(list.begin(), list.end(), [&](auto& e) { return e.count < bar; }), list.end());
    }
    size_t& n_branches = next.extensions.n_branches = list.size();
    if (context_.whole_rows()) {
      for (; n_branches && list[n_branches - 1].item > own.item; --n_branches)
        if (list[n_branches - 1].count == own.count) return Step::subsumed;
      set_aside_perfect(next, own.count);
      next.length += int32_t(next.perfect.size());
    } else if (goal_.precise && !best && next.length + 1 >= goal_.min_len &&
               list.size() <= size_t(goal_.max_len - next.length)) {  // no limit on length cuts through the copies
      set_aside_perfect(next, own.count);
      next.copies = std::ldexp(here.copies, int(next.perfect.size()));
    }
    if (!n_branches || next.length + int64_t(n_branches) < goal_.min_len) return Step::leaf;

    const bool extensible = context_.whole_rows() || (n_branches > 1 && next.length + 1 < goal_.max_len);
    next.base = extensible ? here.base->project(own.column, next.extensions, context_, next.forms) : nullptr;
    // If all the branches are frequent together, only the last can lead to a maximal itemset.
    const bool only_last = goal_.kind == Kind::maximal && next.base->weight_of_all >= context_.threshold;
    next.next = only_last ? n_branches - 1 : 0, next.stop = n_branches;
    ++depth_;
    return Step::entered;
  }

  static void set_aside_perfect(Level& next, double count) {
    Vec<Extension>& list = next.extensions.list;
    size_t n = 0;
    for (const Extension& extension : list) {
      if (extension.count == count)
        next.perfect.push_back(extension.item);
      else
        list[n++] = extension;
    }
    next.extensions.n_branches -= list.size() - n;
    list.resize(n);
  }

  // The least count that is of use to an item of the prefix, or to an extension that could still make its own top k.
  double lowest_bar(size_t depth, const Extension* extensions, size_t n) {
    if (!best->per_item()) return best->bar(0);
    if (!depth) return 0;
    double lowest = INFINITY;
    for (size_t above = 1; above <= depth; ++above) lowest = std::min(lowest, best->bar(levels_[above]->item));
    for (const Extension& e : Span<Extension>(extensions, n))
      if (e.count >= best->bar(e.item)) lowest = std::min(lowest, best->bar(e.item));
    context_.meter.spend(n);
    return lowest;
  }

  bool offer(const Extension& own) {
    bool taken = best->offer(own.item, own.count);
    if (best->per_item())
      for (size_t above = 1; above <= depth_; ++above) taken |= best->offer(levels_[above]->item, own.count);
    return taken;
  }
};

}  // namespace ufpm
