// What the search needs of a conditional base, whatever its form.
#pragma once

#include <optional>

#include "common/simd.hpp"
#include "search/bases/kind.hpp"
#include "search/bases/matrix.hpp"
#include "tree/bit_matrix.hpp"
#include "tree/subtree.hpp"

namespace ufpm {

enum class Form { tree, flat, dense, masks, bits };

// What can be relied on in the rows of a search.
struct Traits {
  bool precise;        // every probability is 1
  bool whole_weights;  // the weights are whole, and so small that no sum of them is rounded
  // No row is so light that leaving it out of a count could pass for rounding. On precise data, an extension that
  // reaches its prefix's count is then in all the prefix's rows.
  bool every_row_shows;
  std::optional<Form> forced;  // for tests and tuning: every base that can take this form does so
};

// An item that is frequent together with a prefix.
struct Extension {
  double count;
  int32_t column;  // its place in the base, or kLeaf where it is known to have no frequent extension
  int32_t item;
  size_t n_rows;  // how many of the base's rows hold it, if the base's form counts them
};
constexpr int32_t kLeaf = -1;

// The items that may extend a prefix, in the F-list's order.
struct Extensions {
  Vec<Extension> list;
  // The search follows only these first ones. The rest come after the prefix's last item, and are called rarer:
  // they are kept to tell whether an itemset is closed or maximal.
  size_t n_branches;
  int32_t most_added;  // how many more items max_len allows the prefix
  double prefix_count;

  Span<Extension> branches() const { return {list.data(), n_branches}; }
  Span<Extension> rarer() const { return {list.data() + n_branches, list.size() - n_branches}; }

  // The share of the prefix's count that an extension has on average.
  double mean_share() const {
    double sum = 0;
    for (const Extension& extension : list) sum += extension.count;
    return sum / (prefix_count * list.size());
  }

  size_t n_entries() const {
    size_t n = 0;
    for (const Extension& extension : list) n += extension.n_rows;
    return n;
  }
};

// The settings and the scratch memory of one thread. A finished base changes nothing else, so threads can share it.
struct Context {
  const Traits traits;
  const Kind kind;
  const bool whole_rows;
  double threshold;  // in a top-k search it rises, but never falls while a base lives
  // Whether any rarer item may join any itemset below the column being counted. See Base::count.
  bool rarer_may_join = false;
  Meter meter;
  Vec<Tally> tallies;        // all zero between uses
  Vec<int32_t> new_columns;  // for each column of a base, what it is in the one being made; all -1 between uses
  Vec<int32_t> old_columns;  // for each column of the base being made, what it was
  Vec<int32_t> indices;      // for any use within one call
  Vec<double> numbers;       // likewise
  Vec<MaskRow> chosen;       // the rows of the column last counted, if they are masks
  Vec<Word> chosen_bits;     // or if they are bits
  size_t n_chosen = 0;
  Vec<Word> words;     // for any use within one call
  BitMatrix squeezed;  // likewise
  Subtree subtree;     // the rows of the column last counted, if they are whole and share nodes
  Vec<uint64_t> subtree_masks;
  // How much the paths last counted differ in length: the root mean square length over the mean, or 1 if unknown.
  double unevenness = 1;
  Carry carry;
  // For each dense base on the way down that is too wide for a table of its own: the pairs of its latest columns.
  std::vector<PairTable> bands;

  Context(Kind wanted, double least_count, Traits of_rows, size_t n_items)
      : traits(of_rows),
        kind(wanted),
        whole_rows(needs_whole_rows(wanted)),
        threshold(least_count),
        tallies(n_items, Tally{0, 0}),
        new_columns(n_items, -1) {}
};

struct Forms;

class Base {
 public:
  // For maximal itemsets: the weight of the rows that hold every branch.
  double weight_of_all = 0;

  virtual ~Base() = default;
  virtual Form form() const = 0;
  // Lists the other columns whose count together with `column` reaches the threshold, in order.
  //
  // If `context.rarer_may_join`, it may leave out what cannot change the result. A rarer item that is in every row is
  // then enough alone, since it rules out the whole branch. And where every earlier column that is frequent is in every
  // row, the rarer items only decide whether this one itemset is maximal, and one frequent item is enough for that.
  virtual void count(int32_t column, Context& context, Vec<Extension>& out) const = 0;
  // Whether every row of the column last counted holds the extension. Only a base of whole, precise rows can tell.
  virtual bool in_every_row(int32_t column, const Extension& extension, const Context& context) const = 0;
  // Builds in `forms` the base of the column last counted, with only these extensions, and sets their columns.
  virtual Base* project(int32_t column, Extensions& kept, Context& context, Forms& forms) const = 0;
};

}  // namespace ufpm
