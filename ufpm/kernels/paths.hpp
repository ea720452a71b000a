// Any data: paths of nodes, merged into a tree where they share prefixes and left as flat rows where they do not.
#pragma once

#include <numeric>

#include "base.hpp"
#include "dense.hpp"
#include "masks.hpp"

namespace ufpm {

class PathBase final : public Base {
 public:
  // The base of the empty prefix. Each item is its own column.
  void adopt(const std::vector<const IndexedTree*>& trees, size_t n_items, bool prefixes_repeat) {
    trees_ = trees;
    items_.resize(n_items);
    std::iota(items_.begin(), items_.end(), 0);
    prefixes_repeat_ = prefixes_repeat;
  }

  void count(int32_t column, Context& context, Vec<Extension>& out) const override {
    const size_t width = context.whole_rows() ? items_.size() : column, n_rows = n_paths(column);
    Tally* fresh = context.tallies.data();
    const Tally* tallies = has_pairs_ ? pairs_.data() + pairs_before(column) : fresh;
    int32_t *columns = room(context.indices, 2 * (width + 1)), *touched = columns + width + 1, *stop = touched;
    size_t n = 0;
    const double least = context.threshold;
    const auto keep_if_frequent = [&](int32_t j) { columns[n] = j, n += (tallies[j].count >= least) & (j != column); };

    const bool few_rows = !has_pairs_ && width > 32 * n_rows && n_rows <= kSumRun;
    if (few_rows) {  // looking at every column would cost more than counting
      each_path(column, context, [&stop, fresh](Path path) {
        return path.climb([&](const Node& node) {
          *stop = node.item, stop += fresh[node.item].n_rows == 0;
          fresh[node.item].add(path.weight * node.probability);
        });
      });
      std::for_each(touched, stop, keep_if_frequent);
      std::sort(columns, columns + n);
    } else {
      if (!has_pairs_) tally_items(column, width, context);
      for (int32_t j = 0; j < int32_t(width); ++j) keep_if_frequent(j);
      context.meter.spend(width);
    }

    out.resize(n);
    for (size_t i = 0; i < n; ++i)
      out[i] = {tallies[columns[i]].count, columns[i], items_[columns[i]], size_t(tallies[columns[i]].n_rows)};
    if (few_rows)
      std::for_each(touched, stop, [&](int32_t j) { fresh[j] = {0, 0}; });
    else if (!has_pairs_)
      std::fill_n(fresh, width, Tally{0, 0});
  }

  Base* project(int32_t column, Extensions& kept, Context& context, Forms& forms) const override;

 private:
  std::vector<const IndexedTree*> trees_;  // in place of the header, at the root
  Vec<int32_t> items_;
  bool prefixes_repeat_ = false, has_pairs_ = false;
  Header header_;
  Tree tree_;
  Vec<Node> nodes_;
  Vec<FlatRow> rows_;
  Vec<Tally> pairs_;

  template <class Visit>
  void each_list(int32_t column, Visit visit) const {
    if (trees_.empty()) visit(header_[column]);
    for (const IndexedTree* tree : trees_) tree->each_list(column, visit);
  }

  size_t n_paths(int32_t column) const {
    size_t n = 0;
    each_list(column, [&](auto paths) { n += paths.size; });
    return n;
  }

  // `visit` returns the path's length. `after_run` is called after each run of up to kSumRun paths.
  template <class Visit, class AfterRun = void (*)()>
  void each_path(int32_t column, Context& context, Visit visit, AfterRun after_run = [] {}) const {
    each_list(column, [&](auto paths) {
      for (size_t first = 0; first < paths.size; first += kSumRun) {
        context.meter.spend(visit_paths(paths, first, kSumRun, visit));
        after_run();
      }
    });
  }

  void tally_items(int32_t column, size_t width, Context& context) const {
    const auto add = [tallies = context.tallies.data()](Path path) {
      return path.climb([&](const Node& node) { tallies[node.item].add(path.weight * node.probability); });
    };
    context.carry.start(context.tallies.data(), width, n_paths(column));
    each_path(column, context, add, [&] { context.carry.after_run(); });
    context.carry.finish();
  }

  Base* to_dense(int32_t column, Extensions& kept, Context& context, DenseBase& dense) const {
    dense.start(n_paths(column), kept.list.size());
    size_t first_row = 0;
    each_list(column, [&](auto paths) {
      dense.write(paths, first_row, context.renamed.data(), context.meter), first_row += paths.size;
    });
    dense.finish(kept, context);
    return &dense;
  }

