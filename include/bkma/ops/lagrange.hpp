// Semi-Lagrangian advection by Lagrange interpolation, as operators for `map`. A shift by s gives
// new[i] = old(i - s), interpolated on the Degree + 1 points around i - s.
#pragma once

#include <bkma/core/error.hpp>
#include <bkma/ops/lagrange_weights.hpp>
#include <bkma/ops/shift_stencil.hpp>

namespace bkma {

/// The `reach` of a Lagrange shift of this degree, if no shift is larger than `max_shift` cells,
/// before or after it is rounded to FP32.
inline index lagrange_reach(int degree, double max_shift) {
  if (!(max_shift >= 0)) detail::refuse("max_shift is ", max_shift, ", but must be 0 or more");
  return max_shift < 0x1p39 ? static_cast<index>(max_shift * (1 + 0x1p-23)) + (degree + 1) / 2
                            : unbounded;
}

/// An operator for `map` that gives `new[i] = old(i - s)`, by Lagrange interpolation on the
/// `Degree + 1` points around `i - s`. It takes the shifts s as the operand `per_line(shifts)`.
/// Unlike `shift`, it needs the headers alone.
///
/// Its one member is its reach:
/// `bkma::lagrange_per_line<double, 5>{bkma::lagrange_reach(5, max_shift)}`. Leave that out if the
/// shifts have no known bound.
template <class T, int Degree>
using lagrange_per_line = detail::shift_per_line<T, Degree, detail::lagrange_weights>;

/// The same as `lagrange_per_line`, with a shift for each point. It takes the operand
/// `per_point(shifts)`.
template <class T, int Degree>
using lagrange_per_point = detail::shift_per_point<T, Degree, detail::lagrange_weights>;

}  // namespace bkma
