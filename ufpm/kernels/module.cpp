// The Python face of the kernels; _kernels.pyi describes it. Each call checks its arrays and releases the GIL.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <cstdlib>
#include <map>
#include <utility>

#include "contain.hpp"
#include "estimate.hpp"
#include "shard.hpp"
#include "tails.hpp"

namespace nb = nanobind;

namespace ufpm {

const Simd* simd = &portable;

void poll_for_cancellation() {
  nb::gil_scoped_acquire gil;
  nb::module_::import_("ufpm.pool").attr("stop_if_cancelled")();
}

namespace {

template <class T>
using In = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;
template <class T>
using InOut = nb::ndarray<T, nb::c_contig, nb::device::cpu>;
using PyRows = std::tuple<In<int64_t>, In<int32_t>, std::optional<In<double>>>;

template <class T>
Span<T> span(const In<T>& array) {
  return {array.data(), array.size()};
}

template <class Record>
Span<Record> records(const In<uint8_t>& bytes) {
  require(bytes.size() % sizeof(Record) == 0, "the bytes are not whole records");
  return {reinterpret_cast<const Record*>(bytes.data()), bytes.size() / sizeof(Record)};
}

// Hands a vector's memory to NumPy, as values of type As.
template <class As, class T>
nb::object give(Vec<T> vector) {
  auto owned = std::make_unique<Vec<T>>(std::move(vector));
  nb::capsule owner(owned.get(), [](void* memory) noexcept { delete static_cast<Vec<T>*>(memory); });
  Vec<T>& kept = *owned.release();
  return nb::ndarray<nb::numpy, As>(kept.data(), {kept.size() * sizeof(T) / sizeof(As)}, owner).cast();
}
template <class T>
nb::object give(Vec<T> vector) {
  return give<T, T>(std::move(vector));
}

template <class Work>
void without_gil(Work work) {
  nb::gil_scoped_release released;
  work();
}

Rows checked(const PyRows& arrays, size_t n_labels) {
  const auto& [starts, items, probabilities] = arrays;
  require(!probabilities || probabilities->size() == items.size(), "each item needs a probability");
  const Rows rows{span(starts), span(items), probabilities ? probabilities->data() : nullptr, n_labels};
  rows.check();
  return rows;
}

std::map<std::string, const Simd*> simd_paths() {
  std::map<std::string, const Simd*> paths{{"portable", &portable}};
#ifdef UFPM_X86
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) paths["avx2"] = &avx2;
  if (__builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512dq")) paths["avx512"] = &avx512;
#endif
  return paths;
}

void use_simd_path(const std::string& name) {
  const auto paths = simd_paths();
  if (!paths.count(name)) {
    std::string known;
    for (const auto& path : paths) known += " " + path.first;
    throw std::invalid_argument("UFPM_SIMD is '" + name + "', but this machine can run only:" + known);
  }
  simd = paths.at(name);
}

nb::tuple count_items(const PyRows& arrays, size_t n_labels) {
  Vec<double> counts(n_labels);
  Vec<int64_t> keys(n_labels, 0), sizes(n_labels, 0);
  without_gil([&] {
    constexpr int64_t kUnit = 1 << 20;  // whole multiples of its inverse add up the same in any order
    const Rows rows = checked(arrays, n_labels);
    if (!rows.probabilities) {
      for (int32_t item : rows.items) ++sizes[item];
      for (size_t item = 0; item < n_labels; ++item)
        counts[item] = double(sizes[item]), keys[item] = sizes[item] * kUnit;
      return;
    }
    Sums sums(n_labels);
    for (size_t entry = 0; entry < rows.items.size; ++entry) {
      const double probability = rows.probabilities[entry];
      require(probability >= 0 && probability <= 1, "a probability is outside [0, 1]");
      sums.add(rows.items[entry], probability), keys[rows.items[entry]] += int64_t(probability * kUnit);
    }
    for (size_t item = 0; item < n_labels; ++item) counts[item] = sums[item], sizes[item] = sums.terms(item);
  });
  return nb::make_tuple(give(std::move(counts)), give(std::move(keys)), give(std::move(sizes)));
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

nb::tuple lineages(In<int32_t> parent_array, In<int64_t> node_array) {
  const Span<int32_t> parents = span(parent_array);
  Vec<int64_t> starts(1, 0);
  Vec<int32_t> members;
  without_gil([&] {
    Meter meter;
    for (int64_t node : span(node_array)) {
      require(size_t(node) < parents.size, "a node is out of range");
      for (; node >= 0; node = parents[node])
        require(parents[node] < node, "a parent follows its child"), members.push_back(int32_t(node));
      std::reverse(members.begin() + starts.back(), members.end());
      meter.spend(members.size() - starts.back());
      starts.push_back(members.size());
    }
  });
  return nb::make_tuple(give(std::move(starts)), give(std::move(members)));
}

// The arguments of the containment kernels: transactions, and the itemsets to look for in them.
struct Query {
  PyRows rows;
  In<int32_t> ranks;
  size_t n_items;
  In<int32_t> lengths, items;
  In<bool> wanted;

  size_t n_wanted() const { return std::count(wanted.data(), wanted.data() + wanted.size(), true); }
  template <class Visit>
  void run(Visit visit) const {
    nb::gil_scoped_release released;
    require(wanted.size() == items.size(), "each itemset needs a flag");
    const Rows valid = checked(rows, ranks.size());
    Matcher matcher(valid, span(ranks), n_items);
    matcher.walk(span(lengths), span(items), [&](size_t node, Span<Hit> hits) {
      if (wanted.data()[node]) visit(hits, matcher.meter);
    });
  }

  nb::object counts() const {
    Vec<double> out;
    run([&](Span<Hit> hits, Meter&) { out.push_back(expected_count(hits)); });
    return give(std::move(out));
  }

  nb::tuple columns(size_t max_cells) const {
    Vec<int64_t> starts(1, 0);
    Vec<int32_t> row_numbers;
    Vec<double> values;
    run([&](Span<Hit> hits, Meter&) {
      if (values.size() + hits.size > max_cells) throw std::overflow_error("too many cells");
      for (const Hit& hit : hits) row_numbers.push_back(hit.row), values.push_back(hit.probability);
      starts.push_back(values.size());
    });
    return nb::make_tuple(give(std::move(values)), give(std::move(row_numbers)), give(std::move(starts)));
  }

  nb::object distributions(size_t cap, double negligible) const {
    require(cap >= 1 && cap <= INT32_MAX, "the cap is out of range");
    Vec<double> out(n_wanted() * (cap + 1)), scratch;
    double* next = out.data();
    run([&](Span<Hit> hits, Meter& meter) {
      distribute(hits, cap, negligible, next, scratch, meter), next += cap + 1;
    });
    return give(std::move(out));
  }
};

nb::object convolve_all(In<double> a, In<double> b, size_t cap) {
  require(cap <= INT32_MAX && a.size() == b.size() && a.size() % (cap + 1) == 0, "the distributions do not match");
  Vec<double> out(a.size());
  without_gil([&] {
    Meter meter;
    for (size_t at = 0; at < a.size(); at += cap + 1) convolve(a.data() + at, b.data() + at, cap, &out[at], meter);
  });
  return give(std::move(out));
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

}  // namespace
}  // namespace ufpm

NB_MODULE(_kernels, m) {
  using namespace ufpm;
  using Release = nb::call_guard<nb::gil_scoped_release>;

  const auto paths = simd_paths();
  const char* forced = std::getenv("UFPM_SIMD");
  use_simd_path(forced && *forced       ? forced
                : paths.count("avx512") ? "avx512"
                : paths.count("avx2")   ? "avx2"
                                        : "portable");

  m.def("simd_paths", [] {
    std::vector<std::string> names;
    for (const auto& path : simd_paths()) names.push_back(path.first);
    return names;
  });
  m.def("use_simd_path", use_simd_path);
  m.def("simd_path", [] {
    for (const auto& path : simd_paths())
      if (path.second == simd) return path.first;
    return std::string();
  });
  m.def("count_items", count_items);
  m.def("parents", [](In<int32_t> lengths) { return give(Matcher::parents_of(span(lengths))); });
  m.def("lineages", lineages);
  m.def("expand", expand);
  m.def("convolve", convolve_all);

  nb::class_<Sharder>(m, "Sharder")
      .def("__init__", [](Sharder* self, In<int32_t> group_of, size_t n_groups,
                          bool whole_rows) { new (self) Sharder(span(group_of), n_groups, whole_rows); })
      .def("add",
           [](Sharder& self, const PyRows& rows, In<int32_t> ranks, In<double> weights) {
             without_gil([&] { self.add(checked(rows, ranks.size()), span(ranks), span(weights)); });
           })
      .def("take", [](Sharder& self, size_t group) {
        Tree tree = std::exchange(self.trees.at(group), Tree());
        return nb::make_tuple(give<uint8_t, Node>(std::move(tree.nodes)), give<uint8_t, End>(std::move(tree.ends)));
      });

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
      .def("copy", &Root::copy, Release())
      .def("finish", &Root::finish, Release());

  nb::class_<Search>(m, "Search")
      .def(nb::init<const Root&>(), nb::keep_alive<1, 2>())
      .def("grow", grow)
      .def("forget_best", &Search::forget_best)
      .def(
          "predict",
          [](Search& search, const std::vector<int32_t>& prefix, int32_t item) {
            return Estimator(search).predict(prefix, item);
          },
          Release())
      .def_prop_ro("work", &Search::work)
      .def_ro("n_itemsets", &Search::n_itemsets)
      .def_ro("n_nodes", &Search::n_nodes)
      .def("bars", [](const Search& self) { return give(self.best.value().bars); })
      .def("raise_bars", [](Search& self, In<double> bars) {
        Vec<double>& own = self.best.value().bars;
        require(bars.size() == own.size(), "the bars are of another search");
        for (size_t i = 0; i < own.size(); ++i) own[i] = std::max(own[i], bars.data()[i]);
      });

  nb::class_<Query>(m, "Query")
      .def(nb::init<PyRows, In<int32_t>, size_t, In<int32_t>, In<int32_t>, In<bool>>())
      .def("counts", &Query::counts)
      .def("columns", &Query::columns)
      .def("distributions", &Query::distributions);
}
