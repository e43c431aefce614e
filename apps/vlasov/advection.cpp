#include "advection.hpp"

#include <bkma/bkma.hpp>

namespace vlasov {
namespace {

bkma::shift shift_by(const plasma_case& run, const bkma::coefficients& cells,
                     const bkma::boundary<double>& outside) {
  const auto method = run.splines ? bkma::interpolation::spline : bkma::interpolation::lagrange;
  return {cells, method, run.degree, outside};
}

}  // namespace

plans plan_streaming(const bkma::queue& on, const plasma_case& run,
                     const bkma::view<double>& columns, block held) {
  const index row = columns.strides()[0];
  const bkma::view f(columns.data(), {run.x.points, run.y.points, held.count},
                     {run.y.points * row, row, 1});
  plans made;
  for (int along = 0; along < run.dims; ++along) {
    std::vector<double> cells;
    for (index column = held.first; column < held.first + held.count; ++column) {
      cells.push_back(along == 0 ? run.vx.at(column / run.vy.points) * run.dt / run.x.spacing
                                 : run.vy.at(column % run.vy.points) * run.dt / run.y.spacing);
    }
    made.push_back(
        bkma::make_plan(on, bkma::lines(f, along), shift_by(run, cells, bkma::periodic)));
  }
  return made;
}

plans plan_acceleration(const bkma::queue& on, const plasma_case& run,
                        const bkma::view<double>& rows, const bkma::view<const double>& cells) {
  const index count = rows.shape()[0];
  const bkma::view f(rows.data(), {count, run.vx.points, run.vy.points},
                     {rows.strides()[0], run.vy.points, 1});
  // A line's cubic B-spline coefficients solve this system. Taking those beyond the edge to be zero
  // is stable.
  const bkma::solve_tridiagonal coefficients{
      .lower = 1. / 6, .diag = 4. / 6, .upper = 1. / 6, .check = false};
  plans made;
  for (int along = 0; along < run.dims; ++along) {
    const auto lines = bkma::lines(f, 1 + along);
    const bkma::view by(cells.data() + along, {count, 1, 1}, {cells.strides()[0], 0, 0});
    bkma::shift shift = shift_by(run, by, bkma::constant(0));
    shift.prefilter = false;
    made.push_back(run.splines ? bkma::make_plan(on, lines, coefficients, shift)
                               : bkma::make_plan(on, lines, shift));
  }
  return made;
}

}  // namespace vlasov
