#include "array_kind.hpp"

#include "interpreter.hpp"

#include <nanobind/ndarray.h>

#include <algorithm>

namespace bkma::python {
namespace {

namespace nb = nanobind;

/// NumPy's PyArrayInterface, which is what `__array_struct__` holds.
struct array_interface {
  static constexpr unsigned native_byte_order = 0x200;
  static constexpr unsigned writable = 0x400;

  int two;
  int rank;
  char kind;
  int element_bytes;
  unsigned flags;
  const Py_intptr_t* shape;
  const Py_intptr_t* strides;
  const void* data;
};

/// The start of DLPackExchangeAPI, as it is in every version 1.x.
struct exchange_api {
  std::uint32_t major_version;
  std::uint32_t minor_version;
  const void* earlier_api;
  void (*functions_that_pass_ownership[3])();
  int (*borrow_tensor)(void* array, nb::dlpack::dltensor* tensor);
};

template <class Integer>
dims dims_of(const Integer* values, int rank, index factor = 1) {
  dims all;
  for (int axis = 0; axis < rank; ++axis) all.push_back(factor * values[axis]);
  return all;
}

std::optional<array_facts> read_by_array_interface(nb::handle array) {
  static PyObject* const name = PyUnicode_InternFromString("__array_struct__");
  const nb::object capsule = nb::getattr(array, name);
  const auto& seen =
      *static_cast<const array_interface*>(PyCapsule_GetPointer(capsule.ptr(), nullptr));
  // For any other kind, the kind and the size do not tell which type it is.
  const bool is_number = std::string_view("fiubc").find(seen.kind) != std::string_view::npos;
  if (!is_number || seen.rank > max_rank || (seen.flags & array_interface::native_byte_order) == 0)
    return std::nullopt;
  return array_facts{static_cast<const std::byte*>(seen.data),
                     std::nullopt,
                     seen.kind,
                     seen.element_bytes,
                     (seen.flags & array_interface::writable) != 0,
                     dims_of(seen.shape, seen.rank),
                     dims_of(seen.strides, seen.rank)};
}

std::optional<array_facts> read_by_exchange_api(nb::handle capsule, nb::handle array) {
  const auto* api =
      static_cast<const exchange_api*>(PyCapsule_GetPointer(capsule.ptr(), "dlpack_exchange_api"));
  nb::dlpack::dltensor seen;
  if (api == nullptr || api->major_version != 1 || api->borrow_tensor == nullptr ||
      api->borrow_tensor(array.ptr(), &seen) != 0) {
    // The call goes on without a kept plan, and then says what is wrong with the array.
    PyErr_Clear();
    return std::nullopt;
  }
  const bool on_card = seen.device.device_type == nb::device::cuda::value;
  if (!on_card && seen.device.device_type != nb::device::cpu::value) return std::nullopt;
  if (seen.data == nullptr || seen.ndim > max_rank || (seen.ndim > 0 && seen.strides == nullptr) ||
      seen.dtype.lanes != 1 || seen.dtype.bits % 8 != 0)
    return std::nullopt;
  const index element_bytes = seen.dtype.bits / 8;
  return array_facts{static_cast<const std::byte*>(seen.data) + seen.byte_offset,
                     on_card ? device_number(seen.device.device_id) : std::nullopt,
                     seen.dtype.code,
                     element_bytes,
                     true,
                     dims_of(seen.shape, seen.ndim),
                     dims_of(seen.strides, seen.ndim, element_bytes)};
}

dims dims_of(nb::handle tuple, index factor = 1) {
  dims all;
  for (const nb::handle each : nb::borrow<nb::tuple>(tuple))
    all.push_back(factor * nb::cast<index>(each));
  return all;
}

/// `describe` gives a `Description`, whose fields `_array_kinds.py` lists.
std::optional<array_facts> read_by_function(nb::handle describe, nb::handle array) {
  const nb::object described = call_python(describe, array);
  if (described.is_none()) return std::nullopt;
  const auto field = nb::borrow<nb::tuple>(described);
  const nb::handle shape = field[4];
  const nb::handle strides = field[5];
  if (nb::len(shape) > max_rank) return std::nullopt;
  const int card = nb::cast<int>(field[1]);
  return array_facts{.data = static_cast<const std::byte*>(PyLong_AsVoidPtr(field[0].ptr())),
                     .device = card < 0 ? std::nullopt : device_number(card),
                     .element_type = nb::cast<index>(field[2]),
                     .element_bytes = nb::cast<index>(field[3]),
                     .shape = dims_of(shape),
                     .byte_strides = dims_of(strides, nb::cast<index>(field[6]))};
}

index kinds_made = 0;

}  // namespace

array_kind::array_kind(nb::object reader, nb::object admits, nb::object stream_on,
                       nb::object mark_written)
    : reader_(std::move(reader)),
      admits_(std::move(admits)),
      stream_on_(std::move(stream_on)),
      mark_written_(std::move(mark_written)),
      number_(++kinds_made) {}

bool array_kind::admits(std::span<PyObject* const> arrays) const {
  return admits_.is_none() || call_python(admits_, arrays).is(Py_True);
}

std::optional<array_facts> array_kind::read(nb::handle array) const {
  std::optional<array_facts> facts = reader_.is_none() ? read_by_array_interface(array)
                                     : PyCapsule_CheckExact(reader_.ptr())
                                         ? read_by_exchange_api(reader_, array)
                                         : read_by_function(reader_, array);
  if (facts && (facts->data == nullptr || std::ranges::count(facts->shape, 0) > 0)) facts.reset();
  return facts;
}

std::uintptr_t array_kind::stream_on(int card) const {
  return nb::cast<std::uintptr_t>(call_python(stream_on_, nb::int_(card)));
}

void array_kind::mark_written(nb::handle array) const {
  if (!mark_written_.is_none()) call_python(mark_written_, array);
}

}  // namespace bkma::python
