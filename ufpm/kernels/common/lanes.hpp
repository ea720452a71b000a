// A vector of doubles, for the files that are compiled once for each instruction set.
//
// Those files must use no library templates, and must keep all their own functions in an unnamed namespace. The linker
// keeps one copy of any other inline function, and could give the AVX-512 copy to a processor that cannot run it.
#pragma once

#include <cstring>

namespace ufpm {
namespace {

constexpr int kLanes = UFPM_LANES;

#ifdef __GNUC__
using Lanes = double __attribute__((vector_size(kLanes * sizeof(double))));
#else
// For compilers without vector types.
struct Lanes {
  double low, high;
  double operator[](int lane) const { return lane ? high : low; }
  Lanes operator+(Lanes other) const { return {low + other.low, high + other.high}; }
  Lanes operator-(Lanes other) const { return {low - other.low, high - other.high}; }
  Lanes operator*(Lanes other) const { return {low * other.low, high * other.high}; }
  Lanes operator*(double factor) const { return {low * factor, high * factor}; }
  void operator+=(Lanes other) {
    low += other.low;
    high += other.high;
  }
};
#endif

inline Lanes load(const double* at) {
  Lanes lanes;
  std::memcpy(&lanes, at, sizeof lanes);
  return lanes;
}

inline void store(Lanes lanes, double* at) { std::memcpy(at, &lanes, sizeof lanes); }

constexpr int kByteBits = 8;
constexpr int kByteValues = 1 << kByteBits;

// Each byte's bits as doubles.
struct BitTable {
  alignas(64) double bits[kByteValues][kByteBits] = {};
  constexpr BitTable() {
    for (int byte = 0; byte < kByteValues; ++byte)
      for (int bit = 0; bit < kByteBits; ++bit) bits[byte][bit] = (byte >> bit) & 1;
  }
};
constexpr BitTable kBitTable;

}  // namespace
}  // namespace ufpm
