// What the search needs of a conditional base, whatever its form.
#pragma once

#include "simd.hpp"
#include "tallies.hpp"

namespace ufpm {

enum class Kind { all, closed, maximal };
enum class Form { tree, flat, dense, masks };

struct Goal {
  double threshold;
  int32_t min_len, max_len;
  Kind kind;
  size_t top_k;  // 0 for no limit
  bool per_item, precise;
};

// An item that is frequent together with a prefix.
struct Extension {
  double count;
  int32_t column;  // its place in the base, or kLeaf where it is known to have no frequent extension
  int32_t item;
  size_t n_rows;  // how many of the base's rows hold it, where the form knows
};
constexpr int32_t kLeaf = -1;

// The items that may extend a prefix, from the most frequent.
struct Extensions {
  Vec<Extension> list;
  // The search follows only these first ones. The rest are rarer than the prefix's last item: they are
  // kept to tell whether an itemset is closed or maximal.
  size_t n_branches;

  size_t n_entries() const {
    size_t n = 0;
    for (const Extension& extension : list) n += extension.n_rows;
    return n;
  }
};

// The settings and the scratch memory of one thread. A finished base changes nothing else, so threads can share it.
struct Context {
  bool precise;
  Kind kind;
  double threshold;  // in a top-k search it rises, but never falls while a base lives
  Meter meter;
  Vec<Tally> tallies;    // all zero between uses
  Vec<int32_t> renamed;  // all -1 between uses
  Vec<int32_t> indices, old_columns;
  Vec<double> numbers;
  Vec<MaskRow> chosen;  // the rows of the column last counted, if they are masks
  size_t n_chosen = 0;
  Carry carry;

  Context(const Goal& goal, size_t n_items)
      : precise(goal.precise),
        kind(goal.kind),
        threshold(goal.threshold),
        tallies(n_items, Tally{0, 0}),
        renamed(n_items, -1) {}
  bool whole_rows() const { return kind != Kind::all; }
};

struct Forms;

class Base {
 public:
  // For maximal itemsets: the weight of the rows that hold every branch.
  double weight_of_all = 0;

  virtual ~Base() = default;
  // Appends the other columns whose count together with `column` reaches the threshold, in order.
  virtual void count(int32_t column, Context& context, Vec<Extension>& out) const = 0;
  // Builds in `forms` the base of the column last counted, with only these extensions, and sets their columns.
  virtual Base* project(int32_t column, Extensions& kept, Context& context, Forms& forms) const = 0;
};

}  // namespace ufpm
