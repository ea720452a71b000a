// The base of the empty prefix, which all the threads that mine a group share.
#pragma once

#include <optional>

#include "search/bases/forms.hpp"
#include "search/goal.hpp"
#include "tree/bitmap.hpp"

namespace ufpm {

// A group's rows come in parts, which are all trees or all bitmaps. The search reads trees in place, unless their shape
// suits another form, into which they are then copied. Bitmaps are joined into one.
//
// Threads make the root together: they call `prepare` for each part, one calls `plan`, they call `count_share` for each
// share, and one calls `finish`.
class Root {
 public:
  const Goal goal;
  const size_t n_items;
  const Exclusions exclusions;
  const Traits traits;
  Extensions extensions;       // the group's frequent items
  const Base* base = nullptr;  // null until finished

  Root(const std::vector<IndexedTree*>& trees, const Goal& wanted, bool precise, std::optional<Form> forced)
      : Root(std::vector<const Totals*>(trees.begin(), trees.end()), wanted, precise, forced) {
    for (const IndexedTree* tree : trees) require(tree->whole_rows == goal.whole_rows(), "a tree of another search");
    trees_ = trees;
    start_from_trees();
  }

  Root(const std::vector<IndexedBitmap*>& bitmaps, const Goal& wanted, bool precise, std::optional<Form> forced)
      : Root(std::vector<const Totals*>(bitmaps.begin(), bitmaps.end()), wanted, precise, forced) {
    require(precise, "only precise rows fit in bits");
    bitmaps_ = bitmaps;
    start_from_bitmaps();
  }

  Root(const Root&) = delete;

  void prepare(size_t part) {
    require(part < parts_.size() && !prepared_[part], "no such part is left to prepare");
    if (trees_.empty()) {
      copy_bitmap(part);
    } else {
      prepare_tree(part);
    }
    prepared_[part] = true;
  }

  // Returns into how many shares the pairs of a dense base are cut. Other forms have none.
  size_t plan(size_t n_threads) {
    require(n_threads > 0 && !planned_, "the root is planned, or has no thread");
    require(all_set(prepared_), "a part is not prepared");
    if (form_ == Form::dense)
      counted_.assign(std::min(n_threads, forms_.dense.plan_shares(extensions, *context_)), false);
    planned_ = true;
    return counted_.size();
  }

  void count_share(size_t share) {
    require(share < counted_.size() && !counted_[share], "no such share is left to count");
    forms_.dense.count_share({int(share), int(counted_.size())});
    counted_[share] = true;
  }

  void finish() {
    require(!base, "the root is finished");
    require(planned_ && all_set(counted_), "a share is not counted");
    base = finish_base();
    context_.reset();
    const Vec<uint8_t>& in_group = parts_[0]->in_group;
    drop_if(extensions.list, [&](const Extension& extension) { return !in_group[extension.item]; });
    extensions.list.shrink_to_fit();
    extensions.n_branches = extensions.list.size();
  }

 private:
  const std::vector<const Totals*> parts_;
  std::vector<IndexedTree*> trees_;
  std::vector<IndexedBitmap*> bitmaps_;
  Vec<uint8_t> prepared_;  // bytes and not bits, since threads write them at once
  Vec<uint8_t> counted_;   // likewise, for each share
  bool planned_ = false;
  std::optional<Context> context_;  // freed once the root is finished, since it has cells for every item
  Form form_ = Form::flat;
  Forms forms_;
  size_t n_rows_ = 0;  // of the trees
  // For bits:
  BitMatrix* bit_matrix_ = nullptr;
  Vec<size_t> first_words_;  // of each part, and the end of the last
  bool repeats_rows_ = false;

  Root(const std::vector<const Totals*>& parts, const Goal& wanted, bool precise, std::optional<Form> forced)
      : goal(wanted),
        n_items(parts.at(0)->in_group.size()),
        exclusions(goal, n_items),
        traits(traits_of(parts, precise, goal.tolerance, forced)),
        parts_(parts),
        prepared_(parts.size(), false) {
    require(goal.threshold > 0, "the threshold is not positive");
    require(goal.kind == Kind::all || (precise && !goal.top_k), "an impossible goal");
    for (const Totals* part : parts) require(part->in_group == parts[0]->in_group, "a part of another search");
    list_frequent_items();
  }

  static bool all_set(const Vec<uint8_t>& flags) { return std::count(flags.begin(), flags.end(), false) == 0; }

  static Traits traits_of(const std::vector<const Totals*>& parts, bool precise, double tolerance,
                          std::optional<Form> forced) {
    double total_weight = 0;
    double lightest_row = INFINITY;
    bool whole_weights = true;
    for (const Totals* part : parts) {
      total_weight += part->total_weight;
      lightest_row = std::min(lightest_row, part->lightest_row);
      whole_weights &= part->whole_weights;
    }
    // A lighter row could vanish in the tolerance of a comparison, plus as much again of rounding.
    const double hidden = 2 * tolerance * total_weight;
    return {precise, whole_weights && total_weight <= kLargestExactSum, lightest_row > hidden, forced};
  }

