// Solves df/dt + v df/dx = 0 from sin(4 pi x), periodic in x, with Lagrange interpolation of
// degree 5.
#pragma once

#include <bkma/backend/queue.hpp>
#include <bkma/core/dims.hpp>
#include <bkma/core/plan_summary.hpp>

namespace bkma::bench {

struct advection_problem {
  /// Velocities, points along x, and a further batch.
  dims shape{256, 1024, 64};
  index steps = 50;
  double dt = 0.001;
  double x_min = 0;
  double x_max = 1;
  double v_min = -1;
  double v_max = 1;
};

struct advection_result {
  /// Against the exact solution.
  double mean_abs_error;
  double seconds_a_step;
  double seconds_a_copy;
  plan_summary plan;
};

advection_result solve_advection(const queue& on, const advection_problem& problem);

}  // namespace bkma::bench
