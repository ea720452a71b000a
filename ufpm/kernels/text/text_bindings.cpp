// Splitting text into labels and numbers.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "common/bindings.hpp"
#include "text/text.hpp"

namespace ufpm {
namespace {

using namespace nb::literals;

std::string_view view(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

nb::str decoded(std::string_view text) { return nb::str(text.data(), text.size()); }

nb::list labels_of(const Vocabulary& vocabulary) {
  nb::list labels;
  for (int32_t code = 0; code < vocabulary.size(); ++code) labels.append(decoded(vocabulary.spelling(code)));
  return labels;
}

nb::dict split_text(const nb::bytes& text, char separator, std::vector<CellRole> roles, Notation notation,
                    size_t min_cells, bool ignores_last_cell, bool cells_span_lines, std::string item_separator,
                    const nb::bytes& header, std::vector<std::pair<std::string, double>> words) {
  const std::string_view lines = view(text);
  require(lines.size() <= INT32_MAX, "a line is longer than 2 GB");
  TextColumns columns({std::move(roles), notation, min_cells, ignores_last_cell, std::move(item_separator),
                       std::string(view(header)), std::move(words)},
                      separator);
  nb::dict found;
  try {
    without_gil([&] { columns.read(lines, cells_span_lines); });
  } catch (const FlawedRow& row) {
    found["flaw"] = nb::make_tuple(columns.line, row.flaw, row.column, decoded(row.cell));
    return found;
  }
  nb::list texts;
  for (TextColumn& column : columns.texts) {
    texts.append(nb::make_tuple(give(std::move(column.codes)), give(std::move(column.vocabulary.starts)),
                                give_as<uint8_t>(std::move(column.vocabulary.characters))));
  }
  found["texts"] = texts;
  found["n_lines"] = columns.line;
  found["lines"] = give(std::move(columns.lines));
  found["empty_lines"] = give(std::move(columns.empty_lines));
  found["indptr"] = give(std::move(columns.indptr));
  found["items"] = give(std::move(columns.items.codes));
  found["labels"] = labels_of(columns.items.vocabulary);
  found["probabilities"] = give(std::move(columns.probabilities));
  found["numbers"] = give(std::move(columns.numbers));
  return found;
}

nb::list split_rows(const nb::bytes& text, char separator) {
  nb::list rows;
  CellReader reader(view(text), separator, true);
  try {
    while (!reader.done()) {
      nb::list row;
      for (const std::string_view cell : reader.row()) row.append(decoded(cell));
      rows.append(row);
    }
  } catch (const FlawedRow&) {  // the rows above it are the answer
  }
  return rows;
}

std::optional<std::pair<std::string_view, std::string_view>> label_and_number(std::string_view cell) {
  const auto parts = split_suffix(cell);
  if (!parts || !parse_number(parts->number, false)) return std::nullopt;
  return std::pair(parts->label, parts->number);
}

void bind(nb::module_& m) {
  nb::enum_<CellRole>(m, "CellRole")
      .value("ignored", CellRole::ignored)
      .value("item", CellRole::item)
      .value("mark", CellRole::mark)
      .value("text", CellRole::text)
      .value("number", CellRole::number)
      .value("surplus", CellRole::surplus);
  nb::enum_<Notation>(m, "Notation")
      .value("precise", Notation::precise)
      .value("suffix", Notation::suffix)
      .value("pami", Notation::pami);
  nb::enum_<Flaw>(m, "Flaw")
      .value("open_quote", Flaw::open_quote)
      .value("few_cells", Flaw::few_cells)
      .value("many_cells", Flaw::many_cells)
      .value("no_number", Flaw::no_number)
      .value("no_suffix", Flaw::no_suffix)
      .value("unpaired", Flaw::unpaired);

  m.def("split_text", split_text, "text"_a, "separator"_a, nb::kw_only(), "roles"_a, "notation"_a, "min_cells"_a,
        "ignores_last_cell"_a, "cells_span_lines"_a, "item_separator"_a, "header"_a, "words"_a);
  m.def("split_rows", split_rows);
  m.def("ends_in_quotes", [](const nb::bytes& text, char separator, bool inside) {
    const std::string_view lines = view(text);
    return without_gil([&] { return ends_in_quotes(lines, separator, inside); });
  });
  m.def("parse_number", parse_number, "text"_a, "commas_part_cells"_a = false);
  m.def("split_suffix", label_and_number);
}

const Bindings bindings(bind);

}  // namespace
}  // namespace ufpm
