// What every file of bindings shares. A binding checks its arrays, releases the GIL and calls a kernel.
//
// To add a kernel, put its loops in a header, bind them in a file named *_bindings.cpp, which CMake finds and which
// ends in a `Bindings`, and describe them in _kernels.pyi.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>

#include <memory>
#include <utility>

#include "common/common.hpp"
#include "common/rows.hpp"

namespace nb = nanobind;

namespace ufpm {

// Registers a function that adds its file's names to the module: `const Bindings bindings(bind);`.
struct Bindings {
  using Bind = void (*)(nb::module_&);

  explicit Bindings(Bind bind) { all().push_back(bind); }
  static std::vector<Bind>& all() {
    static std::vector<Bind> registered;
    return registered;
  }
};

template <class T>
using In = nb::ndarray<const T, nb::c_contig, nb::device::cpu>;
template <class T>
using InOut = nb::ndarray<T, nb::c_contig, nb::device::cpu>;

using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

template <class Work>
auto without_gil(Work work) {
  nb::gil_scoped_release released;
  return work();
}

template <class T>
Span<T> span(const In<T>& array) {
  return {array.data(), array.size()};
}

// Hands a vector's memory to NumPy, as values of type As.
template <class As, class T>
nb::object give_as(Vec<T> vector) {
  auto moved = std::make_unique<Vec<T>>(std::move(vector));
  nb::capsule keeper(moved.get(), [](void* memory) noexcept { delete static_cast<Vec<T>*>(memory); });
  Vec<T>& kept = *moved.release();
  return nb::ndarray<nb::numpy, As>(kept.data(), {kept.size() * sizeof(T) / sizeof(As)}, keeper).cast();
}

template <class T>
nb::object give(Vec<T> vector) {
  return give_as<T>(std::move(vector));
}

// The fields of ufpm.core.rows.Rows.
using RowArrays = std::tuple<In<int64_t>, In<int32_t>, std::optional<In<double>>, std::optional<In<double>>>;

inline Rows checked_rows(const RowArrays& arrays, size_t n_labels) {
  const auto& [starts, items, probabilities, weights] = arrays;
  require(!probabilities || probabilities->size() == items.size(), "each item needs a probability");
  require(!weights || weights->size() + 1 == starts.size(), "each row needs a weight");
  const Rows rows{span(starts), span(items), probabilities ? probabilities->data() : nullptr,
                  weights ? weights->data() : nullptr, n_labels};
  rows.check();
  return rows;
}

}  // namespace ufpm
