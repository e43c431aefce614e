// The maps that interpolate for `shift`. A "rest" is what rounding a shift to FP32 left out.
#pragma once

#include <bkma/ops/lagrange_weights.hpp>
#include <bkma/ops/shift_stencil.hpp>

namespace bkma::detail {

template <class T>
BKMA_FN T rest_at(span<const T> rests, index i) {
  return rests.size() > 0 ? rests[i] : 0;
}

/// `shift_per_line` and `shift_per_point`, for shifts that may have rests.
template <class T, int Degree, template <class, int> class Weights>
struct fine_shift_per_line {
  static constexpr index width = Degree + 1;
  index reach;

  BKMA_FN auto prepare(line_info line, T shift, span<const T> rests) const {
    return shift_stencil<T, Degree, Weights>(shift, rest_at(rests, 0), line.size());
  }
};

template <class T, int Degree, template <class, int> class Weights>
struct fine_shift_per_point {
  static constexpr index width = Degree + 1;
  index reach;

  struct on_line {
    BKMA_FN auto at(index i, T shift) const {
      return shift_stencil<T, Degree, Weights>(shift, rest_at(rests, i), length);
    }
    index length;
    span<const T> rests;
  };

  BKMA_FN on_line prepare(line_info line, span<const T> rests) const {
    return {line.size(), rests};
  }
};

template <class T, int Degree>
struct spline_weights {
  /// The weight of the point `far` cells beyond the nearer middle point, which is `u` away.
  BKMA_FN static T at(int far, T u) {
    const T v = 1 - u;
    if constexpr (Degree == 3) {
      return far == 1 ? v * v * v * T(1. / 6) : T(2. / 3) + u * u * (u / 2 - 1);
    } else {
      if (far == 2) return v * v * v * v * v * T(1. / 120);
      if (far == 0) return T(11. / 20) + u * u * (u * u * (T(1. / 4) - u * T(1. / 12)) - T(1. / 2));
      return T(13. / 60) +
             u * (u * (T(1. / 6) + u * (T(1. / 6) + u * (u * T(1. / 24) - T(1. / 6)))) -
                  T(5. / 12));
    }
  }

  BKMA_FN static void set(T* weights, T fraction) {
    BKMA_UNROLL
    for (int far = 0; far <= Degree / 2; ++far) {
      weights[Degree / 2 - far] = at(far, fraction);
      weights[Degree / 2 + 1 + far] = at(far, 1 - fraction);
    }
  }
};

}  // namespace bkma::detail
