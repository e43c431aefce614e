#include "fingerprint.hpp"

#include "interpreter.hpp"

#include <algorithm>

namespace bkma::python {
namespace {

namespace nb = nanobind;

/// Keys hold the values of coefficients on the host, so this limits the memory of the cache.
constexpr index most_key_bytes = index{64} << 10;
/// An array of them, such as a spline's grid, may also be this fraction of the input. Comparing it
/// then costs far less than planning with it.
constexpr index copied_arrays_in_input = 16;
constexpr index largest_key_bytes = index{16} << 20;
/// The widest access that a plan may choose because an array is aligned for it.
constexpr index widest_access_bytes = 16;
constexpr std::size_t most_parameters = 64;

/// Each value in a key follows its tag, so that no two lists of arguments give the same bytes.
enum class tag : char {
  absent,
  none,
  boolean,
  integer,
  real,
  complex,
  other_number,
  text,
  list,
  tuple,
  array,
  apart,
  intersecting
};

void append(std::string& key, tag what) { key.push_back(static_cast<char>(what)); }

void append(std::string& key, std::initializer_list<index> numbers) {
  key.append(reinterpret_cast<const char*>(numbers.begin()), numbers.size() * sizeof(index));
}

void append_bytes(std::string& key, const void* bytes, index count) {
  key.append(static_cast<const char*>(bytes), static_cast<std::size_t>(count));
}

bool append_other_number(std::string& key, PyObject* value, const nb::tuple& number_types) {
  index position = 0;
  for (const nb::handle type : number_types) {
    ++position;
    if (!type.is(nb::handle(value).type())) continue;
    Py_buffer bytes;
    if (PyObject_GetBuffer(value, &bytes, PyBUF_SIMPLE) != 0) throw nb::python_error();
    append(key, tag::other_number);
    append(key, {position});
    append_bytes(key, bytes.buf, bytes.len);
    PyBuffer_Release(&bytes);
    return true;
  }
  return false;
}

/// Subclasses are left out, since they may answer differently each time that they are asked. This
/// runs no Python code, so a list cannot change while it is read.
bool append_value(std::string& key, PyObject* value, const nb::tuple& number_types, int depth = 0) {
  if (value == Py_None) {
    append(key, tag::none);
  } else if (PyBool_Check(value)) {
    append(key, tag::boolean);
    key.push_back(static_cast<char>(value == Py_True));
  } else if (PyLong_CheckExact(value)) {
    int overflow = 0;
    append(key, tag::integer);
    append(key, {PyLong_AsLongLongAndOverflow(value, &overflow)});
    if (overflow != 0) return false;
  } else if (PyFloat_CheckExact(value)) {
    append(key, tag::real);
    append(key, {std::bit_cast<index>(PyFloat_AsDouble(value))});
  } else if (PyComplex_CheckExact(value)) {
    append(key, tag::complex);
    append(key, {std::bit_cast<index>(PyComplex_RealAsDouble(value)),
                 std::bit_cast<index>(PyComplex_ImagAsDouble(value))});
  } else if (PyUnicode_CheckExact(value)) {
    Py_ssize_t bytes = 0;
    const char* text = PyUnicode_AsUTF8AndSize(value, &bytes);
    if (text == nullptr) return PyErr_Clear(), false;
    append(key, tag::text);
    append(key, {bytes});
    append_bytes(key, text, bytes);
  } else if (PyList_CheckExact(value) || PyTuple_CheckExact(value)) {
    if (depth == max_rank) return false;
    const bool is_list = PyList_CheckExact(value);
    const index count = Py_SIZE(value);
    append(key, is_list ? tag::list : tag::tuple);
    append(key, {count});
    for (index k = 0; k < count; ++k) {
      PyObject* item = is_list ? PyList_GetItem(value, k) : PyTuple_GetItem(value, k);
      if (!append_value(key, item, number_types, depth + 1)) return false;
    }
  } else if (!append_other_number(key, value, number_types)) {
    return false;
  }
  return std::ssize(key) <= most_key_bytes;
}

/// Adds the elements of an array on the host, in row-major order.
void append_elements(std::string& key, const array_facts& array, const std::byte* first,
                     int axis = 0) {
  if (axis == array.shape.rank()) return append_bytes(key, first, array.element_bytes);
  if (axis + 1 == array.shape.rank() && array.byte_strides[axis] == array.element_bytes)
    return append_bytes(key, first, array.shape[axis] * array.element_bytes);
  for (index i = 0; i < array.shape[axis]; ++i)
    append_elements(key, array, first + i * array.byte_strides[axis], axis + 1);
}

index bytes_of(const array_facts& array) {
  index bytes = array.element_bytes;
  for (const index extent : array.shape) bytes = detail::capped_product(bytes, extent);
  return bytes;
}

index address_of(const array_facts& array) { return reinterpret_cast<std::intptr_t>(array.data); }

/// The lowest address of the array's bytes, and one past the highest.
std::pair<index, index> range_of(const array_facts& array) {
  std::pair range(address_of(array), address_of(array) + array.element_bytes);
  for (int axis = 0; axis < array.shape.rank(); ++axis) {
    const index reach = (array.shape[axis] - 1) * array.byte_strides[axis];
    (reach < 0 ? range.first : range.second) += reach;
  }
  return range;
}

/// With their layouts, the distance between two arrays decides which bytes they share.
void append_distances(std::string& key, const std::vector<array_argument>& arrays) {
  for (auto one = arrays.begin(); one != arrays.end(); ++one) {
    if (one->copied) continue;
    const auto [start, end] = range_of(one->facts);
    for (const array_argument& other : std::span(arrays.begin(), one)) {
      if (other.copied) continue;
      const auto [other_start, other_end] = range_of(other.facts);
      if (end <= other_start || other_end <= start) {
        append(key, tag::apart);
      } else {
        append(key, tag::intersecting);
        append(key, {start - other_start});
      }
    }
  }
}

/// Puts each argument at its parameter's position, which stays null if it has none.
bool bind_arguments(std::span<PyObject*> bound, const signature& parameters, const nb::tuple& args,
                    const nb::dict& kwargs) {
  if (args.size() > bound.size()) return false;
  for (std::size_t k = 0; k < args.size(); ++k) bound[k] = args[k].ptr();
  const auto& names = parameters.names;
  for (const auto [name, value] : kwargs) {
    // The names in a program's text are interned, so comparing their characters is rare.
    auto found = std::ranges::find(names, name.ptr(), &nb::handle::ptr);
    if (found == names.end()) {
      found = std::ranges::find_if(names, [wanted = name.ptr()](const nb::str& each) {
        return PyUnicode_Compare(each.ptr(), wanted) == 0;
      });
    }
    if (found == names.end()) return false;
    PyObject*& place = bound[static_cast<std::size_t>(found - names.begin())];
    if (place != nullptr) return false;
    place = value.ptr();
  }
  return true;
}

/// Adds the argument to the key if it is a value, and to the arrays if it is an array.
bool take_argument(fingerprint& call, const signature& parameters, PyObject* given, role used_as) {
  if (given == nullptr) {
    append(call.key, tag::absent);
    return used_as != role::input;
  }
  if (used_as == role::option || (given == Py_None && used_as != role::input))
    return append_value(call.key, given, parameters.number_types);
  nb::object kind = call_python(parameters.kind_of, nb::handle(given).type());
  if (kind.is_none()) {
    return used_as != role::input && used_as != role::output &&
           append_value(call.key, given, parameters.number_types);
  }
  if (used_as == role::input) call.input = call.arrays.size();
  if (used_as == role::output) call.output = call.arrays.size();
  const auto* known = nb::inst_ptr<array_kind>(kind);
  append(call.key, tag::array);
  append(call.key, {known->number()});
  call.arrays.push_back({given, used_as, std::move(kind), known, {}, false});
  return true;
}

/// Asks each framework once, about all its arrays.
bool frameworks_admit(const std::vector<array_argument>& arrays) {
  for (const array_argument& array : arrays) {
    PyObject* same_kind[most_parameters];
    std::size_t count = 0;
    if (&*std::ranges::find(arrays, array.kind, &array_argument::kind) != &array) continue;
    for (const array_argument& other : arrays) {
      if (other.kind == array.kind) same_kind[count++] = other.object.ptr();
    }
    if (!array.kind->admits({same_kind, count})) return false;
  }
  return true;
}

bool append_arrays(fingerprint& call) {
  for (array_argument& array : call.arrays) {
    const std::optional<array_facts> facts = array.kind->read(array.object);
    if (!facts) return false;
    array.facts = *facts;
  }
  const array_argument& input = call.arrays[call.input];
  for (array_argument& array : call.arrays) {
    const bool on_host = !array.facts.device;
    // Arrays of two frameworks on a card have two streams, which the call must wait for.
    if (!on_host && array.kind != input.kind) return false;
    array.copied = on_host && (array.used_as == role::examined_coefficients ||
                               (array.used_as == role::coefficients && input.facts.device));
    append_layout(call.key, array.facts);
    if (!array.copied) continue;
    const index most = std::clamp(bytes_of(input.facts) / copied_arrays_in_input, most_key_bytes,
                                  largest_key_bytes);
    if (std::ssize(call.key) + bytes_of(array.facts) > most) return false;
    append_elements(call.key, array.facts, array.facts.data);
  }
  append_distances(call.key, call.arrays);
  return true;
}

}  // namespace

void append_layout(std::string& key, const array_facts& array) {
  const int rank = array.shape.rank();
  append(key, {array.device.value_or(-1), array.element_type, array.element_bytes,
               static_cast<index>(array.writable), address_of(array) % widest_access_bytes, rank});
  append_bytes(key, array.shape.begin(), rank * index{sizeof(index)});
  append_bytes(key, array.byte_strides.begin(), rank * index{sizeof(index)});
}

std::optional<fingerprint> fingerprint_of(const signature& parameters, const nb::tuple& args,
                                          const nb::dict& kwargs) {
  PyObject* places[most_parameters] = {};
  const std::size_t named = parameters.names.size();
  const std::size_t count = parameters.roles.size() > named ? std::max(named, args.size()) : named;
  if (count > most_parameters) return std::nullopt;
  const std::span bound(places, count);
  if (!bind_arguments(bound, parameters, args, kwargs)) return std::nullopt;

  fingerprint call;
  // This is room for a usual call, so that neither grows.
  call.key.reserve(768);
  call.arrays.reserve(4);
  // The count is in the key because some parameters may be passed only by name.
  append(call.key, {parameters.number, static_cast<index>(args.size())});
  for (std::size_t k = 0; k < bound.size(); ++k) {
    if (!take_argument(call, parameters, bound[k], parameters.roles[std::min(k, named)]))
      return std::nullopt;
  }
  if (!frameworks_admit(call.arrays) || !append_arrays(call)) return std::nullopt;

  const array_argument& input = call.arrays[call.input];
  if (const device_number card = input.facts.device) {
    call.stream = input.kind->stream_on(*card);
    // The default stream cannot be captured.
    if (call.stream != default_stream && is_in_capture(*card, call.stream)) return std::nullopt;
    append(call.key, {static_cast<index>(call.stream)});
  } else {
    append(call.key, {cpu_threads()});
  }
  return call;
}

}  // namespace bkma::python
