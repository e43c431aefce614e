// The weights of Lagrange interpolation, for the operators of shift_stencil.hpp.
#pragma once

#include <bkma/core/config.hpp>

namespace bkma::detail {

/// The product of (node - other) over the other nodes of 0 to `degree`.
BKMA_DETAIL_INLINE constexpr int lagrange_denominator(int degree, int node) {
  int product = 1;
  for (int other = 0; other <= degree; ++other) product *= other == node ? 1 : node - other;
  return product;
}

template <class T, int Degree>
struct lagrange_weights {
  static_assert(Degree == 1 || Degree == 3 || Degree == 5 || Degree == 7,
                "the degree is 1, 3, 5 or 7");
  static constexpr int before = (Degree - 1) / 2;

  BKMA_DETAIL_INLINE static void set(T* weights, T fraction) {
    set(weights, fraction, std::make_integer_sequence<int, before + 1>{});
  }

  /// A node's weight is the product of the distances to the other nodes, over a constant. Nodes -J
  /// and J + 1 go together: the product of the distances to them is u - J (J + 1).
  template <int... J>
  BKMA_DETAIL_INLINE static void set(T* weights, T fraction,
                                     std::integer_sequence<int, J...> /*pairs*/) {
    const T u = fraction * fraction - fraction;
    (set_pair<J, J...>(weights, fraction, u), ...);
  }

  template <int J, int... All>
  BKMA_DETAIL_INLINE static void set_pair(T* weights, T fraction, T u) {
    constexpr T scale = T(1) / lagrange_denominator(Degree, before + J + 1);
    const T others = (scale * ... * (All == J ? T(1) : u - T(All * (All + 1))));
    weights[before + J + 1] = others * (J == 0 ? fraction : fraction + T(J));
    weights[before - J] = others * T(2 * J + 1) - weights[before + J + 1];
  }
};

}  // namespace bkma::detail
