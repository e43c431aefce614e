#include "../common/complex_lines.hpp"
#include "../common/precision.hpp"

namespace bkma::detail {
namespace {

template <class T>
struct complex_recurrence {
  BKMA_FN T start() const { return {}; }
  BKMA_FN T step(T& y, T x, index /*i*/, T a) const { return y = a * y + x; }
  BKMA_FN affine<T> summarise(T x, index /*i*/, T a) const { return {a, x}; }

  /// A product of many factors may overflow where the state that it multiplies is still 0.
  BKMA_FN T advance(const T& y, const affine<T>& run) const {
    return magnitude(y) == 0 ? run.shift : run(y);
  }

  BKMA_FN affine<T> combine(const affine<T>& first, const affine<T>& second) const {
    return {second.scale * first.scale, advance(first.shift, second)};
  }
};

template <class T, class Op, class Factor>
void add_factors(recipe& passes, const line_set<T>& lines, const Op& op,
                 const view<const Factor>& a, const linear_recurrence& step) {
  const auto factors = per_point(broadcast("a", a, point_shape(passes, lines, step.a)));
  if (step.reverse) return passes.add(lines, sweep_step(op, backward, factors));
  passes.add(lines, sweep_step(op, forward, factors));
}

/// The length of the plain sum that would gather as much rounding as the recurrence can.
double remembered_points(const coefficients& a, index length) {
  const auto all = static_cast<double>(length);
  if (a.on_host() == nullptr) return all;
  double largest = 0;
  for (const double factor : *a.on_host()) largest = std::fmax(largest, std::fabs(factor));
  // The state is rounded at its full size, which counts twice, and so is the factor, which counts
  // once.
  return largest < 1 ? std::min(all, 3 / (1 - largest)) : all;
}

/// Null unless the factors are an array of V on the device.
template <class V>
const view<const V>* on_device_as(const coefficients& a) {
  return a.on_host() == nullptr ? std::get_if<view<const V>>(&a.values()) : nullptr;
}

template <class T>
void add_recurrence(recipe& passes, const line_set<T>& lines, const linear_recurrence& step) {
  lines.check_shapes(false);
  const double points = remembered_points(step.a, lines.input().shape()[lines.axis()]);
  with_arithmetic_type<T>(
      passes, is_long_for_float<T>(points) || is_beyond_float(step.a), [&]<class Real>(Real) {
        const auto add = [&](const auto& a) {
          add_factors(passes, lines, recurrence<Real>(scale_and_add<Real>{}), a, step);
        };
        // Factors may be as many as the points, so narrow ones are read as they
        // are.
        if (const auto* own = on_device_as<T>(step.a)) {
          passes.declare("a", *own);
          return add(*own);
        }
        if (on_device_as<accumulator_t<T>>(step.a))
          return add(read<accumulator_t<T>>(passes, "a", step.a));
        add(read<Real>(passes, "a", step.a));
      });
}

template <class Real>
void add_recurrence(recipe& passes, const line_set<complex<Real>>& lines,
                    const linear_recurrence& step) {
  lines.check_shapes(false);
  check_broadcasts("a", step.a, lines.input().shape());
  if (!step.a.is_complex()) return add_by_parts(passes, lines, step);
  add_factors(passes, lines, complex_recurrence<complex<Real>>{},
              read<complex<Real>>(passes, "a", step.a), step);
}

}  // namespace

template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const linear_recurrence& step) {
  add_recurrence(passes, lines, step);
}

BKMA_COMPILE(linear_recurrence, double);
BKMA_COMPILE(linear_recurrence, float);
BKMA_COMPILE_COMPLEX(linear_recurrence);
BKMA_COMPILE(linear_recurrence, float16);
BKMA_COMPILE(linear_recurrence, bfloat16);

}  // namespace bkma::detail
