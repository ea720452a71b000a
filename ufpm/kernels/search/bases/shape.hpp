// Which form a conditional base takes: its shape decides.
#pragma once

#include "search/bases/masks.hpp"

namespace ufpm {

// If a tree has under half as many nodes as its rows have entries, the bases below it are likely to merge well too.
inline bool prefixes_repeat(size_t n_nodes, double n_entries) { return 2.0 * n_nodes < n_entries; }

// Merging whole rows costs a hash look-up for every node, so it must save far more than that to be worth repeating.
inline bool whole_rows_repeat(size_t n_nodes, size_t n_entries) {
  constexpr size_t kEntriesPerNode = 10;
  return kEntriesPerNode * n_nodes < n_entries;
}

struct Shape {
  size_t n_columns;
  size_t n_rows;
  double fill;    // the share of the cells that are not zero
  double weight;  // of all the rows
  bool prefixes_repeat;
  double unevenness = 1;  // how much the rows differ in length, as Context defines it
};

// Trees and masks add up the weights of their rows in one run, whose rounding must stay within the tolerance.
inline bool may_sum_in_one_run(size_t n_rows, const Traits& traits) {
  constexpr size_t kLongestSafeRun = 1 << 20;  // even if every term is rounded the same way
  if (!traits.precise) return n_rows <= kSumRun;
  return traits.whole_weights || n_rows <= kLongestSafeRun;
}

// For a forced form. A base that cannot take it stays in paths, and only its shape can make those a tree.
inline bool can_take(Form form, size_t n_columns, size_t n_rows, const Traits& traits) {
  if (form == Form::masks)
    return traits.precise && n_columns <= MaskBase::kMaxItems && may_sum_in_one_run(n_rows, traits);
  if (form == Form::bits) return traits.precise;
  if (form == Form::dense) return !traits.precise;
  return form == Form::flat;
}

// The least fills are those, as measured, at which a form starts to beat paths.
inline bool suits_masks(const Shape& shape) {
  constexpr double kLeastFill = 0.05;
  return shape.n_columns <= MaskBase::kMaxItems && shape.fill >= kLeastFill;
}

inline bool suits_dense(const Shape& shape) {
  constexpr size_t kCellsInCache = 1 << 17;
  constexpr double kLeastFillInCache = 0.15;
  constexpr double kLeastFill = 0.3;  // which also keeps the cells not much larger than the nodes that they copy
  const size_t n_cells = shape.n_columns * shape.n_rows;
  // Kept as paths, a row costs the square of its length in pairs. So rows of uneven length are dearer than their fill
  // suggests, and dense columns pay sooner.
  constexpr double kMostUnevenness = 3;  // a cap, so that the matrix never has very many cells for each entry
  const double fill = shape.fill * std::min(shape.unevenness, kMostUnevenness);
  return fill >= (n_cells <= kCellsInCache ? kLeastFillInCache : kLeastFill);
}

// Whether a dense base keeps the counts of all its pairs. A large table must not take more memory than the cells.
inline bool suits_table_of_pairs(size_t n_columns, size_t n_rows) {
  constexpr size_t kSmallTable = 1 << 22;
  return n_columns * n_columns <= kSmallTable || n_columns <= n_rows;
}

inline bool suits_tree(size_t n_rows, bool repeat) {
  constexpr size_t kFewRows = 32;  // merging these costs more than it saves
  return repeat && n_rows > kFewRows;
}

// When bit columns pay. In the costs below, 1 is the time to count the bits of one word.

constexpr double kColumnsToPlanSqueeze = 2;  // working out where the chosen rows go costs as much as squeezing so many

// Rows of small whole weights are written so many times each, which is cheaper than counting planes of weights.
inline bool repeats_rows(const Shape& shape, const Traits& traits) {
  constexpr double kMostCopies = 3;  // of a row, on average
  return traits.whole_weights && shape.weight <= kMostCopies * std::max(shape.n_rows, kWordBits);
}

// Bits count every pair of columns in every row, and paths only the pairs that a row holds.
inline bool suits_bits(const Shape& shape, const Traits& traits) {
  constexpr double kCostOfPairInPath = 8;
  constexpr double kCostOfEntryInPath = 50;  // which is copied, linked and counted
  constexpr double kCostOfPairInBits = 4;    // besides its words
  constexpr double kCostOfWeights = 8;       // as a factor, with the squeezing that it makes worthwhile
  const bool repeats = repeats_rows(shape, traits);
  const double words = repeats ? words_for(size_t(shape.weight)) : kCostOfWeights * words_for(shape.n_rows);
  const double in_bits = double(shape.n_columns) * shape.n_columns / 2 * (words + kCostOfPairInBits);
  const double length = shape.fill * shape.n_columns;
  const double pairs = length * length * shape.unevenness * shape.unevenness / 2;
  return in_bits <= shape.n_rows * (pairs * kCostOfPairInPath + length * kCostOfEntryInPath);
}

// Whether precise transactions are to be packed into bitmaps, in place of trees. Bits save the building of those too.
inline bool suits_bitmaps(size_t n_items, size_t n_rows, double fill, bool weighted) {
  constexpr double kLeastFill = 1.0 / (8 * sizeof(Node));  // so that they take no more memory than unmerged nodes
  const Traits traits{true, !weighted, true, std::nullopt};
  return fill >= kLeastFill && suits_bits({n_items, n_rows, fill, double(n_rows), false}, traits);
}

// How many itemsets a base would give if its items were independent, and each in the share `fill` of the rows. The
// threshold is the share `least_share`. It stops counting once there are `enough`.
inline double n_itemsets_by_chance(size_t n_columns, double fill, double least_share, double enough) {
  double total = 0;
  double n_of_length = 1;
  double share = fill;
  for (size_t length = 1; length <= n_columns && share >= least_share && total < enough; ++length) {
    n_of_length *= double(n_columns - length + 1) / length;
    total += n_of_length;
    share *= fill;
  }
  return total;
}

// Masks cost far more for each row than bits, and pay only where a deep search merges many rows. Whether a base of bits
// is tall and deep enough for that is asked first, since it is cheaper to tell than `rows_merge_enough`.
inline bool may_suit_merging(const BitMatrix& matrix, const Extensions& kept, size_t n_rows, const Context& context) {
  constexpr size_t kFewestRowsToMerge = 1024;  // without weights, which make bits dearer
  constexpr double kItemsetsWorthMerging = 250;
  constexpr int32_t kShallow = 3;                   // items that max_len leaves room for
  if (context.kind == Kind::maximal) return false;  // its rows merge only if they agree in the rarer items too
  if (n_rows * matrix.cost_of_word() < kFewestRowsToMerge || kept.most_added <= kShallow) return false;
  if (!can_take(Form::masks, kept.list.size(), n_rows, context.traits)) return false;
  const double least_share = context.threshold / kept.prefix_count;
  return n_itemsets_by_chance(kept.n_branches, kept.mean_share(), least_share, kItemsetsWorthMerging) >=
         kItemsetsWorthMerging;
}

// `share_of_twins` is the share of the pairs of rows that have the same branches.
inline bool rows_merge_enough(size_t n_rows, double share_of_twins) {
  constexpr double kTwinsWorthMerging = 16;    // of a row, on average
  constexpr double kLeastShareOfTwins = 2e-4;  // a sample of the rows cannot tell a smaller share from none
  return share_of_twins >= kLeastShareOfTwins && n_rows * share_of_twins >= kTwinsWorthMerging;
}

// Whether to copy the rows of a new base of bits into shorter columns.
inline bool suits_squeezing(const BitMatrix& matrix, const Extensions& kept, size_t n_rows) {
  constexpr double kCountsPerPair = 2;  // longer itemsets are counted on the same columns, and gain too
  const double n_columns = double(kept.list.size());
  const double n_pairs = kept.n_branches * (n_columns - (kept.n_branches + 1) / 2.0);
  const double words_saved = double(matrix.n_words - words_for(n_rows));
  const double cost = (n_columns + kColumnsToPlanSqueeze) * matrix.n_words * kCostOfSqueezing;
  return n_pairs * kCountsPerPair * words_saved * matrix.cost_of_word() > cost;
}

// Weights can make a word so dear to count that squeezing pays for a single count of so many columns.
inline bool suits_squeezing_to_count(const BitMatrix& matrix, size_t n_columns, size_t n_rows) {
  const size_t words_saved = matrix.n_words - words_for(n_rows);
  return n_columns * words_saved * matrix.cost_of_word() >
         (n_columns + matrix.cost_of_word()) * matrix.n_words * kCostOfSqueezing;
}

// Whether given itemsets are counted on bits. Each costs a pass over a column, where lists of rows would serve all the
// itemsets that extend one itemset in one pass over its entries.
inline bool suits_counting_in_bits(size_t n_itemsets, size_t n_columns, size_t n_rows, size_t n_entries) {
  constexpr double kMostCellsPerEntry = 32;
  constexpr double kCostOfListingEntry = 4;
  if (double(n_columns) * n_rows <= kMostCellsPerEntry * n_entries) return true;
  return double(n_itemsets) * words_for(n_rows) <= kCostOfListingEntry * n_entries;
}

// Whether an itemset's rows are so few that a list of them is quicker to go through than so many words.
inline bool suits_listing(size_t n_rows, size_t n_words) {
  constexpr double kCostOfListedRow = 4;
  return n_rows * kCostOfListedRow < n_words;
}

// The form of a base that is made from paths. One of bits may then still become masks: see BitBase::suits_merging.
inline Form choose_form(const Shape& shape, const Traits& traits) {
  const bool may_merge = may_sum_in_one_run(shape.n_rows, traits);
  const Form paths = may_merge && suits_tree(shape.n_rows, shape.prefixes_repeat) ? Form::tree : Form::flat;
  if (traits.forced) return can_take(*traits.forced, shape.n_columns, shape.n_rows, traits) ? *traits.forced : paths;
  if (!traits.precise && suits_dense(shape)) return Form::dense;
  const bool may_be_masks = traits.precise && may_merge && suits_masks(shape);
  if (may_be_masks && !repeats_rows(shape, traits)) return Form::masks;
  if (traits.precise && suits_bits(shape, traits)) return Form::bits;
  return may_be_masks ? Form::masks : paths;
}

}  // namespace ufpm
