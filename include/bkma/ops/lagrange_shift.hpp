// Lagrange advection from the compiled library, for float and double. Link bkma::bkma.
#pragma once

#include <bkma/pattern/plan.hpp>

#include <limits>

namespace bkma {

struct lagrange_options {
  /// 1, 3, 5 or 7.
  int degree = 5;
  /// A promise that no finite shift is larger, in cells. It lets lines of any length stream.
  double max_shift = std::numeric_limits<double>::infinity();
};

namespace detail {

template <class T>
compiled_step<T> lagrange_shift(const array_argument<const T, role::line_value>& shifts,
                                const boundary<T>& outside, const lagrange_options& options);
template <class T>
compiled_step<T> lagrange_shift(const array_argument<const T, role::point_value>& shifts,
                                const boundary<T>& outside, const lagrange_options& options);

}  // namespace detail

/// The step new[i] = old(i - shift). `shifts` is `per_line(array)` or `per_point(array)`, in cells.
template <class T, detail::role Role>
compiled_step<T> lagrange_shift(const detail::array_argument<const T, Role>& shifts,
                                const std::type_identity_t<boundary<T>>& outside,
                                const lagrange_options& options = {}) {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>,
                "shifts are float or double, as the array is");
  return detail::lagrange_shift<T>(shifts, outside, options);
}

}  // namespace bkma