  Base* to_masks(int32_t column, Extensions& kept, Context& context, MaskBase& masks) const {
    masks.start(n_paths(column));
    each_list(column, [&](auto paths) { masks.write(paths, context.renamed.data(), context.meter); });
    masks.finish(kept, context);
    return &masks;
  }

  void start(const Extensions& kept) {
    items_.resize(kept.list.size());
    for (size_t j = 0; j < kept.list.size(); ++j) items_[j] = kept.list[j].item;
    header_.reset(kept.n_branches, [&](size_t j) { return kept.list[j].n_rows; });
    weight_of_all = 0, prefixes_repeat_ = has_pairs_ = false;
  }

  // Gives `take` each path that can still matter, copied to just before `stop` with only the kept items.
  // Leaving the others out at once is what saves building a projected tree first.
  template <class Take, class AfterRun = void (*)()>
  void copy_paths(
      int32_t column, int32_t n_branches, Node*& stop, Context& context, PathBase& to, Take take,
      AfterRun after_run = [] {}) const {
    const bool whole_rows = context.whole_rows();
    const auto copy = [&, whole_rows, renamed = context.renamed.data()](Path path) {
      Node* first = stop;
      const size_t read = path.climb([&](const Node& node) {
        first[-1].item = renamed[node.item], first[-1].probability = node.probability;
        first -= renamed[node.item] >= 0;
      });
      if (whole_rows && stop - first >= n_branches && first[n_branches - 1].item == n_branches - 1)
        to.weight_of_all += path.weight;
      if (stop - first >= 2 - whole_rows) take(FlatRow{first, stop, path.weight});
      return read;
    };
    each_path(column, context, copy, after_run);
  }

  Base* to_tree(int32_t column, const Extensions& kept, Context& context, PathBase& to) const {
    const int32_t n_branches = int32_t(kept.n_branches);
    Tree& tree = to.tree_;
    to.start(kept), tree.clear();
    Node* stop = room(to.nodes_, kept.list.size() + 1) + kept.list.size() + 1;
    copy_paths(column, n_branches, stop, context, to,
               [&](FlatRow row) { tree.add(row.first, row.stop - row.first, row.weight); });
    const auto is_branch = [n_branches](int32_t j) { return j < n_branches; };
    if (context.whole_rows())
      for (const End& end : tree.ends) to.header_.link_whole({&tree.nodes[end.node], end.weight}, is_branch);
    else
      weigh_nodes(tree.nodes, tree.ends, room(context.numbers, tree.nodes.size()),
                  [&](const Node& node, double weight) { to.header_.link_prefix(node, weight); });
    to.prefixes_repeat_ = tree.nodes.size() * 2 < kept.n_entries();
    return &to;
  }

  Base* to_flat(int32_t column, const Extensions& kept, Context& context, PathBase& to) const {
    const size_t k = kept.list.size(), n_entries = kept.n_entries();
    const int32_t n_branches = int32_t(kept.n_branches);
    to.start(kept);
    Node* stop = room(to.nodes_, n_entries + 1) + n_entries + 1;
    if (context.whole_rows()) {
      copy_paths(column, n_branches, stop, context, to, [&](FlatRow row) {
        for (Node* node = row.first; node != row.stop; ++node) node->link = int32_t(node - row.first);
        to.header_.link_whole({row.stop - 1, row.weight}, [n_branches](int32_t j) { return j < n_branches; });
        stop = row.first;
      });
      return &to;
    }

    // Counting pairs while the rows are in cache saves each branch a pass over them, where a table of pairs fits too.
    to.has_pairs_ = k <= 512 && k * k < 10 * n_entries;
    to.pairs_.assign(to.has_pairs_ ? pairs_before(k) : 0, {0, 0});
    context.carry.start(to.pairs_.data(), to.pairs_.size(), n_paths(column));
    FlatRow *first = room(to.rows_, std::min(n_paths(column), kSumRun)), *next = first;
    const auto link_run = [&] {
      if (to.has_pairs_) tally_pairs({first, size_t(next - first)}, to.pairs_.data()), context.carry.after_run();
      // A path of one node matters only to the counts of pairs.
      to.header_.link_rows(first, next - first, to.has_pairs_ ? 2 : 1), next = first;
    };
    copy_paths(column, n_branches, stop, context, to, [&](FlatRow row) { *next++ = row, stop = row.first; }, link_run);
    context.carry.finish();
    context.meter.spend(n_entries * (to.has_pairs_ ? 3 : 1));
    return &to;
  }
};

}  // namespace ufpm
