// The operators of the compiled library, bkma::bkma. Each is a step for `run`, `make_plan` and
// `preview`, alone or beside other steps. docs/operators.md has their rules.
#pragma once

#include <bkma/ops/coefficients.hpp>
#include <bkma/ops/lagrange.hpp>
#include <bkma/ops/steps/lists.hpp>
#include <bkma/pattern/recipe.hpp>

#include <limits>
#include <optional>

// Makes a struct a composite step whose recipe is in the compiled library.
#define BKMA_DETAIL_BUILT_IN(step_types, halves)                   \
  using is_step = void;                                            \
  template <class T>                                               \
  using steps = detail::steps_if_real<step_types, T>;              \
  template <class T>                                               \
  void add_to(recipe& passes, const line_set<T>& lines) const {    \
    detail::add_passes(passes, detail::for_kernels(lines), *this); \
  }                                                                \
  static constexpr bool takes_halves = halves

namespace bkma {

struct correlate1d;
struct convolve1d;
struct conv1d;
struct shift;
struct spline_filter1d;
struct solve_tridiagonal;
struct solve_banded;
struct cumsum;
struct linear_recurrence;
struct sosfilt;

namespace detail {

template <class T>
auto for_kernels(const line_set<T>& lines) {
  return line_set(for_kernels(lines.input()), for_kernels(lines.output()), lines.axis());
}

template <template <class> class Steps, class T>
struct real_steps : std::type_identity<Steps<T>> {};

template <template <class> class Steps, complex_number T>
struct real_steps<Steps, T> : std::type_identity<step_list<>> {};

/// A chain's kernel has the caller's own complex type, which the library's steps do not work in.
template <template <class> class Steps, class T>
using steps_if_real = typename real_steps<Steps, T>::type;

/// An array of complex numbers that an operator writes.
struct complex_output {
  template <complex_number Z>
  complex_output(const view<Z>& array) : values(for_kernels(array)) {}

  std::variant<view<complex<double>>, view<complex<float>>> values;
};

template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const correlate1d& step);
template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const convolve1d& step);
template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const conv1d& step);
template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const shift& step);
template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const spline_filter1d& step);
template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const solve_tridiagonal& step);
template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const solve_banded& step);
template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const cumsum& step);
template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const linear_recurrence& step);
template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const sosfilt& step);

}  // namespace detail

/// A filter of any width, as `scipy.ndimage.correlate1d`: `new[i]` is the sum of
/// `weights[k] * old[i + k - width / 2 - origin]`. Complex weights are not conjugated.
struct correlate1d {
  BKMA_DETAIL_BUILT_IN(detail::correlation_steps, true);

  /// The weights, as a vector. Their number is the filter's width.
  coefficients weights;
  /// What lies beyond the line's ends.
  boundary<double> outside = reflect;
  /// Moves the window this many points towards the line's start.
  index origin = 0;
};

/// A filter with its weights reversed, as `scipy.ndimage.convolve1d`: `new[i]` is the sum of
/// `weights[k] * old[i - k + width / 2 + origin]`.
struct convolve1d {
  BKMA_DETAIL_BUILT_IN(detail::correlation_steps, true);

  /// The weights, as a vector. Their number is the filter's width.
  coefficients weights;
  /// What lies beyond the line's ends.
  boundary<double> outside = reflect;
  /// Moves the window this many points towards the line's end.
  index origin = 0;
};

/// A convolution layer, as `torch.nn.functional.conv1d`, along the last axis of an array of shape
/// ([batch,] channels, length). If the result has another shape than the input, give `lines` a
/// separate output of the shape `output_shape`.
struct conv1d {
  BKMA_DETAIL_BUILT_IN(detail::depthwise_steps, true);
  /// \cond
  using is_real = void;
  /// \endcond

  /// The shape that the output must have. Throws if the input does not suit the layer.
  dims output_shape(const dims& input) const;

  /// The weights, of shape (output channels, input channels / groups, taps).
  coefficients weight;
  /// If given, a number for each output channel, which is added to its sums.
  std::optional<coefficients> bias = std::nullopt;
  /// The distance in the input between the windows of neighbouring results.
  index stride = 1;
  /// The points of padding before each line. `dilation * (taps - 1)` makes the layer causal.
  index pad_before = 0;
  /// The points of padding after each line.
  index pad_after = 0;
  /// The distance between the points that neighbouring taps read.
  index dilation = 1;
  /// The channels are cut into this many groups, and an output channel reads only its own group.
  index groups = 1;
  /// What the padding holds.
  boundary<double> outside = constant(0);
  /// The function that is applied last.
  bkma::activation activation = bkma::activation::none;
};

/// How `shift` finds a value between two points.
enum class interpolation : std::uint8_t {
  /// By the B-spline through all the line's points.
  spline,
  /// By the polynomial through the `degree + 1` nearest points.
  lagrange
};

/// Moves each line by any number of cells, on an even grid: `new[i] = old(i - by)`, where `old` is
/// interpolated between its points. This is a step of semi-Lagrangian advection.
struct shift {
  BKMA_DETAIL_BUILT_IN(detail::shift_steps, false);

