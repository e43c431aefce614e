#include "shift.hpp"
#include "spline_poles.hpp"

namespace bkma::detail {

/// A prefilter here is periodic.
template <class T>
void add_spline_shift(recipe& passes, const line_set<T>& lines, const shift_terms<T>& terms) {
  if (!terms.prefilter) {
    if (terms.degree == 3) return add_interpolation<3, spline_weights>(passes, lines, terms);
    return add_interpolation<5, spline_weights>(passes, lines, terms);
  }
  const std::vector<double> poles = spline_poles(terms.degree);
  const periodic_pole_sweep<T> first{pole_sweep<T>(static_cast<T>(poles.front()))};
  const periodic_pole_sweep<T> second{pole_sweep<T>(static_cast<T>(poles.back()))};
  if (terms.degree == 3) {
    add_interpolation<3, spline_weights>(passes, lines, terms, sweep_step(first, forward),
                                         sweep_step(first, backward));
  } else {
    add_interpolation<5, spline_weights>(passes, lines, terms, sweep_step(first, forward),
                                         sweep_step(first, backward), sweep_step(second, forward),
                                         sweep_step(second, backward));
  }
}

BKMA_COMPILE_SHIFT(add_spline_shift);

}  // namespace bkma::detail
