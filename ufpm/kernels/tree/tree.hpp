// The prefix tree of FP- and UF-growth.
#pragma once

#include <cstring>

#include "common/common.hpp"

namespace ufpm {

// Items rise from the root. A path that shares nothing lies in consecutive nodes, and is read like a flat row.
struct Node {
  // The way to the parent. If it is n > 0, the n nodes just before this one are its nearest ancestors. If it is
  // negative, it is the parent's offset from this node. If it is 0, there is no parent.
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
      const Node* top = node - run;
      while (true) {
        visit(*node);
        if (node == top) break;
        --node;
      }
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
  static constexpr int32_t kNone = -1;
  Vec<Node> nodes;
  Vec<End> ends;

  Tree() { clear(); }

  void clear() {
    nodes.clear();
    ends.clear();
    end_of_.clear();
    excess_.clear();
    forks_.assign(kFirstSlots, kNone);
    n_forks_ = 0;
  }

  void reserve(size_t n_nodes, size_t n_ends) {
    nodes.reserve(n_nodes);
    end_of_.reserve(n_nodes);
    ends.reserve(n_ends);
  }

  void add(const Node* path, size_t length, double weight) { end_at(add_path(path, length), weight); }

  void end_at(int32_t node, double weight) {
    const size_t end = end_of(node);
    ends[end].weight += weight;
  }

  // As `add`, but with a compensated sum, since the rounding of many fractional weights on one path would build up.
  void add_without_drift(const Node* path, size_t length, double weight) {
    const size_t end = end_of(add_path(path, length));
    if (end >= excess_.size()) excess_.resize(ends.size(), 0.0);
    add_compensated(weight, ends[end].weight, excess_[end]);
  }

  // Adds a path of its own, without looking for nodes to share.
  void add_apart(const Node* path, size_t length, double weight) {
    const int32_t last = append(kNone, path, path + length);
    end_of_[last] = int32_t(ends.size());
    ends.push_back({last, weight});
  }

  // Adds only the nodes, and returns the last. Nodes merge on equal item and probability.
  int32_t add_path(const Node* path, size_t length, int32_t below = kNone) {
    int32_t at = below;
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
        ++n_forks_;
        if (n_forks_ * kSlotsPerFork > forks_.size()) rehash();
        break;
      }
      at = fork;
    }
    return at;
  }

  int32_t parent_of(int32_t node) const { return nodes[node].link ? node + nodes[node].to_parent() : kNone; }

 private:
  static constexpr size_t kFirstSlots = 64;   // few, since the search clears a tree for each small base
  static constexpr size_t kSlotsPerFork = 3;  // at least, which keeps probes short
  static constexpr size_t kGrowth = 4;        // a power of 2, and large because rehashing misses the cache
  Vec<int32_t> end_of_;                       // each node's place in `ends`, or kNone
  Vec<int32_t> forks_;                        // a hash table of the nodes that do not follow their parent
  size_t n_forks_;
  Vec<double> excess_;  // what rounding has added to the weight of each end

  // Returns the node's place in `ends`.
  size_t end_of(int32_t at) {
    int32_t& end = end_of_[at];
    if (end == kNone) {
      end = int32_t(ends.size());
      ends.push_back({at, 0});
    }
    return end;
  }

  bool is_child(int32_t node, int32_t parent, const Node& like) const {
    return nodes[node].item == like.item && nodes[node].probability == like.probability && parent_of(node) == parent;
  }

  static uint64_t hash_of(int32_t parent, const Node& like) {
    constexpr int kItemBits = 24;  // larger items are safe, and only collide more often
    uint64_t hash;
    std::memcpy(&hash, &like.probability, sizeof hash);
    hash += (uint64_t(parent) << kItemBits) + like.item;
    hash *= kGoldenRatio;
    hash ^= hash >> 32;
    hash *= kGoldenRatio;
    return hash >> 32;
  }

  // The slot that holds such a child of the parent, or the empty one where it belongs.
  int32_t& fork_of(int32_t parent, const Node& like) {
    for (uint64_t hash = hash_of(parent, like);; ++hash) {
      int32_t& fork = forks_[hash & (forks_.size() - 1)];
      if (fork == kNone || is_child(fork, parent, like)) return fork;
    }
  }

  void rehash() {
    Vec<int32_t> old(forks_.size() * kGrowth, kNone);
    old.swap(forks_);
    for (int32_t node : old)
      if (node != kNone) fork_of(parent_of(node), nodes[node]) = node;
  }

  int32_t append(int32_t parent, const Node* path, const Node* stop) {
    const size_t first = nodes.size();
    const size_t length = stop - path;
    require(first + length <= INT32_MAX, "a tree has over 2**31 nodes; raise n_groups");
    nodes.resize(first + length);
    end_of_.resize(first + length, kNone);
    for (size_t i = 0; i < length; ++i) nodes[first + i] = {int32_t(i), path[i].item, path[i].probability};
    nodes[first].link = parent == kNone ? 0 : parent - int32_t(first);
    return int32_t(first + length - 1);
  }
};

}  // namespace ufpm
