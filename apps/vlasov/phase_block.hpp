// A box of one species' distribution, and plans for the lines in it.
#pragma once

#include "line_update.hpp"
#include "processes.hpp"

#include <bkma/pattern/plan.hpp>

namespace vlasov {

using plans = std::vector<bkma::plan>;

inline void run_all(const plans& each) {
  for (const bkma::plan& plan : each) plan.run();
}

inline index scratch_of(const plans& each) {
  index bytes = 0;
  for (const bkma::plan& plan : each) bytes += plan.summary().scratch_bytes;
  return bytes;
}

/// All plans work in place. If an axis is split, every process must make and run them alike.
struct phase_block {
  bool splits(int along) const { return split != nullptr && split->has(along); }

  bkma::plan plan_along(int along, const line_update& update) const;
  /// Along vx, and then in 2D2V along vy: in one pass, unless either is split.
  plans plan_along_velocities(const line_update& along_vx, const line_update& along_vy) const;

  bkma::queue on;
  int dims;
  /// Dense, with four axes.
  bkma::view<double> f;
  box place;
  /// Null if this process has whole lines along every axis that it updates.
  const split_axes* split = nullptr;
};

}  // namespace vlasov
