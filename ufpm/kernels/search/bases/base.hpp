// What the search needs of a conditional base, whatever its form.
#pragma once

#include <set>

#include "common/simd.hpp"
#include "search/goal.hpp"
#include "tree/subtree.hpp"

namespace ufpm {

enum class Form { tree, flat, dense, masks };

// What can be relied on in the rows of a search.
struct Traits {
  bool precise;        // every probability is 1
  bool whole_weights;  // and small enough that, on precise data, no sum is rounded
  // Every row outweighs the tolerance of any count. On precise data, an extension that reaches its prefix's count
  // is then in all the prefix's rows.
  bool every_row_shows;
};

// An item that is frequent together with a prefix.
struct Extension {
  double count;
  int32_t column;  // its place in the base, or kLeaf where it is known to have no frequent extension
  int32_t item;
  size_t n_rows;  // how many of the base's rows hold it, where the form knows
};
constexpr int32_t kLeaf = -1;

// The items that may extend a prefix, in the F-list's order.
struct Extensions {
  Vec<Extension> list;
  // The search follows only these first ones. The rest come after the prefix's last item, and are called rarer:
  // they are kept to tell whether an itemset is closed or maximal.
  size_t n_branches;
  int32_t most_added;  // how many of them max_len lets one itemset take

  Span<Extension> branches() const { return {list.data(), n_branches}; }
  Span<Extension> rarer() const { return {list.data() + n_branches, list.size() - n_branches}; }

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
  Meter meter;
  Vec<Tally> tallies;        // all zero between uses
  Vec<int32_t> new_columns;  // for each column of a base, what it is in the one being made; all -1 between uses
  Vec<int32_t> old_columns;  // and the other way round
  Vec<int32_t> indices;
  Vec<double> numbers;
  Vec<MaskRow> chosen;  // the rows of the column last counted, if they are masks
  size_t n_chosen = 0;
  Subtree subtree;  // the rows of the column last counted, if they are whole and share nodes
  Vec<uint64_t> subtree_masks;
  // Of the paths last counted: their root mean square length over their mean length, or 1 if that is unknown.
  double unevenness = 1;
  Carry carry;
  std::set<Form> forms_used;

  Context(const Goal& goal, Traits of_rows, size_t n_items)
      : traits(of_rows),
        kind(goal.kind),
        whole_rows(goal.whole_rows()),
        threshold(goal.least_to_reach(goal.threshold)),
        tallies(n_items, Tally{0, 0}),
        new_columns(n_items, -1) {}
};

struct Forms;

class Base {
 public:
  // For maximal itemsets: the weight of the rows that hold every branch.
  double weight_of_all = 0;

  virtual ~Base() = default;
  // Lists the other columns whose count together with `column` reaches the threshold, in order.
  virtual void count(int32_t column, Context& context, Vec<Extension>& out) const = 0;
  // Whether every row of the column last counted holds the extension. Only a base of whole, precise rows can tell.
  virtual bool in_every_row(int32_t column, const Extension& extension, const Context& context) const = 0;
  // Builds in `forms` the base of the column last counted, with only these extensions, and sets their columns.
  virtual Base* project(int32_t column, Extensions& kept, Context& context, Forms& forms) const = 0;
};

}  // namespace ufpm
