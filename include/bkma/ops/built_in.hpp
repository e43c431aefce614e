// The operators of the compiled library, bkma::bkma. Each is a step for `run`, `make_plan` and
// `preview`. docs/operators.md has their rules.
#pragma once

#include <bkma/core/boundary.hpp>
#include <bkma/ops/coefficients.hpp>

#include <limits>
#include <optional>

namespace bkma {

/// new[i] is the sum of weights[k] old[i + k - width / 2 - origin].
struct correlate1d {
  using is_step = void;
  static constexpr bool takes_halves = true;

  coefficients weights;
  boundary<double> outside = reflect;
  index origin = 0;
};

/// The same with the weights reversed, as in scipy.ndimage.
struct convolve1d {
  using is_step = void;
  static constexpr bool takes_halves = true;

  coefficients weights;
  boundary<double> outside = reflect;
  index origin = 0;
};

enum class activation : std::uint8_t { none, relu, silu };

/// A convolution layer, along the last axis of ([batch,] channels, length).
struct conv1d {
  using is_step = void;
  static constexpr bool takes_halves = true;

  /// The shape that the output must have. Throws if the input does not suit the layer.
  dims output_shape(const dims& input) const;

  /// Of shape (output channels, input channels / groups, taps).
  coefficients weight;
  /// One for each output channel.
  std::optional<coefficients> bias = std::nullopt;
  index stride = 1;
  index pad_before = 0;
  index pad_after = 0;
  index dilation = 1;
  index groups = 1;
  /// What the padding holds.
  boundary<double> outside = constant(0);
  bkma::activation activation = bkma::activation::none;
};

enum class interpolation : std::uint8_t { spline, lagrange };

/// new[i] = old(i - by), in cells.
struct shift {
  using is_step = void;
  static constexpr bool takes_halves = false;

  /// Broadcasts against the array. An extent of 1 on the axis gives one shift to each line.
  coefficients by;
  interpolation method = interpolation::spline;
  /// 3 or 5 for a spline; 1, 3, 5 or 7 for Lagrange.
  int degree = 3;
  /// What the interpolation finds beyond the line's ends.
  boundary<double> outside = periodic;
  /// A promise that no finite shift is larger. It lets lines of any length stream.
  double max_shift = std::numeric_limits<double>::infinity();
  /// If given, the value of each point whose source `i - by` lies beyond the line's end points.
  std::optional<double> fill = std::nullopt;
};

/// Replaces values by the coefficients of the B-spline that passes through them.
struct spline_filter1d {
  using is_step = void;
  static constexpr bool takes_halves = false;

  /// 0 to 5.
  int order = 3;
  /// Mirror, reflect or periodic.
  boundary_mode outside = mirror;
};

/// Solves lower[i] x[i - 1] + diag[i] x[i] + upper[i] x[i + 1] = old[i], exchanging rows where
/// that is needed. A line whose matrix is singular has a zero pivot, and becomes NaN.
struct solve_tridiagonal {
  using is_step = void;
  static constexpr bool takes_halves = false;

  /// Each is a number, a vector along the axis, or an array that broadcasts against the lines'.
  coefficients lower;
  coefficients diag;
  coefficients upper;
  /// lower[0] multiplies x[n - 1], and upper[n - 1] multiplies x[0]. Otherwise both are ignored.
  bool periodic = false;
  /// Each run waits for its work, and throws error_kind::zero_pivot naming a line that has one.
  bool check = true;
  /// Gets 1 for each line with a zero pivot, and else 0. Has the array's shape without the axis.
  std::optional<view<std::int32_t>> status = std::nullopt;
};

/// new[i] is the sum of the old values up to i, or from i on.
struct cumsum {
  using is_step = void;
  static constexpr bool takes_halves = true;

  bool reverse = false;
};

/// new[i] = a[i] new[i - 1] + old[i], or the same from new[i + 1].
struct linear_recurrence {
  using is_step = void;
  static constexpr bool takes_halves = true;

  /// Broadcasts against the array.
  coefficients a;
  bool reverse = false;
};

/// A cascade of second-order sections, as in scipy.signal.
struct sosfilt {
  using is_step = void;
  static constexpr bool takes_halves = false;

  /// A row (b0, b1, b2, a0, a1, a2) for each section.
  coefficients sos;
  /// The states that enter: for each section, the array's shape with 2 on the axis.
  std::optional<coefficients> zi = std::nullopt;
  /// Gets the states that leave. It has that shape, and is FP64 or of the lines' type. FP64 makes
  /// the work FP64, and lets a sharp filter go on in the next call with no loss.
  std::variant<std::monostate, view<double>, view<float>> zf = std::monostate{};
};

namespace detail {

/// Whether `sosfilt` works in FP64 on FP32 lines, so that its states need that type too.
bool filters_floats_in_double(const coefficients& sos);

}  // namespace detail

}  // namespace bkma
