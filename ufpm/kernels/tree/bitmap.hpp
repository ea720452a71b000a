// Packs a block of precise transactions into columns of bits, which the search can take in place of a tree.
#pragma once

#include "common/rows.hpp"
#include "tree/bit_matrix.hpp"
#include "tree/totals.hpp"

namespace ufpm {

// A column for each item of the F-list, one after another.
struct Bitmap {
  size_t n_items;
  size_t n_words;
  Vec<Word> cells;
  Vec<double> weights;  // for each bit of a column; empty if every row weighs 1

  Bitmap(size_t n_columns, size_t n_rows, bool weighted)
      : n_items(n_columns),
        n_words(words_for(n_rows)),
        cells(n_items * n_words),
        weights(weighted ? n_words * kWordBits : 0) {}

  BitWriter writer(Vec<Word>& scratch) {
    return {cells.data(), n_items, n_words, weights.empty() ? nullptr : weights.data(), scratch};
  }
};

inline void check_ranks(Span<int32_t> ranks, size_t n_items) {
  for (int32_t rank : ranks) require(rank >= -1 && rank < int64_t(n_items), "a rank is out of range");
}

// `columns` has each label's column, or -1. Returns how many entries went into columns.
inline size_t write_row(const Rows& rows, size_t row, Span<int32_t> columns, BitWriter& writer) {
  const double weight = rows.weight(row);
  const size_t length = weight > 0 ? rows.starts[row + 1] - rows.starts[row] : 0;
  const Word bit = Word(1) << writer.shift();
  Word* strip = writer.strip();
  size_t n_written = 0;
  for (int32_t label : Span<int32_t>(rows.items.data + rows.starts[row], length)) {
    const int64_t column = columns[label];
    strip[column] |= bit;
    n_written += one_if(column >= 0);
  }
  writer.advance(1, weight);
  return n_written;
}

// `ranks` has each label's place in the F-list, or -1.
inline Bitmap pack_rows(const Rows& rows, Span<int32_t> ranks, size_t n_items) {
  check_ranks(ranks, n_items);
  Bitmap bitmap(n_items, rows.size(), rows.weights);
  Vec<Word> scratch;
  BitWriter writer = bitmap.writer(scratch);
  size_t n_written = 0;
  for (size_t row = 0; row < rows.size(); ++row) n_written += write_row(rows, row, ranks, writer);
  writer.finish(bitmap.n_words);
  Word* cells = bitmap.cells.data();
  const size_t n_bits = bit_loops.intersect(cells, cells, bitmap.cells.size(), cells);
  require(n_bits == n_written, "a transaction holds an item twice");
  return bitmap;
}

// A finished bitmap with its item counts, for the search. It reads the arrays in place.
class IndexedBitmap : public Totals {
 public:
  const size_t n_words;
  const double* const weights;  // null if every row weighs 1

  IndexedBitmap(Span<Word> cells, Span<double> all_weights, Span<bool> group)
      : Totals(group),
        n_words(group.size ? cells.size / group.size : 0),
        weights(all_weights.size ? all_weights.data : nullptr),
        cells_(cells.data) {
    require(cells.size == n_words * group.size, "the columns are not equally long");
    require(!weights || all_weights.size == n_words * kWordBits, "each row needs a weight");
    for (double weight : all_weights)
      require(weight >= 0 && std::isfinite(weight), "a weight is negative or not finite");
    count_items();
    weigh_rows();
  }

  const Word* column(size_t item) const { return cells_ + item * n_words; }

 private:
  const Word* const cells_;

  void count_items() {
    for (size_t item = 0; item < in_group.size(); ++item) {
      const Word* own = column(item);
      const ChosenBits itself{own, &own, 1, n_words};
      double count = 0;
      if (weights) {
        bit_loops.weigh(itself, weights, &count);
      } else {
        bit_loops.count(itself, 1, &count);
      }
      counts.add(int32_t(item), count);
      weight_of_entries += count;
    }
  }

  // Finds the total and the lightest weight of the rows that hold some item.
  void weigh_rows() {
    Vec<Word> filled(n_words, 0);
    for (size_t item = 0; item < in_group.size(); ++item) {
      const Word* own = column(item);
      for (size_t w = 0; w < filled.size(); ++w) filled[w] |= own[w];
    }
    if (weights) {
      each_row(filled.data(), n_words, [&](size_t row) { add_row(weights[row]); });
    } else {
      total_weight = double(bit_loops.intersect(filled.data(), filled.data(), n_words, filled.data()));
      lightest_row = 1;
    }
  }
};

}  // namespace ufpm
