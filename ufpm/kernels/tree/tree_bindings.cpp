// Passes over transactions: counting items, sampling worlds, and packing rows into trees.
#include "common/bindings.hpp"
#include "tree/count.hpp"
#include "tree/sample.hpp"
#include "tree/shard.hpp"

namespace ufpm {
namespace {

nb::tuple count(const RowArrays& rows, size_t n_labels) {
  ItemCounts sums = without_gil([&] { return count_items(checked_rows(rows, n_labels)); });
  return nb::make_tuple(give(std::move(sums.counts)), give(std::move(sums.keys)), give(std::move(sums.sizes)));
}

nb::tuple sample(const RowArrays& rows, In<int32_t> ranks, uint64_t seed, uint64_t first_row, uint64_t first_sample,
                 size_t n_samples) {
  WorldSampler sampler(seed, first_sample, n_samples);
  Worlds worlds = without_gil([&] { return sampler.sample(checked_rows(rows, ranks.size()), span(ranks), first_row); });
  return nb::make_tuple(give(std::move(worlds.starts)), give(std::move(worlds.items)), give(std::move(worlds.weights)));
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
  m.def("sample", sample);
  nb::class_<Sharder>(m, "Sharder").def("__init__", make_sharder).def("add", add_rows).def("take", take_tree);
}

const Bindings bindings(bind);

}  // namespace
}  // namespace ufpm
