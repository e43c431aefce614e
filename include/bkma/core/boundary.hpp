// What a map reads outside its line.
#pragma once

#include <bkma/core/arithmetic.hpp>

#include <array>
#include <bit>
#include <type_traits>

namespace bkma {

enum class boundary_mode : std::uint8_t { periodic, nearest, constant };

template <class Value>
struct constant_boundary {
  Value value;
};

/// The line repeats, with its length as the period.
inline constexpr boundary_mode periodic = boundary_mode::periodic;
/// The first and last values go on for ever.
inline constexpr boundary_mode nearest = boundary_mode::nearest;

/// Everything outside the line is `value`.
template <class Value>
constexpr constant_boundary<Value> constant(Value value) {
  return {value};
}

/// Any of the three, for lines of T.
template <class T>
struct boundary {
  boundary(boundary_mode how)
      : mode(how), value(std::bit_cast<T>(std::array<std::byte, sizeof(T)>{})) {}

  template <class Value>
  boundary(const constant_boundary<Value>& outside)
      : mode(boundary_mode::constant), value(static_cast<T>(outside.value)) {}

  boundary_mode mode;
  T value;
};

namespace detail {

BKMA_DETAIL_INLINE index wrap(index i, index length) {
  const index once = i < 0 ? i + length : (i >= length ? i - length : i);
  if (within(once, length)) return once;
  const index rest = i - long_quotient(i, length) * length;
  return rest < 0 ? rest + length : rest;
}

/// The point of the line that has the value at i, or -1 if the boundary's constant has it.
__attribute__((const)) BKMA_DETAIL_COLD index point_inside(index i, index length,
                                                           boundary_mode mode) {
  if (within(i, length)) return i;
  if (mode == boundary_mode::constant) return -1;
  return mode == periodic ? wrap(i, length) : (i < 0 ? 0 : length - 1);
}

}  // namespace detail
}  // namespace bkma
