#include "recipe.hpp"

#include <bkma/pattern/sweep.hpp>

namespace bkma::detail {
namespace {

template <class T>
struct running_sum {
  using Real = accumulator_t<T>;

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
  if (step.reverse) return passes.add(lines, sweep_step(running_sum<T>{}, backward));
  passes.add(lines, sweep_step(running_sum<T>{}, forward));
}

BKMA_COMPILE(cumsum, double);
BKMA_COMPILE(cumsum, float);
BKMA_COMPILE(cumsum, float16);
BKMA_COMPILE(cumsum, bfloat16);

}  // namespace bkma::detail
