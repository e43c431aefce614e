// The rows of `bkma bench` that measure the built-in operators.
#pragma once

#include "rig.hpp"

namespace bkma::bench {

struct operator_row {
  std::string name;
  std::string dtype;
  dims shape;
  /// Checks the result, and throws if it is wrong. Then times it, and a copy of the array.
  std::function<measurement(const queue&, const plan_options&)> measure;
};

/// On a CPU, the arrays have a quarter of the lines. Under GCC offload there are no rows.
std::vector<operator_row> operator_table(const queue& on);

}  // namespace bkma::bench
