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
  /// What rounding the shifts to T left out, where that matters. Otherwise its lines are empty.
  view<const T> rests;
  int degree;
  index reach;
  boundary<T> outside;
  std::optional<T> fill;
};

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

template <class T>
void add_lagrange_shift(recipe& passes, const line_set<T>& lines, const shift_terms<T>& terms);
template <class T>
void add_periodic_spline_shift(recipe& passes, const line_set<T>& lines,
                               const shift_terms<T>& terms);
template <class T>
void add_staged_shift(recipe& passes, const line_set<T>& lines, const shift_terms<T>& terms,
                      interpolation method);

/// One trip: the steps `before`, and then the interpolation.
template <int Degree, template <class, int> class Weights, class T, class... Steps>
void add_interpolation(recipe& passes, const line_set<T>& lines, const shift_terms<T>& terms,
                       const Steps&... before) {
  const view<const T> by = unrepeated(terms.by);
  const bool one_a_line = by.shape()[lines.axis()] == 1;
  const auto add = [&](const auto& op, const auto&... operands) {
    passes.add(lines, before..., map_step(op, terms.outside, operands...));
  };
  if constexpr (std::is_same_v<T, double>) {
    if (one_a_line) return add(shift_per_line<T, Degree, Weights>{terms.reach}, per_line(by));
    add(shift_per_point<T, Degree, Weights>{terms.reach}, per_point(by));
  } else {
    const auto rests = whole_line(terms.rests);
    if (one_a_line)
      return add(fine_shift_per_line<T, Degree, Weights>{terms.reach}, per_line(by), rests);
    add(fine_shift_per_point<T, Degree, Weights>{terms.reach}, per_point(by), rests);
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
