// Records what a function does with traced values. A function is traced at every call, so that no
// change in what it reads can go unseen, and in Python that would take longer than the call's work.
//
// A tape is text, with a line for each value: the name of an operation, and then the numbers of the
// lines that are its arguments. The Python numbers that it meets are kept beside the text, so the
// text stays the same when they change.
#include "bindings.hpp"
#include "interpreter.hpp"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <charconv>
#include <map>

namespace bkma::python {
namespace {

namespace nb = nanobind;

/// A constant loop that goes on for longer would take a compiler many minutes.
constexpr int most_values = 20000;

struct traced {
  nb::object tape;
  int line = 0;
  /// The value is that of line `base` plus a Python integer, so reads at such offsets are adjacent.
  int base = 0;
  index offset = 0;
};

/// Whether the operation that Python is evaluating has a literal on one side.
bool is_at_literal(nb::handle has_literal) {
  // It holds the code objects, so that their addresses are not used again. Never destroyed: at
  // exit, Python may be gone first.
  static auto& known = *new std::map<std::pair<PyObject*, long>, std::pair<nb::object, bool>>;
  static PyObject* const f_lasti = PyUnicode_InternFromString("f_lasti");
  constexpr std::size_t most_known = 4096;
  PyFrameObject* frame = PyEval_GetFrame();
  if (frame == nullptr) return false;
  const nb::object code = nb::steal(reinterpret_cast<PyObject*>(PyFrame_GetCode(frame)));
  const nb::object position = nb::getattr(reinterpret_cast<PyObject*>(frame), f_lasti);
  const std::pair key(code.ptr(), PyLong_AsLong(position.ptr()));
  if (const auto found = known.find(key); found != known.end()) return found->second.second;
  PyObject* const arguments[] = {code.ptr(), position.ptr()};
  const bool is_literal = call_python(has_literal, arguments).is(Py_True);
  if (known.size() >= most_known) known.clear();
  known[key] = {code, is_literal};
  return is_literal;
}

class tape {
 public:
  /// `value_type` is the subclass of `Traced` to make. `as_value(tape, anything)` gives one of
  /// those or raises. `has_literal(code, position)` says what `is_at_literal` does.
  tape(nb::object value_type, nb::object as_value, nb::object has_literal)
      : value_type_(std::move(value_type)),
        as_value_(std::move(as_value)),
        has_literal_(std::move(has_literal)) {
    text.reserve(1024);
  }

  /// `self` is this tape's Python object. Operators may take literals from the program's text.
  nb::object apply(nb::handle self, std::string_view name, std::span<PyObject* const> arguments,
                   bool is_operator) {
    int lines[3];
    if (arguments.size() > std::size(lines)) throw nb::type_error("too many arguments");
    for (std::size_t k = 0; k < arguments.size(); ++k)
      lines[k] = line_of(self, arguments[k], is_operator);
    text += name;
    for (const int line : std::span(lines, arguments.size())) append(" ", line);
    nb::object made = nb::inst_alloc(value_type_);
    const int line = end_line();
    new (nb::inst_ptr<traced>(made)) traced{nb::borrow(self), line, line};
    nb::inst_mark_ready(made);
    return made;
  }

  int line_of(nb::handle self, nb::handle given, bool may_be_literal = false) {
    if (const traced* value = as_traced(given)) {
      if (value->tape.is(self)) return value->line;
      throw nb::type_error(
          "a traced value was kept from another call; pass values as a sweep's state or as "
          "operands");
    }
    const bool is_float = PyFloat_Check(given.ptr());
    if (!is_float && !PyLong_CheckExact(given.ptr())) {
      PyObject* const arguments[] = {self.ptr(), given.ptr()};
      return line_of(self, call_python(as_value_, arguments));
    }
    int overflow = 0;
    const long long whole = is_float ? 0 : PyLong_AsLongLongAndOverflow(given.ptr(), &overflow);
    if (!may_be_literal || overflow != 0 || !is_at_literal(has_literal_)) {
      numbers.append(given);
      text += is_float ? "number:float" : "number:int";
    } else if (is_float) {
      append("literal:float:", std::bit_cast<std::int64_t>(PyFloat_AsDouble(given.ptr())));
    } else {
      append("literal:int:", whole);
    }
    return end_line();
  }

