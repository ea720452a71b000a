// Tries of itemsets: their shape, and their occurrences in transactions.
#include "common/bindings.hpp"
#include "trie/lineage.hpp"
#include "trie/query.hpp"
#include "trie/subset_counts.hpp"
#include "trie/trie_builder.hpp"

namespace ufpm {
namespace {

nb::object parents(In<int32_t> lengths) {
  return give(without_gil([&] { return parents_of(span(lengths)); }));
}

nb::tuple lineages(In<int32_t> parents, In<int64_t> nodes) {
  Lineages ways = without_gil([&] { return lineages_of(span(parents), span(nodes)); });
  return nb::make_tuple(give(std::move(ways.starts)), give(std::move(ways.members)));
}

nb::tuple members(In<int32_t> parents, In<int32_t> items, In<int64_t> nodes) {
  Lineages rows = without_gil([&] { return members_of(span(parents), span(items), span(nodes)); });
  return nb::make_tuple(give(std::move(rows.starts)), give(std::move(rows.members)));
}

nb::object flagged(In<int32_t> parents, In<int32_t> items, In<bool> flags) {
  return give(without_gil([&] { return count_flagged(span(parents), span(items), span(flags)); }));
}

nb::object subset_counts(In<int32_t> lengths, In<int32_t> items, In<double> counts) {
  return give(without_gil([&] { return highest_subset_counts(span(lengths), span(items), span(counts)); }));
}

nb::tuple build_trie(RowArrays rows) {
  BuiltTrie trie = without_gil([&] { return TrieBuilder(checked_rows(rows, INT32_MAX)).in_order(); });
  return nb::make_tuple(give(std::move(trie.lengths)), give(std::move(trie.items)),
                        give(std::move(trie.nodes_of_rows)));
}

// Keeps alive the arrays that a query reads.
struct QueryArrays {
  RowArrays rows;
  In<int32_t> ranks;
  size_t n_items;
  In<int32_t> lengths;
  In<int32_t> items;
  In<bool> wanted;

  Query checked() const {
    return {checked_rows(rows, ranks.size()), span(ranks), n_items, span(lengths), span(items), span(wanted)};
  }
};

nb::object counts(const QueryArrays& query) {
  return give(without_gil([&] { return query.checked().counts(); }));
}

nb::object counts_by_group(const QueryArrays& query, In<int32_t> groups, size_t n_groups) {
  return give(without_gil([&] { return query.checked().counts_by_group(span(groups), n_groups); }));
}

nb::tuple matrix(const QueryArrays& query, In<int64_t> starts, In<int32_t> columns, size_t max_cells) {
  SparseRows out = without_gil([&] { return query.checked().matrix(span(starts), span(columns), max_cells); });
  return nb::make_tuple(give(std::move(out.values)), give(std::move(out.columns)), give(std::move(out.starts)));
}

nb::object distributions(const QueryArrays& query, size_t cap, double negligible) {
  return give(without_gil([&] { return query.checked().distributions(cap, negligible); }));
}

nb::object convolve(In<double> a, In<double> b, size_t cap) {
  return give(without_gil([&] { return convolve_each(span(a), span(b), cap); }));
}

void bind(nb::module_& m) {
  m.def("parents", parents);
  m.def("lineages", lineages);
  m.def("members", members);
  m.def("count_flagged", flagged);
  m.def("highest_subset_counts", subset_counts);
  m.def("build_trie", build_trie);
  m.def("convolve", convolve);
  nb::class_<QueryArrays>(m, "Query")
      .def(nb::init<RowArrays, In<int32_t>, size_t, In<int32_t>, In<int32_t>, In<bool>>())
      .def("counts", counts)
      .def("counts_by_group", counts_by_group)
      .def("matrix", matrix)
      .def("distributions", distributions);
}

const Bindings bindings(bind);

}  // namespace
}  // namespace ufpm
