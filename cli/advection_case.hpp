// An advection problem, and the input files of the parallel-advection mini-app that describe one.
#pragma once

#include <bkma/core/dims.hpp>

#include <optional>
#include <vector>

namespace bkma::cli {

struct advection_case {
  /// Velocities, points along x, and a further batch.
  dims shape{256, 1024, 64};
  index steps = 50;
  double dt = 0.001;
  double x_min = 0;
  double x_max = 1;
  double v_min = -1;
  double v_max = 1;
  std::optional<bool> gpu;
  /// About keys that were accepted and have no effect.
  std::vector<std::string> notes;
};

advection_case read_advection_case(const std::string& path);

}  // namespace bkma::cli
