// The Poisson-binomial distribution of how many transactions hold an itemset.
// A distribution has cells for 0 to cap - 1 occurrences, and a last one for cap or more.
#pragma once

#include "contain.hpp"
#include "simd.hpp"

namespace ufpm {

// Only the cells that are above `negligible` are carried along, which is a few standard deviations of them.
inline void distribute(Span<Hit> hits, const Rows& rows, size_t cap, double negligible, double* out,
                       Vec<double>& scratch, Meter& meter) {
  double *from = room(scratch, 2 * (cap + 2)) + 1, *to = from + cap + 2;
  std::fill_n(out, cap + 1, 0.0);
  size_t low = 0, high = 1;
  from[0] = 1;
  for (size_t i = 0; i < hits.size; ++i)
    for (double n = rows.weight(hits[i].row); n > 0 && low < high; --n) {
      (from + low)[-1] = from[high] = 0;
      simd->add_trial(from + low, to + low, ++high - low, hits[i].probability);
      std::swap(from, to);
      if (high > cap) out[cap] += from[--high];
      while (low < high && from[low] < negligible) ++low;
      while (low < high && from[high - 1] < negligible) --high;
      meter.spend((high - low) / 8 + 1);
    }
  std::copy(from + low, from + high, out + low);
}

// The distribution over the transactions of both a and b.
inline void convolve(const double* a, const double* b, size_t cap, double* out, Meter& meter) {
  size_t low = 0, high = cap + 1;
  while (low < high && b[low] == 0) ++low;
  while (low < high && b[high - 1] == 0) --high;
  std::fill_n(out, cap + 1, 0.0);
  for (size_t i = 0; i <= cap; ++i) {
    if (a[i] == 0) continue;
    const size_t split = std::clamp(cap - i, low, high);
    for (size_t j = low; j < split; ++j) out[i + j] += a[i] * b[j];
    double beyond = 0;
    for (size_t j = split; j < high; ++j) beyond += b[j];
    out[cap] += a[i] * beyond;
    meter.spend(high - low);
  }
}

inline Vec<double> convolve_each(Span<double> a, Span<double> b, size_t cap) {
  require(cap <= INT32_MAX && a.size == b.size && a.size % (cap + 1) == 0, "the distributions do not match");
  Vec<double> out(a.size);
  Meter meter;
  for (size_t at = 0; at < a.size; at += cap + 1) convolve(&a[at], &b[at], cap, &out[at], meter);
  return out;
}

}  // namespace ufpm