  const traced* as_traced(nb::handle given) const {
    return given.type().is(value_type_) && nb::inst_ready(given) ? nb::inst_ptr<traced>(given)
                                                                 : nullptr;
  }

  std::string text;
  nb::list numbers;

 private:
  void append(std::string_view before, long long number) {
    char digits[24];
    text.append(before).append(digits, std::to_chars(digits, std::end(digits), number).ptr);
  }

  int end_line() {
    if (lines_ == most_values) {
      throw nb::value_error(
          "the function makes over 20000 values for one point, which is too many to compile; "
          "shorten its loops");
    }
    text += '\n';
    return lines_++;
  }

  nb::object value_type_;
  nb::object as_value_;
  nb::object has_literal_;
  int lines_ = 0;
};

/// For a slot of the type, which must not throw. One of the arguments is traced.
template <class... Arguments>
PyObject* record(std::string_view name, Arguments... given) noexcept {
  PyObject* const arguments[] = {given...};
  try {
    for (const nb::handle each : arguments) {
      if (!nb::isinstance<traced>(each) || !nb::inst_ready(each)) continue;
      const nb::handle owner = nb::inst_ptr<traced>(each)->tape;
      return nb::inst_ptr<tape>(owner)->apply(owner, name, arguments, true).release().ptr();
    }
    PyErr_SetString(PyExc_TypeError, "only bkma can make a traced value");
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

/// Notes that `sum` is `term` plus `sign` times `other`, if that is a small Python integer.
PyObject* with_offset(PyObject* sum, PyObject* term, int sign, PyObject* other) {
  if (sum == nullptr || !PyLong_CheckExact(other)) return sum;
  int overflow = 0;
  const long long whole = PyLong_AsLongLongAndOverflow(other, &overflow);
  if (overflow == 0 && whole == static_cast<int>(whole)) {
    const traced& known = *nb::inst_ptr<traced>(term);
    nb::inst_ptr<traced>(sum)->base = known.base;
    nb::inst_ptr<traced>(sum)->offset = known.offset + sign * whole;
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

#define BKMA_UNARY(slot, name) \
  {slot, reinterpret_cast<void*>(+[](PyObject* a) { return record(name, a); })}
#define BKMA_BINARY(slot, name) \
  {slot, reinterpret_cast<void*>(+[](PyObject* a, PyObject* b) { return record(name, a, b); })}

/// Each operator has the name of its ufunc.
const PyType_Slot* operator_slots() {
  static const PyType_Slot slots[] = {{Py_nb_add, reinterpret_cast<void*>(add)},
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
  return slots;
}

#undef BKMA_UNARY
#undef BKMA_BINARY

nb::object apply_to_all(nb::handle self, std::string_view name, const nb::args& given) {
  PyObject* arguments[4];
  const std::size_t count = std::min(given.size(), std::size(arguments));
  for (std::size_t k = 0; k < count; ++k) arguments[k] = given[k].ptr();
  return nb::cast<tape&>(self).apply(self, name, {arguments, count}, false);
}

}  // namespace

void add_tracing(nb::module_& native) {
  nb::class_<traced>(native, "Traced", nb::type_slots(operator_slots()))
      .def_ro("_tape", &traced::tape)
      .def_ro("_base", &traced::base)
      .def_ro("_offset", &traced::offset);
  nb::class_<tape>(native, "Tape")
      .def(nb::init<nb::object, nb::object, nb::object>())
      .def("apply", apply_to_all)
      .def(
          "line_of",
          [](nb::handle self, nb::handle given) {
            return nb::cast<tape&>(self).line_of(self, given);
          },
          nb::arg().none())
      .def_ro("text", &tape::text)
      .def_ro("numbers", &tape::numbers);
}

}  // namespace bkma::python
