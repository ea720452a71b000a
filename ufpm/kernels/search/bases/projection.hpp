// Copies the paths of one column of a PathBase into the base below it, in any form.
#pragma once

#include "search/bases/bits.hpp"
#include "search/bases/dense.hpp"
#include "search/bases/paths.hpp"

namespace ufpm {

// Numbers the kept columns from 0, and notes in the context what each was.
inline void renumber_columns(Extensions& kept, Context& context) {
  context.old_columns.resize(kept.list.size());
  for (size_t j = 0; j < kept.list.size(); ++j) {
    const int32_t old = kept.list[j].column;
    context.old_columns[j] = old;
    context.new_columns[old] = int32_t(j);
    kept.list[j].column = int32_t(j);
  }
}

// The column must be the one last counted. Each `to_` method needs the kept columns to be renumbered first.
class PathProjection {
 public:
  PathProjection(const PathBase& from, int32_t column, Extensions& kept, Context& context)
      : from_(from), column_(column), n_rows_(from.n_paths(column)), kept_(kept), context_(context) {}

  Shape shape() const {
    const size_t n_columns = kept_.list.size();
    const double fill = double(kept_.n_entries()) / (n_columns * n_rows_);
    return {n_columns, n_rows_, fill, kept_.prefix_count, from_.prefixes_repeat_, context_.unevenness};
  }

  Base* to_dense(DenseBase& dense) const {
    dense.start(n_rows_, kept_.list.size());
    size_t first_row = 0;
    from_.each_list(column_, [&](auto paths) {
      dense.write(paths, first_row, context_.new_columns.data(), context_.meter);
      first_row += paths.size;
    });
    dense.finish(kept_, context_);
    return &dense;
  }

  Base* to_masks(MaskBase& masks) const {
    masks.start(n_rows_);
    if (from_.reads_subtree(column_, context_)) {
      masks.write_subtree(context_);
    } else {
      from_.each_list(column_, [&](auto paths) { masks.write(paths, context_.new_columns.data(), context_.meter); });
    }
    masks.finish(kept_, context_);
    return &masks;
  }

  // If it `repeats`, a path of weight w becomes w rows, and the base needs no weights.
  Base* to_bits(BitBase& bits, MaskBase& masks, bool repeats) const {
    const size_t n_rows = repeats ? size_t(kept_.prefix_count) : n_rows_;
    const size_t n_words = words_for(n_rows);
    BitWriter writer = bits.start(kept_.list.size(), n_words, !repeats).writer(0, context_.words);
    from_.each_list(column_, [&](auto paths) {
      BitBase::write(paths, context_.new_columns.data(), repeats, writer, context_.meter);
    });
    writer.finish(n_words);
    return bits.finish(n_rows, kept_, context_, masks);
  }

  Base* to_tree(PathBase& to) const {
    Node* stop = start(to, Form::tree, kept_.list.size());
    Tree& tree = to.tree_;
    tree.clear();
    const auto merge = [&](FlatRow row) { tree.add(row.first, row.stop - row.first, row.weight); };
    copy_paths(stop, merge);
    const auto link = [&](const Node& node, double weight) { to.header_.link_prefix(node, weight); };
    weigh_nodes(tree.nodes, tree.ends, room(context_.numbers, tree.nodes.size()), nullptr, link);
    to.prefixes_repeat_ = prefixes_repeat(tree.nodes.size(), double(kept_.n_entries()));
    return &to;
  }

  // A tree for closed and maximal itemsets. Counting the column has left its rows in the context's subtree.
  Base* to_whole_tree(PathBase& to) const {
    start(to, Form::tree, 0);
    Tree& tree = to.tree_;
    tree.clear();
    const auto extend = [&](int32_t parent, int32_t item) {
      const Node node{0, context_.new_columns[item], 1};
      return node.item < 0 ? parent : tree.add_path(&node, 1, parent);
    };
    context_.subtree.fold(Tree::kNone, context_.indices, extend, [&](int32_t node, double weight) {
      if (node != Tree::kNone) tree.end_at(node, weight);
    });
    for (const End& end : tree.ends) link_whole({&tree.nodes[end.node], end.weight}, to);
    to.prefixes_repeat_ = whole_rows_repeat(tree.nodes.size(), kept_.n_entries());
    return &to;
  }

