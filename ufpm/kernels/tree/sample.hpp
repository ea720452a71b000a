// Draws possible worlds of uncertain rows, as precise rows or straight into columns of bits.
#pragma once

#include "tree/bitmap.hpp"

namespace ufpm {

// The value at a position of a SplitMix64 stream, which needs none of the values before it.
inline uint64_t draw(uint64_t stream, uint64_t position) {
  uint64_t state = stream + (position + 1) * kGoldenRatio;
  state = (state ^ (state >> 30)) * 0xBF58476D1CE4E5B9;
  state = (state ^ (state >> 27)) * 0x94D049BB133111EB;
  return state ^ (state >> 31);
}

// A draw as a number in [0, 1).
inline double as_fraction(uint64_t drawn) {
  constexpr int kSpareBits = 64 - 53;
  return double(int64_t(drawn >> kSpareBits)) * 0x1p-53;
}

// Which worlds to draw. A draw depends only on the seed, the row's number in the whole data, the item's rank and the
// sample's number.
struct Sampling {
  uint64_t seed;
  double share_of_rows;  // the probability that a row is drawn at all
  uint64_t first_row;
  uint64_t first_sample;
  size_t n_samples;

  uint64_t stream_of_row(size_t row) const { return draw(seed, first_row + row); }
  uint64_t stop_sample() const { return first_sample + n_samples; }

  // The rows that are drawn, leaving out those that could add to no count.
  Vec<int32_t> drawn_rows(const Rows& rows) const {
    Vec<int32_t> drawn(rows.size() + 1);
    size_t n = 0;
    for (size_t row = 0; row < rows.size(); ++row) {
      drawn[n] = int32_t(row);
      n += one_if(as_fraction(stream_of_row(row)) < share_of_rows) & one_if(rows.weight(row) > 0);
    }
    drawn.resize(n);
    return drawn;
  }
};

// Up to eight consecutive samples of one row. One draw serves them all, for each item.
//
// Each sample has a byte of the draw, whose low seven bits are the first binary digits of a random fraction. The item
// is in the sample if that fraction is below its probability. Once in 128 times those digits leave it open, and another
// draw gives the rest of the fraction.
class SampleRun {
 public:
  // The samples from `first` on, but at most `most`.
  SampleRun(uint64_t stream_of_row, uint64_t first, size_t most)
      : stream_(draw(stream_of_row, first / kBytes)),
        first_byte_(first % kBytes),
        size_(std::min(most, kBytes - first_byte_)),
        flags_((kFlags >> (kBytes - size_) * kByteBits) << first_byte_ * kByteBits) {}

  size_t size() const { return size_; }

  // Bit i says whether the item is in the i-th of the samples.
  Word holding(int32_t rank, double probability) const {
    require(probability >= 0 && probability <= 1, "a probability is outside [0, 1]");
    const double scaled = probability * kDigitValues;
    const int64_t bound = std::min(int64_t(scaled), kDigitValues - 1);
    // A byte with its flag set keeps the flag after a subtraction unless its digits are below what is subtracted.
    const Word differences = (draw(stream_, rank) | kFlags) - bound * kEveryByte;
    Word below = ~differences & flags_;
    const Word equal = differences & ~((differences | kFlags) - kEveryByte) & flags_;
    for (Word rest = equal; rest; rest &= rest - 1) {
      const size_t flag = lowest_bit(rest);
      const double later_digits = as_fraction(draw(draw(~stream_, rank), flag));
      below |= Word(later_digits < scaled - bound) << flag;
    }
    return (below * kGatherFlags) >> ((kBytes - 1) * kByteBits + first_byte_);
  }

