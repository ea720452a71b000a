// Turns rows of items into Python's frozensets of their labels.
#include "common/bindings.hpp"

namespace ufpm {
namespace {

nb::object frozenset_of(Span<int32_t> items, const nb::tuple& labels) {
  nb::object set = nb::steal(PyFrozenSet_New(nullptr));
  if (!set.is_valid()) throw nb::python_error();
  for (const int32_t item : items) {
    if (PySet_Add(set.ptr(), PyTuple_GET_ITEM(labels.ptr(), item)) != 0) throw nb::python_error();
  }
  return set;
}

bool holds_containers(const nb::tuple& labels) {
  for (const nb::handle label : labels) {
    if (PyObject_IS_GC(label.ptr())) return true;
  }
  return false;
}

nb::list frozensets(RowArrays arrays, const nb::tuple& labels) {
  const Rows rows = checked_rows(arrays, labels.size());
  const bool may_be_in_cycles = holds_containers(labels);
  nb::list sets;
  for (size_t row = 0; row < rows.size(); ++row) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    const Span<int32_t> items(rows.items.data + rows.starts[row], rows.starts[row + 1] - rows.starts[row]);
    const nb::object set = frozenset_of(items, labels);
    // The garbage collector would search millions of sets again and again. Python spares tuples in the same way.
    if (!may_be_in_cycles) PyObject_GC_UnTrack(set.ptr());
    sets.append(set);
  }
  return sets;
}

void bind(nb::module_& m) { m.def("frozensets", frozensets); }

const Bindings bindings(bind);

}  // namespace
}  // namespace ufpm
