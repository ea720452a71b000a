// The search, its root and its goal, and the writing out of its segments.
#include <nanobind/stl/vector.h>

#include "common/bindings.hpp"
#include "search/expand.hpp"
#include "search/predictor.hpp"

namespace ufpm {
namespace {

using namespace nb::literals;

template <class Record>
Span<Record> records(const In<uint8_t>& bytes) {
  require(bytes.size() % sizeof(Record) == 0, "the bytes are not whole records");
  return {reinterpret_cast<const Record*>(bytes.data()), bytes.size() / sizeof(Record)};
}

void index_tree(IndexedTree* self, In<uint8_t> nodes, In<uint8_t> ends, In<bool> in_group, bool whole_rows) {
  without_gil([&] { new (self) IndexedTree(records<Node>(nodes), records<End>(ends), span(in_group), whole_rows); });
}

void index_bitmap(IndexedBitmap* self, In<Word> cells, In<double> weights, In<bool> in_group) {
  without_gil([&] { new (self) IndexedBitmap(span(cells), span(weights), span(in_group)); });
}

template <class Part>
void bind_root_of(nb::class_<Root>& root) {
  root.def(nb::init<const std::vector<Part*>&, const Goal&, bool, std::optional<Form>>(), "parts"_a, "goal"_a,
           "precise"_a, "form"_a = nb::none(), nb::keep_alive<1, 2>());
}

nb::tuple grow(Search& search, const std::vector<int32_t>& prefix, int32_t first, int32_t last, double budget) {
  std::vector<Child> children;
  Segment segment;
  without_gil([&] {
    children = search.grow(prefix, first, last, budget);
    segment = search.segment.copy();
  });
  nb::tuple columns = nb::make_tuple(give(std::move(segment.lengths)), give(std::move(segment.items)),
                                     give(std::move(segment.counts)), give(std::move(segment.roles)));
  nb::list left;
  for (Child& child : children) left.append(nb::make_tuple(child.prefix, give(std::move(child.items))));
  return nb::make_tuple(columns, left);
}

double predict(Search& search, const std::vector<int32_t>& prefix, int32_t item) {
  return LoadPredictor(search).predict(prefix, item);
}

nb::object cutoffs(const Search& search) { return give(search.cutoffs.value().all()); }

void raise_cutoffs(Search& search, In<double> others) { search.cutoffs.value().raise_to(span(others)); }

void expand(In<int32_t> lengths, In<int32_t> items, In<double> counts, In<uint8_t> roles, InOut<int32_t> to_lengths,
            InOut<int32_t> to_items, InOut<double> to_counts) {
  const size_t n = items.size();
  const size_t capacity = to_items.size();
  require(lengths.size() == n && counts.size() == n && roles.size() == n, "the input arrays differ in size");
  require(to_lengths.size() == capacity && to_counts.size() == capacity, "the output arrays differ in size");
  Expander expander(to_lengths.data(), to_items.data(), to_counts.data(), capacity);
  without_gil([&] { expander.expand(span(lengths), span(items), span(counts), span(roles)); });
}

void bind(nb::module_& m) {
  m.def("expand", expand);
  m.def("suits_bitmaps", suits_bitmaps);

  nb::enum_<Kind>(m, "Kind").value("all", Kind::all).value("closed", Kind::closed).value("maximal", Kind::maximal);

  nb::enum_<Form>(m, "Form")
      .value("tree", Form::tree)
      .value("flat", Form::flat)
      .value("dense", Form::dense)
      .value("masks", Form::masks)
      .value("bits", Form::bits);

  using Groups = std::vector<std::vector<int32_t>>;
  nb::class_<Goal>(m, "Goal").def(
      nb::init<double, double, int32_t, int32_t, Kind, size_t, bool, int32_t, Groups, bool>(), nb::kw_only(),
      "threshold"_a, "tolerance"_a, "min_len"_a, "max_len"_a, "kind"_a, "top_k"_a, "per_item"_a, "any_of_from"_a,
      "exclusive"_a, "spelled_out"_a);

  // These two read the arrays in place, so they must not be converted, and must outlive them.
  nb::class_<IndexedTree>(m, "IndexedTree")
      .def("__init__", index_tree, "nodes"_a.noconvert(), "ends"_a.noconvert(), "in_group"_a, "whole_rows"_a,
           nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>());
  nb::class_<IndexedBitmap>(m, "IndexedBitmap")
      .def("__init__", index_bitmap, "cells"_a.noconvert(), "weights"_a.noconvert(), "in_group"_a,
           nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>());

  nb::class_<Root> root(m, "Root");
  bind_root_of<IndexedTree>(root);
  bind_root_of<IndexedBitmap>(root);
  root.def("prepare", &Root::prepare, WithoutGil())
      .def("plan", &Root::plan, WithoutGil())
      .def("count_share", &Root::count_share, WithoutGil())
      .def("finish", &Root::finish, WithoutGil());

  nb::class_<Search>(m, "Search")
      .def(nb::init<const Root&>(), nb::keep_alive<1, 2>())
      .def("grow", grow)
      .def("predict", predict, WithoutGil())
      .def("form_at", &Search::form_at)
      .def("cutoffs", cutoffs)
      .def("raise_cutoffs", raise_cutoffs)
      .def("forget_cutoffs", &Search::forget_cutoffs)
      .def_prop_ro("work", &Search::work)
      .def_ro("n_itemsets", &Search::n_itemsets)
      .def_ro("n_nodes", &Search::n_nodes);
}

const Bindings bindings(bind);

}  // namespace
}  // namespace ufpm
