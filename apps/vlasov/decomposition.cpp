#include "decomposition.hpp"

#include "failure.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace vlasov {
namespace {

/// What a split axis adds to a step beside its messages, as it takes more passes than a whole one.
/// The unit is the time in which a process sends as many values as it holds.
constexpr double cost_of_splitting = 0.25;

/// The values that a process with a neighbour on each side sends for each line.
double values_sent(const plasma_case& run, const species& kind, int along) {
  const bool in_space = along < vx_axis;
  const double stencil = run.degree + 1;
  if (!in_space) return stencil + (run.splines ? 2 : 0);
  const double speed = kind.v_max[static_cast<std::size_t>(along)];
  const double cells = speed * run.dt / (along == x_axis ? run.x : run.y).spacing;
  return stencil + 2 * std::floor(cells) + (run.splines ? 6 : 0);
}

/// For the first process, whose blocks are the largest.
double cost_of(const plasma_case& run, const process_grid& grid) {
  double cost = 0;
  for (const species& kind : run.plasma) {
    const box own = grid.box_of(0, run.shape_of(kind));
    double factor = 1;
    for (int along = 0; along < 4; ++along) {
      if (grid.ranks[along] == 1) continue;
      // Velocities do not wrap, so each of two processes has one neighbour.
      const double sides = along >= vx_axis && grid.ranks[along] == 2 ? 0.5 : 1;
      factor += cost_of_splitting +
                sides * values_sent(run, kind, along) / static_cast<double>(own.shape()[along]);
    }
    cost += factor * static_cast<double>(own.size());
  }
  return cost;
}

/// Adds each way to lay `left` processes along the axes from `along` on.
void list_grids(const plasma_case& run, process_grid grid, int along, index left,
                std::vector<process_grid>& found) {
  if (along == 4 && left == 1) found.push_back(grid);
  const bool exists = along < 4 && (run.dims == 2 || along % 2 == 0);
  for (index count = 1; along < 4 && count <= (exists ? left : 1); ++count) {
    grid.ranks[along] = count;
    if (left % count == 0) list_grids(run, grid, along + 1, left / count, found);
  }
}

process_grid checked(const plasma_case& run, int processes, const std::vector<index>& wanted) {
  const std::string text = fmt::format("the process grid {} does not fit", fmt::join(wanted, ","));
  if (std::ssize(wanted) != 2 * index{run.dims})
    fail("{}: it needs a number for each of {}", text, run.dims == 1 ? "x,vx" : "x,y,vx,vy");
  process_grid grid;
  double product = 1;
  for (int along = 0; const index count : wanted) {
    for (const species& kind : run.plasma) {
      const index points = run.shape_of(kind)[along];
      if (count < 1 || count > points)
        fail("{}: an axis of {} points takes from 1 to {} processes", text, points, points);
    }
    grid.ranks[along] = count;
    product *= static_cast<double>(count);
    along += run.dims == 1 ? 2 : 1;
  }
  if (product != processes)
    fail("{}: it has {} processes, and the run has {}", text, product, processes);
  return grid;
}

}  // namespace

box box::whole(const bkma::dims& shape) { return process_grid{}.box_of(0, shape); }

box box::within(const box& other) const {
  box common;
  for (std::size_t k = 0; k < on.size(); ++k) {
    const index first = std::max(on[k].first, other.on[k].first);
    const index end = std::min(on[k].first + on[k].count, other.on[k].first + other.on[k].count);
    common.on[k] = {first, std::max<index>(end - first, 0)};
  }
  return common;
}

bkma::view<double> box::pick(const box& part, const bkma::view<double>& values) const {
  index offset = 0;
  for (std::size_t k = 0; k < on.size(); ++k)
    offset += (part.on[k].first - on[k].first) * values.strides()[static_cast<int>(k)];
  return {values.data() + offset, part.shape(), values.strides()};
}

box process_grid::box_of(int rank, const bkma::dims& shape) const {
  box own;
  for (int along = 3; along >= 0; --along) {
    const auto count = static_cast<int>(ranks[along]);
    own.on[static_cast<std::size_t>(along)] =
        bkma::mpi::even_block(shape[along], rank % count, count);
    rank /= count;
  }
  return own;
}

process_grid choose_process_grid(const plasma_case& run, int processes,
                                 const std::vector<index>& wanted) {
  if (!wanted.empty()) return checked(run, processes, wanted);
  std::vector<process_grid> grids;
  list_grids(run, {}, 0, processes, grids);
  // Of equal grids the last splits the outer axes, whose halos lie in longer runs.
  return *std::ranges::min_element(grids.rbegin(), grids.rend(), {},
                                   [&](const process_grid& each) { return cost_of(run, each); });
}

}  // namespace vlasov
