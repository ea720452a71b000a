// The loops over columns of bits. See lanes.hpp for what may be used here.
#include "common/lanes.hpp"
#include "common/simd.hpp"

#if UFPM_LANES > 2
#include <immintrin.h>
#elif defined(UFPM_NEON)
#include <arm_neon.h>
#endif

namespace ufpm {
namespace {

// Counting the bits of a vector takes two steps. `shared_bits` gives partial counts, of which kVectorsPerRun can be
// added up before one overflows. `widen` then turns their sum into one count for each word.

#if UFPM_LANES > 2 || defined(UFPM_NEON)
using Words = Word __attribute__((vector_size(kLanes * sizeof(Word))));
#else
using Words = Word;
#endif
constexpr size_t kWordLanes = sizeof(Words) / sizeof(Word);
[[maybe_unused]] constexpr Word kEveryByte = 0x0101010101010101;
[[maybe_unused]] constexpr size_t kCountsPerByte = 255 / kByteBits;

#if defined(UFPM_VECTOR_POPCOUNT)

constexpr size_t kVectorsPerRun = 1 << 20;
Words shared_bits(Words chosen, Words column) { return Words(_mm512_popcnt_epi64(__m512i(chosen & column))); }
Words widen(Words counts) { return counts; }

#elif UFPM_LANES > 2

#if UFPM_LANES == 8
Words look_up(Words table, Words places) { return Words(_mm512_shuffle_epi8(__m512i(table), __m512i(places))); }
Words widen(Words counts) { return Words(_mm512_sad_epu8(__m512i(counts), _mm512_setzero_si512())); }
#else
Words look_up(Words table, Words places) { return Words(_mm256_shuffle_epi8(__m256i(table), __m256i(places))); }
Words widen(Words counts) { return Words(_mm256_sad_epu8(__m256i(counts), _mm256_setzero_si256())); }
#endif

// The number of bits in each value from 0 to 15, once for every 16 bytes of a vector.
struct HalfByteTable {
  Word words[kWordLanes] = {};
  constexpr HalfByteTable() {
    for (size_t word = 0; word < kWordLanes; ++word) words[word] = word % 2 ? 0x0403030203020201 : 0x0302020102010100;
  }
};
constexpr HalfByteTable kHalfBytes;

constexpr size_t kVectorsPerRun = kCountsPerByte;

// Looks up each half of each byte. The chosen rows are cut into halves first, since several columns share that work.
Words shared_bits(Words chosen, Words column) {
  constexpr Word kLowHalves = 0x0F * kEveryByte;
  Words table;
  std::memcpy(&table, kHalfBytes.words, sizeof table);
  const Words low = chosen & kLowHalves;
  const Words high = (chosen >> 4) & kLowHalves;
  return look_up(table, column & low) + look_up(table, (column >> 4) & high);
}

#elif defined(UFPM_NEON)

constexpr size_t kVectorsPerRun = kCountsPerByte;
Words shared_bits(Words chosen, Words column) { return Words(vcntq_u8(uint8x16_t(chosen & column))); }
Words widen(Words counts) { return Words(vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(uint8x16_t(counts))))); }

#else

constexpr size_t kVectorsPerRun = kCountsPerByte;

// Adds up neighbouring bits, then neighbouring pairs, then the halves of each byte.
Words shared_bits(Words chosen, Words column) {
  const Word bits = chosen & column;
  const Word pairs = bits - ((bits >> 1) & 0x55 * kEveryByte);
  const Word halves = (pairs & 0x33 * kEveryByte) + ((pairs >> 2) & 0x33 * kEveryByte);
  return (halves + (halves >> 4)) & 0x0F * kEveryByte;
}

Words widen(Words counts) {
  constexpr Word kEveryOtherByte = 0x0001000100010001;
  const Word pairs = (counts & 0xFF * kEveryOtherByte) + ((counts >> kByteBits) & 0xFF * kEveryOtherByte);
  return (pairs * kEveryOtherByte) >> 48;
}

#endif

#if UFPM_LANES > 2 || defined(UFPM_NEON)
Word count_word(Word word) { return __builtin_popcountll(word); }

Word sum_of_lanes(Words counts) {
  Word sum = 0;
  for (size_t lane = 0; lane < kWordLanes; ++lane) sum += counts[lane];
  return sum;
}
#else
Word count_word(Word word) { return widen(shared_bits(word, word)); }
Word sum_of_lanes(Words counts) { return counts; }
#endif

Words load_words(const Word* at) {
  Words words;
  std::memcpy(&words, at, sizeof words);
  return words;
}

// How many of the words are worth reading as vectors. Adding up the lanes costs as much as a few single words.
size_t words_in_vectors(size_t n_words) {
  constexpr size_t kFewWords = 8;
  return n_words < kFewWords ? 0 : n_words - n_words % kWordLanes;
}

