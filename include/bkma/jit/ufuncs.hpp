// NumPy's ufuncs on real numbers, where C++ lacks them or defines them otherwise. All arguments
// have the one type that NumPy would compute in.
#pragma once

#include <bkma/logistic.hpp>

namespace bkma::detail::jit {

template <class T>
concept floating = std::is_floating_point_v<T>;

template <class T>
concept whole = std::is_integral_v<T>;

template <whole T>
inline constexpr bool has_sign = static_cast<T>(-1) < static_cast<T>(1);

/// Integers wrap round in NumPy, and in C++ only unsigned ones do.
template <whole T>
BKMA_FN auto wrapping(T a) {
  return static_cast<std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>>(a);
}

template <whole T>
BKMA_FN T add(T a, T b) {
  return static_cast<T>(wrapping(a) + wrapping(b));
}

template <whole T>
BKMA_FN T subtract(T a, T b) {
  return static_cast<T>(wrapping(a) - wrapping(b));
}

template <whole T>
BKMA_FN T multiply(T a, T b) {
  return static_cast<T>(wrapping(a) * wrapping(b));
}

template <whole T>
BKMA_FN T negative(T a) {
  return subtract(T{0}, a);
}

template <whole T>
BKMA_FN bool is_negative(T a) {
  return has_sign<T> && static_cast<std::int64_t>(a) < 0;
}

template <whole T>
BKMA_FN T absolute(T a) {
  return is_negative(a) ? negative(a) : a;
}

template <class T>
BKMA_FN T sign(T a) {
  const T zero = 0;
  return a > zero ? T{1} : (a < zero ? static_cast<T>(-1) : a);
}

// NumPy's `minimum` and `maximum` give a NaN if either side is one. Where that takes more than one
// instruction, `least` and `most` leave it to `or_nan`, which looks once at all the values that
// have gone into a nest of them.
#if defined(BKMA_DETAIL_NVIDIA_PASS) && BKMA_DETAIL_PTX_ARCH >= 800

BKMA_FN float least(float a, float b) {
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}

BKMA_FN float most(float a, float b) {
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}

BKMA_FN float or_nan(float extreme, auto... /*values*/) { return extreme; }

#endif

template <class T>
BKMA_FN T least(T a, T b) {
  return a < b ? a : b;
}

template <class T>
BKMA_FN T most(T a, T b) {
  return a > b ? a : b;
}

template <floating T>
BKMA_FN T or_nan(T extreme, auto... values) {
  return (0 | ... | int{std::isnan(values)}) != 0 ? T(NAN) : extreme;
}

/// These two pass over a NaN. On a CPU the standard ones are calls, which are not vectorised.
template <class T>
BKMA_FN T least_number(T a, T b) {
#ifdef BKMA_DETAIL_DEVICE_PASS
  if constexpr (floating<T>) return std::fmin(a, b);
#endif
  return b != b ? a : least(a, b);  // NOLINT(misc-redundant-expression)
}

template <class T>
BKMA_FN T greatest_number(T a, T b) {
#ifdef BKMA_DETAIL_DEVICE_PASS
  if constexpr (floating<T>) return std::fmax(a, b);
#endif
  return b != b ? a : most(a, b);  // NOLINT(misc-redundant-expression)
}

/// Dividing by 0, or the lowest integer by -1, would stop a CPU.
template <whole T>
BKMA_FN bool may_trap(T divisor) {
  return divisor == 0 || (has_sign<T> && divisor == static_cast<T>(-1));
}

/// Has the sign of `a`, as in C.
template <whole T>
BKMA_FN T truncated_remainder(T a, T b) {
  return static_cast<T>(a % (may_trap(b) ? T{1} : b));
}

/// Has the sign of `b`, as in Python.
template <whole T>
BKMA_FN T floor_remainder(T a, T b) {
  const T rest = truncated_remainder(a, b);
  return rest != 0 && is_negative(rest) != is_negative(b) ? add(rest, b) : rest;
}

template <floating T>
BKMA_FN T floor_remainder(T a, T b) {
  const T rest = std::fmod(a, b);
  if (rest == 0) return std::copysign(T{0}, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}

template <whole T>
BKMA_FN T floor_divide(T a, T b) {
  if (may_trap(b)) return multiply(a, b);
  return static_cast<T>(a / b - (a % b != 0 && is_negative(a) != is_negative(b) ? 1 : 0));
}

/// Not the floor of a rounded quotient, which can be one too high.
template <floating T>
BKMA_FN T floor_divide(T a, T b) {
  if (b == 0) return a / b;
  const T rest = std::fmod(a, b);
  const T quotient = std::rint((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0) ? 1 : 0);
  return quotient == 0 ? std::copysign(T{0}, a / b) : quotient;
}

/// NumPy refuses a negative exponent. A kernel cannot, and gives the power cut off towards 0.
template <whole T>
BKMA_FN T power(T base, T exponent) {
  if (is_negative(exponent) && absolute(base) != 1) return 0;
  T result = 1;
  for (auto bits = wrapping(exponent); bits != 0; bits /= 2, base = multiply(base, base)) {
    if (bits % 2 == 1) result = multiply(result, base);
  }
  return result;
}

template <whole T>
BKMA_FN T left_shift(T a, T places) {
  return wrapping(places) < 8 * sizeof(T) ? static_cast<T>(wrapping(a) << places) : T{0};
}

template <whole T>
BKMA_FN T right_shift(T a, T places) {
  if (wrapping(places) < 8 * sizeof(T)) return static_cast<T>(a >> places);
  return static_cast<T>(is_negative(a) ? -1 : 0);
}

template <whole T>
BKMA_FN T gcd(T a, T b) {
  auto larger = wrapping(is_negative(a) ? 0 - wrapping(a) : wrapping(a));
  auto smaller = wrapping(is_negative(b) ? 0 - wrapping(b) : wrapping(b));
  while (smaller != 0) {
    const auto rest = larger % smaller;
    larger = smaller;
    smaller = rest;
  }
  return static_cast<T>(larger);
}

template <whole T>
BKMA_FN T lcm(T a, T b) {
  return multiply(absolute(floor_divide(a, gcd(a, b))), absolute(b));
}

template <floating T>
BKMA_FN T heaviside(T a, T at_zero) {
  return a == 0 ? at_zero : (a > 0 ? T{1} : (a < 0 ? T{0} : a));
}

/// The logarithm of the sum of two powers, to the base whose natural logarithm is `scale`.
template <floating T>
BKMA_FN T log_of_sum(T a, T b, T scale) {
  // Two equal infinities have no difference.
  const T distance = a == b ? T{0} : std::fabs(a - b);
  return most(a, b) + std::log1p(std::exp(-distance * scale)) / scale;
}

/// An offset of a window that is held to this size can be added to any position.
template <whole T>
BKMA_FN index as_offset(T offset) {
  if constexpr (sizeof(T) < sizeof(index)) {
    return offset;
  } else {
    constexpr T farthest = T{1} << 48;
    return static_cast<index>(most<T>(least(offset, farthest), has_sign<T> ? 0 - farthest : 0));
  }
}

}  // namespace bkma::detail::jit
