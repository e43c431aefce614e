#include "advection.hpp"

#include <bkma/bkma.hpp>

namespace vlasov {
namespace {

// A line's B-spline coefficients, over 6, solve a system with the diagonals (1, 4, 1). Taking those
// beyond the edge to be zero is stable, and makes the shift two sweeps and a filter.

std::vector<double> inverse_pivots(index points) {
  std::vector<double> inverses(static_cast<std::size_t>(points));
  double previous = 0;
  for (double& inverse : inverses) previous = inverse = 1 / (4 - previous);
  return inverses;
}

struct eliminate {
  BKMA_FN bkma::affine<double> operator()(double f, index i) const {
    return {0 - inverses[i], inverses[i] * f};
  }

  const double* inverses;
};

struct substitute {
  BKMA_FN bkma::affine<double> operator()(double y, index i) const { return {0 - inverses[i], y}; }

  const double* inverses;
};

struct spline_at_foot {
  BKMA_FN bkma::taps<double, 4> operator()(double cells) const {
    // Further than this, every foot is off the line anyway.
    const double foot = std::fmin(std::fmax(0 - cells, -0x1p30), 0x1p30);
    const double u = foot - std::floor(foot);
    const double v = 1 - u;
    return {static_cast<index>(std::floor(foot)) - 1,
            {v * v * v, 4 + u * u * (3 * u - 6), 4 + v * v * (3 * v - 6), u * u * u}};
  }
};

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

acceleration::acceleration(const bkma::queue& on, const plasma_case& run)
    : queue_(on), run_(run), inverse_pivots_(on, {std::max(run.vx.points, run.vy.points)}) {
  inverse_pivots_.copy_from(inverse_pivots(inverse_pivots_.size()));
}

plans acceleration::plan(const bkma::view<double>& rows,
                         const bkma::view<const double>& cells) const {
  const index count = rows.shape()[0];
  const bkma::view f(rows.data(), {count, run_.vx.points, run_.vy.points},
                     {rows.strides()[0], run_.vy.points, 1});
  const double* inverses = inverse_pivots_.data();
  plans made;
  for (int along = 0; along < run_.dims; ++along) {
    const auto lines = bkma::lines(f, 1 + along);
    const bkma::view by(cells.data() + along, {count, 1, 1}, {cells.strides()[0], 0, 0});
    if (!run_.splines) {
      made.push_back(bkma::make_plan(queue_, lines, shift_by(run_, by, bkma::constant(0))));
      continue;
    }
    made.push_back(bkma::make_plan(
        queue_, lines,
        bkma::sweep_step(bkma::recurrence<double>(eliminate{inverses}), bkma::forward),
        bkma::sweep_step(bkma::recurrence<double>(substitute{inverses}), bkma::backward),
        bkma::map_step(bkma::filter<4>(spline_at_foot{}), bkma::constant(0), bkma::per_line(by))));
  }
  return made;
}

}  // namespace vlasov
