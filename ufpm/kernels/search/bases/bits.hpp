// Precise and well filled: a column of bits for each item, so that a pair is counted 64 rows at a time.
#pragma once

#include "search/bases/shape.hpp"

namespace ufpm {

class BitBase final : public Base {
 public:
  // Makes room for a new base. The caller must then write every word of the matrix, and call `finish`.
  BitMatrix& start(size_t n_columns, size_t n_words, bool weighted) {
    matrix_.allocate(n_columns, n_words, weighted);
    return matrix_;
  }

  // `new_columns` has each item's column, or -1. If it `repeats`, a path of weight w becomes w rows.
  template <class Paths>
  static void write(Paths paths, const int32_t* new_columns, bool repeats, BitWriter& writer, Meter& meter) {
    const auto write_rows = [&writer, new_columns, repeats, strip = writer.strip()](Path path) {
      size_t n_read = 0;
      for (size_t n_left = repeats ? size_t(path.weight) : 1; n_left;) {
        const size_t n_rows = std::min(n_left, writer.room_in_strip());
        const Word bits = (~Word(0) >> (kWordBits - n_rows)) << writer.shift();
        n_read += path.climb([&](const Node& node) { strip[new_columns[node.item]] |= bits; });
        writer.advance(n_rows, path.weight);
        n_left -= n_rows;
      }
      return n_read;
    };
    for (size_t done = 0; done < paths.size; done += kSumRun)
      meter.spend(visit_paths(paths, done, kSumRun, write_rows));
  }

  // Returns the finished base, which is `masks` if its rows are better kept so. It has at most `n_rows` rows.
  Base* finish(size_t n_rows, const Extensions& kept, Context& context, MaskBase& masks) {
    matrix_.settle_weights();
    has_all_rows_ = true;
    return settle_form(n_rows, kept, context, masks);
  }

  Form form() const override { return Form::bits; }

  void count(int32_t column, Context& context, Vec<Extension>& out) const override {
    const Word* own = matrix_.columns[column];
    Word* chosen = room(context.chosen_bits, matrix_.n_words);
    context.n_chosen = bit_loops.intersect(own, has_all_rows_ ? own : rows_.data(), matrix_.n_words, chosen);
    out.clear();
    if (context.rarer_may_join) return count_what_decides(column, context, out);
    add_frequent(0, column, context, out);
    if (context.whole_rows) add_frequent(column + 1, n_columns(), context, out);
  }

  bool in_every_row(int32_t, const Extension& extension, const Context& context) const override {
    return has_chosen_rows(extension.column, 0, context);
  }

  Base* project(int32_t column, Extensions& kept, Context& context, Forms& forms) const override;

 private:
  BitMatrix matrix_;  // borrows the columns of a base above, unless it has squeezed them
  bool has_all_rows_ = true;
  Vec<Word> rows_;  // the rows of the matrix that hold the prefix; unused if all of them do
  Vec<int32_t> items_;

  size_t n_columns() const { return matrix_.columns.size(); }

  // Counting. The chosen rows are those of the column being counted, and lie in the context.

  // Adds the columns from `first` to before `stop` that are frequent in the chosen rows.
  void add_frequent(size_t first, size_t stop, Context& context, Vec<Extension>& out) const {
    if (first >= stop) return;
    const size_t width = stop - first;
    double* counts = room(context.numbers, width);
    count_columns({matrix_.columns.data() + first, width}, counts, context);
    int32_t* frequent = room(context.indices, width + 1);
    const double least = context.threshold;
    size_t n = 0;
    for (size_t j = 0; j < width; ++j) {
      frequent[n] = int32_t(j);
      n += one_if(counts[j] >= least);
    }
    const size_t n_before = out.size();
    out.resize(n_before + n);
    for (size_t i = 0; i < n; ++i) {
      const int32_t column = int32_t(first) + frequent[i];
      out[n_before + i] = {counts[frequent[i]], column, items_[column], 0};
    }
  }

