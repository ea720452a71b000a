// Counts the itemsets of a trie in precise rows, on a column of bits for each of its items.
#pragma once

#include "search/bases/shape.hpp"
#include "tree/bitmap.hpp"

namespace ufpm {

// Walks the itemsets in depth-first order. The rows of each are those of its parent that its last item's column has.
class BitCounter {
 public:
  // `ranks` gives each label's number among the trie's items, or -1.
  BitCounter(const Rows& rows, Span<int32_t> ranks, size_t n_items, Span<int32_t> lengths, Span<int32_t> items)
      : rows_(rows), lengths_(lengths), items_(items), column_of_item_(n_items, -1), column_of_label_(ranks.size) {
    check_ranks(ranks, n_items);
    require(lengths.size == items.size, "each itemset needs a length and an item");
    for (int32_t item : items) {
      require(size_t(item) < n_items, "an item is out of range");
      if (column_of_item_[item] < 0) column_of_item_[item] = int32_t(n_columns_++);
    }
    for (size_t label = 0; label < ranks.size; ++label)
      column_of_label_[label] = ranks[label] < 0 ? -1 : column_of_item_[ranks[label]];
  }

  bool suits_the_data(size_t n_groups) const {
    if (!is_precise()) return false;
    size_t n_entries = 0;
    for (int32_t label : rows_.items) n_entries += one_if(column_of_label_[label] >= 0);
    const size_t n_padded_rows = rows_.size() + (n_groups - 1) * kWordBits;
    return n_entries && suits_counting_in_bits(items_.size, n_columns_, n_padded_rows, n_entries);
  }

  // Adds to `counts`, for each wanted itemset in turn, its count in each group. With no `groups`, all rows are in one.
  void count(Span<bool> wanted, Span<int32_t> groups, size_t n_groups, double* counts) {
    pack(groups, n_groups);
    size_t previous_length = 0;
    for (size_t node = 0; node < items_.size; ++node) {
      const size_t length = lengths_[node];
      require(length >= 1 && length <= previous_length + 1, "lengths are not in depth-first order");
      previous_length = length;
      if (length > holders_.size()) holders_.emplace_back();
      Holders& own = holders_[length - 1];
      const Word* column = matrix_.columns[column_of_item_[items_[node]]];
      narrow(length > 1 ? &holders_[length - 2] : nullptr, column, own);
      const bool is_extended = node + 1 < items_.size && size_t(lengths_[node + 1]) > length;
      if (!own.is_listed && listing_pays(own, is_extended, n_groups)) list(own);
      if (!wanted[node]) continue;
      add_counts(own, n_groups, counts);
      counts += n_groups;
    }
  }

 private:
  // The rows that hold an itemset: as bits, or as a list where they are few.
  struct Holders {
    size_t size = 0;
    bool is_listed = false;
    Vec<Word> bits;
    Vec<size_t> listed;
  };
  const Rows& rows_;
  const Span<int32_t> lengths_;
  const Span<int32_t> items_;
  Vec<int32_t> column_of_item_;
  Vec<int32_t> column_of_label_;
  size_t n_columns_ = 0;
  BitMatrix matrix_;
  const double* weights_ = nullptr;  // of each row of the matrix, or null
  Vec<int32_t> group_of_word_;
  std::vector<Holders> holders_;  // of the itemset of each length on the way down
  Vec<Word> scratch_;
  Meter meter_;

  bool is_precise() const {
    const Span<double> probabilities(rows_.probabilities, rows_.probabilities ? rows_.items.size : 0);
    return std::all_of(probabilities.begin(), probabilities.end(), [](double probability) { return probability == 1; });
  }

  // The rows are sorted by group, and each group starts on a word of its own.
  void pack(Span<int32_t> groups, size_t n_groups) {
    std::vector<Vec<int32_t>> members(n_groups);
    for (size_t row = 0; row < rows_.size(); ++row) members[groups.size ? groups[row] : 0].push_back(int32_t(row));
    for (size_t group = 0; group < n_groups; ++group)
      group_of_word_.insert(group_of_word_.end(), round_up(members[group].size(), kWordBits) / kWordBits,
                            int32_t(group));
    group_of_word_.resize(words_for(group_of_word_.size() * kWordBits), 0);

    matrix_.allocate(n_columns_, group_of_word_.size(), rows_.weights);
    weights_ = matrix_.own_weights(0);
    BitWriter writer = matrix_.writer(0, scratch_);
    for (const Vec<int32_t>& group : members) {
      for (int32_t row : group) write_row(rows_, row, column_of_label_, writer);
      if (writer.shift()) writer.advance(writer.room_in_strip(), 0);
    }
    writer.finish(matrix_.n_words);
    matrix_.settle_weights();
  }

  // Sets `own` to the parent's rows that the column has. A null parent is the empty itemset, which every row holds.
  void narrow(const Holders* parent, const Word* column, Holders& own) {
    own.is_listed = parent && parent->is_listed;
    if (!own.is_listed) {
      own.size = bit_loops.intersect(parent ? parent->bits.data() : column, column, matrix_.n_words,
                                     room(own.bits, matrix_.n_words));
      meter_.spend(1 + matrix_.n_words / kWordsPerNode);
      return;
    }
    size_t* listed = room(own.listed, parent->size + 1);
    size_t n = 0;
    for (size_t row : Span<size_t>(parent->listed.data(), parent->size)) {
      listed[n] = row;
      n += (column[row / kWordBits] >> row % kWordBits) & 1;
    }
    own.size = n;
    meter_.spend(1 + parent->size);
  }

  bool listing_pays(const Holders& own, bool is_extended, size_t n_groups) const {
    if (!weights_) return is_extended && suits_listing(own.size, matrix_.n_words);
    return suits_listing(own.size, matrix_.n_words * matrix_.cost_of_word()) || n_groups > 1;
  }

  void list(Holders& own) const {
    size_t* next = room(own.listed, own.size);
    each_row(own.bits.data(), matrix_.n_words, [&](size_t row) { *next++ = row; });
    own.is_listed = true;
  }

  // Weighted rows in several groups are always listed.
  void add_counts(const Holders& own, size_t n_groups, double* counts) {
    const Word* bits = own.bits.data();
    if (n_groups == 1 && !weights_) {
      *counts = double(own.size);
    } else if (own.is_listed) {
      add_listed({own.listed.data(), own.size}, counts);
    } else if (weights_) {
      matrix_.count(bits, {&bits, 1}, counts, scratch_, meter_);
    } else {
      bit_loops.count_by_group(bits, group_of_word_.data(), matrix_.n_words, counts);
    }
  }

  void add_listed(Span<size_t> rows, double* counts) const {
    for (size_t i = 0; i < rows.size;) {
      const int32_t group = group_of_word_[rows[i] / kWordBits];
      const size_t stop = std::min(rows.size, i + kSumRun);
      double sum = 0;
      for (; i < stop && group_of_word_[rows[i] / kWordBits] == group; ++i) sum += weights_ ? weights_[rows[i]] : 1;
      counts[group] += sum;
    }
  }
};

}  // namespace ufpm
