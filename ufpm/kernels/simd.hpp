// The loops that gain from wide vectors. simd.cpp is compiled once for each instruction set.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ufpm {

// Dense columns are aligned, and padded with zeros to a multiple of this.
constexpr size_t kPadding = 8;

// A precise transaction over at most 64 items, and how often it occurs.
struct MaskRow {
  uint64_t items;
  double weight;
};

struct Simd {
  // out = a * b. Returns how many products are not zero.
  size_t (*multiply)(const double* a, const double* b, size_t rows, double* out);
  // out[i] += the sum of weight * column i * column i.
  void (*add_squares)(const double* weights, const double* const* columns, int k, size_t first, size_t last,
                      double* out);
  // out[i * stride + j] += the sum of weight * column i * column j, the last squared or not, for each i < k and
  // j < widths[i]. Cells up to three past the widest of those nearby, or past k, are overwritten.
  void (*add_pairs)(const double* weights, const double* const* columns, int k, const int32_t* widths, bool squared,
                    size_t first, size_t last, double* out, size_t stride);
  // counts[b] = the weight of the rows that have bit b, for each b below the width rounded up to 8.
  void (*count_bits)(const MaskRow* rows, size_t n, int width, double* counts);
  // places[i] = how many values are below values[i]. Both arrays have room to round n up to 16.
  void (*place)(const int32_t* values, int n, int32_t* places);
  // One more trial: to[i] = from[i] * (1 - p) + from[i - 1] * p.
  void (*add_trial)(const double* from, double* to, size_t n, double p);
};

extern const Simd portable, avx2, avx512;

// The path in use.
extern const Simd* simd;

}  // namespace ufpm
