#include "collisions.hpp"

namespace vlasov {
namespace {

/// The weight of a cell in the flux out of it, against a drift of w.
double upwind_weight(double w) { return w == 0 ? 1 : w / std::expm1(w); }

/// Backward Euler on Scharfetter and Gummel's fluxes between cells. What leaves a cell enters its
/// neighbour and nothing crosses the edge, so mass is conserved. The fluxes vanish on exactly the
/// Maxwellian, and no positive f turns negative.
line_update implicit_step(const plasma_case& run, const species& kind, const axis& along) {
  const double variance = kind.collision_temperature / kind.mass;
  const double mixing = kind.collision_rate * run.dt * variance / (along.spacing * along.spacing);
  const auto count = static_cast<std::size_t>(along.points);
  std::vector<double> lower(count);
  std::vector<double> diag(count, 1);
  std::vector<double> upper(count);
  for (std::size_t i = 0; i + 1 < count; ++i) {
    const double between = along.at(static_cast<index>(i)) + along.spacing / 2;
    const double drift = between * along.spacing / variance;
    lower[i + 1] = -mixing * upwind_weight(drift);
    upper[i] = -mixing * upwind_weight(-drift);
    diag[i] -= lower[i + 1];
    diag[i + 1] -= upper[i];
  }
  return {.solve = bkma::solve_tridiagonal{lower, diag, upper, false, false}};
}

}  // namespace

plans plan_collisions(const plasma_case& run, const species& kind, const phase_block& values) {
  if (kind.collision_rate == 0) return {};
  return values.plan_along_velocities(implicit_step(run, kind, kind.vx),
                                      implicit_step(run, kind, kind.vy));
}

}  // namespace vlasov
