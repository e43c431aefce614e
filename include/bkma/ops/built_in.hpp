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

/// new[i] is the sum of weights[k] old[i + k - width / 2 - origin].
struct correlate1d {
  BKMA_DETAIL_BUILT_IN(detail::correlation_steps, true);

  coefficients weights;
  boundary<double> outside = reflect;
  index origin = 0;
};

/// The same with the weights reversed, as in scipy.ndimage.
struct convolve1d {
  BKMA_DETAIL_BUILT_IN(detail::correlation_steps, true);

  coefficients weights;
  boundary<double> outside = reflect;
  index origin = 0;
};

/// A convolution layer, along the last axis of ([batch,] channels, length).
struct conv1d {
  BKMA_DETAIL_BUILT_IN(detail::depthwise_steps, true);
  using is_real = void;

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
  BKMA_DETAIL_BUILT_IN(detail::shift_steps, false);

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
  /// If false, the lines already hold a spline's coefficients, as from `spline_filter1d`.
  bool prefilter = true;
};

/// Replaces values by the coefficients of the B-spline that passes through them.
struct spline_filter1d {
  BKMA_DETAIL_BUILT_IN(detail::spline_filter_steps, false);

  /// 0 to 5.
  int order = 3;
  /// Mirror, reflect or periodic.
  boundary_mode outside = mirror;
};

/// Solves lower[i] x[i - 1] + diag[i] x[i] + upper[i] x[i + 1] = old[i], exchanging rows where
/// that is needed. A line whose matrix is singular has a zero pivot, and becomes NaN.
struct solve_tridiagonal {
  BKMA_DETAIL_BUILT_IN(detail::tridiagonal_steps, false);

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

/// Solves A x = old for a banded matrix, exchanging rows where that is needed. A line whose matrix
/// is singular has a zero pivot, and becomes NaN.
struct solve_banded {
  BKMA_DETAIL_BUILT_IN(detail::banded_steps, false);

  /// The diagonals below the main one, and above it.
  int lower = 1;
  int upper = 1;
  /// As in SciPy, `ab[upper + i - j][j]` is A[i][j]. Each diagonal `ab[k]` is a number, a vector
  /// along the axis, or an array that broadcasts against the lines'.
  coefficients ab;
  /// Row i then stands for i modulo n, so that the corners of `ab` are those of the matrix.
  /// Otherwise they are ignored.
  bool periodic = false;
  /// Throws error_kind::zero_pivot, naming a row that has one. Unless one matrix on the host serves
  /// all lines, each run then waits for its work.
  bool check = true;
  /// Solves with the transpose of A.
  bool transposed = false;
};

/// new[i] is the sum of the old values up to i, or from i on.
struct cumsum {
  BKMA_DETAIL_BUILT_IN(detail::cumsum_steps, true);

  bool reverse = false;
};

/// new[i] = a[i] new[i - 1] + old[i], or the same from new[i + 1].
struct linear_recurrence {
  BKMA_DETAIL_BUILT_IN(detail::linear_recurrence_steps, true);

  /// Broadcasts against the array.
  coefficients a;
  bool reverse = false;
};

/// A cascade of second-order sections, as in scipy.signal.
struct sosfilt {
  BKMA_DETAIL_BUILT_IN(detail::sosfilt_steps, false);

  /// A row (b0, b1, b2, a0, a1, a2) for each section.
  coefficients sos;
  /// The states that enter: for each section, the array's shape with 2 on the axis.
  std::optional<coefficients> zi = std::nullopt;
  /// Gets the states that leave. It has that shape, and is FP64 or of the lines' type. FP64 makes
  /// the work FP64, and lets a sharp filter go on in the next call with no loss. For complex
  /// lines it is a view of complex numbers.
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
