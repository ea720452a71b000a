// Passes over transactions: counting items, sampling worlds, and packing rows into trees or bitmaps.
#include "common/bindings.hpp"
#include "tree/count.hpp"
#include "tree/sample.hpp"
#include "tree/shard.hpp"

namespace ufpm {
namespace {

using namespace nb::literals;

nb::tuple count(const RowArrays& rows, size_t n_labels) {
  ItemCounts sums = without_gil([&] { return count_items(checked_rows(rows, n_labels)); });
  return nb::make_tuple(give(std::move(sums.counts)), give(std::move(sums.keys)), give(std::move(sums.sizes)));
}

nb::tuple sample(const RowArrays& rows, In<int32_t> ranks, const Sampling& sampling) {
  Worlds worlds =
      without_gil([&] { return WorldSampler(sampling).sample(checked_rows(rows, ranks.size()), span(ranks)); });
  return nb::make_tuple(give(std::move(worlds.starts)), give(std::move(worlds.items)), give(std::move(worlds.weights)));
}

nb::tuple pack_bits(const RowArrays& arrays, In<int32_t> ranks, size_t n_items, std::optional<Sampling> sampling) {
  Bitmap bitmap = without_gil([&] {
    const Rows rows = checked_rows(arrays, ranks.size());
    require(sampling || !rows.probabilities, "only precise rows fit in bits");
    return sampling ? sample_bits(rows, span(ranks), n_items, *sampling) : pack_rows(rows, span(ranks), n_items);
  });
  return nb::make_tuple(give(std::move(bitmap.cells)), give(std::move(bitmap.weights)));
}

void make_sharder(Sharder* self, In<int32_t> group_of, size_t n_groups, bool whole_rows, bool always_merges) {
  new (self) Sharder(span(group_of), n_groups, whole_rows, always_merges);
}

void add_rows(Sharder& self, const RowArrays& rows, In<int32_t> ranks) {
  without_gil([&] { self.add(checked_rows(rows, ranks.size()), span(ranks)); });
}

nb::tuple take_tree(Sharder& self, size_t group) {
  Tree tree = self.take(group);
  return nb::make_tuple(give_as<uint8_t>(std::move(tree.nodes)), give_as<uint8_t>(std::move(tree.ends)));
}

void bind(nb::module_& m) {
  m.def("count_items", count);
  nb::class_<Sampling>(m, "Sampling")
      .def(nb::init<uint64_t, double, uint64_t, uint64_t, size_t>(), nb::kw_only(), "seed"_a, "share_of_rows"_a,
           "first_row"_a, "first_sample"_a, "n_samples"_a);
  m.def("sample", sample);
  m.def("pack_bits", pack_bits, "rows"_a, "ranks"_a, "n_items"_a, "sampling"_a.none());
  nb::class_<Sharder>(m, "Sharder").def("__init__", make_sharder).def("add", add_rows).def("take", take_tree);
}

const Bindings bindings(bind);

}  // namespace
}  // namespace ufpm
