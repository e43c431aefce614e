#include "../common/precision.hpp"
#include "../common/reshape.hpp"
#include "fir.hpp"

namespace bkma::detail {
namespace {

template <class T>
void add_correlation(recipe& passes, const line_set<T>& lines, const coefficients& given,
                     const boundary<double>& outside, index origin, bool reversed) {
  lines.check_shapes(false);
  if (given.shape().rank() != 1 || given.shape()[0] == 0) {
    refuse("weights has shape ", to_string(given.shape()), ", but must be a vector of one or more");
  }
  const index width = given.shape()[0];
  if (origin < -(width / 2) || origin > (width - 1) / 2) {
    refuse("origin is ", origin, ", but for ", width, " weights it must be from ", -(width / 2),
           " to ", (width - 1) / 2);
  }
  const index offset = reversed ? 1 - width + width / 2 + origin : -(width / 2) - origin;
  const bool needs_double =
      is_long_for_float<T>(static_cast<double>(width)) || is_beyond_float(given) ||
      (outside.mode == boundary_mode::constant && is_beyond_float(outside.value));
  with_arithmetic_type<T>(passes, needs_double, [&]<class Real>(Real) {
    view<const Real> weights = read<Real>(passes, "weights", given);
    const index stride = weights.strides()[0];
    if (reversed && weights.data() != nullptr)
      weights = {weights.data() + (width - 1) * stride, {width}, {-stride}};
    add_fir<T, Real>(passes, lines, {along(weights, lines.axis(), lines.input().rank()), offset},
                     outside);
  });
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

}  // namespace bkma::detail
