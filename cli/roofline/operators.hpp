// The built-in operators that a roofline shows, from the lightest arithmetic to the heaviest.
#pragma once

#include <bkma/backend/queue.hpp>

#include <vector>

namespace bkma::cli {

struct placed_operator {
  std::string name;
  bool fp64;
  /// The mathematics' own flops, over one read and one write of each point.
  double flops_per_byte;
  double gb_per_s;

  double gflops() const { return flops_per_byte * gb_per_s; }
};

std::vector<placed_operator> measure_operators(const queue& on);

}  // namespace bkma::cli
