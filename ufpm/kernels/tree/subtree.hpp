// The part of a precise tree that some whole rows run through.
//
// Closed and maximal itemsets need each item's rows whole, and climbing each row would read a shared node once for
// every row below it. Here it is read once in all.
#pragma once

#include "tree/tallies.hpp"

namespace ufpm {

class Subtree {
 public:
  void clear() {
    links_.assign(1, {kRoot, 0});
    ends_.clear();
  }

  // The rows must end in the tree.
  void add(Span<Node> tree, Span<Path> rows, Meter& meter) {
    constexpr size_t kCostOfNode = 4;  // in nodes read: it is taken, counted and projected
    if (places_.size() < tree.size) places_.resize(tree.size, kRoot);
    taken_.clear();
    for (const Path& row : rows) ends_.push_back({take_path(tree, row.last - tree.data), row.weight});
    for (int32_t node : taken_) places_[node] = kRoot;
    meter.spend(kCostOfNode * (taken_.size() + rows.size));
  }

  // Adds the rows that hold each item to its tally.
  void tally(Tally* tallies) {
    through_.assign(links_.size(), {0, 0});
    for (const RowEnd& end : ends_) through_[end.place].add(end.weight);
    for (size_t place = links_.size() - 1; place != kRoot; --place) {
      const Link link = links_[place];
      tallies[link.item].add(through_[place]);
      through_[link.parent].add(through_[place]);
    }
  }

  // Gives `take` each row's weight and value. A value starts as `empty`, and goes through `extend` for each item.
  template <class Value, class Extend, class Take>
  void fold(Value empty, Vec<Value>& scratch, Extend extend, Take take) const {
    Value* values = room(scratch, links_.size());
    values[kRoot] = empty;
    for (size_t place = kRoot + 1; place < links_.size(); ++place) {
      const Link link = links_[place];
      values[place] = extend(values[link.parent], link.item);
    }
    for (const RowEnd& end : ends_) take(values[end.place], end.weight);
  }

 private:
  static constexpr int32_t kRoot = 0;

  struct Link {
    int32_t parent;
    int32_t item;
  };
  struct RowEnd {
    int32_t place;
    double weight;
  };
  Vec<Link> links_;  // a parent comes before its children
  Vec<RowEnd> ends_;
  Vec<int32_t> places_;  // of each node of the tree among the links, if it was taken; all kRoot between uses
  Vec<int32_t> taken_;
  Vec<Tally> through_;

  // Takes the nodes that no earlier row has passed, and returns the place of the last.
  int32_t take_path(Span<Node> tree, int64_t last) {
    const size_t n_before = taken_.size();
    int32_t parent = kRoot;
    for (int64_t node = last;; node += tree[node].to_parent()) {
      parent = places_[node];
      if (parent != kRoot) break;
      taken_.push_back(int32_t(node));
      if (!tree[node].link) break;
    }
    require(links_.size() + taken_.size() - n_before <= INT32_MAX, "a base has over 2**31 nodes; raise n_groups");
    for (size_t i = taken_.size(); i-- > n_before;) {
      const int32_t node = taken_[i];
      places_[node] = int32_t(links_.size());
      links_.push_back({parent, tree[node].item});
      parent = places_[node];
    }
    return parent;
  }
};

}  // namespace ufpm
