// The prefix tree of FP- and UF-growth, and its header table.
#pragma once

#include <cstring>

#include "common.hpp"

namespace ufpm {

// Items rise from the root. A path that shares nothing lies in consecutive nodes, and is read like a flat row.
struct Node {
  // Above 0: so many ancestors lie straight before this node. Below 0: the offset of the parent. 0: no parent.
  int32_t link;
  int32_t item;
  double probability;

  int32_t to_parent() const { return link > 0 ? -1 : link; }
};

// A node with all its ancestors, and the weight of the transactions that they stand for.
struct Path {
  const Node* last;
  double weight;

  // Visits the nodes from the last to the first, and returns their number.
  template <class Visit>
  size_t climb(Visit visit) const {
    size_t length = 0;
    for (const Node* node = last;; node += node->link) {
      const int32_t run = std::max(node->link, 0);
      length += run + 1;
      for (const Node* top = node - run; visit(*node), node != top;) --node;
      if (!node->link) return length;
    }
  }
};

// A node where transactions end, and their weight.
struct End {
  int64_t node;
  double weight;
};

class Tree {
 public:
  Vec<Node> nodes;
  Vec<End> ends;

  void clear() {
    nodes.clear(), ends.clear(), end_of_.clear();
    forks_.assign(64, kNone), n_forks_ = 0;
  }
  Tree() { clear(); }
  void reserve(size_t n_nodes) { nodes.reserve(n_nodes), end_of_.reserve(n_nodes); }

  // Nodes merge on equal item and probability.
  void add(const Node* path, size_t length, double weight) {
    int32_t at = kNone;
    for (const Node* stop = path + length; path != stop; ++path) {
      // The first child of a node usually follows it; only the others are in the hash table.
      if (size_t(at + 1) < nodes.size() && is_child(at + 1, at, *path)) {
        ++at;
        continue;
      }
      int32_t& fork = fork_of(at, *path);
      if (fork == kNone) {
        fork = int32_t(nodes.size());
        at = append(at, path, stop);
        if (++n_forks_ * 3 > forks_.size()) rehash();
        break;
      }
      at = fork;
    }
    if (end_of_[at] == kNone) end_of_[at] = int32_t(ends.size()), ends.push_back({at, 0});
    ends[end_of_[at]].weight += weight;
  }

 private:
  static constexpr int32_t kNone = -1;
  Vec<int32_t> end_of_, forks_;
  size_t n_forks_;

  int32_t parent_of(int32_t node) const { return nodes[node].link ? node + nodes[node].to_parent() : kNone; }
  bool is_child(int32_t node, int32_t parent, const Node& like) const {
    return nodes[node].item == like.item && nodes[node].probability == like.probability && parent_of(node) == parent;
  }

  int32_t& fork_of(int32_t parent, const Node& like) {
    uint64_t hash;
    std::memcpy(&hash, &like.probability, sizeof hash);
    hash = (hash + (uint64_t(parent) << 24) + like.item) * 0x9E3779B97F4A7C15;
    hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15 >> 32;
    for (;; ++hash) {
      int32_t& fork = forks_[hash & (forks_.size() - 1)];
      if (fork == kNone || is_child(fork, parent, like)) return fork;
    }
  }

  void rehash() {
    Vec<int32_t> old(forks_.size() * 4, kNone);
    old.swap(forks_);
    for (int32_t node : old)
      if (node != kNone) fork_of(parent_of(node), nodes[node]) = node;
  }

  int32_t append(int32_t parent, const Node* path, const Node* stop) {
    const size_t first = nodes.size(), length = stop - path;
    require(first + length <= INT32_MAX, "a tree has over 2**31 nodes; raise n_groups");
    nodes.resize(first + length);
    end_of_.resize(first + length, kNone);
    for (size_t i = 0; i < length; ++i) nodes[first + i] = {int32_t(i), path[i].item, path[i].probability};
    nodes[first].link = parent == kNone ? 0 : parent - int32_t(first);
    return int32_t(first + length - 1);
  }
};

// Two or more consecutive nodes that share nothing, and are not linked yet.
struct FlatRow {
  Node *first, *stop;
  double weight;
};

// For each item, the paths that make its conditional base.
class Header {
 public:
  Span<Path> operator[](size_t item) const { return {paths_.data() + starts_[item], stops_[item] - starts_[item]}; }

