// Solves df/dt + v df/dx = 0 from sin(4 pi x), periodic in x, with Lagrange interpolation of
// degree 5.
#pragma once

#include "advection_case.hpp"

#include <bkma/backend/queue.hpp>
#include <bkma/core/plan_summary.hpp>

namespace bkma::cli {

struct advection_result {
  /// Against the exact solution.
  double mean_abs_error;
  double seconds_a_step;
  double seconds_a_copy;
  plan_summary plan;
};

advection_result solve_advection(const queue& on, const advection_case& problem);

}  // namespace bkma::cli
