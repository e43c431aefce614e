// Records what a function does with traced values. A function is traced at every call, so that no
// change in what it reads can go unseen, and in Python that would take longer than the call's work.
//
// A tape is text, with a line for each value: the name of an operation, and then the numbers of the
// lines that are its arguments. The Python numbers that it meets are kept beside the text, so the
// text stays the same when they change.
#pragma once

#include <bkma/core/config.hpp>

#include <nanobind/nanobind.h>

#include <span>
#include <string>

namespace bkma::python {

/// The Python object for a line of a tape. A trace makes many, and one of nanobind's takes three
/// times as long to make.
struct traced {
  PyObject header;
  PyObject* tape;
  int line;
  /// The value is that of line `base` plus a Python integer, so reads at such offsets are adjacent.
  int base;
  index offset;
};

/// Null if it is not one.
traced* as_traced(nanobind::handle given);
nanobind::object new_traced(nanobind::handle type, nanobind::handle tape, int line);

/// The part of tracing that is written in Python.
struct tracing_hooks {
  /// The subclass of `Traced` to make.
  nanobind::object value_type;
  /// as_value(tape, anything) gives a value or a plain number, or raises.
  nanobind::object as_value;
  /// has_literal(code, position) says whether that instruction has a literal on one side.
  nanobind::object has_literal;
  /// The names of the ufuncs that are one line of a tape. Any other goes to the value's `_ufunc`.
  nanobind::dict plain_ufuncs;
};

/// `self` is always the tape's own Python object.
class tape {
 public:
  explicit tape(tracing_hooks given);

  /// Python's operators may take literals from the program's text.
  nanobind::object apply(nanobind::handle self, std::string_view name,
                         std::span<PyObject* const> arguments, bool is_operator = false);
  /// A value that the traced function is given.
  nanobind::object leaf(nanobind::handle self, std::string_view name, index number);
  int line_of(nanobind::handle self, nanobind::handle given, bool may_be_literal = false);

  tracing_hooks hooks;
  std::string text;
  nanobind::list numbers;

 private:
  void append(char before, index number);
  int end_line();
  nanobind::object end_with_value(nanobind::handle self);

  int lines_ = 0;
};

}  // namespace bkma::python
