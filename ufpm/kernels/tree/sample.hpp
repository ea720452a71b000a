// Draws possible worlds of uncertain rows.
#pragma once

#include "common/rows.hpp"

namespace ufpm {

// The value at a position of a SplitMix64 stream, which needs none of the values before it.
inline uint64_t draw(uint64_t stream, uint64_t position) {
  uint64_t state = stream + (position + 1) * kGoldenRatio;
  state = (state ^ (state >> 30)) * 0xBF58476D1CE4E5B9;
  state = (state ^ (state >> 27)) * 0x94D049BB133111EB;
  return state ^ (state >> 31);
}

// Precise rows.
struct Worlds {
  Vec<int64_t> starts;
  Vec<int32_t> items;
  Vec<double> weights;
};

// A draw depends only on the seed, the row's number in the whole data, the item's rank and the sample's number.
class WorldSampler {
 public:
  WorldSampler(uint64_t seed, uint64_t first_sample, size_t n_samples)
      : seed_(seed), first_sample_(first_sample), n_samples_(n_samples) {}

  // Leaves out the labels of rank -1. A short row has few worlds, and comes out once for each that was drawn, with
  // the weight of all its copies.
  Worlds sample(const Rows& rows, Span<int32_t> ranks, uint64_t first_row) {
    Worlds out;
    out.starts.push_back(0);
    for (size_t row = 0; row < rows.size(); ++row) {
      read_row(rows, row, ranks, draw(seed_, first_row + row));
      if (entries_.empty()) continue;
      if (entries_.size() <= kMaxTalliedEntries) {
        add_distinct_worlds(rows.weight(row), out);
      } else {
        add_every_world(rows.weight(row), out);
      }
    }
    return out;
  }

 private:
  static constexpr size_t kMaxTalliedEntries = 12;  // the worlds of longer rows hardly repeat
  static constexpr int kBitsOfDouble = 53;

  struct Entry {
    int32_t label;
    uint64_t stream;
    uint64_t bound;

    bool is_in(uint64_t sample) const { return (draw(stream, sample) >> (64 - kBitsOfDouble)) < bound; }
  };
  const uint64_t seed_;
  const uint64_t first_sample_;
  const size_t n_samples_;
  Vec<Entry> entries_;
  Vec<size_t> n_copies_ = Vec<size_t>(1 << kMaxTalliedEntries, 0);  // of each world, as bits; all 0 between rows
  Vec<uint32_t> drawn_;

  void read_row(const Rows& rows, size_t row, Span<int32_t> ranks, uint64_t stream) {
    entries_.clear();
    for (int64_t entry = rows.starts[row]; entry < rows.starts[row + 1]; ++entry) {
      const int32_t label = rows.items[entry];
      if (ranks[label] < 0) continue;
      const double probability = rows.probability(entry);
      require(probability >= 0 && probability <= 1, "a probability is outside [0, 1]");
      const uint64_t bound = uint64_t(std::ceil(std::ldexp(probability, kBitsOfDouble)));
      entries_.push_back({label, draw(stream, ranks[label]), bound});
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

  void add_every_world(double weight, Worlds& out) const {
    for (uint64_t sample = first_sample_; sample < first_sample_ + n_samples_; ++sample)
      add_world([&](size_t i) { return entries_[i].is_in(sample); }, weight, out);
  }

  void add_distinct_worlds(double weight, Worlds& out) {
    uint32_t* drawn = room(drawn_, n_copies_.size() + 1);
    size_t n_drawn = 0;
    for (uint64_t sample = first_sample_; sample < first_sample_ + n_samples_; ++sample) {
      uint32_t world = 0;
      for (size_t i = 0; i < entries_.size(); ++i) world |= one_if(entries_[i].is_in(sample)) << i;
      drawn[n_drawn] = world;
      n_drawn += one_if(n_copies_[world] == 0);
      ++n_copies_[world];
    }
    for (uint32_t world : Span<uint32_t>(drawn, n_drawn)) {
      add_world([world](size_t i) { return (world >> i) & 1; }, weight * n_copies_[world], out);
      n_copies_[world] = 0;
    }
  }
};

}  // namespace ufpm
