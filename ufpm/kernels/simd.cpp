// No library templates in here: the linker could pick their AVX-512 copy for every path.
#include "simd.hpp"

#include <cstring>

namespace ufpm {
namespace {

constexpr int kLanes = UFPM_LANES;

#if UFPM_LANES > 2
using Lanes = double __attribute__((vector_size(kLanes * sizeof(double))));
#else
struct Lanes {
  double low, high;
  double operator[](int lane) const { return lane ? high : low; }
  Lanes operator*(Lanes other) const { return {low * other.low, high * other.high}; }
  Lanes operator*(double factor) const { return {low * factor, high * factor}; }
  void operator+=(Lanes other) { low += other.low, high += other.high; }
};
#endif

Lanes load(const double* at) {
  Lanes lanes;
  std::memcpy(&lanes, at, sizeof lanes);
  return lanes;
}

// Adds the sum of the lanes of sums[i] to out[i], for four vectors at once.
void add_totals(const Lanes (&sums)[4], double* out) {
#if UFPM_LANES == 8
  const auto pair = [](Lanes a, Lanes b) {
    return __builtin_shufflevector(a, b, 0, 8, 2, 10, 4, 12, 6, 14) +
           __builtin_shufflevector(a, b, 1, 9, 3, 11, 5, 13, 7, 15);
  };
  const Lanes a = pair(sums[0], sums[1]), b = pair(sums[2], sums[3]);
  const Lanes halves = __builtin_shufflevector(a, b, 0, 1, 8, 9, 4, 5, 12, 13) +
                       __builtin_shufflevector(a, b, 2, 3, 10, 11, 6, 7, 14, 15);
  const auto totals =
      __builtin_shufflevector(halves, halves, 0, 1, 2, 3) + __builtin_shufflevector(halves, halves, 4, 5, 6, 7);
  for (int i = 0; i < 4; ++i) out[i] += totals[i];
#else
  for (int i = 0; i < 4; ++i)
    for (int lane = 0; lane < kLanes; ++lane) out[i] += sums[i][lane];
#endif
}

size_t multiply(const double* a, const double* b, size_t rows, double* out) {
  size_t live = 0;
  for (size_t r = 0; r < rows; ++r) live += (out[r] = a[r] * b[r]) != 0;
  return live;
}

void add_squares(const double* weights, const double* const* columns, int k, size_t first, size_t last, double* out) {
  for (int i = 0; i < k; i += 4) {
    Lanes sums[4] = {};
    for (size_t r = first; r < last; r += kLanes) {
      for (int a = 0; a < 4; ++a) {
        const Lanes cells = load(columns[i + a] + r);
        sums[a] += load(weights + r) * cells * cells;
      }
    }
    add_totals(sums, out + i);
  }
}

// The pairs of `kHeight` columns with four others, summed in registers.
template <int kHeight, bool kSquared>
void add_tile(const double* weights, const double* const* left, const double* const* right, size_t first, size_t last,
              double* out, size_t stride) {
  Lanes sums[kHeight][4] = {};
  for (size_t r = first; r < last; r += kLanes) {
    Lanes cells[4];
    for (int b = 0; b < 4; ++b) cells[b] = kSquared ? load(right[b] + r) * load(right[b] + r) : load(right[b] + r);
    for (int a = 0; a < kHeight; ++a) {
      const Lanes scaled = load(weights + r) * load(left[a] + r);
      for (int b = 0; b < 4; ++b) sums[a][b] += scaled * cells[b];
    }
  }
  for (int a = 0; a < kHeight; ++a) add_totals(sums[a], out + a * stride);
}

void add_pairs(const double* weights, const double* const* columns, int k, const int32_t* widths, bool squared,
               size_t first, size_t last, double* out, size_t stride) {
  constexpr int kTallest = kLanes == 8 ? 4 : 2;  // as many sums as there are registers for
  for (int i = 0; i < k;) {
    const int height = !widths[i] ? 1 : k - i > 2 ? kTallest : 2;
    const auto tile = height == 2 ? (squared ? add_tile<2, true> : add_tile<2, false>)
                                  : (squared ? add_tile<kTallest, true> : add_tile<kTallest, false>);
    int width = 0;
    for (int a = i; a < i + height && a < k; ++a) width = widths[a] > width ? widths[a] : width;
    for (int j = 0; j < width; j += 4)
      tile(weights, columns + i, columns + j, first, last, out + i * stride + j, stride);
    i += height;
  }
}

struct BitTable {
  alignas(64) double bits[256][8] = {};
  constexpr BitTable() {
    for (int byte = 0; byte < 256; ++byte)
      for (int bit = 0; bit < 8; ++bit) bits[byte][bit] = byte >> bit & 1;
  }
};
constexpr BitTable kTable;

void count_bits(const MaskRow* rows, size_t n, int width, double* counts) {
  constexpr int kVectors = 16 / kLanes;
  for (int shift = 0; shift < width; shift += 16) {
    Lanes sums[kVectors] = {};
    for (size_t r = 0; r < n; ++r) {
      for (int v = 0; v < kVectors; ++v) {
        const int bit = v * kLanes;
        sums[v] += load(kTable.bits[rows[r].items >> shift >> (bit & 8) & 255] + bit % 8) * rows[r].weight;
      }
    }
    std::memcpy(counts + shift, sums, sizeof sums);
  }
}

void place(const int32_t* values, int n, int32_t* places) {
  using Block = int32_t[16];
  for (int i = 0; i < n; i += 16) {
    Block own, below = {};
    std::memcpy(own, values + i, sizeof own);
    for (int j = 0; j < n; ++j)
      for (int lane = 0; lane < 16; ++lane) below[lane] += values[j] < own[lane];
    std::memcpy(places + i, below, sizeof below);
  }
}

void add_trial(const double* from, double* to, size_t n, double p) {
  const double* previous = from - 1;
  for (size_t i = 0; i < n; ++i) to[i] = from[i] * (1 - p) + previous[i] * p;
}

}  // namespace

const Simd UFPM_PATH = {multiply, add_squares, add_pairs, count_bits, place, add_trial};

}  // namespace ufpm
