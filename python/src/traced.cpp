// The values that a traced function computes with. Their operators write to their tape.
#include "bindings.hpp"
#include "tape.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

namespace bkma::python {
namespace {

namespace nb = nanobind;

PyTypeObject* traced_type = nullptr;

tape& tape_at(nb::handle self) { return *nb::inst_ptr<tape>(self); }

/// For a slot of the type, which must not throw. `make` gives a Python object.
template <class Make>
PyObject* guarded(const Make& make) noexcept {
  try {
    return make().release().ptr();
  } catch (nb::python_error& raised) {
    raised.restore();
  } catch (const nb::builtin_exception& raised) {
    const bool of_type = raised.type() == nb::exception_type::type_error;
    PyErr_SetString(of_type ? PyExc_TypeError : PyExc_ValueError, raised.what());
  } catch (const std::exception&) {
    PyErr_NoMemory();
  }
  return nullptr;
}

/// One of the arguments is traced.
template <class... Others>
PyObject* record(std::string_view name, PyObject* first, Others... others) {
  PyObject* const arguments[] = {first, others...};
  PyObject* owner =
      as_traced(as_traced(first) != nullptr ? first : arguments[sizeof...(others)])->tape;
  return guarded([&] { return tape_at(owner).apply(owner, name, arguments, true); });
}

/// Notes that `sum` is `term` plus `sign` times `other`, if that is a small Python integer.
PyObject* with_offset(PyObject* sum, PyObject* term, int sign, PyObject* other) {
  if (sum == nullptr || !PyLong_CheckExact(other)) return sum;
  int overflow = 0;
  const long long whole = PyLong_AsLongLongAndOverflow(other, &overflow);
  if (overflow == 0 && whole == static_cast<int>(whole)) {
    const traced& known = *as_traced(term);
    as_traced(sum)->base = known.base;
    as_traced(sum)->offset = known.offset + sign * whole;
  }
  return sum;
}

PyObject* add(PyObject* a, PyObject* b) {
  PyObject* sum = record("add", a, b);
  return PyLong_CheckExact(a) ? with_offset(sum, b, 1, a) : with_offset(sum, a, 1, b);
}

PyObject* subtract(PyObject* a, PyObject* b) {
  return with_offset(record("subtract", a, b), a, -1, b);
}

PyObject* power(PyObject* base, PyObject* exponent, PyObject* modulus) {
  return modulus == Py_None ? record("power", base, exponent) : Py_NewRef(Py_NotImplemented);
}

PyObject* compare(PyObject* a, PyObject* b, int how) {
  constexpr const char* names[] = {"less",      "less_equal", "equal",
                                   "not_equal", "greater",    "greater_equal"};
  return record(names[how], a, b);
}

/// NumPy gives the ufunc, the name of its method, and then the inputs.
PyObject* array_ufunc(PyObject* self, PyObject* const* given, Py_ssize_t count, PyObject* names) {
  return guarded([&] {
    PyObject* owner = as_traced(self)->tape;
    if (count < 2) throw nb::type_error("__array_ufunc__ takes a ufunc and its method");
    const std::span inputs(given + 2, static_cast<std::size_t>(count - 2));
    if (names != nullptr || PyUnicode_CompareWithASCIIString(given[1], "__call__") != 0)
      throw nb::type_error("a ufunc cannot be traced with options, or by methods such as reduce");
    if (PyObject* name = PyDict_GetItem(tape_at(owner).hooks.plain_ufuncs.ptr(), given[0]))
      return tape_at(owner).apply(owner, nb::cast<std::string_view>(nb::handle(name)), inputs);
    nb::list listed;
    for (const nb::handle each : inputs) listed.append(each);
    return nb::handle(self).attr("_ufunc")(nb::handle(given[0]), listed);
  });
}

void release(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  Py_DECREF(as_traced(self)->tape);
  reinterpret_cast<freefunc>(PyType_GetSlot(type, Py_tp_free))(self);
  Py_DECREF(type);
}

#define BKMA_UNARY(slot, name) \
  {slot, reinterpret_cast<void*>(+[](PyObject* a) { return record(name, a); })}
#define BKMA_BINARY(slot, name) \
  {slot, reinterpret_cast<void*>(+[](PyObject* a, PyObject* b) { return record(name, a, b); })}

/// Each operator has the name of its ufunc.
nb::object make_traced_type() {
  static PyMethodDef methods[] = {
      {"__array_ufunc__", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(array_ufunc)),
       METH_FASTCALL | METH_KEYWORDS, nullptr},
      {}};
  static PyGetSetDef attributes[] = {
      {"_tape", [](PyObject* self, void*) { return Py_NewRef(as_traced(self)->tape); }},
      {"_base", [](PyObject* self, void*) { return PyLong_FromLong(as_traced(self)->base); }},
      {"_offset", [](PyObject* self, void*) { return PyLong_FromLong(as_traced(self)->offset); }},
      {}};
  PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void*>(release)},
                         {Py_tp_methods, methods},
                         {Py_tp_getset, attributes},
                         {Py_nb_add, reinterpret_cast<void*>(add)},
                         {Py_nb_subtract, reinterpret_cast<void*>(subtract)},
                         {Py_nb_power, reinterpret_cast<void*>(power)},
                         {Py_tp_richcompare, reinterpret_cast<void*>(compare)},
                         BKMA_BINARY(Py_nb_multiply, "multiply"),
                         BKMA_BINARY(Py_nb_true_divide, "divide"),
                         BKMA_BINARY(Py_nb_floor_divide, "floor_divide"),
                         BKMA_BINARY(Py_nb_remainder, "remainder"),
                         BKMA_BINARY(Py_nb_and, "bitwise_and"),
                         BKMA_BINARY(Py_nb_or, "bitwise_or"),
                         BKMA_BINARY(Py_nb_xor, "bitwise_xor"),
                         BKMA_BINARY(Py_nb_lshift, "left_shift"),
                         BKMA_BINARY(Py_nb_rshift, "right_shift"),
                         BKMA_UNARY(Py_nb_negative, "negative"),
                         BKMA_UNARY(Py_nb_positive, "positive"),
                         BKMA_UNARY(Py_nb_absolute, "absolute"),
                         BKMA_UNARY(Py_nb_invert, "invert"),
                         {0, nullptr}};
  PyType_Spec spec{"bkma._native.Traced", sizeof(traced), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION,
                   slots};
  PyObject* type = PyType_FromSpec(&spec);
  if (type == nullptr) throw nb::python_error();
  traced_type = reinterpret_cast<PyTypeObject*>(Py_NewRef(type));
  return nb::steal(type);
}

