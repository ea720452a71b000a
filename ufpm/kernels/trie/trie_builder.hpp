// Makes a trie of itemsets that come as rows, in any order.
#pragma once

#include "common/rows.hpp"
#include "tree/tree.hpp"
#include "trie/edges.hpp"

namespace ufpm {

struct BuiltTrie {
  Vec<int32_t> lengths;
  Vec<int32_t> items;
  Vec<int64_t> nodes_of_rows;
};

class TrieBuilder {
 public:
  explicit TrieBuilder(const Rows& rows) : last_nodes_(rows.size()) {
    Vec<Node> path;
    for (size_t row = 0; row < rows.size(); ++row) {
      path.clear();
      // Backwards, since most rows rise and a trie's paths fall.
      for (int64_t entry = rows.starts[row + 1]; entry-- > rows.starts[row];) path.push_back({0, rows.items[entry], 1});
      require(!path.empty(), "an itemset is empty");
      if (!std::is_sorted(path.begin(), path.end(), falls)) std::sort(path.begin(), path.end(), falls);
      last_nodes_[row] = tree_.add_path(path.data(), path.size());
      meter_.spend(path.size());
    }
  }

  // The tree's nodes in depth-first order, where items rise among siblings.
  BuiltTrie in_order() {
    const size_t n_nodes = tree_.nodes.size();
    const Edges edges = edges_of_tree();
    BuiltTrie trie{Vec<int32_t>(n_nodes), Vec<int32_t>(n_nodes), Vec<int64_t>(last_nodes_.size())};
    Vec<int32_t> places(n_nodes);
    std::vector<Span<Edges::Edge>> unvisited{edges.of(Edges::kRoot)};  // at each depth
    int32_t place = 0;
    while (!unvisited.empty()) {
      Span<Edges::Edge>& siblings = unvisited.back();
      if (siblings.size == 0) {
        unvisited.pop_back();
        continue;
      }
      const Edges::Edge edge = siblings[0];
      siblings = {siblings.data + 1, siblings.size - 1};
      trie.lengths[place] = int32_t(unvisited.size());
      trie.items[place] = edge.item;
      places[edge.node] = place;
      ++place;
      unvisited.push_back(edges.of(edge.node));
      meter_.spend(1);
    }
    for (size_t row = 0; row < last_nodes_.size(); ++row) trie.nodes_of_rows[row] = places[last_nodes_[row]];
    return trie;
  }

 private:
  Tree tree_;
  Vec<int32_t> last_nodes_;  // of each row, in the tree
  Meter meter_;

  static constexpr auto falls = [](const Node& a, const Node& b) { return a.item > b.item; };

  Edges edges_of_tree() const {
    Vec<int32_t> parents(tree_.nodes.size());
    Vec<int32_t> items(tree_.nodes.size());
    for (int32_t node = 0; node < int32_t(parents.size()); ++node) {
      parents[node] = tree_.parent_of(node);
      items[node] = tree_.nodes[node].item;
    }
    return {parents, items};
  }
};

}  // namespace ufpm
