// The sums that an audit regresses on: of scores and truths multiplied together, over the checked rows.
#pragma once

#include <array>

#include "common/rows.hpp"
#include "tree/bit_matrix.hpp"

namespace ufpm {

// The checked rows by item, so that a pair of itemsets costs only the rows that hold both.
class CheckedColumns {
 public:
  // The product of the scores of both itemsets, of the left and of the right; the three truths likewise; and 1.
  static constexpr size_t kVariables = 7;
  using Moments = std::array<std::array<double, kVariables>, kVariables>;

  CheckedColumns(const Rows& scores, const Rows& truth, size_t n_items)
      : n_rows_(scores.size()),
        n_words_(round_up(n_rows_, kWordBits) / kWordBits),
        scores_(n_items * n_rows_),
        masks_(n_items * n_words_, Masks{0, 0}) {
    require(truth.size() == n_rows_, "each row needs its scores and its truth");
    for (size_t row = 0; row < n_rows_; ++row) {
      const Word bit = Word(1) << row % kWordBits;
      for (int64_t entry = scores.starts[row]; entry < scores.starts[row + 1]; ++entry) {
        const size_t item = scores.items[entry];
        masks_[item * n_words_ + row / kWordBits].scored |= bit;
        scores_[item * n_rows_ + row] = scores.probability(entry);
      }
      for (int64_t entry = truth.starts[row]; entry < truth.starts[row + 1]; ++entry) {
        masks_[truth.items[entry] * n_words_ + row / kWordBits].held |= bit;
      }
    }
  }

  // The sum of the product of each two variables, over the rows in which each itemset is scored or true. The right
  // itemset may be empty, and the left may not.
  Moments moments(Span<int32_t> left, Span<int32_t> right) {
    Moments sums{};
    for (size_t word = 0; word < n_words_; ++word) {
      const Masks of_left = masks_of(left, word);
      const Masks of_right = masks_of(right, word);
      for (Word rest = of_left.either() & of_right.either(); rest; rest &= rest - 1) {
        const size_t place = lowest_bit(rest);
        const size_t row = word * kWordBits + place;
        const double left_score = of_left.scored >> place & 1 ? score_of(left, row) : 0;
        const double right_score = of_right.scored >> place & 1 ? score_of(right, row) : 0;
        const double left_truth = double(of_left.held >> place & 1);
        const double right_truth = double(of_right.held >> place & 1);
        const double values[kVariables] = {
            left_score * right_score, left_score, right_score, left_truth * right_truth, left_truth, right_truth, 1};
        for (size_t i = 0; i < kVariables; ++i) {
          for (size_t j = i; j < kVariables; ++j) sums[i][j] += values[i] * values[j];
        }
      }
    }
    for (size_t i = 0; i < kVariables; ++i) {
      for (size_t j = 0; j < i; ++j) sums[i][j] = sums[j][i];
    }
    meter_.spend(n_rows_);
    return sums;
  }

 private:
  // Of a word's rows, those in which an itemset has a score above 0, and those that really hold it.
  struct Masks {
    Word scored;
    Word held;

    Word either() const { return scored | held; }
  };

  size_t n_rows_;
  size_t n_words_;
  Vec<double> scores_;  // by item and row, and set only where the mask says scored
  Vec<Masks> masks_;    // by item and word
  Meter meter_;

  Masks masks_of(Span<int32_t> items, size_t word) const {
    Masks shared{~Word(0), ~Word(0)};
    for (int32_t item : items) {
      shared.scored &= masks_[item * n_words_ + word].scored;
      shared.held &= masks_[item * n_words_ + word].held;
    }
    return shared;
  }

  double score_of(Span<int32_t> items, size_t row) const {
    double product = 1;
    for (int32_t item : items) product *= scores_[item * n_rows_ + row];
    return product;
  }
};

}  // namespace ufpm
