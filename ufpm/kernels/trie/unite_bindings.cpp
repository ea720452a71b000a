// The union of tries, for partition by rows.
#include "common/bindings.hpp"
#include "trie/unite.hpp"

namespace ufpm {
namespace {

nb::tuple unite_tries(In<int32_t> lengths, In<int32_t> items, In<int64_t> starts) {
  United united = without_gil([&] { return unite(span(lengths), span(items), span(starts)); });
  return nb::make_tuple(give(std::move(united.lengths)), give(std::move(united.items)), give(std::move(united.places)));
}

void bind(nb::module_& m) { m.def("unite", unite_tries); }

const Bindings bindings(bind);

}  // namespace
}  // namespace ufpm
