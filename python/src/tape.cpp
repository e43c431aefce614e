#include "tape.hpp"

#include "interpreter.hpp"

#include <charconv>
#include <map>

namespace bkma::python {
namespace {

namespace nb = nanobind;

/// A constant loop that goes on for longer would take a compiler many minutes.
constexpr int most_values = 20000;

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

}  // namespace

tape::tape(tracing_hooks given) : hooks(std::move(given)) { text.reserve(1024); }

nb::object tape::apply(nb::handle self, std::string_view name, std::span<PyObject* const> arguments,
                       bool is_operator) {
  int lines[3];
  if (arguments.size() > std::size(lines)) throw nb::type_error("too many arguments");
  for (std::size_t k = 0; k < arguments.size(); ++k)
    lines[k] = line_of(self, arguments[k], is_operator);
  text += name;
  for (const int line : std::span(lines, arguments.size())) append(' ', line);
  return end_with_value(self);
}

nb::object tape::leaf(nb::handle self, std::string_view name, index number) {
  text += name;
  append(':', number);
  return end_with_value(self);
}

int tape::line_of(nb::handle self, nb::handle given, bool may_be_literal) {
  if (const traced* value = as_traced(given)) {
    if (self.is(value->tape)) return value->line;
    throw nb::type_error(
        "a traced value was kept from another call; pass values as a sweep's state or as operands");
  }
  const bool is_float = PyFloat_Check(given.ptr());
  if (!is_float && !PyLong_CheckExact(given.ptr())) {
    PyObject* const arguments[] = {self.ptr(), given.ptr()};
    return line_of(self, call_python(hooks.as_value, arguments));
  }
  int overflow = 0;
  const index bits = is_float ? std::bit_cast<index>(PyFloat_AsDouble(given.ptr()))
                              : PyLong_AsLongLongAndOverflow(given.ptr(), &overflow);
  if (may_be_literal && overflow == 0 && is_at_literal(hooks.has_literal)) {
    text += is_float ? "literal:float" : "literal:int";
    append(':', bits);
  } else {
    numbers.append(given);
    text += is_float ? "number:float" : "number:int";
  }
  return end_line();
}

void tape::append(char before, index number) {
  char written[24] = {before};
  text.append(written, static_cast<std::size_t>(
                           std::to_chars(written + 1, std::end(written), number).ptr - written));
}

int tape::end_line() {
  if (lines_ == most_values) {
    throw nb::value_error(
        "the function makes over 20000 values for one point, which is too many to compile; "
        "shorten its loops");
  }
  text += '\n';
  return lines_++;
}

nb::object tape::end_with_value(nb::handle self) {
  return new_traced(hooks.value_type, self, end_line());
}

}  // namespace bkma::python
