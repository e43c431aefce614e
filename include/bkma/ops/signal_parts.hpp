// The compiled parts of the Python package's functions for signals.
#pragma once

#include <bkma/ops/built_in.hpp>

namespace bkma::detail {

/// Result m is the sum of `old[j] * weights[m * down + lead - j * up]` over the line's points j.
/// The output's lines may have any length. The weights are on the host.
struct resample {
  using is_step = void;
  using is_real = void;
  static constexpr bool takes_halves = false;

  template <class T>
  void add_to(recipe& passes, const line_set<T>& lines) const;

  coefficients weights;
  index up;
  index down;
  index lead;
};

/// `first` along the lines, and then `second` along another axis: in one pass, if the planes of the
/// two axes fit on chip.
struct correlate_two_axes {
  using is_step = void;
  using is_real = void;
  static constexpr bool takes_halves = false;

  template <class T>
  void add_to(recipe& passes, const line_set<T>& lines) const;

  correlate1d first;
  int second_axis;
  correlate1d second;
};

struct cascade_facts {
  /// The same filter, with its gain spread evenly over the sections.
  std::vector<double> rows;
  /// FP32 arithmetic is exact enough for FP32 lines.
  bool suits_float;
  /// The points after which it has forgotten its delays, in each precision. Either may be
  /// `unbounded`.
  index float_fade;
  index double_fade;
};

/// `rows` has six numbers for each second-order section, as `sosfilt` takes them.
cascade_facts examine_cascade(const std::vector<double>& rows);

}  // namespace bkma::detail
