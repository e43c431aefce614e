#include "../common/complex_lines.hpp"
#include "../common/precision.hpp"

namespace bkma::detail {
namespace {

/// A running sum is often read as a count or a total, so it is held tighter than a filter.
constexpr double sum_tolerance = 1e-5;

template <class T>
void add_sum(recipe& passes, const line_set<T>& lines, const cumsum& step) {
  const auto length = static_cast<double>(lines.input().shape()[lines.axis()]);
  with_arithmetic_type<T>(
      passes, is_long_for_float<T>(length, sum_tolerance), [&]<class Real>(Real) {
        if (step.reverse) return passes.add(lines, sweep_step(running_sum<T, Real>{}, backward));
        passes.add(lines, sweep_step(running_sum<T, Real>{}, forward));
      });
}

template <class Real>
void add_sum(recipe& passes, const line_set<complex<Real>>& lines, const cumsum& step) {
  lines.check_shapes(false);
  add_by_parts(passes, lines, step);
}

}  // namespace

template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const cumsum& step) {
  add_sum(passes, lines, step);
}

BKMA_COMPILE(cumsum, double);
BKMA_COMPILE(cumsum, float);
BKMA_COMPILE_COMPLEX(cumsum);
BKMA_COMPILE(cumsum, float16);
BKMA_COMPILE(cumsum, bfloat16);

}  // namespace bkma::detail
