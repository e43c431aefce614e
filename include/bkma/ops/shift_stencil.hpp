// A shift by any interpolation on Degree + 1 points, as operators for `map`. `Weights<T,
// Degree>::set` gives the points' weights for a position between the middle two.
#pragma once

#include <bkma/core/line.hpp>

namespace bkma::detail {

/// Stands in for a whole shift too large for an index: the same modulo the length, and as far
/// outside. In integers, so that a float's shift is exact on a device with no FP64.
template <class T>
__attribute__((const)) BKMA_DETAIL_COLD index shorten_huge_shift(T whole, index length) {
  if (whole - whole != 0) return 0;  // NOLINT(misc-redundant-expression): it is not finite.
  int halvings = 0;
  // NOLINTNEXTLINE(cert-flp30-c,bugprone-float-loop-counter): halving is exact.
  for (; std::fabs(whole) >= T(0x1p60); whole /= 2) ++halvings;
  index rest = static_cast<index>(whole) % length;
  for (; halvings > 0; --halvings) rest = 2 * rest % length;
  return rest + (whole < 0 ? -1 : 1) * (((index{1} << 60) / length + 1) * length);
}

template <class T, int Degree, template <class, int> class Weights>
struct shift_stencil {
  /// Not `-shift`: Intel's OpenCL run time for CPUs loses a negated value at a barrier.
  BKMA_DETAIL_INLINE static T foot_of(T shift) { return T(0) - shift; }

  /// A shift that is not finite reads next to the point, with weights that are NaN.
  BKMA_DETAIL_INLINE static index offset_of(T shift, index length) {
    const T whole = std::floor(foot_of(shift));
    return (std::fabs(whole) < T(0x1p60) ? static_cast<index>(whole)
                                         : shorten_huge_shift(whole, length)) -
           (Degree - 1) / 2;
  }

  BKMA_DETAIL_INLINE shift_stencil(T shift, index length) : shift_stencil(shift, T(0), length) {}

  /// For a shift with more digits than T has: `rest` is what rounding it to `shift` left out.
  BKMA_DETAIL_INLINE shift_stencil(T shift, T rest, index length)
      : offset(offset_of(shift, length)) {
    T fraction = foot_of(shift) - std::floor(foot_of(shift));
    if (rest != 0) {
      const T carried = std::floor(fraction - rest);
      fraction = fraction - rest - carried;
      offset += static_cast<int>(carried);
    }
    Weights<T, Degree>::set(weights, fraction);
  }

  template <class Window>
  BKMA_DETAIL_INLINE T operator()(const Window& old, index /*i*/) const {
    // Two sums halve the chain of dependent additions.
    T even = weights[0] * old[0];
    T odd = weights[1] * old[1];
    for (int k = 2; k <= Degree; k += 2) {
      even += weights[k] * old[k];
      odd += weights[k + 1] * old[k + 1];
    }
    return even + odd;
  }

  index offset;
  T weights[Degree + 1];
};

template <class T, int Degree, template <class, int> class Weights>
struct shift_per_line {
  static constexpr index width = Degree + 1;
  index reach = unbounded;

  BKMA_FN auto prepare(line_info line, T shift) const {
    return shift_stencil<T, Degree, Weights>(shift, line.size());
  }
};

template <class T, int Degree, template <class, int> class Weights>
struct shift_per_point {
  static constexpr index width = Degree + 1;
  index reach = unbounded;

  struct on_line {
    BKMA_FN auto at(index /*i*/, T shift) const {
      return shift_stencil<T, Degree, Weights>(shift, length);
    }
    index length;
  };

  BKMA_FN on_line prepare(line_info line) const { return {line.size()}; }
};

}  // namespace bkma::detail
