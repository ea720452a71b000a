// Any data: paths of nodes, merged into a tree where they share prefixes and left as flat rows where they do not.
#pragma once

#include <cmath>
#include <numeric>

#include "search/bases/base.hpp"
#include "search/bases/dense.hpp"
#include "search/bases/shape.hpp"

namespace ufpm {

class PathBase final : public Base {
 public:
  // The base of the empty prefix. Each item is its own column.
  void adopt(const std::vector<IndexedTree*>& trees, size_t n_items, bool repeat) {
    trees_.assign(trees.begin(), trees.end());
    items_.resize(n_items);
    std::iota(items_.begin(), items_.end(), 0);
    prefixes_repeat_ = repeat;
  }

  void count(int32_t column, Context& context, Vec<Extension>& out) const override {
    constexpr size_t kColumnsPerRow = 8;  // past this, looking at every column costs more than the counting
    const size_t width = context.whole_rows ? items_.size() : column;
    context.unevenness = 1;
    if (has_pairs_) return list_frequent(pairs_.data() + pairs_before(column), width, column, context, out);
    const size_t n_rows = n_paths(column);
    if (reads_subtree(column, context)) {
      take_subtree(column, context);
      context.subtree.tally(context.tallies.data());
    } else if (width > kColumnsPerRow * n_rows && n_rows <= kSumRun) {
      return count_few_rows(column, width, context, out);
    } else {
      tally_items(column, width, context);
    }
    list_frequent_and_clear(width, column, context, out);
  }

  bool in_every_row(int32_t column, const Extension& extension, const Context&) const override {
    return extension.n_rows == n_paths(column);
  }

  Base* project(int32_t column, Extensions& kept, Context& context, Forms& forms) const override;

 private:
  std::vector<const IndexedTree*> trees_;  // in place of the header, at the root
  Vec<int32_t> items_;
  bool prefixes_repeat_ = false;
  bool has_pairs_ = false;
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

  // Counting.

  // Only where a tree would be made of the rows, since a subtree sums them as a tree does.
  bool reads_subtree(int32_t column, const Context& context) const {
    const size_t n_rows = n_paths(column);
    return context.whole_rows && suits_tree(n_rows, prefixes_repeat_) && may_sum_in_one_run(n_rows, context.traits);
  }

  void take_subtree(int32_t column, Context& context) const {
    Subtree& subtree = context.subtree;
    subtree.clear();
    if (trees_.empty()) subtree.add(tree_.nodes, header_[column], context.meter);
    for (const IndexedTree* tree : trees_) subtree.add(tree->nodes, tree->whole_rows_with(column), context.meter);
  }

  void tally_items(int32_t column, size_t width, Context& context) const {
    size_t n_entries = 0;
    double sum_of_squares = 0;
    const auto add = [&, tallies = context.tallies.data()](Path path) {
      const size_t length =
          path.climb([&](const Node& node) { tallies[node.item].add(path.weight * node.probability); });
      n_entries += length;
      sum_of_squares += double(length * length);
      return length;
    };
    context.carry.start(context.tallies.data(), width, n_paths(column));
    each_path(column, context, add, [&] { context.carry.after_run(); });
    context.carry.finish();
    if (n_entries) context.unevenness = std::sqrt(sum_of_squares * n_paths(column)) / n_entries;
  }

  void list_frequent(const Tally* tallies, size_t width, int32_t own, Context& context, Vec<Extension>& out) const {
    int32_t* frequent = room(context.indices, width + 1);
    const double least = context.threshold;
    size_t n = 0;
    for (int32_t j = 0; j < int32_t(width); ++j) {
      frequent[n] = j;
      n += one_if(tallies[j].count >= least) & one_if(j != own);
    }
    context.meter.spend(width);
    list(tallies, {frequent, n}, out);
  }

