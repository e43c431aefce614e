// Reads where an array is and how it is laid out, as cheaply as its framework allows.
#pragma once

#include "devices.hpp"

#include <bkma/core/dims.hpp>

#include <nanobind/nanobind.h>

namespace bkma::python {

struct array_facts {
  const std::byte* data = nullptr;
  device_number device;
  /// Tells apart the element types of one kind of array, and has no other meaning.
  index element_type = 0;
  index element_bytes = 0;
  bool writable = true;
  dims shape;
  dims byte_strides;
};

/// The arrays of one framework. `_array_kinds.py` says what each of the functions does.
class array_kind {
 public:
  /// `reader` is None for NumPy's array interface, the capsule of DLPack's C exchange API, or a
  /// Python function. `admits` and `mark_written` may be None.
  array_kind(nanobind::object reader, nanobind::object admits, nanobind::object stream_on,
             nanobind::object mark_written);

  /// No two kinds have the same.
  index number() const { return number_; }

  /// Whether a kept plan may run on these arrays, for all that `read` does not show.
  bool admits(std::span<PyObject* const> arrays) const;
  /// Empty for an array that has no elements, or is unusual in any way.
  std::optional<array_facts> read(nanobind::handle array) const;
  std::uintptr_t stream_on(int card) const;
  void mark_written(nanobind::handle array) const;

 private:
  nanobind::object reader_;
  nanobind::object admits_;
  nanobind::object stream_on_;
  nanobind::object mark_written_;
  index number_;
};

}  // namespace bkma::python
