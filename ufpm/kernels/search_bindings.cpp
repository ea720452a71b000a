// Pattern growth.
#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "estimate.hpp"

namespace ufpm {
namespace {

template <class Record>
Span<Record> records(const In<uint8_t>& bytes) {
  require(bytes.size() % sizeof(Record) == 0, "the bytes are not whole records");
  return {reinterpret_cast<const Record*>(bytes.data()), bytes.size() / sizeof(Record)};
}

nb::tuple grow(Search& search, const std::vector<int32_t>& prefix, int32_t first, int32_t last, double budget) {
  std::vector<Child> children;
  Found found;
  without_gil([&] { children = search.grow(prefix, first, last, budget), found = search.found.copy(); });
  nb::list left;
  for (Child& child : children) left.append(nb::make_tuple(child.first, give(std::move(child.second))));
  return nb::make_tuple(nb::make_tuple(give(std::move(found.lengths)), give(std::move(found.items)),
                                       give(std::move(found.counts)), give(std::move(found.roles))),
                        left);
}

void expand(In<int32_t> lengths, In<int32_t> items, In<double> counts, In<uint8_t> roles, InOut<int32_t> to_lengths,
            InOut<int32_t> to_items, InOut<double> to_counts) {
  const size_t n = items.size(), capacity = to_items.size();
  require(lengths.size() == n && counts.size() == n && roles.size() == n, "the input arrays differ in size");
  require(to_lengths.size() == capacity && to_counts.size() == capacity, "the output arrays differ in size");
  nb::gil_scoped_release released;
  Expander(to_lengths.data(), to_items.data(), to_counts.data(), capacity)
      .expand(span(lengths), span(items), span(counts), span(roles));
}

void bind(nb::module_& m) {
  m.def("expand", expand);
  nb::class_<IndexedTree>(m, "IndexedTree")
      .def(
          "__init__",
          [](IndexedTree* self, In<uint8_t> nodes, In<uint8_t> ends, In<bool> owned, bool whole) {
            without_gil([&] { new (self) IndexedTree(records<Node>(nodes), records<End>(ends), span(owned), whole); });
          },
          nb::arg().noconvert(), nb::arg().noconvert(), nb::arg(), nb::arg(), nb::keep_alive<1, 2>(),
          nb::keep_alive<1, 3>());

  nb::enum_<Kind>(m, "Kind").value("all", Kind::all).value("closed", Kind::closed).value("maximal", Kind::maximal);
  nb::class_<Goal>(m, "Goal").def(nb::init<double, int32_t, int32_t, Kind, size_t, bool, bool>());

  nb::class_<Root>(m, "Root")
      .def(nb::init<const std::vector<const IndexedTree*>&, const Goal&>(), nb::keep_alive<1, 2>())
      .def_prop_ro("n_parts", &Root::n_parts)
      .def("copy", &Root::copy, WithoutGil())
      .def("finish", &Root::finish, WithoutGil());

  nb::class_<Search>(m, "Search")
      .def(nb::init<const Root&>(), nb::keep_alive<1, 2>())
      .def("grow", grow)
      .def("forget_best", &Search::forget_best)
      .def(
          "predict",
          [](Search& search, const std::vector<int32_t>& prefix, int32_t item) {
            return Estimator(search).predict(prefix, item);
          },
          WithoutGil())
      .def_prop_ro("work", &Search::work)
      .def_ro("n_itemsets", &Search::n_itemsets)
      .def_ro("n_nodes", &Search::n_nodes)
      .def("bars", [](const Search& self) { return give(self.best.value().bars); })
      .def("raise_bars", [](Search& self, In<double> bars) {
        Vec<double>& own = self.best.value().bars;
        require(bars.size() == own.size(), "the bars are of another search");
        for (size_t i = 0; i < own.size(); ++i) own[i] = std::max(own[i], bars.data()[i]);
      });
}

const Bindings bindings(bind);

}  // namespace
}  // namespace ufpm
