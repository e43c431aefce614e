#include "streaming.hpp"

namespace vlasov {
namespace {

line_update step_along(int along, const plasma_case& run, const species& kind, const box& own) {
  const axis& space = along == x_axis ? run.x : run.y;
  const auto& [x, y, vx, vy] = own.on;
  std::vector<double> cells;
  for (index column = 0; column < own.velocities(); ++column) {
    const double speed = along == x_axis ? kind.vx.at(vx.first + column / vy.count)
                                         : kind.vy.at(vy.first + column % vy.count);
    // Whole turns round the box would only widen the halos.
    cells.push_back(
        std::remainder(speed * run.dt / space.spacing, static_cast<double>(space.points)));
  }
  const auto method = run.splines ? bkma::interpolation::spline : bkma::interpolation::lagrange;
  return {.shift = bkma::shift{{cells, {vx.count, vy.count}}, method, run.degree, bkma::periodic}};
}

}  // namespace

plans plan_streaming(const plasma_case& run, const species& kind, const phase_block& values) {
  plans each;
  for (int along = x_axis; along < run.dims; ++along)
    each.push_back(values.plan_along(along, step_along(along, run, kind, values.place)));
  return each;
}

}  // namespace vlasov
