// Renumbering, grouping and compressing the entries of raw input.
#include "common/bindings.hpp"
#include "text/entries.hpp"

namespace ufpm {
namespace {

using namespace nb::literals;

template <class Cell>
void bind_compress_rows(nb::module_& m) {
  using Matrix = nb::ndarray<const Cell, nb::ndim<2>, nb::device::cpu>;
  const auto compress = [](const Matrix& matrix) {
    require(matrix.shape(1) <= INT32_MAX, "the matrix has too many columns");
    auto found = without_gil([&] { return compress_rows<Cell>(matrix.view()); });
    return nb::make_tuple(give(std::move(found.indptr)), give(std::move(found.columns)), give(std::move(found.cells)));
  };
  m.def("compress_rows", compress, "matrix"_a.noconvert());
}

template <class Index>
void bind_distinct_columns(nb::module_& m) {
  const auto check = [](const In<int64_t>& indptr, const In<Index>& columns, size_t width,
                        const std::optional<InOut<int32_t>>& narrowed) {
    require(!narrowed || narrowed->size() == columns.size(), "each column needs a place");
    int32_t* const copy = narrowed ? narrowed->data() : nullptr;
    return without_gil([&] { return are_distinct_columns(span(indptr), span(columns), width, copy); });
  };
  m.def("are_distinct_columns", check, "indptr"_a, "columns"_a.noconvert(), "width"_a, "narrowed"_a.none());
}

void bind(nb::module_& m) {
  m.def("first_seen", [](const In<int32_t>& codes, size_t n_codes) {
    return give(without_gil([&] { return first_seen(span(codes), n_codes); }));
  });
  m.def("translate", [](const In<int32_t>& codes, const In<int32_t>& new_codes, const InOut<int32_t>& translated) {
    require(translated.size() == codes.size(), "each code needs a place");
    without_gil([&] { translate(span(codes), span(new_codes), translated.data()); });
  });
  m.def("find_repeats", [](const In<int64_t>& indptr, const In<int32_t>& items, size_t n_labels) {
    Repeats found = without_gil([&] { return find_repeats(span(indptr), span(items), n_labels); });
    return nb::make_tuple(give(std::move(found.firsts)), give(std::move(found.laters)));
  });
  m.def("group_by_code", [](const In<int32_t>& codes, size_t n_codes) {
    Grouping found = without_gil([&] { return group_by_code(span(codes), n_codes); });
    const nb::object order = found.order.empty() ? nb::none() : give(std::move(found.order));
    return nb::make_tuple(give(std::move(found.starts)), order);
  });
  m.def("widen", [](const In<float>& values) {
    Vec<double> wide(values.size());
    without_gil([&] { std::transform(values.data(), values.data() + values.size(), wide.begin(), widened); });
    return give(std::move(wide));
  });
  bind_distinct_columns<int32_t>(m);
  bind_distinct_columns<int64_t>(m);
  bind_compress_rows<uint8_t>(m);
  bind_compress_rows<int64_t>(m);
  bind_compress_rows<float>(m);
  bind_compress_rows<double>(m);
}

const Bindings bindings(bind);

}  // namespace
}  // namespace ufpm
