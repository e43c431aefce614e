#include "../common/complex_lines.hpp"
#include "../convolution/fir.hpp"
#include "spline_poles.hpp"

namespace bkma::detail {

namespace {

template <class T>
void add_spline_filter(recipe& passes, const line_set<T>& lines, const spline_filter1d& step) {
  lines.check_shapes(false);
  if (step.order < 0 || step.order > 5)
    refuse("order is ", step.order, ", but must be from 0 to 5");
  if (step.outside != periodic && !turns_round(step.outside)) {
    refuse("a spline filter's boundary is mirror, reflect or periodic");
  }
  const index length = lines.input().shape()[lines.axis()];
  if (step.order < 2 || length == 1) {
    // Split lines are always in place, so there is nothing to copy.
    if (passes.own_points(lines.axis())) return;
    const auto one = along(read<T>(passes, "one", {1}), lines.axis(), lines.input().rank());
    return add_fir<T, T>(passes, lines, {one, 0}, nearest);
  }
  line_set<T> next = lines;
  for (const double pole : spline_poles(step.order)) {
    const auto z = static_cast<T>(pole);
    if (step.outside == periodic) {
      const periodic_pole_sweep<T> op{sweep_of_pole<T>(pole)};
      passes.add(next, sweep_step(op, forward), sweep_step(op, backward));
    } else {
      passes.add(next, sweep_step(turning_pole_sweep<T>{z, step.outside, length - 1}, forward),
                 sweep_step(sweep_of_pole<T>(pole), backward));
    }
    next = output_in_place(lines);
  }
}

template <class Real>
void add_spline_filter(recipe& passes, const line_set<complex<Real>>& lines,
                       const spline_filter1d& step) {
  lines.check_shapes(false);
  add_by_parts(passes, lines, step);
}

}  // namespace

template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const spline_filter1d& step) {
  add_spline_filter(passes, lines, step);
}

BKMA_COMPILE(spline_filter1d, double);
BKMA_COMPILE(spline_filter1d, float);
BKMA_COMPILE_COMPLEX(spline_filter1d);

}  // namespace bkma::detail