  // Notes the columns that it touches, and looks at no others.
  void count_few_rows(int32_t column, size_t width, Context& context, Vec<Extension>& out) const {
    constexpr size_t kColumnsPerTouched = 4;  // with fewer, looking at them all costs less than sorting
    Tally* tallies = context.tallies.data();
    int32_t* frequent = room(context.indices, 2 * (width + 1));
    int32_t* first = frequent + width + 1;
    int32_t* stop = first;
    each_path(column, context, [&stop, tallies](Path path) {
      return path.climb([&](const Node& node) {
        *stop = node.item;
        stop += one_if(tallies[node.item].n_rows == 0);
        tallies[node.item].add(path.weight * node.probability);
      });
    });
    const Span<int32_t> touched(first, stop - first);
    if (width < kColumnsPerTouched * touched.size) return list_frequent_and_clear(width, column, context, out);
    const double least = context.threshold;
    size_t n = 0;
    for (int32_t j : touched) {
      frequent[n] = j;
      n += one_if(tallies[j].count >= least) & one_if(j != column);
    }
    std::sort(frequent, frequent + n);
    list(tallies, {frequent, n}, out);
    for (int32_t j : touched) tallies[j] = {0, 0};
  }

  void list_frequent_and_clear(size_t width, int32_t own, Context& context, Vec<Extension>& out) const {
    list_frequent(context.tallies.data(), width, own, context, out);
    std::fill_n(context.tallies.data(), width, Tally{0, 0});
  }

  void list(const Tally* tallies, Span<int32_t> columns, Vec<Extension>& out) const {
    out.resize(columns.size);
    for (size_t i = 0; i < columns.size; ++i) {
      const int32_t j = columns[i];
      out[i] = {tallies[j].count, j, items_[j], size_t(tallies[j].n_rows)};
    }
  }

  // Projecting.

  Base* to_dense(int32_t column, Extensions& kept, Context& context, DenseBase& dense) const {
    dense.start(n_paths(column), kept.list.size());
    size_t first_row = 0;
    each_list(column, [&](auto paths) {
      dense.write(paths, first_row, context.new_columns.data(), context.meter);
      first_row += paths.size;
    });
    dense.finish(kept, context);
    return &dense;
  }

  Base* to_masks(int32_t column, Extensions& kept, Context& context, MaskBase& masks) const {
    masks.start(n_paths(column));
    if (reads_subtree(column, context)) {
      masks.write_subtree(context);
    } else {
      each_list(column, [&](auto paths) { masks.write(paths, context.new_columns.data(), context.meter); });
    }
    masks.finish(kept, context);
    return &masks;
  }

  // Returns the end of room for so many nodes, which are written backwards.
  Node* start(const Extensions& kept, size_t n_nodes) {
    items_.resize(kept.list.size());
    for (size_t j = 0; j < kept.list.size(); ++j) items_[j] = kept.list[j].item;
    header_.reset(kept.n_branches, [&](size_t j) { return kept.list[j].n_rows; });
    weight_of_all = 0;
    prefixes_repeat_ = false;
    has_pairs_ = false;
    const size_t with_spare = n_nodes + 1;  // a dropped item is written too, before the kept ones
    return room(nodes_, with_spare) + with_spare;
  }

  // Gives `take` each path that can still matter, copied to just before `stop` with only the kept items.
  // Leaving the others out at once is what saves building a projected tree first.
  template <class Take, class AfterRun = void (*)()>
  void copy_paths(int32_t column, Node*& stop, Context& context, Take take, AfterRun after_run = [] {}) const {
    // A lone item extends nothing, but counts among a branch's whole rows.
    const int32_t shortest = context.whole_rows ? 1 : 2;
    const auto copy = [&, shortest, new_columns = context.new_columns.data()](Path path) {
      Node* first = stop;
      const size_t n_read = path.climb([&](const Node& node) {
        const int32_t new_column = new_columns[node.item];
        first[-1].item = new_column;
        first[-1].probability = node.probability;
        first -= one_if(new_column >= 0);
      });
      const ptrdiff_t length = stop - first;
      if (length >= shortest) take(FlatRow{first, stop, path.weight});
      return n_read;
    };
    each_path(column, context, copy, after_run);
  }

