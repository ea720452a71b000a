// What every kernel shares: memory, accurate long sums, and the counting of work.
#pragma once

#include <algorithm>
#include <cstdint>
#include <new>
#include <stdexcept>
#include <vector>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace ufpm {

inline void require(bool holds, const char* complaint) {
  if (!holds) throw std::invalid_argument(complaint);
}

constexpr int kCacheLine = 64;
// 2**64 over the golden ratio. Multiplying by it mixes every bit of a number into the top bits, which makes a hash.
constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;

// For filters with no branch: write every value to out[n], then keep it or not with `n += one_if(wanted)`.
// The processor cannot foresee which values pass, and a wrong guess costs more than many wasted writes.
inline size_t one_if(bool condition) { return condition; }

inline size_t round_up(size_t n, size_t multiple) { return (n + multiple - 1) / multiple * multiple; }

// Starts to fetch the cache line that lies `lines` lines from the address. That memory need not exist.
inline void prefetch([[maybe_unused]] const void* address, [[maybe_unused]] int lines) {
#ifdef __GNUC__
  __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(address) + lines * kCacheLine));
#endif
}

// Aligned for vector loads, not zeroed, and on huge pages when large: page faults cost as much as the mining.
template <class T>
struct RawAllocator {
  using value_type = T;
  static constexpr size_t kHugePage = 1 << 21;

  RawAllocator() = default;
  template <class U>
  RawAllocator(const RawAllocator<U>&) {}
  bool operator==(const RawAllocator&) const { return true; }
  bool operator!=(const RawAllocator&) const { return false; }

  static bool is_large(size_t n) { return n * sizeof(T) >= kHugePage; }
  static std::align_val_t alignment(size_t n) { return std::align_val_t(is_large(n) ? kHugePage : kCacheLine); }
  T* allocate(size_t n) {
    void* memory = ::operator new(n * sizeof(T), alignment(n));
#ifdef MADV_HUGEPAGE
    if (is_large(n)) madvise(memory, n * sizeof(T), MADV_HUGEPAGE);
#endif
    return static_cast<T*>(memory);
  }
  void deallocate(T* memory, size_t n) { ::operator delete(memory, alignment(n)); }
  template <class U>
  void construct(U* at) {
    new (at) U;
  }
};

template <class T>
using Vec = std::vector<T, RawAllocator<T>>;

// Room for n values of no particular content, in memory that the vector keeps for its next use.
template <class T>
T* room(Vec<T>& vector, size_t n) {
  if (n > vector.size()) {
    vector.clear();
    vector.resize(2 * n);
  }
  return vector.data();
}

template <class T, class Unwanted>
void drop_if(Vec<T>& vector, Unwanted unwanted) {
  vector.erase(std::remove_if(vector.begin(), vector.end(), unwanted), vector.end());
}

template <class T>
struct Span {
  const T* data = nullptr;
  size_t size = 0;

  Span() = default;
  Span(const T* first, size_t n) : data(first), size(n) {}
  Span(const Vec<T>& vector) : data(vector.data()), size(vector.size()) {}
  const T& operator[](size_t i) const { return data[i]; }
  const T* begin() const { return data; }
  const T* end() const { return data + size; }
};

// Throws if the user has pressed Ctrl-C or another thread has failed.
void poll_for_cancellation();

// Counts the work of a kernel, and polls for cancellation now and then. It counts operations and not seconds, so that a
// task that is run again stops at the same place. The unit is the time that it takes to read one node of a tree.
class Meter {
 public:
  uint64_t work = 0;

  void spend(uint64_t operations) {
    work += operations;
    if (work < next_poll_) return;
    next_poll_ = work + kPollEvery;
    poll_for_cancellation();
  }

 private:
  static constexpr uint64_t kPollEvery = 1 << 24;
  uint64_t next_poll_ = kPollEvery;
};

// Long sums are taken in runs of this many terms, which keeps rounding far below the threshold's tolerance.
constexpr size_t kSumRun = 1 << 14;

// Up to here, a double holds every whole number.
constexpr double kLargestExactSum = 0x1p53;

// Kahan summation, for a long sum that cannot be cut into runs. `excess` starts at 0, and holds the rounding error.
inline void add_compensated(double term, double& sum, double& excess) {
  const double corrected = term - excess;
  const double before = sum;
  sum += corrected;
  excess = (sum - before) - corrected;
}

// An accurate sum for each item, where the terms of different items come mixed.
class Sums {
 public:
  explicit Sums(size_t n) : partial_(n, 0.0), total_(n, 0.0), terms_(n, 0) {}
  void add(int32_t item, double term) {
    partial_[item] += term;
    ++terms_[item];
    if (terms_[item] % kSumRun != 0) return;
    total_[item] += partial_[item];
    partial_[item] = 0;
  }
  double operator[](size_t item) const { return total_[item] + partial_[item]; }
  uint64_t terms(size_t item) const { return terms_[item]; }

 private:
  Vec<double> partial_;
  Vec<double> total_;
  Vec<uint64_t> terms_;
};

}  // namespace ufpm
