#include "streaming.hpp"

namespace vlasov {
namespace {

/// The cells that each of the box's velocities moves by in a step, in the shape that is asked for.
line_update step_along(int along, const plasma_case& run, const species& kind, const box& own,
                       const bkma::dims& shape) {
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
  return {.shift = bkma::shift{{cells, shape}, method, run.degree, bkma::periodic}};
}

}  // namespace

streaming::streaming(const plasma_case& run, const species& kind, const phase_block& values)
    : sums_(values.on, run, kind, values.place) {
  const box& own = values.place;
  const int last = run.dims - 1;
  if (last == y_axis) {
    const bkma::dims shape{own.on[vx_axis].count, own.on[vy_axis].count};
    before_.push_back(values.plan_along(x_axis, step_along(x_axis, run, kind, own, shape)));
  }
  last_ = values.plan_with_sums(last, step_along(last, run, kind, own, sums_.pieces()), sums_);
  // This changes no value. It sums in the same order as a step, so a restart has the same bits.
  const line_update stand{.shift = bkma::shift{0.0, bkma::interpolation::lagrange, 1}};
  standing_ = values.plan_with_sums(last, stand, sums_);
}

void streaming::run() {
  run_before_last_axis();
  run_last_axis();
}

void streaming::run_last_axis() {
  run_all(last_);
  sums_.add_up();
}

void streaming::measure() {
  run_all(standing_);
  sums_.add_up();
}

index streaming::scratch_bytes() const {
  return scratch_of(before_) + scratch_of(last_) + scratch_of(standing_);
}

}  // namespace vlasov
