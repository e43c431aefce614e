// Semi-Lagrangian advection by Lagrange interpolation, as operators for `map`. A shift by s gives
// new[i] = old(i - s), interpolated on the Degree + 1 points around i - s.
#pragma once

#include <bkma/core/error.hpp>
#include <bkma/ops/lagrange_weights.hpp>
#include <bkma/ops/shift_stencil.hpp>

namespace bkma {

/// The reach of shifts that are at most `max_shift` cells in size, before or after they are
/// rounded to FP32.
inline index lagrange_reach(int degree, double max_shift) {
  if (!(max_shift >= 0)) detail::refuse("max_shift is ", max_shift, ", but must be 0 or more");
  return max_shift < 0x1p39 ? static_cast<index>(max_shift * (1 + 0x1p-23)) + (degree + 1) / 2
                            : unbounded;
}

/// Takes `per_line(shifts)`.
template <class T, int Degree>
using lagrange_per_line = detail::shift_per_line<T, Degree, detail::lagrange_weights>;

/// Takes `per_point(shifts)`.
template <class T, int Degree>
using lagrange_per_point = detail::shift_per_point<T, Degree, detail::lagrange_weights>;

}  // namespace bkma
