#include "../common/complex_lines.hpp"
#include "../common/precision.hpp"
#include "fir.hpp"

namespace bkma::detail {
namespace {

template <class T>
struct complex_fir {
  struct on_line {
    BKMA_FN T operator()(auto window, index /*i*/) const {
      T sum{};
      for (index k = 0; k < weights.size(); ++k) sum += weights[k] * window[k];
      return sum;
    }

    index offset;
    span<const T> weights;
  };

  BKMA_FN on_line prepare(line_info /*line*/, span<const T> weights) const {
    return {offset, weights};
  }

  index width;
  index reach;
  index offset;
};

/// From a point to its first tap.
index first_tap(const coefficients& given, index origin, bool reversed) {
  if (given.shape().rank() != 1 || given.shape()[0] == 0) {
    refuse("weights has shape ", to_string(given.shape()), ", but must be a vector of one or more");
  }
  const index width = given.shape()[0];
  if (origin < -(width / 2) || origin > (width - 1) / 2) {
    refuse("origin is ", origin, ", but for ", width, " weights it must be from ", -(width / 2),
           " to ", (width - 1) / 2);
  }
  return reversed ? 1 - width + width / 2 + origin : -(width / 2) - origin;
}

template <class V, class T>
view<const V> weights_along(recipe& passes, const line_set<T>& lines, const coefficients& given,
                            bool reversed) {
  view<const V> weights = read<V>(passes, "weights", given);
  const index stride = weights.strides()[0];
  if (reversed && weights.data() != nullptr)
    weights = {weights.data() + (weights.size() - 1) * stride, weights.shape(), {-stride}};
  return along(weights, lines.axis(), lines.input().rank());
}

template <class T>
void add_correlation(recipe& passes, const line_set<T>& lines, const coefficients& given,
                     const boundary<double>& outside, index origin, bool reversed) {
  lines.check_shapes(false);
  const index offset = first_tap(given, origin, reversed);
  const index width = given.shape()[0];
  if constexpr (!is_complex<T>) {
    const bool needs_double =
        is_long_for_float<T>(static_cast<double>(width)) || is_beyond_float(given) ||
        (outside.mode == boundary_mode::constant && is_beyond_float(outside.value));
    with_arithmetic_type<T>(passes, needs_double, [&]<class Real>(Real) {
      add_fir<T, Real>(passes, lines, {weights_along<Real>(passes, lines, given, reversed), offset},
                       outside);
    });
  } else if (given.is_complex()) {
    passes.add(lines, map_step(complex_fir<T>{width, greater(-offset, width - 1 + offset), offset},
                               boundary_for<T>(outside),
                               whole_line(weights_along<T>(passes, lines, given, reversed))));
  } else if (has_constant(outside)) {
    add_correlation(passes, part_of(lines, 0), given, outside, origin, reversed);
    add_correlation(passes, part_of(lines, 1), given, constant(0), origin, reversed);
  } else {
    add_correlation(passes, parts_of(lines), given, outside, origin, reversed);
  }
}

}  // namespace

template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const correlate1d& step) {
  add_correlation(passes, lines, step.weights, step.outside, step.origin, false);
}

template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const convolve1d& step) {
  add_correlation(passes, lines, step.weights, step.outside, step.origin, true);
}

BKMA_COMPILE(correlate1d, double);
BKMA_COMPILE(correlate1d, float);
BKMA_COMPILE(correlate1d, float16);
BKMA_COMPILE(correlate1d, bfloat16);
BKMA_COMPILE(convolve1d, double);
BKMA_COMPILE(convolve1d, float);
BKMA_COMPILE(convolve1d, float16);
BKMA_COMPILE(convolve1d, bfloat16);
BKMA_COMPILE_COMPLEX(correlate1d);
BKMA_COMPILE_COMPLEX(convolve1d);

}  // namespace bkma::detail
