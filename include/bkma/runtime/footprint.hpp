#pragma once

#include <bkma/core/view.hpp>
#include <bkma/float16.hpp>

namespace bkma::detail {

/// With its size, this tells an element type from the others that it might be mistaken for.
enum class element_kind : std::uint8_t {
  real,
  signed_integer,
  unsigned_integer,
  half,
  brain_half,
  other
};

template <class T>
constexpr element_kind kind_of_element() {
  if (std::is_floating_point_v<T>) return element_kind::real;
  if (std::is_signed_v<T>) return element_kind::signed_integer;
  if (std::is_unsigned_v<T>) return element_kind::unsigned_integer;
  if (std::is_same_v<T, float16>) return element_kind::half;
  return std::is_same_v<T, bfloat16> ? element_kind::brain_half : element_kind::other;
}

inline index address_of(const void* pointer) {
  return static_cast<index>(reinterpret_cast<std::uintptr_t>(pointer));
}

/// The bytes that one argument covers, whatever its element type.
struct footprint {
  template <class T>
  footprint(const char* argument, const view<T>& array)
      : name(argument),
        data(array.data()),
        shape(array.shape()),
        strides(array.strides()),
        element_bytes(sizeof(T)),
        alignment(alignof(T)),
        kind(kind_of_element<std::remove_const_t<T>>()),
        written(!std::is_const_v<T>),
        empty(array.size() == 0),
        memory(array.memory()) {
    find_range();
  }

  /// For an array whose type is known only at run time, and is aligned to its size.
  footprint with_elements_of(index bytes) const {
    footprint resized = *this;
    resized.element_bytes = resized.alignment = bytes;
    resized.lowest = 0;
    resized.find_range();
    return resized;
  }

  index address() const { return address_of(data); }

  /// Whether the address lies between the array's first and last byte.
  bool spans(index place) const {
    return !empty && lowest <= place - address() && place - address() < end;
  }

  /// Whether the other's range lies in this one's, and this may be written if the other is.
  bool covers(const footprint& other) const {
    return spans(other.address() + other.lowest) && spans(other.address() + other.end - 1) &&
           (written || !other.written);
  }

  bool has_type_of(const footprint& other) const {
    return kind == other.kind && element_bytes == other.element_bytes;
  }

  bool has_layout_of(const footprint& other) const {
    if (shape != other.shape) return false;
    for (int axis = 0; axis < shape.rank() && !empty; ++axis) {
      if (shape[axis] > 1 && strides[axis] != other.strides[axis]) return false;
    }
    return true;
  }

  bool is_same_as(const footprint& other) const {
    return data == other.data && has_type_of(other) && has_layout_of(other);
  }

  /// For messages. It outlives the footprint.
  const char* name;
  const void* data;
  dims shape;
  dims strides;
  index element_bytes;
  index alignment;
  element_kind kind;
  bool written;
  bool empty;
  memory_kind memory;
  /// The bytes from `data` to the array's first, and to just past its last.
  index lowest = 0;
  index end = 0;

 private:
  __attribute__((noinline)) void find_range() {
    end = element_bytes;
    for (int axis = 0; axis < shape.rank() && !empty; ++axis) {
      if (shape[axis] > 1)
        (strides[axis] < 0 ? lowest : end) += (shape[axis] - 1) * strides[axis] * element_bytes;
    }
  }
};

}  // namespace bkma::detail
