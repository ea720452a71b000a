// The reasons not to follow a branch, one in each method. Search::enter applies them in turn.
//
// `next` is the prefix that a branch leads to, and `own` that branch's extension.
#pragma once

#include <cmath>

#include "search/prefix.hpp"
#include "search/root.hpp"

namespace ufpm {

class Pruning {
 public:
  Pruning(const Root& root, const Context& context)
      : goal_(root.goal), exclusions_(root.exclusions), context_(context) {}

  // Lengths.

  // `n_before` bounds the branches that `next` can have.
  bool length_ends_branch(const Prefix& next, int64_t n_before) const {
    if (next.length >= goal_.max_len || next.length + n_before < goal_.min_len) return true;
    return n_before == 0 && !context_.whole_rows;
  }

  bool stays_too_short(const Prefix& next) const { return longest_below(next) < goal_.min_len; }

  // Constraints on items.

  // The items of any_of come last in the F-list, and an itemset starts with its latest item.
  bool lacks_any_of(const Prefix& here, const Extension& own) const {
    return here.length == 0 && own.item < goal_.any_of_from;
  }

  // Drops the extensions that may not join the item. A base keeps only the extensions, so they stay out below.
  void drop_rivals(int32_t item, Vec<Extension>& list) const {
    if (!exclusions_.has_rivals(item)) return;
    drop_if(list, [&](const Extension& extension) { return exclusions_.are_rivals(item, extension.item); });
  }

  // Whether the constraints let the item join every itemset below `next`.
  bool may_join_all(int32_t item, const Prefix& next) const {
    if (!exclusions_.has_rivals(item)) return true;
    const Span<Extension> branches = next.extensions.branches();
    const auto is_rival = [&](const Extension& branch) { return exclusions_.are_rivals(item, branch.item); };
    return std::none_of(branches.begin(), branches.end(), is_rival);
  }

  // Perfect extensions: items that are in all the rows of a prefix, and so change no count below it.

  // For all itemsets: the search leaves them out, and each itemset below stands for a copy with each set of them.
  void set_aside_for_copies(const Prefix& here, const Extension& own, Prefix& next) const {
    if (!context_.traits.precise || !context_.traits.every_row_shows || goal_.top_k || goal_.spelled_out) return;
    const bool lengths_cut_copies = next.length + 1 < goal_.min_len || longest_below(next) > goal_.max_len;
    if (lengths_cut_copies) return;
    set_aside_perfect(here, own, next);
    if (!next.perfect.empty()) next.copies = std::ldexp(here.copies, int(next.perfect.size()));
  }

  // For closed and maximal itemsets: nothing below is one if a rarer item could join it at no loss.
  bool is_subsumed(const Prefix& here, const Extension& own, const Prefix& next) const {
    if (longest_below(next) >= goal_.max_len) return false;
    for (const Extension& rarer : next.extensions.rarer())
      if (is_perfect(here, own, rarer) && may_join_all(rarer.item, next)) return true;
    return false;
  }

  // For closed and maximal itemsets: whether any rarer item may join any itemset below `next`, and its rows tell
  // exactly whether that changes the count. `n_before` bounds the branches that `next` can have.
  bool rarer_may_join(const Prefix& next, int64_t n_before) const {
    return context_.whole_rows && context_.traits.every_row_shows && goal_.exclusive.empty() &&
           next.length + n_before < goal_.max_len;
  }

  // For closed and maximal itemsets: all those below hold the perfect extensions, so the prefix takes them in.
  void absorb_perfect(const Prefix& here, const Extension& own, Prefix& next) const {
    if (longest_below(next) > goal_.max_len) return;
    set_aside_perfect(here, own, next);
    next.length += int32_t(next.perfect.size());
    for (int32_t item : next.perfect)
      drop_rivals(item, next.extensions.list);  // only rarer items can be its rivals here
  }

  // Kinds.

  // Whether `next` itself is closed or maximal, once it has been entered.
  bool is_of_kind(const Extension& own, const Prefix& next) const {
    const Vec<Extension>& list = next.extensions.list;
    if (list.empty() || next.length == goal_.max_len) return true;
    if (goal_.kind == Kind::maximal) return false;
    const double least = goal_.least_to_reach(own.count);
    return std::none_of(list.begin(), list.end(), [&](const Extension& extension) { return extension.count >= least; });
  }

  // If all the branches make one allowed, frequent itemset, only the last can lead to a maximal one.
  bool only_last_can_be_maximal(const Prefix& next) const {
    if (goal_.kind != Kind::maximal || longest_below(next) > goal_.max_len) return false;
    if (!next.base || next.base->weight_of_all < context_.threshold) return false;
    const Span<Extension> branches = next.extensions.branches();
    const auto may_join = [&](const Extension& branch) { return may_join_all(branch.item, next); };
    return std::all_of(branches.begin(), branches.end(), may_join);
  }

 private:
  const Goal& goal_;
  const Exclusions& exclusions_;
  const Context& context_;

  static int64_t longest_below(const Prefix& next) { return next.length + int64_t(next.extensions.n_branches); }

  // Equal counts do not prove it if some row is too light to show in them. Such a row may make up a whole count further
  // down, so then the base is asked about the rows themselves.
  bool is_perfect(const Prefix& here, const Extension& own, const Extension& extension) const {
    if (extension.count < goal_.least_to_reach(own.count)) return false;
    return context_.traits.every_row_shows || here.base->in_every_row(own.column, extension, context_);
  }

  // Moves to `next.perfect` the perfect branches that have no rival among the other branches.
  void set_aside_perfect(const Prefix& here, const Extension& own, Prefix& next) const {
    for (const Extension& branch : next.extensions.branches())
      if (is_perfect(here, own, branch) && may_join_all(branch.item, next)) next.perfect.push_back(branch.item);
    if (next.perfect.empty()) return;

    Vec<Extension>& list = next.extensions.list;
    size_t n_kept = 0;
    size_t n_moved = 0;
    for (const Extension& extension : list) {
      if (n_moved < next.perfect.size() && extension.item == next.perfect[n_moved]) {
        ++n_moved;
      } else {
        list[n_kept] = extension;
        ++n_kept;
      }
    }
    list.resize(n_kept);
    next.extensions.n_branches -= n_moved;
  }
};

}  // namespace ufpm
