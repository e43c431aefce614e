// What the methods of `shift` share.
#pragma once

#include "recipe.hpp"
#include "reshape.hpp"

#include <bkma/ops/lagrange.hpp>
#include <bkma/pattern/map.hpp>

namespace bkma::detail {

template <class T>
struct shift_terms {
  /// Of the array's shape.
  view<const T> by;
  int degree;
  index reach;
  boundary<T> outside;
};

template <class T>
void add_lagrange_shift(recipe& passes, const line_set<T>& lines, const shift_terms<T>& terms);
template <class T>
void add_periodic_spline_shift(recipe& passes, const line_set<T>& lines,
                               const shift_terms<T>& terms);
template <class T>
void add_padded_spline_shift(recipe& passes, const line_set<T>& lines, const shift_terms<T>& terms);

/// One trip: the steps `before`, and then the interpolation.
template <int Degree, template <class, int> class Weights, class T, class... Steps>
void add_interpolation(recipe& passes, const line_set<T>& lines, const shift_terms<T>& terms,
                       const Steps&... before) {
  const view<const T> by = unrepeated(terms.by);
  if (by.shape()[lines.axis()] == 1) {
    passes.add(
        lines, before...,
        map_step(shift_per_line<T, Degree, Weights>{terms.reach}, terms.outside, per_line(by)));
  } else {
    passes.add(
        lines, before...,
        map_step(shift_per_point<T, Degree, Weights>{terms.reach}, terms.outside, per_point(by)));
  }
}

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

#define BKMA_COMPILE_SHIFT(method)                                                    \
  template void method(recipe&, const line_set<double>&, const shift_terms<double>&); \
  template void method(recipe&, const line_set<float>&, const shift_terms<float>&)