size_t end_of_run(size_t first, size_t stop) {
  constexpr size_t kWordsPerRun = kVectorsPerRun * kWordLanes;
  return stop - first < kWordsPerRun ? stop : first + kWordsPerRun;
}

size_t intersect(const Word* a, const Word* b, size_t n_words, Word* out) {
  const size_t n_in_vectors = words_in_vectors(n_words);
  size_t n_bits = 0;
  size_t w = 0;
  while (w < n_in_vectors) {
    Words partial = {};
    for (const size_t stop = end_of_run(w, n_in_vectors); w < stop; w += kWordLanes) {
      const Words both = load_words(a + w) & load_words(b + w);
      std::memcpy(out + w, &both, sizeof both);
      partial += shared_bits(both, both);
    }
    n_bits += sum_of_lanes(widen(partial));
  }
  for (; w < n_words; ++w) {
    out[w] = a[w] & b[w];
    n_bits += count_word(out[w]);
  }
  return n_bits;
}

// Counts `kWidth` columns in one pass over the chosen rows.
template <int kWidth>
void count_columns(const Word* chosen, const Word* const* columns, size_t n_words, double weight, double* counts) {
  const size_t n_in_vectors = words_in_vectors(n_words);
  Word totals[kWidth] = {};
  size_t w = 0;
  if (n_in_vectors) {
    Words sums[kWidth] = {};
    while (w < n_in_vectors) {
      Words partial[kWidth] = {};
      for (const size_t stop = end_of_run(w, n_in_vectors); w < stop; w += kWordLanes) {
        const Words rows = load_words(chosen + w);
        for (int j = 0; j < kWidth; ++j) partial[j] += shared_bits(rows, load_words(columns[j] + w));
      }
      for (int j = 0; j < kWidth; ++j) sums[j] += widen(partial[j]);
    }
    for (int j = 0; j < kWidth; ++j) totals[j] = sum_of_lanes(sums[j]);
  }
  for (; w < n_words; ++w)
    for (int j = 0; j < kWidth; ++j) totals[j] += count_word(chosen[w] & columns[j][w]);
  for (int j = 0; j < kWidth; ++j) counts[j] += weight * double(int64_t(totals[j]));
}

void count(const ChosenBits& bits, double weight, double* counts) {
  const auto [chosen, columns, n_columns, n_words] = bits;
  size_t j = 0;
  for (; j + kColumnsAtOnce <= n_columns; j += kColumnsAtOnce)
    count_columns<kColumnsAtOnce>(chosen, columns + j, n_words, weight, counts + j);
  for (; j < n_columns; ++j) count_columns<1>(chosen, columns + j, n_words, weight, counts + j);
}

// A group's words lie together, so its sum so far can stay in a register.
void count_by_group(const Word* words, const int32_t* groups, size_t n_words, double* counts) {
  for (size_t w = 0; w < n_words;) {
    const int32_t group = groups[w];
    Word n_bits = 0;
    for (; w < n_words && groups[w] == group; ++w) n_bits += count_word(words[w]);
    counts[group] += double(int64_t(n_bits));
  }
}

// The weight of the rows from `first` to before `stop`, in words, that are in both columns.
double weigh_run(const Word* a, const Word* b, size_t first, size_t stop, const double* weights) {
  constexpr int kVectorsPerByte = kByteBits / kLanes;
  constexpr int kSums = 8;  // side by side, so that no addition waits for the one before
  Lanes sums[kSums] = {};
  for (size_t w = first; w < stop; ++w) {
    const Word both = a[w] & b[w];
    if (!both) continue;
#pragma GCC unroll 32
    for (int v = 0; v < int(kWordBits) / kLanes; ++v) {
      const uint8_t byte = uint8_t(both >> (v / kVectorsPerByte * kByteBits));
      const Lanes held = load(kBitTable.bits[byte] + v % kVectorsPerByte * kLanes);
      sums[v % kSums] += held * load(weights + w * kWordBits + v * kLanes);
    }
  }
  for (int i = 1; i < kSums; ++i) sums[0] += sums[i];
  double total = 0;
  for (int lane = 0; lane < kLanes; ++lane) total += sums[0][lane];
  return total;
}

void weigh(const ChosenBits& bits, const double* weights, double* counts) {
  constexpr size_t kWordsPerRun = 32;  // their weights stay in the cache, and short sums round little
  for (size_t first = 0; first < bits.n_words; first += kWordsPerRun) {
    const size_t stop = bits.n_words - first < kWordsPerRun ? bits.n_words : first + kWordsPerRun;
    for (size_t j = 0; j < bits.n_columns; ++j)
      counts[j] += weigh_run(bits.chosen, bits.columns[j], first, stop, weights);
  }
}

// Moves the chosen bits of a word to its low end.
#ifdef __BMI2__
struct Packer {
  Word chosen;

