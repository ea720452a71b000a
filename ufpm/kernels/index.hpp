// A finished tree with its header table and item counts. Threads share it.
#pragma once

#include "header.hpp"

namespace ufpm {

// Like a Span<Path>: the paths above nodes of one transaction that follow their parent. In a tree that shares little,
// nearly all nodes are such, and their numbers take a quarter of the memory.
struct LonePaths {
  const Node* nodes;
  const int32_t* numbers;
  size_t size;

  Path operator[](size_t i) const { return {nodes + numbers[i] - 1, nodes[numbers[i]].probability}; }
};
inline const Node* last_node(LonePaths paths, size_t i) { return paths.nodes + paths.numbers[i]; }

// Like a Span<Path>: whole transactions.
struct EndPaths {
  const Node* nodes;
  const End* ends;
  size_t size;

  Path operator[](size_t i) const { return {nodes + ends[i].node, ends[i].weight}; }
};
inline const Node* last_node(EndPaths paths, size_t i) { return paths[i].last; }

class IndexedTree {
 public:
  const EndPaths rows;
  const size_t n_nodes;
  const bool whole_rows;
  Vec<uint8_t> owned;  // whether the tree's group owns each item; only those get paths
  Sums counts;
  double n_rows = 0, n_entries = 0;  // of the transactions that the tree stands for

  IndexedTree(Span<Node> nodes, Span<End> ends, Span<bool> owns, bool whole)
      : rows{nodes.data, ends.data, ends.size},
        n_nodes(nodes.size),
        whole_rows(whole),
        owned(owns.begin(), owns.end()),
        counts(owns.size) {
    check(nodes, ends);
    for (const End& end : ends) n_rows += end.weight;
    whole_rows ? link_whole_rows() : link_prefixes(nodes, ends);
  }

  // Calls `visit` on the lists of paths that make the item's base.
  template <class Visit>
  void each_list(int32_t item, Visit visit) const {
    visit(header_[item]);
    if (!whole_rows) visit(LonePaths{rows.nodes, lone_[item].data, lone_[item].size});
  }

 private:
  Header header_;
  Lists<int32_t> lone_;

  void check(Span<Node> nodes, Span<End> ends) const {
    require(nodes.size <= INT32_MAX, "too many nodes");
    for (size_t i = 0; i < nodes.size; ++i) {
      const Node& node = nodes[i];
      require(size_t(node.item) < owned.size() && size_t(std::abs(int64_t(node.link))) <= i, "a node is out of range");
      if (!node.link) continue;
      const Node& parent = nodes[i + node.to_parent()];
      require(parent.item < node.item && (node.link < 0 || node.link == std::max(parent.link, 0) + 1), "a bad link");
    }
    for (const End& end : ends) require(size_t(end.node) < nodes.size, "an end is out of range");
  }

  void tally(const Node& node, double weight) { counts.add(node.item, weight * node.probability), n_entries += weight; }

  void link_whole_rows() {
    for (size_t r = 0; r < rows.size; ++r) rows[r].climb([&](const Node& node) { tally(node, rows[r].weight); });
    header_.reset(owned.size(), [&](size_t item) { return owned[item] * counts.terms(item); });
    for (size_t r = 0; r < rows.size; ++r) header_.link_whole(rows[r], [&](int32_t item) { return owned[item]; });
  }

  void link_prefixes(Span<Node> nodes, Span<End> ends) {
    const auto is_lone = [](const Node& node, double weight) { return (node.link > 0) & (weight == 1); };
    Vec<double> through(nodes.size);
    Vec<size_t> n_lone(owned.size(), 0);
    weigh_nodes(nodes, ends, through.data(), [&](const Node& node, double weight) {
      tally(node, weight), n_lone[node.item] += is_lone(node, weight);
    });
    header_.reset(owned.size(), [&](size_t item) { return owned[item] * (counts.terms(item) - n_lone[item]); });
    lone_.reset(owned.size(), [&](size_t item) { return owned[item] * n_lone[item]; });
    for (size_t i = 0; i < nodes.size; ++i) {
      if (!owned[nodes[i].item]) continue;
      if (is_lone(nodes[i], through[i]))
        lone_.add(nodes[i].item, int32_t(i));
      else
        header_.link_prefix(nodes[i], through[i]);
    }
  }
};

}  // namespace ufpm
