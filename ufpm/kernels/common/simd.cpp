// The loops over doubles and small numbers. See lanes.hpp for what may be used here.
#include "common/simd.hpp"

#include "common/lanes.hpp"

namespace ufpm {
namespace {

// Adds the sum of the lanes of sums[i] to out[i].
void add_totals(const Lanes (&sums)[kColumnsAtOnce], double* out) {
#if UFPM_LANES == 8
  // Each round of shuffles adds neighbouring lanes, and packs what is left of two vectors into one.
  const auto pair = [](Lanes a, Lanes b) {
    return __builtin_shufflevector(a, b, 0, 8, 2, 10, 4, 12, 6, 14) +
           __builtin_shufflevector(a, b, 1, 9, 3, 11, 5, 13, 7, 15);
  };
  const Lanes a = pair(sums[0], sums[1]);
  const Lanes b = pair(sums[2], sums[3]);
  const Lanes halves = __builtin_shufflevector(a, b, 0, 1, 8, 9, 4, 5, 12, 13) +
                       __builtin_shufflevector(a, b, 2, 3, 10, 11, 6, 7, 14, 15);
  const auto totals =
      __builtin_shufflevector(halves, halves, 0, 1, 2, 3) + __builtin_shufflevector(halves, halves, 4, 5, 6, 7);
  for (int i = 0; i < kColumnsAtOnce; ++i) out[i] += totals[i];
#else
  for (int i = 0; i < kColumnsAtOnce; ++i)
    for (int lane = 0; lane < kLanes; ++lane) out[i] += sums[i][lane];
#endif
}

size_t multiply(const double* a, const double* b, size_t n, double* out) {
  size_t n_live = 0;
  for (size_t r = 0; r < n; ++r) {
    out[r] = a[r] * b[r];
    n_live += out[r] != 0 ? 1 : 0;
  }
  return n_live;
}

void add_squares(const DenseRows& rows, double* out) {
  for (int i = 0; i < rows.n_columns; i += kColumnsAtOnce) {
    Lanes sums[kColumnsAtOnce] = {};
    for (size_t r = rows.first; r < rows.stop; r += kLanes) {
      for (int a = 0; a < kColumnsAtOnce; ++a) {
        const Lanes cells = load(rows.columns[i + a] + r);
        sums[a] += load(rows.weights + r) * cells * cells;
      }
    }
    add_totals(sums, out + i);
  }
}

// The pairs of `kHeight` columns from i with `kWidth` columns from j, summed in registers.
template <int kHeight, int kWidth, bool kSquared>
void add_tile(const DenseRows& rows, int i, int j, double* out, size_t stride) {
  const double* const* left = rows.columns + i;
  const double* const* right = rows.columns + j;
  Lanes sums[kHeight][kColumnsAtOnce] = {};
  for (size_t r = rows.first; r < rows.stop; r += kLanes) {
    Lanes cells[kWidth];
    for (int b = 0; b < kWidth; ++b) {
      const Lanes plain = load(right[b] + r);
      cells[b] = kSquared ? plain * plain : plain;
    }
    for (int a = 0; a < kHeight; ++a) {
      const Lanes scaled = load(rows.weights + r) * load(left[a] + r);
      for (int b = 0; b < kWidth; ++b) sums[a][b] += scaled * cells[b];
    }
  }
  for (int a = 0; a < kHeight; ++a) add_totals(sums[a], out + (i + a - rows.first_paired) * stride + j);
}

// The pairs of `kHeight` columns from i with those from `first` to `stop`. Returns the next i.
// Most bases have only a few columns, so the last tile is no wider than it has to be.
template <int kHeight, bool kSquared>
int add_band(const DenseRows& rows, const int32_t* widths, int i, int first, int stop, double* out, size_t stride) {
  constexpr int kNarrow = kColumnsAtOnce / 2;
  int width = 0;
  for (int a = i; a < i + kHeight && a < rows.n_columns; ++a) width = widths[a] > width ? widths[a] : width;
  if (width < stop) stop = width;
  int j = first;
  for (; j + kNarrow < stop; j += kColumnsAtOnce) add_tile<kHeight, kColumnsAtOnce, kSquared>(rows, i, j, out, stride);
  if (j < stop) add_tile<kHeight, kNarrow, kSquared>(rows, i, j, out, stride);
  return i + kHeight;
}

// The pairs of every column with those from `first` to `stop`.
template <bool kSquared>
void add_panel(const DenseRows& rows, const int32_t* widths, int first, int stop, double* out, size_t stride) {
  constexpr int kShort = 2;
  constexpr int kTall = kLanes == 8 ? 4 : kShort;  // as many sums as there are registers for
  for (int i = first > rows.first_paired ? first : rows.first_paired; i < rows.n_columns;) {
    const int n_left = rows.n_columns - i;
    if (widths[i] <= first) {
      ++i;
    } else if (n_left > kShort) {
      i = add_band<kTall, kSquared>(rows, widths, i, first, stop, out, stride);
    } else if (n_left == kShort) {
      i = add_band<kShort, kSquared>(rows, widths, i, first, stop, out, stride);
    } else {
      i = add_band<1, kSquared>(rows, widths, i, first, stop, out, stride);
    }
  }
}

void add_pairs(const DenseRows& rows, const int32_t* widths, bool squared, Share share, double* out, size_t stride) {
  const auto add = squared ? add_panel<true> : add_panel<false>;
  for (int first = share.number * kPanel; first < rows.n_columns; first += share.n_shares * kPanel)
    add(rows, widths, first, first + kPanel, out, stride);
}

void weigh_masks(const MaskRow* rows, size_t n, int width, double* counts) {
  constexpr int kVectors = kValuesAtOnce / kLanes;
  for (int shift = 0; shift < width; shift += kValuesAtOnce) {
    Lanes sums[kVectors] = {};
    for (size_t r = 0; r < n; ++r) {
      const uint64_t items = rows[r].items >> shift;
      for (int v = 0; v < kVectors; ++v) {
        const int bit = v * kLanes;
        const int bit_in_byte = bit % kByteBits;
        const uint8_t byte = uint8_t(items >> (bit - bit_in_byte));
        sums[v] += load(kBitTable.bits[byte] + bit_in_byte) * rows[r].weight;
      }
    }
    std::memcpy(counts + shift, sums, sizeof sums);
  }
}

void place(const int32_t* values, int n, int32_t* places) {
  for (int i = 0; i < n; i += kValuesAtOnce) {
    int32_t own[kValuesAtOnce];
    int32_t below[kValuesAtOnce] = {};
    std::memcpy(own, values + i, sizeof own);
    for (int j = 0; j < n; ++j)
      for (int lane = 0; lane < kValuesAtOnce; ++lane) below[lane] += values[j] < own[lane] ? 1 : 0;
    std::memcpy(places + i, below, sizeof below);
  }
}

void distribute(const double* probabilities, size_t n_trials, size_t cap, double* cells) {
  constexpr double kOnes[kPadding] = {1, 1, 1, 1, 1, 1, 1, 1};
  const Lanes ones = load(kOnes);
  std::memset(cells, 0, (cap + 1) * sizeof kOnes);
  std::memcpy(cells, kOnes, sizeof kOnes);
  for (size_t series = 0; series < kPadding; series += kLanes) {
    for (size_t trial = 0; trial < n_trials; trial += kTrialsAtOnce) {
      const Lanes first = load(probabilities + trial * kPadding + series);
      const Lanes second = load(probabilities + (trial + 1) * kPadding + series);
      const Lanes neither = (ones - first) * (ones - second);
      const Lanes either = first * (ones - second) + (ones - first) * second;
      const Lanes both = first * second;
      const size_t top = trial + kTrialsAtOnce < cap ? trial + kTrialsAtOnce : cap;
      double* cell = cells + series;
      Lanes to_this_cell = {};
      Lanes to_next_cell = {};
      for (size_t c = 0; c < top; ++c) {
        const Lanes before = load(cell);
        store(before * neither + to_this_cell, cell);
        to_this_cell = before * either + to_next_cell;
        to_next_cell = before * both;
        cell += kPadding;
      }
      store(load(cell) + to_this_cell + to_next_cell, cell);
    }
  }
}

void convolve(const double* a, size_t n_a, const double* b, size_t n_b, double* out) {
  constexpr size_t kVectors = kCellsAtOnce / kLanes;
  for (size_t k = 0; k < n_a + n_b - 1; k += kCellsAtOnce) {
    const size_t first = k < n_b ? 0 : k - n_b + 1;
    const size_t stop = k + kCellsAtOnce < n_a ? k + kCellsAtOnce : n_a;
    Lanes sums[kVectors] = {};
    for (size_t i = first; i < stop; ++i) {
      const double* shifted = b + (ptrdiff_t(k) - ptrdiff_t(i));
      for (size_t v = 0; v < kVectors; ++v) sums[v] += load(shifted + v * kLanes) * a[i];
    }
    std::memcpy(out + k, sums, sizeof sums);
  }
}

}  // namespace

namespace UFPM_PATH {
extern const Simd simd = {multiply, add_squares, add_pairs, weigh_masks, place, distribute, convolve};
}

}  // namespace ufpm