  void count_columns(Span<const Word*> columns, double* counts, Context& context) const {
    const Word* chosen = context.chosen_bits.data();
    if (!matrix_.is_weighted() || !suits_squeezing_to_count(matrix_, columns.size, context.n_chosen))
      return matrix_.count(chosen, columns, counts, context.words, context.meter);
    BitMatrix& squeezed = context.squeezed;
    squeezed.borrow_rows(matrix_);
    squeezed.columns.assign(columns.begin(), columns.end());
    squeezed.columns.push_back(chosen);
    squeezed.squeeze(chosen, context.n_chosen, context.meter);
    squeezed.count(squeezed.columns.back(), {squeezed.columns.data(), columns.size}, counts, context.words,
                   context.meter);
  }

  double weight_of(const Word* rows, size_t n_rows, Context& context) const {
    double weight = double(n_rows);
    if (matrix_.is_weighted()) matrix_.count(rows, {&rows, 1}, &weight, context.words, context.meter);
    return weight;
  }

  // Whether the column has all the chosen rows. It starts at `first_word`, so the caller must check the words before.
  bool has_chosen_rows(size_t column, size_t first_word, const Context& context) const {
    const Word* chosen = context.chosen_bits.data();
    const Word* own = matrix_.columns[column];
    for (size_t w = first_word; w < matrix_.n_words; ++w)
      if (chosen[w] & ~own[w]) return false;
    return true;
  }

  // The first column from `first` on that has all the chosen rows, or n_columns(). Nearly all fail in the first word.
  size_t first_with_chosen_rows(size_t first, Context& context) const {
    const Word* chosen = context.chosen_bits.data();
    const size_t w = std::find_if(chosen, chosen + matrix_.n_words - 1, [](Word rows) { return rows; }) - chosen;
    size_t j = first;
    for (; j < n_columns(); ++j)
      if (!(chosen[w] & ~matrix_.columns[j][w]) && has_chosen_rows(j, w + 1, context)) break;
    context.meter.spend(j - first);
    return j;
  }

  // Takes the short cuts that Base::count allows for closed and maximal itemsets.
  void count_what_decides(int32_t column, Context& context, Vec<Extension>& out) const {
    constexpr size_t kColumnsPerTry = 8;
    const double own_count = weight_of(context.chosen_bits.data(), context.n_chosen, context);
    const size_t perfect = first_with_chosen_rows(column + 1, context);
    if (perfect < n_columns()) return out.push_back({own_count, int32_t(perfect), items_[perfect], 0});

    add_frequent(0, column, context, out);
    const auto is_perfect = [&](const Extension& branch) {
      return context.traits.whole_weights ? branch.count == own_count : has_chosen_rows(branch.column, 0, context);
    };
    if (!std::all_of(out.begin(), out.end(), is_perfect)) return add_frequent(column + 1, n_columns(), context, out);
    if (context.kind == Kind::closed) return;
    const size_t n_branches = out.size();
    for (size_t first = column + 1; first < n_columns() && out.size() == n_branches; first += kColumnsPerTry)
      add_frequent(first, std::min(first + kColumnsPerTry, n_columns()), context, out);
  }

  // Projecting.

  // Becomes the base of the parent's chosen rows.
  void narrow(const BitBase& parent, Extensions& kept, Context& context) {
    matrix_.borrow_rows(parent.matrix_);
    matrix_.columns.resize(kept.list.size());
    for (size_t j = 0; j < kept.list.size(); ++j) {
      Extension& extension = kept.list[j];
      matrix_.columns[j] = parent.matrix_.columns[extension.column];
      extension.column = int32_t(j);
    }
    has_all_rows_ = suits_squeezing(matrix_, kept, context.n_chosen);
    if (has_all_rows_) {
      matrix_.squeeze(context.chosen_bits.data(), context.n_chosen, context.meter);
    } else {
      rows_.swap(context.chosen_bits);
    }
  }

