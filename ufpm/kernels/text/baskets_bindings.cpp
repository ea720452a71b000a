// Numbers the labels of baskets that are Python objects.
#include "common/bindings.hpp"
#include "text/vocabulary.hpp"

namespace ufpm {
namespace {

// Turns Python baskets into rows of items. It holds the GIL, and takes only types whose methods run no Python code, so
// a basket cannot change while it is read.
class BasketEncoder {
 public:
  // False for a basket or a label that it does not take.
  bool add(nb::handle basket) {
    if (PyList_CheckExact(basket.ptr()) || PyTuple_CheckExact(basket.ptr())) {
      const Span<PyObject*> labels(PySequence_Fast_ITEMS(basket.ptr()), PySequence_Fast_GET_SIZE(basket.ptr()));
      return add_labels(labels);
    }
    return PyAnySet_CheckExact(basket.ptr()) && add_labels(basket);
  }

  nb::tuple take() { return nb::make_tuple(give(std::move(indptr_)), give(std::move(items_)), labels_); }

 private:
  // The labels of one type, by their bytes.
  struct Known {
    Vocabulary vocabulary;
    Vec<int32_t> items;
  };
  Known strings_;
  Known integers_;
  Vec<int64_t> indptr_{0};
  Vec<int32_t> items_;
  nb::list labels_;

  template <class Labels>
  bool add_labels(const Labels& labels) {
    for (const nb::handle label : labels) {
      if (!add_label(label.ptr())) return false;
    }
    indptr_.push_back(int64_t(items_.size()));
    return true;
  }

  bool add_label(PyObject* label) {
    if (PyUnicode_CheckExact(label)) {
      Py_ssize_t size = 0;
      const char* const text = PyUnicode_AsUTF8AndSize(label, &size);
      if (text == nullptr) {  // the string has half of a UTF-16 pair, which UTF-8 cannot encode
        PyErr_Clear();
        return false;
      }
      add_item(label, {text, size_t(size)}, strings_);
      return true;
    }
    if (!PyLong_CheckExact(label)) return false;
    int overflow = 0;
    const long long value = PyLong_AsLongLongAndOverflow(label, &overflow);
    if (overflow) return false;
    add_item(label, {reinterpret_cast<const char*>(&value), sizeof value}, integers_);
    return true;
  }

  void add_item(PyObject* label, std::string_view bytes, Known& known) {
    const size_t code = known.vocabulary.code(bytes);
    if (code == known.items.size()) {
      known.items.push_back(int32_t(labels_.size()));
      labels_.append(nb::handle(label));
    }
    items_.push_back(known.items[code]);
  }
};

nb::object encode_plain_baskets(const nb::list& baskets) {
  BasketEncoder encoder;
  // By position, since making a set's iterator may collect garbage, which may run any code.
  for (size_t row = 0; row < baskets.size(); ++row) {
    const nb::object basket = baskets[row];
    if (!encoder.add(basket)) return nb::none();
  }
  return encoder.take();
}

void bind(nb::module_& m) { m.def("encode_plain_baskets", encode_plain_baskets); }

const Bindings bindings(bind);

}  // namespace
}  // namespace ufpm