  // `most(item)` bounds the number of paths that the item will get.
  template <class Most>
  void reset(size_t n_items, Most most) {
    size_t *starts = room(starts_, n_items), *stops = room(stops_, n_items), total = 0;
    for (size_t item = 0; item < n_items; ++item) starts[item] = stops[item] = total, total += most(item);
    room(paths_, total);
  }
  void add(int32_t item, Path path) { paths_[stops_[item]++] = path; }

  // Gives each wanted item the paths above its nodes. `seen(node, weight)` hears the weight through each node.
  template <class Wanted, class Seen>
  void link_prefixes(Span<Node> nodes, Span<End> ends, Vec<double>& scratch, Wanted wanted, Seen seen) {
    double* through = room(scratch, nodes.size);
    std::fill_n(through, nodes.size, 0.0);
    for (const End& end : ends) through[end.node] += end.weight;
    for (size_t i = nodes.size; i--;) {
      const Node& node = nodes[i];
      seen(node, through[i]);
      if (!node.link) continue;
      through[i + node.to_parent()] += through[i];
      if (wanted(node.item)) add(node.item, {&node + node.to_parent(), through[i] * node.probability});
    }
  }

  // Like link_prefixes. Going across the rows, not along them, sorts each item's paths by length, so the processor
  // foresees where each loop over a path will end.
  void link_rows(FlatRow* rows, size_t n_rows) {
    for (size_t r = 0; r < n_rows; ++r) rows[r].first->link = 0;
    for (int32_t depth = 1; n_rows; ++depth) {
      size_t n_longer = 0;
      for (size_t r = 0; r < n_rows; ++r) {
        const FlatRow row = rows[r];
        Node* node = row.first + depth;
        node->link = depth;
        add(node->item, {node - 1, row.weight * node->probability});
        rows[n_longer] = row, n_longer += node + 1 != row.stop;
      }
      n_rows = n_longer;
    }
  }

  // Gives the path to each of its wanted items: closed and maximal itemsets depend on the rarer items too.
  template <class Wanted>
  void link_whole(Path path, Wanted wanted) {
    path.climb([&](const Node& node) {
      if (wanted(node.item)) add(node.item, path);
    });
  }

 private:
  Vec<Path> paths_;
  Vec<size_t> starts_, stops_;
};

// A finished tree with its header table and item counts. Threads share it.
struct IndexedTree {
  Vec<uint8_t> owned;  // whether the tree's group owns each item
  Header header;       // of those items, and of all the rows as one more column
  Sums counts;
  size_t n_nodes;
  bool whole_rows;
  double n_rows = 0, n_entries = 0;  // of the transactions that the tree stands for

  IndexedTree(Span<Node> nodes, Span<End> ends, Span<bool> owns, bool whole)
      : owned(owns.begin(), owns.end()), counts(owns.size), n_nodes(nodes.size), whole_rows(whole) {
    const size_t n_items = owned.size();
    Vec<size_t> sizes(n_items, 0);
    for (size_t i = 0; i < nodes.size; ++i) {
      const Node& node = nodes[i];
      require(size_t(node.item) < n_items && size_t(std::abs(int64_t(node.link))) <= i, "a node is out of range");
      if (!node.link) continue;
      const Node& parent = nodes[i + node.to_parent()];
      require(parent.item < node.item && (node.link < 0 || node.link == std::max(parent.link, 0) + 1), "a bad link");
      ++sizes[node.item];
    }
    for (const End& end : ends) require(size_t(end.node) < nodes.size, "an end is out of range");

    const auto tally = [&](const Node& node, double weight) {
      counts.add(node.item, weight * node.probability), n_entries += weight;
    };
    const auto is_owned = [&](int32_t item) { return owned[item]; };
    if (whole_rows) {
      for (const End& end : ends) Path{&nodes[end.node], 0}.climb([&](const Node& node) { tally(node, end.weight); });
      header.reset(n_items + 1,
                   [&](size_t item) { return item < n_items ? owned[item] * counts.terms(item) : ends.size; });
      for (const End& end : ends) header.link_whole({&nodes[end.node], end.weight}, is_owned);
    } else {
      Vec<double> scratch;
      header.reset(n_items + 1, [&](size_t item) { return item < n_items ? owned[item] * sizes[item] : ends.size; });
      header.link_prefixes(nodes, ends, scratch, is_owned, tally);
    }
    for (const End& end : ends) header.add(int32_t(n_items), {&nodes[end.node], end.weight}), n_rows += end.weight;
  }
};

}  // namespace ufpm
