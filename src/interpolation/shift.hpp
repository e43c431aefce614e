// What the methods of `shift` share.
#pragma once

#include "../common/coefficients.hpp"
#include "../common/reshape.hpp"

namespace bkma::detail {

/// To give SciPy's values, a line that goes on flat is padded as SciPy pads it, and the spline is
/// that of the padded line.
inline constexpr index scipy_padding = 12;

/// The boundary of the padded line's own spline.
BKMA_FN boundary_mode turn_of(boundary_mode outside) {
  return outside == nearest || outside == reflect ? reflect : mirror;
}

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
  /// Whether values must first be turned into a spline's coefficients.
  bool prefilter;
};

template <class T>
void add_lagrange_shift(recipe& passes, const line_set<T>& lines, const shift_terms<T>& terms);
template <class T>
void add_spline_shift(recipe& passes, const line_set<T>& lines, const shift_terms<T>& terms);
template <class T>
void add_staged_shift(recipe& passes, const line_set<T>& lines, const shift_terms<T>& terms,
                      interpolation method);

/// One trip: what is `before` it in the call of `add`, and then the interpolation.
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

}  // namespace bkma::detail

#define BKMA_COMPILE_SHIFT(method)                                                    \
  template void method(recipe&, const line_set<double>&, const shift_terms<double>&); \
  template void method(recipe&, const line_set<float>&, const shift_terms<float>&)
