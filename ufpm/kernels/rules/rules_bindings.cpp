// Association rules: making them, testing them and recommending by them.
#include "common/bindings.hpp"
#include "rules/fisher.hpp"
#include "rules/recommender.hpp"
#include "rules/rule_maker.hpp"

namespace ufpm {
namespace {

using namespace nb::literals;

// Keeps alive the arrays that the subsets read.
struct BoundSubsets {
  In<int32_t> parents;
  In<int32_t> items;
  In<double> counts;
  Subsets subsets;

  BoundSubsets(In<int32_t> parent_array, In<int32_t> item_array, In<double> count_array, size_t max_added)
      : parents(parent_array),
        items(item_array),
        counts(count_array),
        subsets(span(parents), span(items), span(counts), max_added) {}
};

nb::tuple added(const BoundSubsets& bound) {
  return nb::make_tuple(give(bound.subsets.added_parents), give(bound.subsets.added_items));
}

nb::tuple split(BoundSubsets& bound, In<int64_t> wholes, size_t enough, In<bool> may_be_left, In<bool> may_be_right,
                size_t max_right, double min_confidence, double min_lift, std::optional<double> min_improvement,
                bool keep_redundant, double total_weight, double tolerance) {
  require(may_be_left.size() == may_be_right.size(), "the sides have different numbers of items");
  const RuleTests tests{span(may_be_left), span(may_be_right), max_right,    min_confidence, min_lift,
                        min_improvement,   keep_redundant,     total_weight, tolerance};
  RuleMaker maker(bound.subsets, tests);
  const size_t n_split = without_gil([&] { return maker.split_until(span(wholes), enough); });
  return nb::make_tuple(give_as<int32_t>(std::move(maker.rules)), n_split);
}

// It keeps the GIL, because std::lgamma writes to a global.
nb::object log_fisher(In<double> shared, In<double> left, In<double> right, double total) {
  require(shared.size() == left.size() && shared.size() == right.size(), "each rule needs three counts");
  Vec<double> logs(shared.size());
  for (size_t rule = 0; rule < logs.size(); ++rule) {
    const SharedRows chance{left.data()[rule], right.data()[rule], total};
    const double both = shared.data()[rule];
    require(both >= 0 && both <= std::min(chance.left, chance.right), "the sides share more rows than they have");
    require(std::max(chance.left, chance.right) <= total, "a side has more rows than there are");
    logs[rule] = chance.log_at_least(both);
  }
  return give(std::move(logs));
}

void make_recommender(Recommender* place, In<int32_t> parents, In<int32_t> items, size_t n_items, In<int32_t> lefts,
                      In<int32_t> rights, In<double> confidences) {
  nb::gil_scoped_release released;
  new (place) Recommender(span(parents), span(items), n_items, span(lefts), span(rights), span(confidences));
}

nb::tuple recommend(const Recommender& recommender, const RowArrays& rows, In<int32_t> ranks, size_t k) {
  Recommendations found =
      without_gil([&] { return recommender.recommend(checked_rows(rows, ranks.size()), span(ranks), k); });
  return nb::make_tuple(give(std::move(found.starts)), give(std::move(found.items)), give(std::move(found.scores)),
                        give(std::move(found.rules)));
}

void bind(nb::module_& m) {
  m.def("log_fisher", log_fisher);
  nb::class_<BoundSubsets>(m, "Subsets")
      .def(nb::init<In<int32_t>, In<int32_t>, In<double>, size_t>())
      .def_prop_ro("lacks_counts", [](const BoundSubsets& bound) { return bound.subsets.lacks_counts; })
      .def("added", added)
      .def("split", split, "wholes"_a, nb::kw_only(), "enough"_a, "may_be_left"_a, "may_be_right"_a, "max_right"_a,
           "min_confidence"_a, "min_lift"_a, "min_improvement"_a.none(), "keep_redundant"_a, "total_weight"_a,
           "tolerance"_a);
  nb::class_<Recommender>(m, "Recommender").def("__init__", make_recommender).def("recommend", recommend);
}

const Bindings bindings(bind);

}  // namespace
}  // namespace ufpm
