// Association rules: making them, testing them and recommending by them.
#include "common/bindings.hpp"
#include "rules/fisher.hpp"
#include "rules/moments.hpp"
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
                bool keep_redundant, std::optional<double> log_level, double total_weight, double tolerance) {
  require(may_be_left.size() == may_be_right.size(), "the sides have different numbers of items");
  const RuleTests tests{span(may_be_left), span(may_be_right), max_right, min_confidence, min_lift,
                        min_improvement,   keep_redundant,     log_level, total_weight,   tolerance};
  RuleMaker maker(bound.subsets, tests);
  const size_t n_split = without_gil([&] { return maker.split_until(span(wholes), enough); });
  return nb::make_tuple(give_as<int32_t>(std::move(maker.rules)), n_split);
}

nb::tuple claims(BoundSubsets& bound, In<int32_t> rule_nodes) {
  const Span<int32_t> nodes = span(rule_nodes);
  require(nodes.size % 3 == 0, "each rule needs three nodes");
  for (int32_t node : nodes) require(bound.subsets.holds(node), "a node is out of range");
  Vec<int64_t> starts(1, 0);
  Vec<Claim> listed;
  without_gil([&] {
    Claims claims(bound.subsets);
    const auto list = [&](const Claim& claim) {
      listed.push_back(claim);
      return true;
    };
    for (size_t at = 0; at < nodes.size; at += 3) {
      const Rule rule{nodes[at], nodes[at + 1], nodes[at + 2]};
      claims.start(rule.whole);
      claims.each_of_items(rule.left, rule.right, list);
      claims.each_of_splits(list);
      starts.push_back(int64_t(listed.size()));
    }
  });
  return nb::make_tuple(give(std::move(starts)), give_as<int32_t>(std::move(listed)));
}

// Gives test(shared, left, right, total) for each table of four counts.
template <class Test>
nb::object each_table(In<double> shared, In<double> left, In<double> right, In<double> total, Test test) {
  const size_t n_tables = shared.size();
  require(left.size() == n_tables && right.size() == n_tables && total.size() == n_tables, "a table needs four counts");
  return give(without_gil([&] {
    Meter meter;
    Vec<double> results(n_tables);
    for (size_t at = 0; at < n_tables; ++at) {
      for (const In<double>* counts : {&shared, &left, &right, &total}) {
        require(counts->data()[at] >= 0 && counts->data()[at] < kLargestExactSum, "a count is negative or over 2**53");
      }
      results[at] = test(shared.data()[at], left.data()[at], right.data()[at], total.data()[at]);
      meter.spend(uint64_t(std::sqrt(total.data()[at])) + 1);  // about as many as the terms of a tail
    }
    return results;
  }));
}

nb::object log_fisher(In<double> shared, In<double> left, In<double> right, In<double> total, double tolerance) {
  return each_table(shared, left, right, total,
                    [&](auto... counts) { return FisherTest(counts..., tolerance).log_p_value(); });
}

nb::object two_sided_fisher(In<double> shared, In<double> left, In<double> right, In<double> total) {
  return each_table(shared, left, right, total, [](double both, double one, double other, double all) {
    const SharedRows chance{one, other, all};
    require(both >= chance.fewest() && both <= chance.most(), "no rows can have these counts");
    return chance.two_sided(both);
  });
}

nb::object moments(const RowArrays& scores, const RowArrays& truth, size_t n_items, const RowArrays& left_sets,
                   const RowArrays& right_sets) {
  return give_as<double>(without_gil([&] {
    CheckedColumns columns(checked_rows(scores, n_items), checked_rows(truth, n_items), n_items);
    const Rows lefts = checked_rows(left_sets, n_items);
    const Rows rights = checked_rows(right_sets, n_items);
    require(lefts.size() == rights.size(), "each pair needs two itemsets");
    const auto set_at = [](const Rows& sets, size_t at) {
      return Span<int32_t>(sets.items.data + sets.starts[at], sets.starts[at + 1] - sets.starts[at]);
    };
    Vec<CheckedColumns::Moments> results(lefts.size());
    for (size_t pair = 0; pair < lefts.size(); ++pair) {
      require(set_at(lefts, pair).size > 0, "a left itemset is empty");
      results[pair] = columns.moments(set_at(lefts, pair), set_at(rights, pair));
    }
    return results;
  }));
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
  m.def("two_sided_fisher", two_sided_fisher);
  m.def("moments", moments);
  nb::class_<BoundSubsets>(m, "Subsets")
      .def(nb::init<In<int32_t>, In<int32_t>, In<double>, size_t>())
      .def_prop_ro("lacks_counts", [](const BoundSubsets& bound) { return bound.subsets.lacks_counts; })
      .def("added", added)
      .def("claims", claims)
      .def("split", split, "wholes"_a, nb::kw_only(), "enough"_a, "may_be_left"_a, "may_be_right"_a, "max_right"_a,
           "min_confidence"_a, "min_lift"_a, "min_improvement"_a.none(), "keep_redundant"_a, "log_level"_a.none(),
           "total_weight"_a, "tolerance"_a);
  nb::class_<Recommender>(m, "Recommender").def("__init__", make_recommender).def("recommend", recommend);
}

const Bindings bindings(bind);

}  // namespace
}  // namespace ufpm
