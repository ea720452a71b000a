// The base of the empty prefix, which all the threads that mine a group share.
#pragma once

#include <optional>

#include "search/bases/forms.hpp"
#include "search/goal.hpp"

namespace ufpm {

// The search reads the group's trees in place, unless their shape suits another form, into which they are then copied.
// Threads make the root together: they call `prepare` for each tree, one calls `plan`, they call `count_share` for each
// share, and one calls `finish`.
class Root {
 public:
  const Goal goal;
  const size_t n_items;
  const Exclusions exclusions;
  const Traits traits;
  Form form = Form::flat;
  Extensions extensions;       // the group's frequent items
  const Base* base = nullptr;  // null until finished

  Root(const std::vector<IndexedTree*>& trees, const Goal& wanted, bool precise)
      : goal(wanted),
        n_items(trees.at(0)->in_group.size()),
        exclusions(goal, n_items),
        traits(traits_of(trees, precise, goal.tolerance)),
        trees_(trees),
        prepared_(trees.size(), false) {
    require(goal.threshold > 0, "the threshold is not positive");
    require(goal.kind == Kind::all || (precise && !goal.top_k), "an impossible goal");
    for (const IndexedTree* tree : trees)
      require(tree->in_group == trees[0]->in_group && tree->whole_rows == goal.whole_rows(),
              "a tree of another search");
    list_frequent_items();
    start_base();
  }

  Root(const Root&) = delete;

  void prepare(size_t tree) {
    require(tree < trees_.size() && !prepared_[tree], "no such tree is left to prepare");
    if (form == Form::flat) trees_[tree]->make_header();
    trees_[tree]->drop_weights_of_nodes();
    if (form == Form::dense) {
      size_t first_row = 0;
      for (size_t earlier = 0; earlier < tree; ++earlier) first_row += trees_[earlier]->rows.size;
      Meter meter;
      dense_.write(trees_[tree]->rows, first_row, context_->new_columns.data(), meter);
    }
    prepared_[tree] = true;
  }

  // Returns into how many shares the pairs of a dense base are cut. Other forms have none.
  size_t plan(size_t n_threads) {
    require(n_threads > 0 && !planned_, "the root is planned, or has no thread");
    require(all_set(prepared_), "a tree is not prepared");
    if (form == Form::dense) counted_.assign(std::min(n_threads, dense_.plan_shares(extensions, *context_)), false);
    planned_ = true;
    return counted_.size();
  }

  void count_share(size_t share) {
    require(share < counted_.size() && !counted_[share], "no such share is left to count");
    dense_.count_share({int(share), int(counted_.size())});
    counted_[share] = true;
  }

  void finish() {
    require(!base, "the root is finished");
    require(planned_ && all_set(counted_), "a share is not counted");
    if (form == Form::dense) {
      if (!counted_.empty()) dense_.finish_pairs(extensions, *context_);
      base = &dense_;
    } else if (form == Form::masks) {
      for (const IndexedTree* tree : trees_) masks_.write(tree->rows, context_->new_columns.data(), context_->meter);
      masks_.finish(extensions, *context_);
      base = &masks_;
    } else {
      base = &paths_;
    }
    context_.reset();
    const Vec<uint8_t>& in_group = trees_[0]->in_group;
    drop_if(extensions.list, [&](const Extension& extension) { return !in_group[extension.item]; });
    extensions.list.shrink_to_fit();
    extensions.n_branches = extensions.list.size();
  }

 private:
  std::vector<IndexedTree*> trees_;
  Vec<uint8_t> prepared_;  // bytes and not bits, since threads write them at once
  Vec<uint8_t> counted_;   // likewise, for each share
  bool planned_ = false;
  std::optional<Context> context_;  // freed once the root is finished, since it has cells for every item
  PathBase paths_;
  DenseBase dense_;
  MaskBase masks_;

  static bool all_set(const Vec<uint8_t>& flags) { return std::count(flags.begin(), flags.end(), false) == 0; }

  static Traits traits_of(const std::vector<IndexedTree*>& trees, bool precise, double tolerance) {
    double total_weight = 0;
    double lightest_row = INFINITY;
    bool whole_weights = true;
    for (const IndexedTree* tree : trees) {
      total_weight += tree->total_weight;
      lightest_row = std::min(lightest_row, tree->lightest_row);
      whole_weights &= tree->whole_weights;
    }
    // A lighter row could vanish in the tolerance of a comparison, plus as much again of rounding.
    const double hidden = 2 * tolerance * total_weight;
    return {precise, whole_weights && total_weight <= kLargestExactSum, lightest_row > hidden};
  }

  void list_frequent_items() {
    for (int32_t item = 0; item < int32_t(n_items); ++item) {
      double count = 0;
      for (const IndexedTree* tree : trees_) count += tree->counts[item];
      if (count >= goal.least_count()) extensions.list.push_back({count, item, item, 0});
    }
    extensions.n_branches = extensions.list.size();
    extensions.most_added = goal.max_len;
  }

  // Uncertain rows count alike whatever their weight, since a dense base would spend as many cells on each.
  double mean_length() const {
    double sum_of_lengths = 0;
    double n_rows = 0;
    for (const IndexedTree* tree : trees_) {
      sum_of_lengths += traits.precise ? tree->weight_of_entries : tree->n_entries_of_distinct_rows();
      n_rows += traits.precise ? tree->total_weight : tree->rows.size;
    }
    return sum_of_lengths / n_rows;
  }

  void start_base() {
    double n_entries = 0;
    size_t n_nodes = 0;
    size_t n_rows = 0;
    for (const IndexedTree* tree : trees_) {
      n_entries += tree->whole_rows ? tree->n_entries_of_distinct_rows() : tree->n_entries();
      n_nodes += tree->nodes.size;
      n_rows += tree->rows.size;
    }
    paths_.adopt(trees_, n_items, prefixes_repeat(n_nodes, n_entries));

    const size_t n_columns = extensions.list.size();
    if (n_columns) form = choose_form({n_columns, n_rows, mean_length() / n_items, false}, traits);
    if (form == Form::flat) return;
    context_.emplace(goal.kind, goal.least_count(), traits, n_items);
    renumber_columns(extensions, *context_);
    if (form == Form::dense) dense_.start(n_rows, n_columns);
    if (form == Form::masks) masks_.start(n_rows);
  }
};

}  // namespace ufpm
