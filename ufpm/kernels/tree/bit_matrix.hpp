// Precise rows as one column of bits for each item, and the counts of what two columns share.
#pragma once

#include <cmath>

#include "common/common.hpp"
#include "common/simd.hpp"

namespace ufpm {

// Counting so many words of a column takes as long as reading one node of a path, which is the unit of work.
constexpr size_t kWordsPerNode = 4;
// Squeezing a word, and adding up the fractional weights of its rows, each cost as much as counting so many words.
constexpr size_t kCostOfSqueezing = 5;
constexpr size_t kCostOfFractions = 20;

// The words that a column of so many rows takes. A long one is padded to whole vectors.
inline size_t words_for(size_t n_rows) {
  constexpr size_t kShortColumn = 7;
  constexpr size_t kLongColumn = 64;
  const size_t n_words = (n_rows + kWordBits - 1) / kWordBits;
  if (n_words <= kShortColumn) return n_words;
  return round_up(n_words, n_words < kLongColumn ? kPadding / 2 : kPadding);
}

inline size_t lowest_bit(Word word) {
#ifdef __GNUC__
  return __builtin_ctzll(word);
#else
  return std::ilogb(double(word & (~word + 1)));
#endif
}

// Calls `visit` with the number of each row that the column has.
template <class Visit>
void each_row(const Word* column, size_t n_words, Visit visit) {
  for (size_t w = 0; w < n_words; ++w)
    for (Word rest = column[w]; rest; rest &= rest - 1) visit(w * kWordBits + lowest_bit(rest));
}

// Writes rows, one after another, into columns that lie `stride` words apart. It gathers a word of each column in a
// strip, which stays in the cache, and moves the strip to the columns when it is full.
class BitWriter {
 public:
  // `weights` has room for a weight for each bit of a column, or is null if every row weighs 1.
  BitWriter(Word* cells, size_t n_columns, size_t stride, double* weights, Vec<Word>& scratch)
      : cells_(cells),
        n_columns_(n_columns),
        stride_(stride),
        weights_(weights),
        strip_(room(scratch, n_columns + 1) + 1) {
    std::fill_n(strip_ - 1, n_columns + 1, 0);
  }

  // How many more rows fit in the strip.
  size_t room_in_strip() const { return kWordBits - n_rows_ % kWordBits; }
  // The bit of the next row in the strip's words.
  size_t shift() const { return n_rows_ % kWordBits; }
  // The caller sets the bits of the next rows here, by column. The column -1 takes the items that are left out.
  Word* strip() const { return strip_; }

  // Ends so many rows, which must fit in the strip.
  void advance(size_t n_rows, double weight) {
    if (weights_) std::fill_n(weights_ + n_rows_, n_rows, weight);
    n_rows_ += n_rows;
    if (n_rows_ % kWordBits == 0) move_strip();
  }

  // Pads the columns to so many words, with rows that have no item.
  void finish(size_t n_words) {
    while (n_rows_ < n_words * kWordBits) advance(room_in_strip(), 0);
  }

 private:
  Word* const cells_;
  const size_t n_columns_;
  const size_t stride_;
  double* const weights_;
  Word* const strip_;
  size_t n_rows_ = 0;

  void move_strip() {
    const size_t n_columns = n_columns_;  // as locals, these stay in registers
    const size_t stride = stride_;
    Word* strip = strip_;
    Word* cell = cells_ + n_rows_ / kWordBits - 1;
    for (size_t j = 0; j < n_columns; ++j) cell[j * stride] = strip[j];
    std::fill_n(strip, n_columns, 0);
  }
};

// Columns of bits with the weights of their rows, which take one of three forms: none, if every row weighs 1; planes,
// for small whole weights; or "fractions", a double for each row. Plane p is a column with the binary digit p of each
// row's weight. A row of weight 0 has no bits.
class BitMatrix {
 public:
  size_t n_words = 0;
  Vec<const Word*> columns;  // which may be borrowed from another matrix

  // Makes room for columns of its own. The caller writes every word of them, and then calls `settle_weights`.
  void allocate(size_t n_columns, size_t words, bool weighted) {
    n_words = words;
    const Word* cells = room(cells_, n_columns * n_words);
    columns.resize(n_columns);
    for (size_t j = 0; j < n_columns; ++j) columns[j] = cells + j * n_words;
    planes_.clear();
    fractions_ = weighted ? room(own_fractions_, n_words * kWordBits) : nullptr;
  }

  Word* own_column(size_t j) { return cells_.data() + j * n_words; }
  // Where the caller writes the weights of the rows from that word on, or null if the matrix has no weights.
  double* own_weights(size_t first_word) {
    return fractions_ ? own_fractions_.data() + first_word * kWordBits : nullptr;
  }