  /// The shifts, in cells. They broadcast against the array, so an extent of 1 on the lines' axis
  /// gives one shift to each line.
  coefficients by;
  /// How values between points are found.
  interpolation method = interpolation::spline;
  /// The degree of the interpolation: 3 or 5 for a spline, and 1, 3, 5 or 7 for Lagrange.
  int degree = 3;
  /// What the interpolation finds beyond the line's ends.
  boundary<double> outside = periodic;
  /// A promise that no finite shift is larger in size. With it, long lines take less time and
  /// memory.
  double max_shift = std::numeric_limits<double>::infinity();
  /// If given, the value of each point whose source `i - by` lies beyond the line's end points.
  std::optional<double> fill = std::nullopt;
  /// If false, the lines already hold a spline's coefficients, as from `spline_filter1d`.
  bool prefilter = true;
};

/// Replaces each line's values by the coefficients of the B-spline that passes through them, as
/// `scipy.ndimage.spline_filter1d` does.
struct spline_filter1d {
  BKMA_DETAIL_BUILT_IN(detail::spline_filter_steps, false);

  /// The spline's degree, from 0 to 5.
  int order = 3;
  /// What lies beyond the line's ends: `bkma::mirror`, `bkma::reflect` or `bkma::periodic`.
  boundary_mode outside = mirror;
};

/// Replaces each line by the x that solves
/// `lower[i] * x[i - 1] + diag[i] * x[i] + upper[i] * x[i + 1] = old[i]`. Rows are exchanged where
/// that is needed. A line whose matrix is singular has a zero pivot, and becomes NaN.
///
/// Each diagonal is a number, a vector along the axis, or an array that broadcasts against the
/// lines' array.
struct solve_tridiagonal {
  BKMA_DETAIL_BUILT_IN(detail::tridiagonal_steps, false);

  /// The diagonal below the main one.
  coefficients lower;
  /// The main diagonal.
  coefficients diag;
  /// The diagonal above the main one.
  coefficients upper;
  /// If true, `lower[0]` multiplies `x[n - 1]`, and `upper[n - 1]` multiplies `x[0]`. Otherwise
  /// those two are ignored.
  bool periodic = false;
  /// If true, each run waits for its work, and throws `error_kind::zero_pivot` with the number of a
  /// line whose matrix is singular.
  bool check = true;
  /// If given, an array on the device that gets 1 for each line with a zero pivot, and 0 for the
  /// others. It has the shape of the lines' array without their axis.
  std::optional<view<std::int32_t>> status = std::nullopt;
};

/// Replaces each line by the x that solves `A x = old`, for a matrix A that has only a few
/// diagonals. Rows are exchanged where that is needed. A line whose matrix is singular has a zero
/// pivot, and becomes NaN. See docs/splines.md#banded-solves.
struct solve_banded {
  BKMA_DETAIL_BUILT_IN(detail::banded_steps, false);

  /// The number of diagonals below the main one.
  int lower = 1;
  /// The number of diagonals above the main one.
  int upper = 1;
  /// The diagonals, from the highest to the lowest. As in SciPy, `ab[upper + i - j][j]` is
  /// `A[i][j]`. Each diagonal `ab[k]` is a number, a vector along the axis, or an array that
  /// broadcasts against the lines' array.
  coefficients ab;
  /// If true, i counts modulo the line's length, so that the corners of `ab` are the corners of the
  /// matrix. Otherwise they are ignored.
  bool periodic = false;
  /// If true, a singular matrix throws `error_kind::zero_pivot`, with the row of the zero pivot.
  /// Each run then waits for its work, unless one matrix on the host serves all lines.
  bool check = true;
  /// Solves with the transpose of A.
  bool transposed = false;
};

/// Running sums: `new[i]` is the sum of the old values up to and including i.
struct cumsum {
  BKMA_DETAIL_BUILT_IN(detail::cumsum_steps, true);

  /// If true, `new[i]` is the sum from i to the line's end.
  bool reverse = false;
};

/// A first-order recurrence: `new[i] = a[i] * new[i - 1] + old[i]`, with 0 before the line's start.
struct linear_recurrence {
  BKMA_DETAIL_BUILT_IN(detail::linear_recurrence_steps, true);

  /// The factors: a number, or an array that broadcasts against the lines' array.
  coefficients a;
  /// If true, the recurrence runs from the line's end, and takes `new[i + 1]`.
  bool reverse = false;
};

/// A recursive (IIR) filter that is a cascade of second-order sections, as `scipy.signal.sosfilt`.
struct sosfilt {
  BKMA_DETAIL_BUILT_IN(detail::sosfilt_steps, false);

  /// The filter, of shape (sections, 6): a row (b0, b1, b2, a0, a1, a2) for each section.
  coefficients sos;
  /// The states that the filter starts from, or else 0. Their first axis is the section, and the
  /// others are those of the lines' array, with 2 on the lines' axis.
  std::optional<coefficients> zi = std::nullopt;
  /// If given, a `view` on the device that gets the final states, in the shape of `zi`. Its type is
  /// `double` or that of the lines. `double` makes the work FP64, and lets a sharp filter go on in
  /// the next call with no loss. For complex lines it is a view of complex numbers.
  std::variant<std::monostate, view<double>, view<float>, detail::complex_output> zf =
      std::monostate{};
};

namespace detail {

/// Whether `sosfilt` works in FP64 on FP32 lines, so that its states need that type too.
bool filters_floats_in_double(const coefficients& sos);

/// `recipe::table_of` for a file that has no GPU kernels, and could only copy the words and wait.
const void* library_table_of(recipe& passes, const std::vector<std::uint32_t>& words);

}  // namespace detail

}  // namespace bkma

#undef BKMA_DETAIL_BUILT_IN
