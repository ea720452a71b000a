// Rows of cells as columns: each cell goes where its role says, so that no text is kept but the distinct labels.
#pragma once

#include <cmath>
#include <utility>

#include "text/cells.hpp"
#include "text/vocabulary.hpp"

namespace ufpm {

enum class CellRole {
  ignored,
  item,    // joins the row's basket
  mark,    // joins it even if it is empty, so that the rows stay a matrix
  text,    // has a column of its own
  number,  // joins the row's numbers, as NaN if it is empty
  surplus  // must be empty
};

// How a basket gives probabilities: not at all, as a:0.9 b(0.8), or as PAMI's a b:0.9 0.8.
enum class Notation { precise, suffix, pami };

struct RowShape {
  std::vector<CellRole> roles;  // the last is that of all further cells
  Notation notation;
  size_t min_cells;
  bool ignores_last_cell;                             // the last that is not empty
  std::string item_separator;                         // parts the items within a cell, unless it is empty
  std::string header;                                 // a line to pass over wherever it is repeated
  std::vector<std::pair<std::string, double>> words;  // in lower case, those that stand for numbers
};

struct TextColumn {
  Vec<int32_t> codes;
  Vocabulary vocabulary;

  void add(std::string_view cell) { codes.push_back(vocabulary.code(cell)); }
};

class TextColumns {
 public:
  Vec<int32_t> lines;        // where each row starts
  Vec<int32_t> empty_lines;  // those of nothing but separators, which are no rows
  Vec<int64_t> indptr{0};
  TextColumn items;
  Vec<double> probabilities;
  std::vector<TextColumn> texts;
  Vec<double> numbers;
  int32_t line = 0;  // the number of lines, or the one that is flawed

  TextColumns(RowShape shape, char separator) : shape_(std::move(shape)), separator_(separator) {
    require(!shape_.roles.empty(), "the cells need a role");
    const CellRole further = shape_.roles.back();
    require(further == CellRole::item || further == CellRole::ignored || further == CellRole::surplus,
            "only so many cells can have columns");
    texts.resize(std::count(shape_.roles.begin(), shape_.roles.end(), CellRole::text));
  }

  // Throws a FlawedRow.
  void read(std::string_view text, bool cells_span_lines) {
    CellReader reader(text, separator_, cells_span_lines);
    bool reserved = false;
    for (; !reader.done(); line = reader.line()) {
      if (reader.skip(shape_.header)) continue;
      const Span<std::string_view> cells = reader.row();
      if (std::any_of(cells.begin(), cells.end(), [](std::string_view cell) { return !cell.empty(); })) {
        add_row(cells);
      } else if (cells.size > 0) {
        empty_lines.push_back(line);
      }
      if (!reserved && line >= kSampleLines) {
        reserve_like_sample(text, reader.line());
        reserved = true;
      }
    }
  }

 private:
  static constexpr int32_t kSampleLines = 256;

  const RowShape shape_;
  const char separator_;
  std::vector<std::string_view> pami_cells_;

  // Growing by doubling would copy each array and touch twice its memory.
  void reserve_like_sample(std::string_view text, int32_t n_lines) {
    constexpr double kMargin = 1.25;
    size_t sample_size = 0;
    for (int32_t n = 0; n < n_lines; ++n) sample_size = text.find('\n', sample_size) + 1;
    const double factor = kMargin * static_cast<double>(text.size()) / static_cast<double>(sample_size);
    const auto reserve = [factor](auto& values) { values.reserve(static_cast<size_t>(factor * values.size())); };
    reserve(lines);
    reserve(indptr);
    reserve(items.codes);
    reserve(probabilities);
    reserve(numbers);
    for (TextColumn& column : texts) reserve(column.codes);
  }

  void add_row(Span<std::string_view> cells) {
    if (cells.size < shape_.min_cells) throw FlawedRow{Flaw::few_cells, cells.size, ""};
    if (shape_.ignores_last_cell) {
      while (cells[cells.size - 1].empty()) --cells.size;
      --cells.size;
    }
    const size_t n_named = shape_.roles.size() - 1;
    TextColumn* text = texts.data();
    for (size_t column = 0; column < std::max(cells.size, n_named); ++column) {
      const std::string_view cell = column < cells.size ? cells[column] : std::string_view();
      switch (shape_.roles[std::min(column, n_named)]) {
        case CellRole::item:
          if (!shape_.item_separator.empty()) {
            add_items(cell, column);
          } else if (!cell.empty()) {
            add_item(cell, column);
          }
          break;
        case CellRole::mark:
          items.add(cell);
          break;
        case CellRole::number:
          numbers.push_back(cell_value(cell, column));
          break;
        case CellRole::text:
          text->add(cell);
          ++text;
          break;
        case CellRole::surplus:
          if (!cell.empty()) throw FlawedRow{Flaw::many_cells, column, std::string(cell)};
          break;
        case CellRole::ignored:
          break;
      }
    }
    if (!pami_cells_.empty()) add_pami_items();
    indptr.push_back(static_cast<int64_t>(items.codes.size()));
    lines.push_back(line);
  }

