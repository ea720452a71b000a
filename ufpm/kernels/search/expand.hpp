// Writes out the itemsets that perfect extensions stand for.
#pragma once

#include "search/segment.hpp"

namespace ufpm {

// A perfect extension changes no count, and siblings come in rising order of item. So the subtree below one is a copy
// of the subtrees of its earlier siblings, one level deeper, and is written by copying them.
class Expander {
 public:
  Expander(int32_t* lengths, int32_t* items, double* counts, size_t capacity)
      : lengths_(lengths), items_(items), counts_(counts), capacity_(capacity) {}

  void expand(Span<int32_t> lengths, Span<int32_t> items, Span<double> counts, Span<uint8_t> roles) {
    open_.assign(1, {0, 0, 0});
    for (size_t i = 0; i < items.size;) {
      require(lengths[i] >= 1 && size_t(lengths[i]) <= open_.size(), "lengths are not in depth-first order");
      require(items[i] >= 0, "an item is out of range");
      while (open_.size() > size_t(lengths[i])) close();
      write_pending_below(items[i]);
      write(lengths[i], items[i], counts[i]);
      meter_.spend(1);

      const size_t first_perfect = i + 1;
      i = first_perfect;
      while (i < items.size && roles[i] == kPerfect) ++i;
      open({items.data + first_perfect, i - first_perfect});
    }
    while (open_.size() > 1) close();
    require(size_ == capacity_, "fewer itemsets than were counted");
  }

 private:
  // A written node whose descendants are still to come.
  struct Open {
    size_t node;
    size_t first;  // where its perfect extensions start in `pending_`
    size_t next;   // those before this are written
  };
  int32_t* lengths_;
  int32_t* items_;
  double* counts_;
  size_t capacity_;
  size_t size_ = 0;
  Vec<Open> open_;
  Vec<int32_t> pending_;
  Meter meter_;

  void write(int32_t length, int32_t item, double count) {
    require(size_ < capacity_, "more itemsets than were counted");
    lengths_[size_] = length;
    items_[size_] = item;
    counts_[size_] = count;
    ++size_;
  }

  // The node last written inherits the perfect extensions that came before it, and merges in its own.
  void open(Span<int32_t> own) {
    const Open parent = open_.back();
    const size_t first = pending_.size();
    size_t inherited = parent.first;
    const auto inherit_below = [&](int32_t bound) {
      for (; inherited < parent.next && pending_[inherited] < bound; ++inherited) {
        const int32_t item = pending_[inherited];  // copied, since the vector may move
        pending_.push_back(item);
      }
    };
    for (int32_t item : own) {
      inherit_below(item);
      pending_.push_back(item);
    }
    inherit_below(INT32_MAX);
    open_.push_back({size_ - 1, first, first});
  }

  void write_pending_below(int32_t bound) {
    for (Open& top = open_.back(); top.next < pending_.size() && pending_[top.next] < bound; ++top.next) {
      const size_t first_below = top.node + 1;
      const size_t n_below = size_ - first_below;
      write(lengths_[top.node] + 1, pending_[top.next], counts_[top.node]);
      copy_one_deeper(first_below, n_below);
    }
  }

  void copy_one_deeper(size_t from, size_t n) {
    require(size_ + n <= capacity_, "more itemsets than were counted");
    int32_t* lengths = lengths_ + from;
    int32_t* items = items_ + from;
    double* counts = counts_ + from;
    const size_t distance = n + 1;  // past the originals, and the perfect extension that heads the copies
    for (size_t i = 0; i < n; ++i) {
      lengths[i + distance] = lengths[i] + 1;
      items[i + distance] = items[i];
      counts[i + distance] = counts[i];
    }
    size_ += n;
  }

  void close() {
    write_pending_below(INT32_MAX);
    pending_.resize(open_.back().first);
    open_.pop_back();
  }
};

}  // namespace ufpm