#undef BKMA_UNARY
#undef BKMA_BINARY

nb::object apply(nb::handle self, std::string_view name, const nb::args& given) {
  PyObject* arguments[4];
  const std::size_t count = std::min(given.size(), std::size(arguments));
  for (std::size_t k = 0; k < count; ++k) arguments[k] = given[k].ptr();
  return tape_at(self).apply(self, name, {arguments, count});
}

nb::list leaves_from(nb::handle self, std::string_view name, index first, index end) {
  nb::list values;
  for (index k = first; k < end; ++k) values.append(tape_at(self).leaf(self, name, k));
  return values;
}

nb::tuple lines_of(nb::handle self, nb::handle tree) {
  nb::list lines;
  for (const nb::handle leaf : leaves_of(tree)) lines.append(tape_at(self).line_of(self, leaf));
  return nb::tuple(lines);
}

}  // namespace

traced* as_traced(nb::handle given) {
  return PyObject_TypeCheck(given.ptr(), traced_type) ? reinterpret_cast<traced*>(given.ptr())
                                                      : nullptr;
}

nb::object new_traced(nb::handle type, nb::handle tape, int line) {
  PyObject* made = PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(type.ptr()), 0);
  if (made == nullptr) throw nb::python_error();
  auto& value = *reinterpret_cast<traced*>(made);
  value.tape = tape.inc_ref().ptr();
  value.line = value.base = line;
  return nb::steal(made);
}

void add_tracing(nb::module_& native) {
  native.attr("Traced") = make_traced_type();
  nb::class_<tracing_hooks>(native, "TracingHooks")
      .def(nb::init<nb::object, nb::object, nb::object, nb::dict>())
      .def("new_tape", [](const tracing_hooks& hooks) { return tape(hooks); });
  nb::class_<tape>(native, "Tape")
      .def("apply", apply)
      .def("leaf", [](nb::handle self, std::string_view name,
                      index number) { return tape_at(self).leaf(self, name, number); })
      .def("leaves", leaves_from)
      .def("like",
           [](nb::handle self, std::string_view name, nb::handle tree) {
             return refilled(
                 tree, leaves_from(self, name, 0, static_cast<index>(leaves_of(tree).size())), 0);
           })
      .def("lines_of", lines_of, nb::arg().none())
      .def_ro("text", &tape::text)
      .def_ro("numbers", &tape::numbers);
}

}  // namespace bkma::python
