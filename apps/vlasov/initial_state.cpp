#include "initial_state.hpp"

#include <bkma/core/line_table.hpp>
#include <bkma/pattern/for_each.hpp>

namespace vlasov {
namespace {

struct outer_product {
  BKMA_FN void operator()(auto& team, index row) const {
    bkma::span<double> f = rows[row];
    team.loop(f.size(), [&](index column) { f[column] = of_position[row] * of_velocity[column]; });
  }

  const double* of_position;
  const double* of_velocity;
  bkma::line_table<double> rows;
};

double maxwellians(const plasma_case& run, const species& kind, double vx, double vy) {
  double sum = 0;
  for (const population& each : kind.populations) {
    const double squared = (vx - each.speed) * (vx - each.speed) + vy * vy;
    const double area = 2 * std::numbers::pi * kind.variance_of(each);
    sum += each.density * std::exp(-squared / (2 * kind.variance_of(each))) /
           (run.dims == 1 ? std::sqrt(area) : area);
  }
  return sum;
}

}  // namespace

void set_initial_state(const plasma_case& run, const species& kind, const phase_block& values) {
  const box& own = values.place;
  if (own.size() == 0) return;
  const auto& [x, y, vx, vy] = own.on;
  std::vector<double> waves;
  for (index k = 0; k < own.positions(); ++k) {
    const double along_x = std::cos(run.k * run.x.at(x.first + k / y.count));
    const double along_y = run.dims == 1 ? 0 : std::cos(run.k * run.y.at(y.first + k % y.count));
    waves.push_back(1 + kind.amplitude * (along_x + along_y));
  }
  std::vector<double> background;
  for (index k = 0; k < own.velocities(); ++k) {
    background.push_back(maxwellians(run, kind, kind.vx.at(vx.first + k / vy.count),
                                     kind.vy.at(vy.first + k % vy.count)));
  }
  const bkma::array<double> of_position(values.on, {own.positions()}, waves);
  const bkma::array<double> of_velocity(values.on, {own.velocities()}, background);
  const bkma::view rows(values.f.data(), {own.positions(), own.velocities()});
  bkma::for_each(values.on, bkma::items(own.positions()),
                 outer_product{of_position.data(), of_velocity.data(), {rows, 1}});
  values.on.wait();
}

}  // namespace vlasov
