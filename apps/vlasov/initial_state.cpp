#include "initial_state.hpp"

#include <bkma/bkma.hpp>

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

double maxwellians(const plasma_case& run, double vx, double vy) {
  double sum = 0;
  for (const population& each : run.populations) {
    const double squared = (vx - each.speed) * (vx - each.speed) + vy * vy;
    const double area = 2 * std::numbers::pi * each.temperature;
    sum += each.density * std::exp(-squared / (2 * each.temperature)) /
           (run.dims == 1 ? std::sqrt(area) : area);
  }
  return sum;
}

}  // namespace

void set_initial_state(const bkma::queue& on, const plasma_case& run,
                       const bkma::view<double>& rows, block held) {
  std::vector<double> waves;
  for (index position = held.first; position < held.first + held.count; ++position) {
    const double along_x = std::cos(run.k * run.x.at(position / run.y.points));
    const double along_y = run.dims == 1 ? 0 : std::cos(run.k * run.y.at(position % run.y.points));
    waves.push_back(1 + run.amplitude * (along_x + along_y));
  }
  std::vector<double> background;
  for (index column = 0; column < run.velocities(); ++column)
    background.push_back(
        maxwellians(run, run.vx.at(column / run.vy.points), run.vy.at(column % run.vy.points)));
  const bkma::array<double> of_position(on, {held.count}, waves);
  const bkma::array<double> of_velocity(on, {run.velocities()}, background);
  bkma::for_each(on, bkma::items(held.count),
                 outer_product{of_position.data(), of_velocity.data(), {rows, 1}});
  on.wait();
}

}  // namespace vlasov