  std::optional<double> number(std::string_view text) const { return parse_number(text, separator_ == ','); }

  double cell_value(std::string_view cell, size_t column) const {
    if (cell.empty()) return NAN;
    if (const auto value = number(cell)) return *value;
    const auto same_letter = [](char written, char lower) {
      return written == lower || (written >= 'A' && written <= 'Z' && written - 'A' + 'a' == lower);
    };
    for (const auto& [word, value] : shape_.words) {
      if (std::equal(cell.begin(), cell.end(), word.begin(), word.end(), same_letter)) return value;
    }
    throw FlawedRow{Flaw::no_number, column, std::string(cell)};
  }

  void add_items(std::string_view cell, size_t column) {
    const std::string_view separator = shape_.item_separator;
    while (true) {
      const size_t end = find_separator(cell, separator);
      const std::string_view piece = trimmed(cell.substr(0, end));
      if (!piece.empty()) add_item(piece, column);
      if (end == cell.size()) return;
      cell.remove_prefix(end + separator.size());
    }
  }

  // The size of the cell if it has none. A space also stands for a tab or a line break.
  static size_t find_separator(std::string_view cell, std::string_view separator) {
    if (separator.size() > 1) return std::min(cell.find(separator), cell.size());
    if (separator != " ") return std::min(cell.find(separator.front()), cell.size());
    const auto is_space = [](char character) { return is_blank(character) || character == '\n'; };
    return std::find_if(cell.begin(), cell.end(), is_space) - cell.begin();
  }

  void add_item(std::string_view cell, size_t column) {
    if (shape_.notation == Notation::precise) return items.add(cell);
    if (shape_.notation == Notation::pami) return pami_cells_.push_back(cell);
    const auto parts = split_suffix(cell);
    const auto probability = parts && !parts->label.empty() ? number(parts->number) : std::nullopt;
    if (!probability) throw FlawedRow{Flaw::no_suffix, column, std::string(cell)};
    items.add(parts->label);
    probabilities.push_back(*probability);
  }

  // The last colon of the row parts the labels from their probabilities.
  void add_pami_items() {
    size_t middle = pami_cells_.size();
    while (middle > 0 && pami_cells_[middle - 1].find(':') == std::string_view::npos) --middle;
    if (middle == 0) throw FlawedRow{Flaw::unpaired, 0, ""};
    --middle;
    const std::string_view joint = pami_cells_[middle];
    const size_t colon = joint.rfind(':');

    pami_cells_[middle] = trimmed(joint.substr(colon + 1));
    double total = 0;
    size_t n_numbers = 0;
    for (size_t at = middle; at < pami_cells_.size(); ++at) {
      if (pami_cells_[at].empty()) continue;
      const auto probability = number(pami_cells_[at]);
      if (!probability) throw FlawedRow{Flaw::unpaired, 0, ""};
      probabilities.push_back(*probability);
      total += *probability;
      ++n_numbers;
    }

    for (size_t at = 0; at < middle; ++at) items.add(pami_cells_[at]);
    const std::string_view last_label = without_total(trimmed(joint.substr(0, colon)), total, n_numbers);
    if (!last_label.empty()) items.add(last_label);
    if (items.codes.size() != probabilities.size()) throw FlawedRow{Flaw::unpaired, 0, ""};
    pami_cells_.clear();
  }

  // PAMI may write the total after the last label, as in a b:1.7:0.9 0.8.
  std::string_view without_total(std::string_view label, double total, size_t n_numbers) const {
    constexpr double kRoundingOfEach = 0.01;
    const size_t colon = label.rfind(':');
    if (colon == std::string_view::npos) return label;
    const auto stated = number(trimmed(label.substr(colon + 1)));
    const bool is_total = stated && std::abs(*stated - total) <= kRoundingOfEach * static_cast<double>(n_numbers);
    return is_total ? trimmed(label.substr(0, colon)) : label;
  }
};

}  // namespace ufpm
