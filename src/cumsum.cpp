#include "precision.hpp"

#include <bkma/pattern/sweep.hpp>

namespace bkma::detail {
namespace {

/// A running sum is often read as a count or a total, so it is held tighter than a filter.
constexpr double sum_tolerance = 1e-5;

template <class T, class Real>
struct running_sum {
  BKMA_FN Real start() const { return 0; }
  BKMA_FN T step(Real& sum, T x, index /*i*/) const {
    return static_cast<T>(sum += static_cast<Real>(x));
  }
  BKMA_FN Real summarise(T x, index /*i*/) const { return static_cast<Real>(x); }
  BKMA_FN Real combine(Real first, Real second) const { return first + second; }
};

}  // namespace

template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const cumsum& step) {
  const auto length = static_cast<double>(lines.input().shape()[lines.axis()]);
  in_working_type<T>(passes, is_long_for_float<T>(length, sum_tolerance), [&]<class Real>(Real) {
    if (step.reverse) return passes.add(lines, sweep_step(running_sum<T, Real>{}, backward));
    passes.add(lines, sweep_step(running_sum<T, Real>{}, forward));
  });
}

BKMA_COMPILE(cumsum, double);
BKMA_COMPILE(cumsum, float);
BKMA_COMPILE(cumsum, float16);
BKMA_COMPILE(cumsum, bfloat16);

}  // namespace bkma::detail
