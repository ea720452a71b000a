// The Poisson-binomial distribution of how many transactions hold an itemset.
// A distribution has cells for 0 to cap - 1 occurrences, and a last one for cap or more.
#pragma once

#include <numeric>

#include "common/common.hpp"
#include "common/simd.hpp"

namespace ufpm {

// The part of a distribution whose cells are above `negligible`. It is only some standard deviations wide.
class Band {
 public:
  // From n cells that lie `step` apart.
  void read(const double* cells, size_t n, size_t step, double negligible) {
    double* own = room_for(n);
    for (size_t i = 0; i < n; ++i) own[i] = cells[i * step];
    trim(0, n, negligible);
  }

  // Becomes the distribution over the trials of both. Returns the work done.
  size_t join(const Band& a, const Band& b, size_t cap, double negligible) {
    const size_t low = a.low_ + b.low_;
    size_t n = a.size_ + b.size_ - 1;
    double* own = room_for(n);
    simd.convolve(a.cells(), a.size_, b.cells(), b.size_, own);
    if (low + n > cap) {
      const size_t n_below_cap = cap - std::min(low, cap);
      own[n_below_cap] = std::accumulate(own + n_below_cap, own + n, 0.0);
      n = n_below_cap + 1;
    }
    trim(std::min(low, cap), n, negligible);
    return a.size_ * b.size_ / kPadding + n;
  }

  void write(size_t cap, double* out) const {
    std::fill_n(out, cap + 1, 0.0);
    std::copy_n(cells(), size_, out + low_);
  }

 private:
  Vec<double> memory_;  // the cells, with the zeros that `convolve` needs on either side
  size_t first_ = 0;    // the first cell's place in the memory
  size_t low_ = 0;      // the number of occurrences that the first cell stands for
  size_t size_ = 0;

  const double* cells() const { return memory_.data() + first_; }
  double* room_for(size_t n) { return room(memory_, n + 2 * kCellsAtOnce) + kCellsAtOnce; }

  void trim(size_t low, size_t n, double negligible) {
    double* own = memory_.data() + kCellsAtOnce;
    size_t start = 0;
    while (n > 1 && own[n - 1] <= negligible) --n;
    while (start + 1 < n && own[start] <= negligible) ++start;
    std::fill_n(own + start - kCellsAtOnce, kCellsAtOnce, 0.0);
    std::fill_n(own + n, kCellsAtOnce, 0.0);
    first_ = kCellsAtOnce + start;
    low_ = low + start;
    size_ = n - start;
  }
};

// The distribution of the successes of independent trials. Short series of trials are worked out side by side, and
// then bands of equal size are joined, as in a merge sort. Adding each trial to one widening band would take time that
// grows faster than their number.
class Trials {
 public:
  Trials(size_t cap, double negligible) : cap_(cap), negligible_(negligible) {}

  // Adds n trials, where `probability(i)` is that of the i-th.
  template <class Probability>
  void add(size_t n, Probability probability) {
    for (size_t done = 0; done < n;) {
      const size_t n_taken = std::min(n - done, kBatch - n_waiting_);
      double* free = waiting_ + n_waiting_;
      for (size_t i = 0; i < n_taken; ++i) free[i] = probability(done + i);
      done += n_taken;
      n_waiting_ += n_taken;
      if (n_waiting_ == kBatch) work_out_batch();
    }
  }

  // Writes the distribution of the trials so far, and forgets them.
  void take_distribution(double* out) {
    if (n_waiting_ || !n_bands_) work_out_batch();
    while (n_bands_ > 1) join_last_two();
    bands_[0].write(cap_, out);
    n_bands_ = 0;
    n_series_ = 0;
  }

 private:
  static constexpr size_t kSeries = 128;  // trials: longer series cost more for each, and shorter ones more joins
  static constexpr size_t kBatch = kSeries * kPadding;
  static constexpr size_t kMaxBands = 64;  // one for each bit of `n_series_`
  const size_t cap_;
  const double negligible_;
  double waiting_[kBatch];
  size_t n_waiting_ = 0;
  Band bands_[kMaxBands];  // a stack, where each band covers more series than the one after it
  Band joined_;
  size_t n_bands_ = 0;
  size_t n_series_ = 0;
  Meter meter_;

  void work_out_batch() {
    const size_t n_padded = round_up(n_waiting_, kTrialsAtOnce * kPadding);
    std::fill(waiting_ + n_waiting_, waiting_ + n_padded, 0.0);  // trials that never succeed change nothing
    const size_t n_trials = n_padded / kPadding;
    const size_t top = std::min(cap_, n_trials);
    alignas(kCacheLine) double cells[(kSeries + 1) * kPadding];
    simd.distribute(waiting_, n_trials, top, cells);
    meter_.spend(n_trials * top);
    n_waiting_ = 0;
    for (size_t series = 0; series < kPadding; ++series) {
      bands_[n_bands_].read(cells + series, top + 1, kPadding, negligible_);
      ++n_bands_;
      ++n_series_;
      for (size_t n = n_series_; n % 2 == 0; n /= 2) join_last_two();
    }
  }

  void join_last_two() {
    --n_bands_;
    Band& earlier = bands_[n_bands_ - 1];
    meter_.spend(joined_.join(earlier, bands_[n_bands_], cap_, negligible_));
    std::swap(earlier, joined_);
  }
};

// For each itemset, its distribution over the transactions of both a and b.
inline Vec<double> convolve_each(Span<double> a, Span<double> b, size_t cap) {
  const size_t n_cells = cap + 1;
  require(cap <= INT32_MAX && a.size == b.size && a.size % n_cells == 0, "the distributions do not match");
  Vec<double> out(a.size);
  Band of_a, of_b, joined;
  Meter meter;
  for (size_t at = 0; at < a.size; at += n_cells) {
    of_a.read(&a[at], n_cells, 1, 0);
    of_b.read(&b[at], n_cells, 1, 0);
    meter.spend(joined.join(of_a, of_b, cap, 0));
    joined.write(cap, &out[at]);
  }
  return out;
}

}  // namespace ufpm
