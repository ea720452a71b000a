// The base of the empty prefix, which all the threads that mine a group share.
#pragma once

#include <optional>

#include "forms.hpp"

namespace ufpm {

// It reads the group's trees, unless they are well enough filled for a copy to pay. A dense copy is large, so
// threads make it together: they call `copy` for each of `n_parts`, and then one calls `finish`.
class Root {
 public:
  const Goal goal;
  const size_t n_items;
  Extensions extensions;       // the frequent items that the group owns
  const Base* base = nullptr;  // null until finished

  Root(const std::vector<const IndexedTree*>& trees, const Goal& wanted)
      : goal(wanted), n_items(trees.at(0)->owned.size()), trees_(trees) {
    require(goal.threshold > 0 && (goal.precise || goal.kind == Kind::all), "an impossible goal");
    double n_rows = 0, n_entries = 0, n_nodes = 0;
    size_t height = 0;
    for (const IndexedTree* tree : trees) {
      require(tree->owned == trees[0]->owned && tree->whole_rows == (goal.kind != Kind::all),
              "a tree of another search");
      n_rows += tree->n_rows, n_entries += tree->n_entries, n_nodes += tree->n_nodes;
      height += tree->rows.size;
    }
    paths_.adopt(trees, n_items, n_nodes * 2 < n_entries);

    for (int32_t item = 0; item < int32_t(n_items); ++item) {
      double count = 0;
      for (const IndexedTree* tree : trees) count += tree->counts[item];
      if (count >= goal.threshold) extensions.list.push_back({count, item, item, 0});
    }
    const size_t k = extensions.n_branches = extensions.list.size();
    if (k) form_ = choose_form(k, height, n_entries / (n_rows * n_items), false, goal.precise);
    if (form_ != Form::flat) rename_columns(extensions, context_.emplace(goal, n_items));
    if (form_ == Form::dense) dense_.start(height, k);
    if (form_ == Form::masks) masks_.start(height);
  }

  Root(const Root&) = delete;

  size_t n_parts() const { return form_ == Form::dense ? trees_.size() : 0; }

  void copy(size_t part) {
    require(part < n_parts() && !base, "no such part is left to copy");
    size_t first_row = 0;
    for (size_t earlier = 0; earlier < part; ++earlier) first_row += trees_[earlier]->rows.size;
    Meter meter;
    dense_.write(trees_[part]->rows, first_row, context_->renamed.data(), meter);
  }

  void finish() {
    require(!base, "the root is finished");
    if (form_ == Form::dense) {
      dense_.finish(extensions, *context_), base = &dense_;
    } else if (form_ == Form::masks) {
      for (const IndexedTree* tree : trees_) masks_.write(tree->rows, context_->renamed.data(), context_->meter);
      masks_.finish(extensions, *context_), base = &masks_;
    } else {
      base = &paths_;
    }
    Vec<Extension>& list = extensions.list;
    list.erase(std::remove_if(list.begin(), list.end(), [&](auto& e) { return !trees_[0]->owned[e.item]; }),
               list.end());
    extensions.n_branches = list.size();
    list.shrink_to_fit(), context_.reset();
  }

 private:
  std::vector<const IndexedTree*> trees_;
  std::optional<Context> context_;  // only while a copy is made: it is as wide as all the items
  Form form_ = Form::flat;
  PathBase paths_;
  DenseBase dense_;
  MaskBase masks_;
};

}  // namespace ufpm
