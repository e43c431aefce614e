#include "recipe.hpp"
#include "reshape.hpp"

#include <bkma/ops/recurrence.hpp>
#include <bkma/pattern/sweep.hpp>

namespace bkma::detail {
namespace {

template <class Real>
struct scale_and_add {
  BKMA_FN affine<Real> operator()(auto x, index /*i*/, auto a) const {
    return {static_cast<Real>(a), static_cast<Real>(x)};
  }
};

template <class T, class Factor>
void add_recurrence(recipe& passes, const line_set<T>& lines, const view<const Factor>& a,
                    bool reverse) {
  const auto op = recurrence<accumulator_t<T>>(scale_and_add<accumulator_t<T>>{});
  const auto factors = per_point(broadcast("a", a, lines.input().shape()));
  if (reverse) return passes.add(lines, sweep_step(op, backward, factors));
  passes.add(lines, sweep_step(op, forward, factors));
}

}  // namespace

template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const linear_recurrence& step) {
  lines.check_shapes(false);
  // Factors of 16 bits may be as many as the points, so they are read as they are.
  const auto* own = std::get_if<view<const T>>(&step.a.values());
  if (own != nullptr && step.a.on_host() == nullptr) {
    passes.declare("a", *own);
    return add_recurrence(passes, lines, *own, step.reverse);
  }
  add_recurrence(passes, lines, passes.read<accumulator_t<T>>("a", step.a), step.reverse);
}

BKMA_COMPILE(linear_recurrence, double);
BKMA_COMPILE(linear_recurrence, float);
BKMA_COMPILE(linear_recurrence, float16);
BKMA_COMPILE(linear_recurrence, bfloat16);

}  // namespace bkma::detail