  // Flat rows for closed and maximal itemsets.
  Base* to_whole_rows(PathBase& to) const {
    Node* stop = start(to, Form::flat, kept_.n_entries());
    copy_paths(stop, [&](FlatRow row) {
      for (Node* node = row.first; node != row.stop; ++node) node->link = int32_t(node - row.first);
      link_whole({row.stop - 1, row.weight}, to);
      stop = row.first;
    });
    return &to;
  }

  Base* to_flat(PathBase& to) const {
    constexpr size_t kCostWithPairs = 3;  // of an entry, in nodes read
    const size_t n_entries = kept_.n_entries();
    Node* stop = start(to, Form::flat, n_entries);
    to.has_pairs_ = pairs_pay(kept_.list.size(), n_entries);
    to.pairs_.assign(to.has_pairs_ ? pairs_before(kept_.list.size()) : 0, {0, 0});
    const int32_t shortest_path = to.has_pairs_ ? 2 : 1;  // a path of one node matters only to the counts of pairs

    FlatRow* run = room(to.rows_, std::min(n_rows_, kSumRun));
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
        context_.carry.after_run();
      }
      to.header_.link_rows(run, n, shortest_path);
      run_end = run;
    };
    context_.carry.start(to.pairs_.data(), to.pairs_.size(), n_rows_);
    copy_paths(stop, add_to_run, link_run);
    context_.carry.finish();
    context_.meter.spend(to.has_pairs_ ? kCostWithPairs * n_entries : n_entries);
    return &to;
  }

 private:
  const PathBase& from_;
  const int32_t column_;
  const size_t n_rows_;
  Extensions& kept_;
  Context& context_;

  // Empties the new base, and returns the end of room for so many nodes. Paths are read from their last node, so they
  // are written backwards.
  Node* start(PathBase& to, Form form, size_t n_nodes) const {
    to.form_ = form;
    to.items_.resize(kept_.list.size());
    for (size_t j = 0; j < kept_.list.size(); ++j) to.items_[j] = kept_.list[j].item;
    to.header_.reset(kept_.n_branches, [&](size_t j) { return kept_.list[j].n_rows; });
    to.weight_of_all = 0;
    to.prefixes_repeat_ = false;
    to.has_pairs_ = false;
    const size_t with_spare = n_nodes + 1;  // a dropped item is written too, before the kept ones
    return room(to.nodes_, with_spare) + with_spare;
  }

  // Gives `take` each path that can still matter, copied to just before `stop` with only the kept items.
  // Since the infrequent items are left out here, no tree has to be built first and then pruned.
  template <class Take, class AfterRun = void (*)()>
  void copy_paths(Node*& stop, Take take, AfterRun after_run = [] {}) const {
    // A row of one item holds no pair, so only closed and maximal itemsets need it.
    const int32_t shortest = context_.whole_rows ? 1 : 2;
    const auto copy = [&, shortest, new_columns = context_.new_columns.data()](Path path) {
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
    from_.each_path(column_, context_, copy, after_run);
  }

  void link_whole(Path row, PathBase& to) const {
    const size_t n_held = to.header_.link_whole(row, [&](size_t column) { return column < kept_.n_branches; });
    if (n_held == kept_.n_branches) to.weight_of_all += row.weight;
    context_.meter.spend(n_held);
  }

  // Counting pairs while the rows are in cache saves each branch a pass over them, where a table of pairs fits too.
  static bool pairs_pay(size_t n_columns, size_t n_entries) {
    constexpr size_t kColumnsInCache = 512;
    constexpr size_t kCellsPerEntry = 10;  // clearing and reading so many costs what the pass would
    return n_columns <= kColumnsInCache && n_columns * n_columns < kCellsPerEntry * n_entries;
  }
};

}  // namespace ufpm
