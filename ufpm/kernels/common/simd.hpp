// The loops that gain from wide vectors. simd.cpp and bit_loops.cpp are compiled once for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ufpm {

// Dense columns are aligned, and padded with zeros to a multiple of this: the doubles in the widest vector.
constexpr size_t kPadding = 8;
// The loops take this many columns at once. Those over dense columns may read and write up to three past the last.
constexpr int kColumnsAtOnce = 4;
// `add_pairs` takes a panel of so many columns at a time, which stays in the level 2 cache while it is paired with the
// rest.
constexpr int kPanel = 64;
// `place` takes so many values at once, and `weigh_masks` so many bits.
constexpr int kValuesAtOnce = 16;
// `distribute` takes the trials of a series in twos, which halves its passes over the cells.
constexpr size_t kTrialsAtOnce = 2;
// `convolve` writes so many cells at once.
constexpr size_t kCellsAtOnce = 32;

// One bit for each of 64 rows, or for each of 64 items.
using Word = uint64_t;
constexpr size_t kWordBits = 64;

// Columns of bits, and the rows of them that are to be read. Each has `n_words` words.
struct ChosenBits {
  const Word* chosen;
  const Word* const* columns;
  size_t n_columns;
  size_t n_words;
};

// The loops over columns of bits. They are in bit_loops.cpp.
struct BitLoops {
  // out = a & b. Returns how many bits that has.
  size_t (*intersect)(const Word* a, const Word* b, size_t n_words, Word* out);
  // counts[j] += weight * the number of chosen rows that column j has.
  void (*count)(const ChosenBits& bits, double weight, double* counts);
  // counts[groups[w]] += the number of bits in word w.
  void (*count_by_group)(const Word* words, const int32_t* groups, size_t n_words, double* counts);
  // counts[j] += the sum of the weights of the chosen rows that column j has. Every bit of every word needs a weight.
  void (*weigh)(const ChosenBits& bits, const double* weights, double* counts);
  // Copies the chosen rows of column j, with no gaps, to the `n_out` words from out[j * n_out]. The rest are zeroed.
  void (*squeeze)(const ChosenBits& bits, Word* out, size_t n_out);
  // Turns 64 words so that bit j of word i becomes bit i of word j.
  void (*transpose)(Word* square);
};

// A precise transaction over at most 64 items, and its weight.
struct MaskRow {
  uint64_t items;
  double weight;
};

// A run of the rows of a dense base.
struct DenseRows {
  const double* weights;
  const double* const* columns;
  int n_columns;
  int first_paired;  // `add_pairs` leaves out the i before this one, and the rows of `out` start with it
  size_t first;
  size_t stop;
};

// One thread's part of the panels: those whose number, modulo `n_shares`, is `number`.
struct Share {
  int number;
  int n_shares;
};

struct Simd {
  // out = a * b. Returns how many products are not zero.
  size_t (*multiply)(const double* a, const double* b, size_t n, double* out);
  // out[i] += the sum of weight * column i * column i.
  void (*add_squares)(const DenseRows& rows, double* out);
  // out[i * stride + j] += the sum of weight * column i * column j, the last squared or not, for each j < widths[i].
  // Other cells of the same tiles are overwritten. Only the j in the share's panels are touched.
  void (*add_pairs)(const DenseRows& rows, const int32_t* widths, bool squared, Share share, double* out,
                    size_t stride);
  // counts[b] = the weight of the rows that have bit b, for each b below the width.
  void (*weigh_masks)(const MaskRow* rows, size_t n, int width, double* counts);
  // places[i] = how many values are below values[i].
  void (*place)(const int32_t* values, int n, int32_t* places);
  // The distributions of kPadding series of trials, side by side: series s has probabilities[t * kPadding + s], and
  // cells[c * kPadding + s] becomes its probability of c successes, where c = cap stands for that many or more.
  void (*distribute)(const double* probabilities, size_t n_trials, size_t cap, double* cells);
  // out[k] = the sum of a[i] * b[k - i], for k < n_a + n_b - 1. `b` has kCellsAtOnce zeros on either side.
  void (*convolve)(const double* a, size_t n_a, const double* b, size_t n_b, double* out);
};

// The loops of the instruction set in use.
extern Simd simd;
extern BitLoops bit_loops;

}  // namespace ufpm
