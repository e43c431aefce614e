// What a map reads outside its line.
#pragma once

#include <bkma/core/arithmetic.hpp>

namespace bkma {

/// What a map reads beyond the ends of a line. In a call, write `bkma::periodic`, `bkma::nearest`,
/// `bkma::reflect`, `bkma::mirror` or `bkma::constant(value)`.
enum class boundary_mode : std::uint8_t {
  /// The line repeats.
  periodic,
  /// The end values go on for ever.
  nearest,
  /// One given value.
  constant,
  /// The line turns round at its edges: c b a | a b c.
  reflect,
  /// The line turns round on its end values: c b | a b c.
  mirror
};

/// What `bkma::constant` returns.
template <class Value>
struct constant_boundary {
  /// The value of every point beyond the line's ends.
  Value value;
};

/// The line repeats, with its length as the period.
inline constexpr boundary_mode periodic = boundary_mode::periodic;
/// The first and last values go on for ever.
inline constexpr boundary_mode nearest = boundary_mode::nearest;
/// The line turns round at its edges, so the end values come twice: c b a | a b c.
inline constexpr boundary_mode reflect = boundary_mode::reflect;
/// The line turns round on its end values: c b | a b c.
inline constexpr boundary_mode mirror = boundary_mode::mirror;

/// Everything outside the line is `value`.
template <class Value>
constexpr constant_boundary<Value> constant(Value value) {
  return {value};
}

namespace detail {

template <std::size_t Count>
struct zero_bytes {
  unsigned char bytes[Count] = {};
};

}  // namespace detail

/// Holds any of the boundaries, for lines of `T`. Use it to choose a boundary at run time.
template <class T>
struct boundary {
  /// From `bkma::periodic`, `bkma::nearest`, `bkma::reflect` or `bkma::mirror`.
  boundary(boundary_mode how)
      : mode(how), value(__builtin_bit_cast(T, detail::zero_bytes<sizeof(T)>{})) {}

  /// From `bkma::constant(value)`.
  template <class Value>
  boundary(const constant_boundary<Value>& outside)
      : mode(boundary_mode::constant), value(static_cast<T>(outside.value)) {}

  /// Which kind of boundary this is.
  boundary_mode mode;
  /// The value beyond the ends, if `mode` is `boundary_mode::constant`.
  T value;
};

namespace detail {

BKMA_DETAIL_INLINE index wrap(index i, index length) {
  const index once = i < 0 ? i + length : (i >= length ? i - length : i);
  if (within(once, length)) return once;
  const index rest = i - long_quotient(i, length) * length;
  return rest < 0 ? rest + length : rest;
}

BKMA_DETAIL_INLINE constexpr bool turns_round(boundary_mode mode) {
  return mode == reflect || mode == mirror;
}

/// The point of the line that has the value at i, or -1 if the boundary's constant has it.
__attribute__((const)) BKMA_DETAIL_COLD index point_inside(index i, index length,
                                                           boundary_mode mode) {
  if (within(i, length)) return i;
  if (mode == boundary_mode::constant) return -1;
  if (mode == nearest || length == 1) return i < 0 ? 0 : length - 1;
  if (mode == periodic) return wrap(i, length);
  const index period = mode == reflect ? 2 * length : 2 * length - 2;
  const index k = wrap(i, period);
  return k < length ? k : period - k - (mode == reflect ? 1 : 0);
}

}  // namespace detail
}  // namespace bkma