  Base* settle_form(size_t n_rows, const Extensions& kept, Context& context, MaskBase& masks) {
    if (suits_merging(n_rows, kept, context)) {
      write_masks(n_rows, masks, context.meter);
      masks.finish(kept, context);
      return &masks;
    }
    items_.resize(kept.list.size());
    for (size_t j = 0; j < kept.list.size(); ++j) items_[j] = kept.list[j].item;
    if (context.kind == Kind::maximal) weight_of_all = weight_with_first(kept.n_branches, context);
    return this;
  }

  bool suits_merging(size_t n_rows, const Extensions& kept, Context& context) const {
    const Traits& traits = context.traits;
    if (traits.forced) return traits.forced == Form::masks && can_take(Form::masks, n_columns(), n_rows, traits);
    if (!may_suit_merging(matrix_, kept, n_rows, context)) return false;
    return rows_merge_enough(n_rows, share_of_twins(kept.n_branches, context));
  }

  // Sets each word of `square` to one of the 64 rows of word w, with a bit for each of the first columns.
  void read_rows(size_t w, size_t width, Word* square) const {
    const Word rows = has_all_rows_ ? ~Word(0) : rows_[w];
    for (size_t j = 0; j < width; ++j) square[j] = matrix_.columns[j][w] & rows;
    std::fill(square + width, square + kWordBits, 0);
    bit_loops.transpose(square);
  }

  // The share of the pairs of rows that agree in the first columns, from a few words that are spread over the base.
  double share_of_twins(size_t width, Context& context) const {
    constexpr size_t kWordsSampled = 6;
    Word* sample = room(context.words, kWordsSampled * kWordBits);
    const size_t n_words = std::min(kWordsSampled, matrix_.n_words);
    for (size_t i = 0; i < n_words; ++i) read_rows(i * matrix_.n_words / n_words, width, sample + i * kWordBits);
    Word* stop = std::remove(sample, sample + n_words * kWordBits, 0);
    std::sort(sample, stop);
    const size_t n_rows = stop - sample;
    size_t n_twins = 0;
    size_t n_equal_before = 0;
    for (size_t i = 1; i < n_rows; ++i) {
      n_equal_before = sample[i] == sample[i - 1] ? n_equal_before + 1 : 0;
      n_twins += n_equal_before;
    }
    context.meter.spend(n_words * kWordBits);
    return n_twins ? 2.0 * n_twins / (n_rows * (n_rows - 1)) : 0;
  }

  void write_masks(size_t n_rows, MaskBase& masks, Meter& meter) const {
    masks.start(n_rows);
    for (size_t w = 0; w < matrix_.n_words; ++w) {
      Word square[kWordBits];
      read_rows(w, n_columns(), square);
      for (size_t bit = 0; bit < kWordBits; ++bit) masks.add(square[bit], matrix_.weight_of_row(w * kWordBits + bit));
    }
    meter.spend(matrix_.n_words * kWordBits);
  }

  // The weight of the rows that have each of the first columns, or 0 as soon as that is known to be infrequent.
  double weight_with_first(size_t n, Context& context) const {
    Word* rows = room(context.chosen_bits, matrix_.n_words);
    const Word* before = has_all_rows_ ? matrix_.columns[0] : rows_.data();
    const double fewest_rows = matrix_.is_weighted() ? 1 : context.threshold;
    size_t n_rows = 0;
    for (size_t j = n; j--;) {  // the last are the rarest
      n_rows = bit_loops.intersect(before, matrix_.columns[j], matrix_.n_words, rows);
      context.meter.spend(1 + matrix_.n_words / kWordsPerNode);
      if (n_rows < fewest_rows) return 0;
      before = rows;
    }
    return weight_of(rows, n_rows, context);
  }
};

}  // namespace ufpm
