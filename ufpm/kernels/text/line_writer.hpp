// Writes the rows of a result as lines of text. Python gives every piece of punctuation, and the labels as written.
#pragma once

#include <charconv>
#include <cmath>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "common/rows.hpp"

namespace ufpm {

// How a format writes what is not plain digits.
struct Spelling {
  std::string after_whole_number;
  std::string not_a_number;
  std::string infinity;
  std::string negative_infinity;
  std::string between_labels;
  std::vector<std::string> labels;
};

// Each line is the same row of every column, in the order in which they were added.
class LineWriter {
 public:
  LineWriter(const Spelling& spelling, size_t n_rows) : spelling_(spelling), n_rows_(n_rows) {}

  void add_numbers(std::string before, Span<double> numbers, std::string after) {
    require(numbers.size == n_rows_, "each row needs a number");
    columns_.push_back({std::move(before), numbers, std::nullopt, std::move(after)});
  }

  void add_sets(std::string before, const Rows& sets, std::string after) {
    require(sets.size() == n_rows_, "each row needs a set");
    columns_.push_back({std::move(before), {}, sets, std::move(after)});
  }

  Vec<char> lines() {
    for (size_t row = 0; row < n_rows_; ++row) {
      for (const Column& column : columns_) {
        write(column.before);
        if (column.sets) {
          write_set(*column.sets, row);
        } else {
          write_number(column.numbers[row]);
        }
        write(column.after);
      }
    }
    text_.resize(size_);
    return std::move(text_);
  }

 private:
  struct Column {
    std::string before;
    Span<double> numbers;
    std::optional<Rows> sets;
    std::string after;
  };

  const Spelling& spelling_;
  const size_t n_rows_;
  std::vector<Column> columns_;
  Vec<char> text_;
  size_t size_ = 0;

  // Room for so many characters at the end.
  char* reserve(size_t n) {
    if (size_ + n > text_.size()) text_.resize(2 * (size_ + n));
    return text_.data() + size_;
  }

  void write(std::string_view piece) {
    if (piece.empty()) return;
    std::memcpy(reserve(piece.size()), piece.data(), piece.size());
    size_ += piece.size();
  }

  void write_set(const Rows& sets, size_t row) {
    for (int64_t entry = sets.starts[row]; entry < sets.starts[row + 1]; ++entry) {
      if (entry > sets.starts[row]) write(spelling_.between_labels);
      write(spelling_.labels[sets.items[entry]]);
    }
  }

  // With the fewest digits that read back as the same number.
  void write_number(double number) {
    constexpr double kLeastWithoutExponent = 1e-6;
    if (std::isnan(number)) return write(spelling_.not_a_number);
    if (std::isinf(number)) return write(number > 0 ? spelling_.infinity : spelling_.negative_infinity);
    const double magnitude = std::abs(number);
    if (magnitude < kLargestExactSum && number == double(int64_t(number))) {
      write_digits(int64_t(number));
      write(spelling_.after_whole_number);
    } else if (magnitude < kLargestExactSum && magnitude >= kLeastWithoutExponent) {
      write_digits(number, std::chars_format::fixed);
    } else {
      write_digits(number, std::chars_format::scientific);
    }
  }

  template <class... NumberAndFormat>
  void write_digits(NumberAndFormat... number) {
    constexpr size_t kLongest = 32;
    char* first = reserve(kLongest);
    size_ += std::to_chars(first, first + kLongest, number...).ptr - first;
  }
};

}  // namespace ufpm
