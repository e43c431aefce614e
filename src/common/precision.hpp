// When FP32 arithmetic is not enough, so that an operator must work in FP64.
#pragma once

#include "coefficients.hpp"

#include <algorithm>
#include <cmath>

namespace bkma::detail {

/// The most error, relative to the largest result, that working in FP32 may add.
inline constexpr double float_tolerance = 1e-4;

/// The most that storing a value as T changes it, relative to its size.
template <class T>
inline constexpr double rounding_of = 0x1p-24;
template <>
inline constexpr double rounding_of<float16> = 0x1p-11;
template <>
inline constexpr double rounding_of<bfloat16> = 0x1p-8;

/// Whether a sum of so many terms, made in FP32, could miss the tolerance by more than storing it
/// as T hides. If the terms are alike, all the roundings go one way, on half the sum on average.
template <class T>
bool is_long_for_float(double terms, double tolerance = float_tolerance) {
  return terms * rounding_of<float> / 2 > std::max(tolerance, rounding_of<T>);
}

/// Whether rounding to FP32 would make it infinite, or lose more than its last digits.
inline bool is_beyond_float(double value) {
  return std::isfinite(value) && value != 0 && !std::isnormal(static_cast<float>(value));
}

/// False for an array on the device, whose values a plan does not see.
inline bool is_beyond_float(const coefficients& given) {
  return given.on_host() != nullptr &&
         std::ranges::any_of(*given.on_host(), [](double value) { return is_beyond_float(value); });
}

/// Calls `add` with a zero of the type to compute in: FP64 if that is `needed`, and the device has
/// it.
template <class T, class Add>
void with_arithmetic_type(const recipe& passes, [[maybe_unused]] bool needed, const Add& add) {
  if constexpr (!std::is_same_v<T, double>) {
    if (!needed || !passes.queue().limits().fp64) return add(float{});
  }
  add(double{});
}

}  // namespace bkma::detail
