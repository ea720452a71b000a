// Results as lines of text.
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "common/bindings.hpp"
#include "text/line_writer.hpp"

namespace ufpm {
namespace {

using namespace nb::literals;

// The text before each cell, the cells, and the text after each.
using ColumnArrays = std::tuple<std::string, std::variant<In<double>, RowArrays>, std::string>;

nb::object lines(const Spelling& spelling, size_t n_rows, const std::vector<ColumnArrays>& columns) {
  return give_as<uint8_t>(without_gil([&] {
    LineWriter writer(spelling, n_rows);
    for (const auto& [before, cells, after] : columns) {
      if (const auto* numbers = std::get_if<In<double>>(&cells)) {
        writer.add_numbers(before, span(*numbers), after);
      } else {
        writer.add_sets(before, checked_rows(std::get<RowArrays>(cells), spelling.labels.size()), after);
      }
    }
    return writer.lines();
  }));
}

void bind(nb::module_& m) {
  using Text = std::string;
  nb::class_<Spelling>(m, "Spelling")
      .def(nb::init<Text, Text, Text, Text, Text, std::vector<Text>>(), nb::kw_only(), "after_whole_number"_a,
           "not_a_number"_a, "infinity"_a, "negative_infinity"_a, "between_labels"_a, "labels"_a);
  m.def("lines", lines);
}

const Bindings bindings(bind);

}  // namespace
}  // namespace ufpm
