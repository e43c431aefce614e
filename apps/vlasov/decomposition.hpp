// How the processes share out a distribution: in blocks along x, y, vx and vy.
#pragma once

#include "plasma_case.hpp"

#include <bkma/mpi/block_layout.hpp>

namespace vlasov {

using bkma::mpi::block;

/// The axes of a distribution.
enum : std::uint8_t { x_axis, y_axis, vx_axis, vy_axis };

/// A block of each axis.
struct box {
  static box whole(const bkma::dims& shape);

  bkma::dims shape() const { return {on[0].count, on[1].count, on[2].count, on[3].count}; }
  index positions() const { return on[x_axis].count * on[y_axis].count; }
  index velocities() const { return on[vx_axis].count * on[vy_axis].count; }
  index size() const { return positions() * velocities(); }
  /// What this has in common with another.
  box within(const box& other) const;
  /// The values of a `part` that lies within this, given those of all of this.
  bkma::view<double> pick(const box& part, const bkma::view<double>& values) const;

  std::array<block, 4> on;
};

/// The processes along each of the four axes, which are numbered in row-major order.
struct process_grid {
  box box_of(int rank, const bkma::dims& shape) const;

  bkma::dims ranks{1, 1, 1, 1};
};

/// Takes the grid that was `wanted`, which has the axes that users see, and refuses one that does
/// not fit. With none, finds that on which a step should be quickest.
process_grid choose_process_grid(const plasma_case& run, int processes,
                                 const std::vector<index>& wanted = {});

}  // namespace vlasov
