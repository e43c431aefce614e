#include "shift.hpp"
#include "spline_poles.hpp"

namespace bkma::detail {

namespace {

/// `beyond` is nothing, or an extension. That gives the sweeps the points that they would otherwise
/// close over, so one kind of sweep serves both.
template <class T, class... Beyond>
void add_filtered_shift(recipe& passes, const line_set<T>& lines, const shift_terms<T>& terms,
                        const Beyond&... beyond) {
  const std::vector<double> poles = spline_poles(terms.degree);
  if (terms.degree == 3) {
    const periodic_pole_sweep<T> op{sweep_of_pole<T>(poles[0])};
    add_interpolation<3, spline_weights>(passes, lines, terms, beyond..., sweep_step(op, forward),
                                         sweep_step(op, backward));
  } else {
    const periodic_pole_pair<T> op = sweep_of_poles<T>(poles[0], poles[1]);
    add_interpolation<5, spline_weights>(passes, lines, terms, beyond..., sweep_step(op, forward),
                                         sweep_step(op, backward));
  }
}

}  // namespace

template <class T>
void add_spline_shift(recipe& passes, const line_set<T>& lines, const shift_terms<T>& terms) {
  const boundary_mode mode = terms.outside.mode;
  if (!terms.prefilter) {
    if (terms.degree == 3) return add_interpolation<3, spline_weights>(passes, lines, terms);
    return add_interpolation<5, spline_weights>(passes, lines, terms);
  }
  if (mode == periodic) return add_filtered_shift(passes, lines, terms);
  add_filtered_shift(passes, lines, terms,
                     extension{turns_round(mode) ? 0 : scipy_padding, turn_of(mode)});
}

BKMA_COMPILE_SHIFT(add_spline_shift);

}  // namespace bkma::detail