  void choose(Word bits) { chosen = bits; }
  Word pack(Word word) const { return _pext_u64(word, chosen); }
};
#else
// Each chosen bit must move down by the number of unchosen bits below it. Round r moves, by 2**r places, the bits for
// which that number has the binary digit r.
struct Packer {
  static constexpr int kRounds = 6;
  Word chosen;
  Word moved[kRounds];

  void choose(Word bits) {
    chosen = bits;
    Word gaps = ~bits << 1;
    for (int round = 0; round < kRounds; ++round) {
      Word above_odd_gaps = gaps;
      for (size_t distance = 1; distance < kWordBits; distance *= 2) above_odd_gaps ^= above_odd_gaps << distance;
      moved[round] = bits & above_odd_gaps;
      bits = move(bits, round);
      gaps &= ~above_odd_gaps;  // every second gap is left, for the next digit
    }
  }
  Word move(Word word, int round) const { return (word & ~moved[round]) | ((word & moved[round]) >> (1 << round)); }
  Word pack(Word word) const {
    word &= chosen;
    for (int round = 0; round < kRounds; ++round) word = move(word, round);
    return word;
  }
};
#endif

// Where the chosen bits of one word go. It is the same for every column.
struct Transfer {
  Packer packer;
  size_t from;        // the word that is read
  size_t to;          // the word that is written
  unsigned shift;     // how many bits that already has
  unsigned fills_to;  // whether these bits fill it, so that the rest start the next word
};

// The word at `last` takes the bits that do not yet fill a word, and the next call goes on from it.
template <int kWidth>
void transfer_columns(const Transfer* first, const Transfer* stop, const Word* const* columns, Word* out, size_t n_out,
                      size_t last) {
  Word pending[kWidth];
  for (int j = 0; j < kWidth; ++j) pending[j] = first->shift ? out[j * n_out + first->to] : 0;
  for (const Transfer* next = first; next != stop; ++next) {
    const Transfer transfer = *next;
    const Word stays = Word(transfer.fills_to) - 1;
    for (int j = 0; j < kWidth; ++j) {
      const Word bits = transfer.packer.pack(columns[j][transfer.from]);
      const Word written = pending[j] | (bits << transfer.shift);
      const Word overflow = (bits >> 1) >> (kWordBits - 1 - transfer.shift);  // in two steps, as 64 is no valid shift
      out[j * n_out + transfer.to] = written;
      pending[j] = (written & stays) | overflow;
    }
  }
  if (last == n_out) return;
  for (int j = 0; j < kWidth; ++j) out[j * n_out + last] = pending[j];
}

void squeeze(const ChosenBits& bits, Word* out, size_t n_out) {
  constexpr size_t kTransfersAtOnce = 256;
  const auto [chosen, columns, n_columns, n_words] = bits;
  Transfer transfers[kTransfersAtOnce];
  size_t n_bits = 0;
  for (size_t w = 0; w < n_words;) {
    Transfer* stop = transfers;
    for (; w < n_words && stop != transfers + kTransfersAtOnce; ++w) {
      stop->packer.choose(chosen[w]);
      stop->from = w;
      stop->to = n_bits / kWordBits;
      stop->shift = n_bits % kWordBits;
      n_bits += count_word(chosen[w]);
      stop->fills_to = n_bits / kWordBits != stop->to;
      stop += chosen[w] != 0;
    }
    if (stop == transfers) break;
    const size_t last = n_bits / kWordBits;
    size_t j = 0;
    for (; j + kColumnsAtOnce <= n_columns; j += kColumnsAtOnce)
      transfer_columns<kColumnsAtOnce>(transfers, stop, columns + j, out + j * n_out, n_out, last);
    for (; j < n_columns; ++j) transfer_columns<1>(transfers, stop, columns + j, out + j * n_out, n_out, last);
  }
  for (size_t w = (n_bits + kWordBits - 1) / kWordBits; w < n_out; ++w)
    for (size_t j = 0; j < n_columns; ++j) out[j * n_out + w] = 0;
}

// In every square of twice this side, swaps the upper right quarter with the lower left.
template <size_t kSide>
void swap_quarters(Word* square) {
  constexpr Word kLeftQuarters = ~Word(0) / ((Word(1) << kSide) + 1);
  for (size_t top = 0; top < kWordBits; top += 2 * kSide) {
    for (size_t i = top; i < top + kSide; ++i) {
      const Word differences = ((square[i] >> kSide) ^ square[i + kSide]) & kLeftQuarters;
      square[i] ^= differences << kSide;
      square[i + kSide] ^= differences;
    }
  }
  if constexpr (kSide > 1) swap_quarters<kSide / 2>(square);
}

void transpose(Word* square) { swap_quarters<kWordBits / 2>(square); }

}  // namespace

namespace UFPM_PATH {
extern const BitLoops bit_loops = {intersect, count, count_by_group, weigh, squeeze, transpose};
}

}  // namespace ufpm
