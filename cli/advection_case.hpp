// The input files of the parallel-advection mini-app, which describe an advection problem.
#pragma once

#include "measure/advection.hpp"

#include <optional>
#include <vector>

namespace bkma::cli {

struct advection_case : bench::advection_problem {
  std::optional<bool> gpu;
  /// About keys that were accepted and have no effect.
  std::vector<std::string> notes;
};

advection_case read_advection_case(const std::string& path);

}  // namespace bkma::cli