  void list_frequent_items() {
    for (int32_t item = 0; item < int32_t(n_items); ++item) {
      double count = 0;
      for (const Totals* part : parts_) count += part->counts[item];
      if (count >= goal.least_count()) extensions.list.push_back({count, item, item, 0});
    }
    extensions.n_branches = extensions.list.size();
    extensions.most_added = goal.max_len;
    extensions.prefix_count = 0;
    for (const Totals* part : parts_) extensions.prefix_count += part->total_weight;
  }

  // Uncertain rows count alike whatever their weight, since a dense base would spend as many cells on each.
  double mean_length() const {
    double sum_of_lengths = 0;
    for (const IndexedTree* tree : trees_)
      sum_of_lengths += traits.precise ? tree->weight_of_entries : tree->n_entries_of_distinct_rows();
    return sum_of_lengths / (traits.precise ? extensions.prefix_count : n_rows_);
  }

  void start_from_trees() {
    double n_entries = 0;
    size_t n_nodes = 0;
    for (const IndexedTree* tree : trees_) {
      n_entries += tree->whole_rows ? tree->n_entries_of_distinct_rows() : tree->n_entries();
      n_nodes += tree->nodes.size;
      n_rows_ += tree->rows.size;
    }
    forms_.paths.adopt(trees_, n_items, prefixes_repeat(n_nodes, n_entries));

    const size_t n_columns = extensions.list.size();
    if (!n_columns) return;
    const Shape shape{n_columns, n_rows_, mean_length() / n_items, extensions.prefix_count, false};
    form_ = choose_form(shape, traits);
    if (form_ == Form::flat) return;
    start_copy();
    if (form_ == Form::dense) forms_.dense.start(n_rows_, n_columns);
    if (form_ == Form::masks) forms_.masks.start(n_rows_);
    if (form_ != Form::bits) return;
    repeats_rows_ = repeats_rows(shape, traits);
    for (const IndexedTree* tree : trees_)
      add_words(words_for(repeats_rows_ ? size_t(tree->total_weight) : tree->rows.size));
    bit_matrix_ = &forms_.bits.start(n_columns, first_words_.back(), !repeats_rows_);
  }

  void start_from_bitmaps() {
    form_ = Form::bits;
    start_copy();
    bool weighted = false;
    for (const IndexedBitmap* bitmap : bitmaps_) {
      add_words(bitmap->n_words);
      weighted |= bitmap->weights != nullptr;
    }
    bit_matrix_ = &forms_.bits.start(extensions.list.size(), first_words_.back(), weighted);
  }

  void start_copy() {
    context_.emplace(goal.kind, goal.least_count(), traits, n_items);
    renumber_columns(extensions, *context_);
    first_words_.assign(1, 0);
  }

  void add_words(size_t n_words) { first_words_.push_back(first_words_.back() + n_words); }

  void prepare_tree(size_t part) {
    IndexedTree& tree = *trees_[part];
    if (form_ == Form::flat) tree.make_header();
    tree.drop_weights_of_nodes();
    Meter meter;
    if (form_ == Form::dense) {
      size_t first_row = 0;
      for (size_t earlier = 0; earlier < part; ++earlier) first_row += trees_[earlier]->rows.size;
      forms_.dense.write(tree.rows, first_row, context_->new_columns.data(), meter);
    } else if (form_ == Form::bits) {
      Vec<Word> scratch;
      BitWriter writer = bit_matrix_->writer(first_words_[part], scratch);
      BitBase::write(tree.rows, context_->new_columns.data(), repeats_rows_, writer, meter);
      writer.finish(first_words_[part + 1] - first_words_[part]);
    }
  }

  void copy_bitmap(size_t part) {
    const IndexedBitmap& bitmap = *bitmaps_[part];
    const size_t first_word = first_words_[part];
    for (const Extension& extension : extensions.list)
      std::copy_n(bitmap.column(extension.item), bitmap.n_words,
                  bit_matrix_->own_column(extension.column) + first_word);
    double* weights = bit_matrix_->own_weights(first_word);
    if (!weights) return;
    for (size_t row = 0; row < bitmap.n_words * kWordBits; ++row)
      weights[row] = bitmap.weights ? bitmap.weights[row] : 1;
  }

  const Base* finish_base() {
    if (form_ == Form::flat || extensions.list.empty()) return &forms_.paths;
    Context& context = *context_;
    if (form_ == Form::dense) {
      if (!counted_.empty()) forms_.dense.finish_pairs(extensions, context);
      return &forms_.dense;
    }
    if (form_ == Form::bits)
      return forms_.bits.finish(first_words_.back() * kWordBits, extensions, context, forms_.masks);
    for (const IndexedTree* tree : trees_) forms_.masks.write(tree->rows, context.new_columns.data(), context.meter);
    forms_.masks.finish(extensions, context);
    return &forms_.masks;
  }
};

}  // namespace ufpm
