// Header tables: for each item, the paths that make its conditional base.
#pragma once

#include "tree/tree.hpp"

namespace ufpm {

// One list for each item, all in one block of memory.
template <class T>
class Lists {
 public:
  Span<T> operator[](size_t item) const { return {values_.data() + starts_[item], stops_[item] - starts_[item]}; }

  // `most(item)` bounds the number of values that the item will get.
  template <class Most>
  void reset(size_t n_items, Most most) {
    size_t* starts = room(starts_, n_items);
    size_t* stops = room(stops_, n_items);
    size_t total = 0;
    for (size_t item = 0; item < n_items; ++item) {
      starts[item] = total;
      stops[item] = total;
      total += most(item);
    }
    room(values_, total);
  }
  void add(int32_t item, T value) {
    constexpr int kLinesAhead = 2;  // the processor cannot prefetch for so many lists by itself
    size_t& stop = stops_[item];
    T* place = &values_[stop];
    ++stop;
    *place = value;
    prefetch(place, kLinesAhead);
  }

 private:
  Vec<T> values_;
  Vec<size_t> starts_;
  Vec<size_t> stops_;
};

// Calls `visit(node, weight)` with the weight of the transactions through each node, children first.
// `through` is scratch memory. For compensated sums `excess` has a zero for each node, and otherwise it is null.
template <class Visit>
void weigh_nodes(Span<Node> nodes, Span<End> ends, double* through, double* excess, Visit visit) {
  std::fill_n(through, nodes.size, 0.0);
  for (const End& end : ends) through[end.node] += end.weight;
  for (size_t i = nodes.size; i--;) {
    visit(nodes[i], through[i]);
    if (!nodes[i].link) continue;
    const size_t parent = i + nodes[i].to_parent();
    if (excess) {
      add_compensated(through[i], through[parent], excess[parent]);
    } else {
      through[parent] += through[i];
    }
  }
}

// Two or more consecutive nodes that share nothing, and are not linked yet.
struct FlatRow {
  Node* first;
  Node* stop;
  double weight;
};

class Header : public Lists<Path> {
 public:
  // Gives the node's item the path above it.
  void link_prefix(const Node& node, double weight) {
    if (node.link) add(node.item, {&node + node.to_parent(), weight * node.probability});
  }

  // Gives each node of the flat rows the path above it, if that has at least `shortest` nodes. It takes the second node
  // of every row, then the third, and so on. That leaves each item's paths sorted by length, so that the processor can
  // predict where each loop over a path will end.
  void link_rows(FlatRow* rows, size_t n_rows, int32_t shortest) {
    for (size_t r = 0; r < n_rows; ++r) rows[r].first->link = 0;
    for (int32_t depth = 1; n_rows; ++depth) {
      size_t n_longer = 0;
      for (size_t r = 0; r < n_rows; ++r) {
        FlatRow row = rows[r];
        Node* node = row.first + depth;
        node->link = depth;
        if (depth >= shortest) add(node->item, {node - 1, row.weight * node->probability});
        rows[n_longer] = row;
        n_longer += one_if(node + 1 != row.stop);
      }
      n_rows = n_longer;
    }
  }

  // Gives the path to each of its wanted items, and returns their number. Closed and maximal itemsets depend on the
  // rarer items too.
  template <class Wanted>
  size_t link_whole(Path path, Wanted wanted) {
    size_t n_wanted = 0;
    path.climb([&](const Node& node) {
      if (!wanted(node.item)) return;
      add(node.item, path);
      ++n_wanted;
    });
    return n_wanted;
  }
};

}  // namespace ufpm
