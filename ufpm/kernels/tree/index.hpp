// A finished tree with its header table and item counts. Threads share it.
#pragma once

#include <cmath>

#include "tree/header.hpp"
#include "tree/totals.hpp"

namespace ufpm {

// A node is unshared if it has the weight 1 and lies just after its parent. The path above it then follows from its
// number, which takes a quarter of a Path's memory. In a tree that merges little, nearly all nodes are unshared.
// This reads like a Span<Path>.
struct UnsharedPaths {
  const Node* nodes;
  const int32_t* numbers;
  size_t size;

  Path operator[](size_t i) const {
    const Node* own = nodes + numbers[i];
    return {own - 1, own->probability};
  }
};
inline const Node* last_node(UnsharedPaths paths, size_t i) { return paths.nodes + paths.numbers[i]; }

// A tree's whole transactions. This reads like a Span<Path>.
struct EndPaths {
  const Node* nodes;
  const End* ends;
  size_t size;

  Path operator[](size_t i) const { return {nodes + ends[i].node, ends[i].weight}; }
};
inline const Node* last_node(EndPaths paths, size_t i) { return paths[i].last; }

// The items are counted on construction. The header table is made only if the search is to read the tree in place.
// Only the group's items get paths in it.
class IndexedTree : public Totals {
 public:
  const Span<Node> nodes;
  const EndPaths rows;
  const bool whole_rows;

  IndexedTree(Span<Node> all_nodes, Span<End> ends, Span<bool> group, bool whole)
      : Totals(group), nodes(all_nodes), rows{nodes.data, ends.data, ends.size}, whole_rows(whole) {
    check(ends);
    for (const End& end : ends) add_row(end.weight);
    if (whole_rows) {
      count_along_rows();
    } else {
      count_nodes(ends);
    }
  }

  // The entries of the rows that went into the tree. A whole weight is taken for that many rows. Other weights do not
  // tell how many rows were merged, so each distinct row then counts once.
  double n_entries() const { return whole_weights ? weight_of_entries : n_entries_of_distinct_rows(); }

  double n_entries_of_distinct_rows() const {
    size_t n = 0;
    for (size_t r = 0; r < rows.size; ++r) n += rows[r].climb([](const Node&) {});
    return double(n);
  }

  void make_header() {
    if (has_header_) return;
    has_header_ = true;
    if (whole_rows) {
      link_whole_rows();
    } else {
      link_prefixes();
    }
    drop_weights_of_nodes();
  }

  void drop_weights_of_nodes() { Vec<double>().swap(through_); }

  Span<Path> whole_rows_with(int32_t item) const { return header_[item]; }

  // Calls `visit` on the lists of paths that make the item's base.
  template <class Visit>
  void each_list(int32_t item, Visit visit) const {
    visit(header_[item]);
    if (!whole_rows) visit(UnsharedPaths{rows.nodes, unshared_[item].data, unshared_[item].size});
  }

 private:
  bool has_header_ = false;
  Header header_;
  Lists<int32_t> unshared_;
  Vec<size_t> n_unshared_;
  Vec<double> through_;  // the weight of each node, until the header is made

  void check(Span<End> ends) const {
    require(nodes.size <= INT32_MAX, "too many nodes");
    for (size_t i = 0; i < nodes.size; ++i) {
      const Node& node = nodes[i];
      const size_t reach = std::abs(int64_t(node.link));
      require(size_t(node.item) < in_group.size() && reach <= i, "a node is out of range");
      if (!node.link) continue;
      const Node& parent = nodes[i + node.to_parent()];
      const bool run_goes_on = node.link == std::max(parent.link, 0) + 1;
      require(parent.item < node.item && (node.link < 0 || run_goes_on), "a bad link");
    }
    for (const End& end : ends) require(size_t(end.node) < nodes.size, "an end is out of range");
  }

  void tally(const Node& node, double weight) {
    counts.add(node.item, weight * node.probability);
    weight_of_entries += weight;
  }

  // `&` does not branch, as `&&` would.
  static bool is_unshared(const Node& node, double weight) { return (node.link > 0) & (weight == 1); }

  void count_along_rows() {
    for (size_t r = 0; r < rows.size; ++r) rows[r].climb([&](const Node& node) { tally(node, rows[r].weight); });
  }

  void count_nodes(Span<End> ends) {
    through_.resize(nodes.size);
    n_unshared_.assign(in_group.size(), 0);
    const bool may_drift = ends.size > kSumRun && !(whole_weights && total_weight <= kLargestExactSum);
    Vec<double> excess(may_drift ? nodes.size : 0, 0.0);
    weigh_nodes(nodes, ends, through_.data(), may_drift ? excess.data() : nullptr,
                [&](const Node& node, double weight) {
                  tally(node, weight);
                  n_unshared_[node.item] += one_if(is_unshared(node, weight));
                });
  }

  void link_whole_rows() {
    header_.reset(in_group.size(), [&](size_t item) { return in_group[item] ? counts.terms(item) : 0; });
    for (size_t r = 0; r < rows.size; ++r) header_.link_whole(rows[r], [&](int32_t item) { return in_group[item]; });
  }

  void link_prefixes() {
    require(through_.size() == nodes.size, "a tree of another search");
    const size_t n_items = in_group.size();
    header_.reset(n_items, [&](size_t item) { return in_group[item] ? counts.terms(item) - n_unshared_[item] : 0; });
    unshared_.reset(n_items, [&](size_t item) { return in_group[item] ? n_unshared_[item] : 0; });
    const Span<double> weights(through_);
    const Span<Node> all = nodes;  // as locals, these stay in registers
    for (size_t i = 0; i < all.size; ++i) {
      const Node& node = all[i];
      if (!in_group[node.item]) continue;
      if (is_unshared(node, weights[i])) {
        unshared_.add(node.item, int32_t(i));
      } else {
        header_.link_prefix(node, weights[i]);
      }
    }
  }
};

}  // namespace ufpm