 private:
  static constexpr size_t kBytes = sizeof(Word);
  static constexpr size_t kByteBits = 8;
  static constexpr int64_t kDigitValues = 128;
  static constexpr Word kEveryByte = 0x0101010101010101;
  static constexpr Word kFlags = kDigitValues * kEveryByte;  // the top bit of each byte
  static constexpr Word kGatherFlags = 0x0002040810204081;   // a factor that brings all the flags into the top byte
  const uint64_t stream_;
  const size_t first_byte_;
  const size_t size_;
  const Word flags_;  // of its own samples
};

// Each sample of a row is a row of the bitmap. `ranks` has each label's place in the F-list, or -1.
inline Bitmap sample_bits(const Rows& rows, Span<int32_t> ranks, size_t n_items, const Sampling& sampling) {
  check_ranks(ranks, n_items);
  const Vec<int32_t> drawn = sampling.drawn_rows(rows);
  require(double(drawn.size()) * sampling.n_samples * (n_items + 1) <= kLargestExactSum, "too many samples");
  Bitmap bitmap(n_items, drawn.size() * sampling.n_samples, rows.weights);
  Vec<Word> scratch;
  BitWriter writer = bitmap.writer(scratch);
  Word* strip = writer.strip();
  Meter meter;
  for (size_t i = 0; i < drawn.size(); ++i) {
    constexpr size_t kRowsAhead = 8;  // the processor cannot foresee which rows are drawn
    if (i + kRowsAhead < drawn.size()) rows.prefetch_entries(drawn[i + kRowsAhead]);
    const int32_t row = drawn[i];
    const int64_t first = rows.starts[row];
    const int64_t stop = rows.starts[row + 1];
    for (uint64_t sample = sampling.first_sample; sample < sampling.stop_sample();) {
      const size_t most = std::min<size_t>(sampling.stop_sample() - sample, writer.room_in_strip());
      const SampleRun run(sampling.stream_of_row(row), sample, most);
      const size_t shift = writer.shift();
      for (int64_t entry = first; entry < stop; ++entry) {
        const int32_t rank = ranks[rows.items[entry]];
        strip[rank] |= run.holding(rank, rows.probability(entry)) << shift;
      }
      writer.advance(run.size(), rows.weight(row));
      sample += run.size();
      meter.spend(stop - first + 1);
    }
  }
  writer.finish(bitmap.n_words);
  return bitmap;
}

// Precise rows.
struct Worlds {
  Vec<int64_t> starts;
  Vec<int32_t> items;
  Vec<double> weights;
};

// Draws the same worlds as `sample_bits`, as rows.
class WorldSampler {
 public:
  explicit WorldSampler(const Sampling& sampling) : sampling_(sampling) {}

  // Leaves out the labels of rank -1. A short row has few worlds, and comes out once for each that was drawn, with
  // the weight of all its copies.
  Worlds sample(const Rows& rows, Span<int32_t> ranks) {
    Worlds out;
    out.starts.push_back(0);
    for (int32_t row : sampling_.drawn_rows(rows)) {
      read_row(rows, row, ranks);
      if (entries_.empty()) continue;
      if (entries_.size() <= kMaxTalliedEntries) {
        add_distinct_worlds(row, rows.weight(row), out);
      } else {
        each_sample(row, [&](auto holds) { add_world(holds, rows.weight(row), out); });
      }
    }
    return out;
  }

 private:
  static constexpr size_t kMaxTalliedEntries = 12;  // the worlds of longer rows hardly repeat

  struct Entry {
    int32_t label;
    int32_t rank;
    double probability;
    Word samples;  // of the current run, that hold it
  };
  const Sampling sampling_;
  Vec<Entry> entries_;
  Vec<size_t> n_copies_ = Vec<size_t>(1 << kMaxTalliedEntries, 0);  // of each world, as bits; all 0 between rows
  Vec<uint32_t> distinct_;

  void read_row(const Rows& rows, size_t row, Span<int32_t> ranks) {
    entries_.clear();
    for (int64_t entry = rows.starts[row]; entry < rows.starts[row + 1]; ++entry) {
      const int32_t label = rows.items[entry];
      if (ranks[label] >= 0) entries_.push_back({label, ranks[label], rows.probability(entry), 0});
    }
  }

  // For each sample of the row, gives `visit` a function that tells whether the sample holds the i-th entry.
  template <class Visit>
  void each_sample(size_t row, Visit visit) {
    for (uint64_t sample = sampling_.first_sample; sample < sampling_.stop_sample();) {
      const SampleRun run(sampling_.stream_of_row(row), sample, sampling_.stop_sample() - sample);
      for (Entry& entry : entries_) entry.samples = run.holding(entry.rank, entry.probability);
      for (size_t bit = 0; bit < run.size(); ++bit) visit([&](size_t i) { return (entries_[i].samples >> bit) & 1; });
      sample += run.size();
    }
  }

  // Adds the entries that `holds` takes, by position.
  template <class Holds>
  void add_world(Holds holds, double weight, Worlds& out) const {
    size_t n = out.items.size();
    out.items.resize(n + entries_.size());
    for (size_t i = 0; i < entries_.size(); ++i) {
      out.items[n] = entries_[i].label;
      n += one_if(holds(i));
    }
    out.items.resize(n);
    out.starts.push_back(n);
    out.weights.push_back(weight);
  }

  void add_distinct_worlds(size_t row, double weight, Worlds& out) {
    uint32_t* distinct = room(distinct_, n_copies_.size() + 1);
    size_t n_distinct = 0;
    each_sample(row, [&](auto holds) {
      uint32_t world = 0;
      for (size_t i = 0; i < entries_.size(); ++i) world |= holds(i) << i;
      distinct[n_distinct] = world;
      n_distinct += one_if(n_copies_[world] == 0);
      ++n_copies_[world];
    });
    for (uint32_t world : Span<uint32_t>(distinct, n_distinct)) {
      add_world([world](size_t i) { return (world >> i) & 1; }, weight * n_copies_[world], out);
      n_copies_[world] = 0;
    }
  }
};

}  // namespace ufpm
