// The two halves of the Vlasov equation. Each is a shift of every line, in place, along one axis
// after the other.
#pragma once

#include "processes.hpp"

#include <bkma/pattern/plan.hpp>

namespace vlasov {

using plans = std::vector<bkma::plan>;

inline void run_all(const plans& each) {
  for (const bkma::plan& plan : each) plan.run();
}

/// df/dt + v df/dx = 0 for one step, on the columns of the `held` velocities.
plans plan_streaming(const bkma::queue& on, const plasma_case& run,
                     const bkma::view<double>& columns, block held);

/// df/dt - E df/dv = 0. Nothing lies beyond the last velocities, so what crosses the edge is lost.
/// `cells` has two shifts for each row: along vx and along vy.
plans plan_acceleration(const bkma::queue& on, const plasma_case& run,
                        const bkma::view<double>& rows, const bkma::view<const double>& cells);

}  // namespace vlasov
