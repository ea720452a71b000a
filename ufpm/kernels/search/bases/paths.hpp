// Any data: paths of nodes, merged into a tree where they share prefixes and left as flat rows where they do not.
#pragma once

#include <cmath>
#include <numeric>

#include "search/bases/base.hpp"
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

  Form form() const override { return form_; }

  void count(int32_t column, Context& context, Vec<Extension>& out) const override {
    constexpr size_t kColumnsPerRow = 8;  // past this, looking at every column costs more than the counting
    const size_t width = context.whole_rows ? items_.size() : column;
    context.unevenness = 1;
    if (has_pairs_) return list_frequent(pairs_.data() + pairs_before(column), width, column, context, out);
    const size_t n_rows = n_paths(column);
    if (context.rarer_may_join && list_rarer_in_every_row(column, context, out)) return;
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
  friend class PathProjection;  // which reads one base and fills another

  std::vector<const IndexedTree*> trees_;  // at the root, where their headers serve in place of `header_`
  Vec<int32_t> items_;
  Form form_ = Form::flat;
  bool prefixes_repeat_ = false;
  bool has_pairs_ = false;  // whether `pairs_` already holds the count of every pair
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

  // Whether the column's whole rows are read through a Subtree. It adds up weights in one run, as a tree does, so the
  // same limit on rounding applies.
  bool reads_subtree(int32_t column, const Context& context) const {
    const size_t n_rows = n_paths(column);
    return context.whole_rows && suits_tree(n_rows, prefixes_repeat_) && may_sum_in_one_run(n_rows, context.traits);
  }

  // Lists a rarer item that is in all the column's whole rows, if it finds one. Rows are read from their rarest item,
  // so it keeps the last few items of the first row, and strikes out those that a later row lacks. Mostly none is left
  // after a few rows.
  bool list_rarer_in_every_row(int32_t column, Context& context, Vec<Extension>& out) const {
    constexpr size_t kMostCandidates = 8;
    int32_t candidates[kMostCandidates];
    size_t n_candidates = 0;
    size_t n_rows = 0;
    bool is_ruled_out = false;
    double weight = 0;
    double excess = 0;
    each_list(column, [&](auto paths) {
      for (size_t i = 0; i < paths.size && !is_ruled_out; ++i) {
        const Node* node = paths[i].last;
        size_t n_left = 0;
        if (n_rows == 0) {
          for (; node->item > column && n_left < kMostCandidates; node += node->to_parent())
            candidates[n_left++] = node->item;
        }
        for (int32_t candidate : Span<int32_t>(candidates, n_candidates)) {
          while (node->item > candidate) node += node->to_parent();  // it stops at the column's own node, if not before
          if (node->item == candidate) candidates[n_left++] = candidate;
        }
        n_candidates = n_left;
        is_ruled_out = n_left == 0;
        ++n_rows;
        add_compensated(paths[i].weight, weight, excess);
      }
    });
    context.meter.spend(kMostCandidates * n_rows);
    if (!n_candidates) return false;
    out.assign(1, {weight, candidates[0], items_[candidates[0]], n_rows});
    return true;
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

  // For few rows among many columns: it notes the columns that the rows hold, and looks at no others afterwards.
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
};

}  // namespace ufpm
