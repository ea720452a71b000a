// Numbers for strings, in order of first appearance.
#pragma once

#include <cstring>
#include <string_view>

#include "common/common.hpp"

namespace ufpm {

template <class Word>
Word load_unaligned(const char* at) {
  Word word;
  std::memcpy(&word, at, sizeof word);
  return word;
}

class Vocabulary {
 public:
  // The distinct strings, laid out as Arrow's large strings are.
  Vec<int64_t> starts{0};
  Vec<char> characters;

  int32_t code(std::string_view text) {
    const uint64_t key = key_of(text);
    size_t at = home(key, text.size());
    for (; slots_[at].code != kFree; at = next(at)) {
      const Slot& slot = slots_[at];
      if (slot.key != key || slot.size != text.size()) continue;
      if (text.size() <= kKeyBytes || text == spelling(slot.code)) return slot.code;
    }
    return add(text, key, at);
  }

  int32_t size() const { return static_cast<int32_t>(starts.size() - 1); }

  std::string_view spelling(int32_t code) const {
    return {characters.data() + starts[code], static_cast<size_t>(starts[code + 1] - starts[code])};
  }

 private:
  static constexpr int32_t kFree = -1;
  static constexpr size_t kKeyBytes = 8;
  static constexpr size_t kSlotsPerString = 3;  // at least, so that most searches end at their first slot

  struct Slot {
    uint64_t key = 0;
    uint32_t size = 0;
    int32_t code = kFree;
  };

  int bits_ = 6;
  Vec<Slot> slots_ = Vec<Slot>(size_t{1} << bits_);

  // A short string's own bytes, which with its size identify it; or a hash of a long one.
  static uint64_t key_of(std::string_view text) {
    const char* first = text.data();
    const size_t size = text.size();
    if (size == 0) return 0;
    if (size < sizeof(uint32_t)) {
      const uint64_t ends = uint64_t{load_unaligned<uint8_t>(first)} << 8 | load_unaligned<uint8_t>(first + size - 1);
      return ends << 8 | load_unaligned<uint8_t>(first + size / 2);
    }
    if (size <= kKeyBytes) {
      return uint64_t{load_unaligned<uint32_t>(first)} << 32 | load_unaligned<uint32_t>(first + size - 4);
    }
    uint64_t hash = load_unaligned<uint64_t>(first + size - kKeyBytes);
    for (size_t at = 0; at + kKeyBytes < size; at += kKeyBytes) {
      hash = mixed(hash) ^ load_unaligned<uint64_t>(first + at);
    }
    return hash;
  }

  static uint64_t mixed(uint64_t value) {
    value *= kGoldenRatio;
    return value ^ value >> 32;
  }

  size_t home(uint64_t key, size_t size) const { return mixed(key + size) * kGoldenRatio >> (64 - bits_); }
  size_t next(size_t at) const { return (at + 1) & (slots_.size() - 1); }

  int32_t add(std::string_view text, uint64_t key, size_t at) {
    const int32_t added = size();
    slots_[at] = {key, static_cast<uint32_t>(text.size()), added};
    characters.insert(characters.end(), text.begin(), text.end());
    starts.push_back(static_cast<int64_t>(characters.size()));
    if (kSlotsPerString * starts.size() > slots_.size()) grow();
    return added;
  }

  void grow() {
    ++bits_;
    Vec<Slot> old(size_t{1} << bits_);
    old.swap(slots_);
    for (const Slot& slot : old) {
      if (slot.code == kFree) continue;
      size_t at = home(slot.key, slot.size);
      while (slots_[at].code != kFree) at = next(at);
      slots_[at] = slot;
    }
  }
};

}  // namespace ufpm
