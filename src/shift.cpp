#include "shift.hpp"

namespace bkma::detail {
namespace {

/// Shifts on the host can be seen, which checks the caller's bound and gives a tighter one.
double largest_shift(const shift& step) {
  double largest = 0;
  for (const double by : *step.by.on_host()) {
    if (std::isfinite(by)) largest = greater(largest, std::fabs(by));
  }
  if (largest > step.max_shift)
    refuse("by has a shift of ", largest, ", but max_shift is ", step.max_shift);
  // Room for its rounding to float.
  return largest * (1 + 0x1p-23);
}

}  // namespace

template <class T>
void add_passes(recipe& passes, const line_set<T>& lines, const shift& step) {
  lines.check_shapes(false);
  const bool spline = step.method == interpolation::spline;
  if (step.degree % 2 == 0 || step.degree < (spline ? 3 : 1) || step.degree > (spline ? 5 : 7)) {
    refuse("degree is ", step.degree, ", but must be ",
           spline ? "3 or 5 for a spline" : "1, 3, 5 or 7");
  }
  if (turns_round(step.outside.mode)) refuse("a shift's boundary is periodic, nearest or constant");
  const index promised = lagrange_reach(step.degree, step.max_shift);
  const index reach =
      step.by.on_host() != nullptr ? lagrange_reach(step.degree, largest_shift(step)) : promised;
  const shift_terms<T> terms{broadcast("by", passes.read<T>("by", step.by), lines.input().shape()),
                             step.degree, reach, boundary_for<T>(step.outside)};
  if (!spline) return add_lagrange_shift(passes, lines, terms);
  if (step.outside.mode == periodic) return add_periodic_spline_shift(passes, lines, terms);
  add_padded_spline_shift(passes, lines, terms);
}

BKMA_COMPILE(shift, double);
BKMA_COMPILE(shift, float);

}  // namespace bkma::detail
