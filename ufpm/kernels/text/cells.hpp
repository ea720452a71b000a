// Delimited text as rows of cells. The text is whole lines, each ended by \n.
#pragma once

#include <deque>
#include <string>
#include <string_view>

#include "common/common.hpp"
#include "text/numbers.hpp"

namespace ufpm {

// Why a row cannot be read. Python puts it into words.
enum class Flaw { open_quote, few_cells, many_cells, no_number, no_suffix, unpaired };

struct FlawedRow {
  Flaw flaw;
  size_t column;
  std::string cell;
};

class CellReader {
 public:
  // A space as the separator stands for any run of spaces and tabs.
  CellReader(std::string_view text, char separator, bool cells_span_lines)
      : at_(text.data()), end_(text.data() + text.size()), separator_(separator), cells_span_lines_(cells_span_lines) {
    require(text.empty() || text.back() == '\n', "the text must end with a line");
    set_kind('\t', separator == ' ' ? kSeparator : kPadding);
    set_kind(' ', kPadding);
    set_kind(separator, kSeparator);
    set_kind('\n', kLineEnd);
  }

  bool done() const { return at_ == end_; }
  int32_t line() const { return line_; }

  // Passes over the next line if it is exactly this one, end included.
  bool skip(std::string_view line) {
    if (line.empty() || *at_ != line.front()) return false;
    if (std::string_view(at_, end_ - at_).substr(0, line.size()) != line) return false;
    at_ += line.size();
    ++line_;
    return true;
  }

  // The next row's cells, trimmed and unquoted. They last until the next call. An empty line has none.
  Span<std::string_view> row() {
    if (!unescaped_.empty()) unescaped_.clear();
    const bool in_runs = separator_ == ' ';
    size_t n_cells = 0;
    const char* at = at_;
    while (true) {
      while (kind(at) == kPadding || (in_runs && kind(at) == kSeparator)) ++at;
      if (kind(at) == kLineEnd && (in_runs || n_cells == 0)) break;
      if (n_cells == cells_.size()) cells_.resize(2 * n_cells + 1);
      if (*at == '"') {
        at = quoted(at, cells_[n_cells]);
      } else {
        at = plain(at, cells_[n_cells]);
      }
      ++n_cells;
      if (kind(at) == kLineEnd) break;
      ++at;
    }
    at_ = at + 1;
    ++line_;
    return {cells_.data(), n_cells};
  }

 private:
  enum Kind : uint8_t { kText, kPadding, kSeparator, kLineEnd };

  const char* at_;
  const char* const end_;
  const char separator_;
  const bool cells_span_lines_;
  int32_t line_ = 0;
  Kind kinds_[256] = {};
  std::vector<std::string_view> cells_;
  std::deque<std::string> unescaped_;

  void set_kind(char character, Kind its_kind) { kinds_[static_cast<uint8_t>(character)] = its_kind; }
  Kind kind(const char* at) const { return kinds_[static_cast<uint8_t>(*at)]; }

  // `plain` and `quoted` each read one cell, and return the position of the separator or line end after it.
  const char* plain(const char* first, std::string_view& cell) const {
    const char* stop = first;
    while (kind(stop) < kSeparator) ++stop;
    const char* last = stop;
    while (last > first && kind(last - 1) == kPadding) --last;
    cell = {first, static_cast<size_t>(last - first)};
    return stop;
  }

  const char* quoted(const char* opening, std::string_view& cell) {
    const int32_t first_line = line_;
    bool has_doubled_quotes = false;
    const char* closing = opening + 1;
    for (; closing < end_; ++closing) {
      if (*closing == '\n') {
        if (!cells_span_lines_) throw FlawedRow{Flaw::open_quote, 0, ""};
        ++line_;
      } else if (*closing == '"') {
        if (closing[1] != '"') break;
        has_doubled_quotes = true;
        ++closing;
      }
    }
    if (closing == end_) throw FlawedRow{Flaw::open_quote, 0, ""};

    cell = {opening + 1, static_cast<size_t>(closing - opening - 1)};
    std::string_view trailing;
    const char* stop = plain(closing + 1, trailing);
    // Text after the quote, some lines down, means that this quote opened another cell.
    if (!trailing.empty() && line_ != first_line) throw FlawedRow{Flaw::open_quote, 0, ""};
    if (has_doubled_quotes || !trailing.empty()) cell = unescape(cell, trailing);
    cell = trimmed(cell);
    return stop;
  }

  std::string_view unescape(std::string_view inside, std::string_view trailing) {
    std::string& text = unescaped_.emplace_back();
    for (size_t at = 0; at < inside.size(); ++at) {
      text += inside[at];
      if (inside[at] == '"') ++at;
    }
    return text.append(trailing);
  }
};

// Whether lines end inside a quoted cell, given whether they start inside one.
inline bool ends_in_quotes(std::string_view text, char separator, bool inside) {
  for (size_t at = text.find('"'); at != std::string_view::npos; at = text.find('"', at + 1)) {
    if (inside) {
      const bool doubled = at + 1 < text.size() && text[at + 1] == '"';
      if (doubled) ++at;
      inside = doubled;
    } else {
      size_t start = at;
      while (start > 0 && text[start - 1] != separator && is_blank(text[start - 1])) --start;
      inside = start == 0 || text[start - 1] == separator || text[start - 1] == '\n';
    }
  }
  return inside;
}

}  // namespace ufpm