  // Threads may write different words at once.
  BitWriter writer(size_t first_word, Vec<Word>& scratch) {
    return {cells_.data() + first_word, columns.size(), n_words, own_weights(first_word), scratch};
  }

  // Turns the weights into planes, if they are whole and so small that counting each plane is the cheaper way.
  void settle_weights() {
    constexpr double kHeaviestInPlanes = (1 << 16) - 1;
    if (!fractions_) return;
    const Span<double> weights(fractions_, n_words * kWordBits);
    Word digits = 1;
    for (double weight : weights) {
      if (weight > kHeaviestInPlanes || weight != double(int32_t(weight))) return;
      digits |= int32_t(weight);
    }
    size_t n_planes = 0;
    while (digits >> n_planes) ++n_planes;
    Word* cells = room(plane_cells_, n_planes * n_words);
    for (size_t w = 0; w < n_words; ++w) {
      Word square[kWordBits];
      for (size_t bit = 0; bit < kWordBits; ++bit) square[bit] = int32_t(weights[w * kWordBits + bit]);
      bit_loops.transpose(square);
      for (size_t p = 0; p < n_planes; ++p) cells[p * n_words + w] = square[p];
    }
    for (size_t p = 0; p < n_planes; ++p) planes_.push_back(cells + p * n_words);
    fractions_ = nullptr;
  }

  // Takes the other's rows and weights. The caller then sets `columns` to some of the other's.
  void borrow_rows(const BitMatrix& from) {
    n_words = from.n_words;
    planes_ = from.planes_;
    fractions_ = from.fractions_;
  }

  // Copies the chosen rows, with no gaps, to this matrix's own memory. The columns and weights must be borrowed from
  // another matrix until then, or the copy would overwrite them.
  void squeeze(const Word* chosen, size_t n_chosen, Meter& meter) {
    const size_t n_left = words_for(n_chosen);
    squeeze_columns(chosen, n_left, columns, cells_);
    if (!planes_.empty()) squeeze_columns(chosen, n_left, planes_, plane_cells_);
    if (fractions_) {
      double* next = room(own_fractions_, n_left * kWordBits);
      each_row(chosen, n_words, [&](size_t row) { *next++ = fractions_[row]; });
      std::fill_n(next, n_left * kWordBits - n_chosen, 0.0);
      fractions_ = own_fractions_.data();
    }
    meter.spend((columns.size() + planes_.size()) * n_words * kCostOfSqueezing / kWordsPerNode);
    n_words = n_left;
  }

  bool is_weighted() const { return fractions_ || !planes_.empty(); }

  // What it costs to count one word of a column, where 1 is the cost without weights.
  size_t cost_of_word() const { return fractions_ ? kCostOfFractions : std::max<size_t>(planes_.size(), 1); }

  double weight_of_row(size_t row) const {
    if (fractions_) return fractions_[row];
    if (planes_.empty()) return 1;
    int32_t weight = 0;
    for (size_t p = 0; p < planes_.size(); ++p) weight |= ((planes_[p][row / kWordBits] >> row % kWordBits) & 1) << p;
    return weight;
  }

  // counts[j] = the weight of the chosen rows that `some[j]` has.
  void count(const Word* chosen, Span<const Word*> some, double* counts, Vec<Word>& scratch, Meter& meter) const {
    std::fill_n(counts, some.size, 0.0);
    if (fractions_) {
      bit_loops.weigh({chosen, some.data, some.size, n_words}, fractions_, counts);
    } else if (planes_.empty()) {
      bit_loops.count({chosen, some.data, some.size, n_words}, 1, counts);
    } else {
      Word* in_plane = room(scratch, n_words);
      for (size_t p = 0; p < planes_.size(); ++p) {
        if (!bit_loops.intersect(chosen, planes_[p], n_words, in_plane)) continue;
        bit_loops.count({in_plane, some.data, some.size, n_words}, 1 << p, counts);
      }
    }
    meter.spend(some.size + (some.size + 1) * n_words * cost_of_word() / kWordsPerNode);
  }

 private:
  Vec<const Word*> planes_;
  const double* fractions_ = nullptr;
  Vec<Word> cells_;
  Vec<Word> plane_cells_;
  Vec<double> own_fractions_;

  void squeeze_columns(const Word* chosen, size_t n_left, Vec<const Word*>& some, Vec<Word>& memory) const {
    Word* cells = room(memory, some.size() * n_left);
    bit_loops.squeeze({chosen, some.data(), some.size(), n_words}, cells, n_left);
    for (size_t j = 0; j < some.size(); ++j) some[j] = cells + j * n_left;
  }
};

}  // namespace ufpm
