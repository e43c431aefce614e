// Semi-Lagrangian advection by Lagrange interpolation, as operators for `map`. A shift by s gives
// new[i] = old(i - s), interpolated on the Degree + 1 points around i - s.
#pragma once

#include <bkma/core/line.hpp>

#include <cmath>
#include <utility>

namespace bkma {
namespace detail {

/// Stands in for a whole shift too large for an index: the same modulo the length, and as far
/// outside. In integers, so that a float's shift is exact on a device with no FP64.
template <class T>
__attribute__((const)) BKMA_DETAIL_COLD index shorten_huge_shift(T whole, index length) {
  if (whole - whole != 0) return 0;  // NOLINT(misc-redundant-expression): it is not finite.
  int halvings = 0;
  // NOLINTNEXTLINE(cert-flp30-c): halving is exact.
  for (; std::fabs(whole) >= T(0x1p60); whole /= 2) ++halvings;
  index rest = static_cast<index>(whole) % length;
  for (; halvings > 0; --halvings) rest = 2 * rest % length;
  return rest + (whole < 0 ? -1 : 1) * (((index{1} << 60) / length + 1) * length);
}

/// The product of (node - other) over the other nodes of 0 to `degree`.
BKMA_DETAIL_INLINE constexpr int lagrange_denominator(int degree, int node) {
  int product = 1;
  for (int other = 0; other <= degree; ++other) product *= other == node ? 1 : node - other;
  return product;
}

template <class T, int Degree>
struct lagrange_stencil {
  static_assert(Degree == 1 || Degree == 3 || Degree == 5 || Degree == 7,
                "the degree is 1, 3, 5 or 7");
  // Not a data member: GCC 12 cannot offload a function that returns a type with a static one.
  BKMA_DETAIL_INLINE static constexpr int before() { return (Degree - 1) / 2; }

  /// Not `-shift`: Intel's OpenCL run time for CPUs loses a negated value at a barrier.
  BKMA_DETAIL_INLINE static T foot_of(T shift) { return T(0) - shift; }

  /// A shift that is not finite reads next to the point, with weights that are NaN.
  BKMA_DETAIL_INLINE static index offset_of(T shift, index length) {
    const T whole = std::floor(foot_of(shift));
    return (std::fabs(whole) < T(0x1p60) ? static_cast<index>(whole)
                                         : shorten_huge_shift(whole, length)) -
           before();
  }

  BKMA_DETAIL_INLINE lagrange_stencil(T shift, index length) : offset(offset_of(shift, length)) {
    const T fraction = foot_of(shift) - std::floor(foot_of(shift));
    set_weights(fraction, std::make_integer_sequence<int, before() + 1>{});
  }

  /// A node's weight is the product of the distances to the other nodes, over a constant. Nodes -J
  /// and J + 1 go together: the product of the distances to them is u - J (J + 1).
  template <int... J>
  BKMA_DETAIL_INLINE void set_weights(T fraction, std::integer_sequence<int, J...> /*pairs*/) {
    const T u = fraction * fraction - fraction;
    (set_pair<J, J...>(fraction, u), ...);
  }

  template <int J, int... All>
  BKMA_DETAIL_INLINE void set_pair(T fraction, T u) {
    constexpr T scale = T(1) / lagrange_denominator(Degree, before() + J + 1);
    const T others = (scale * ... * (All == J ? T(1) : u - T(All * (All + 1))));
    weights[before() + J + 1] = others * (J == 0 ? fraction : fraction + T(J));
    weights[before() - J] = others * T(2 * J + 1) - weights[before() + J + 1];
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

}  // namespace detail

/// The reach of shifts that are at most `max_shift` cells in size.
inline index lagrange_reach(int degree, double max_shift) {
  if (!(max_shift >= 0)) detail::refuse("max_shift is ", max_shift, ", but must be 0 or more");
  return max_shift < 0x1p39 ? static_cast<index>(max_shift) + (degree + 1) / 2 : unbounded;
}

/// Takes `per_line(shifts)`.
template <class T, int Degree>
struct lagrange_per_line {
  static constexpr index width = Degree + 1;
  index reach = unbounded;

  BKMA_FN auto prepare(line_info line, T shift) const {
    return detail::lagrange_stencil<T, Degree>(shift, line.size());
  }
};

/// Takes `per_point(shifts)`.
template <class T, int Degree>
struct lagrange_per_point {
  static constexpr index width = Degree + 1;
  index reach = unbounded;

  struct on_line {
    BKMA_FN auto at(index /*i*/, T shift) const {
      return detail::lagrange_stencil<T, Degree>(shift, length);
    }
    index length;
  };

  BKMA_FN on_line prepare(line_info line) const { return {line.size()}; }
};

}  // namespace bkma