  Base* to_tree(int32_t column, const Extensions& kept, Context& context, PathBase& to) const {
    Node* stop = to.start(kept, kept.list.size());
    Tree& tree = to.tree_;
    tree.clear();
    const auto merge = [&](FlatRow row) { tree.add(row.first, row.stop - row.first, row.weight); };
    copy_paths(column, stop, context, merge);
    const auto link = [&](const Node& node, double weight) { to.header_.link_prefix(node, weight); };
    weigh_nodes(tree.nodes, tree.ends, room(context.numbers, tree.nodes.size()), nullptr, link);
    to.prefixes_repeat_ = prefixes_repeat(tree.nodes.size(), double(kept.n_entries()));
    return &to;
  }

  // A tree for closed and maximal itemsets. Counting the column has left its rows in the context's subtree.
  Base* to_whole_tree(const Extensions& kept, Context& context, PathBase& to) const {
    to.start(kept, 0);
    Tree& tree = to.tree_;
    tree.clear();
    const auto extend = [&](int32_t parent, int32_t item) {
      const Node node{0, context.new_columns[item], 1};
      return node.item < 0 ? parent : tree.add_path(&node, 1, parent);
    };
    context.subtree.fold(Tree::kNone, context.indices, extend, [&](int32_t node, double weight) {
      if (node != Tree::kNone) tree.end_at(node, weight);
    });
    for (const End& end : tree.ends) to.link_whole({&tree.nodes[end.node], end.weight}, kept, context);
    to.prefixes_repeat_ = whole_rows_repeat(tree.nodes.size(), kept.n_entries());
    return &to;
  }

  void link_whole(Path row, const Extensions& kept, Context& context) {
    const size_t n_held = header_.link_whole(row, [&](size_t column) { return column < kept.n_branches; });
    if (n_held == kept.n_branches) weight_of_all += row.weight;
    context.meter.spend(n_held);
  }

  // Flat rows for closed and maximal itemsets.
  Base* to_whole_rows(int32_t column, const Extensions& kept, Context& context, PathBase& to) const {
    Node* stop = to.start(kept, kept.n_entries());
    copy_paths(column, stop, context, [&](FlatRow row) {
      for (Node* node = row.first; node != row.stop; ++node) node->link = int32_t(node - row.first);
      to.link_whole({row.stop - 1, row.weight}, kept, context);
      stop = row.first;
    });
    return &to;
  }

  // Counting pairs while the rows are in cache saves each branch a pass over them, where a table of pairs fits too.
  static bool pairs_pay(size_t n_columns, size_t n_entries) {
    constexpr size_t kColumnsInCache = 512;
    constexpr size_t kCellsPerEntry = 10;  // clearing and reading so many costs what the pass would
    return n_columns <= kColumnsInCache && n_columns * n_columns < kCellsPerEntry * n_entries;
  }

  Base* to_flat(int32_t column, const Extensions& kept, Context& context, PathBase& to) const {
    constexpr size_t kCostWithPairs = 3;  // of an entry, in nodes read
    const size_t n_entries = kept.n_entries();
    const size_t n_rows = n_paths(column);
    Node* stop = to.start(kept, n_entries);
    to.has_pairs_ = pairs_pay(kept.list.size(), n_entries);
    to.pairs_.assign(to.has_pairs_ ? pairs_before(kept.list.size()) : 0, {0, 0});
    const int32_t shortest_path = to.has_pairs_ ? 2 : 1;  // a path of one node matters only to the counts of pairs

    FlatRow* run = room(to.rows_, std::min(n_rows, kSumRun));
    FlatRow* run_end = run;
    const auto add_to_run = [&](FlatRow row) {
      *run_end = row;
      ++run_end;
      stop = row.first;
    };
    const auto link_run = [&] {
      const size_t n = run_end - run;
      if (to.has_pairs_) {
        tally_pairs({run, n}, to.pairs_.data());
        context.carry.after_run();
      }
      to.header_.link_rows(run, n, shortest_path);
      run_end = run;
    };
    context.carry.start(to.pairs_.data(), to.pairs_.size(), n_rows);
    copy_paths(column, stop, context, add_to_run, link_run);
    context.carry.finish();
    context.meter.spend(to.has_pairs_ ? kCostWithPairs * n_entries : n_entries);
    return &to;
  }
};

}  // namespace ufpm
