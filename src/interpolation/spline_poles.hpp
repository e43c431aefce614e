#pragma once

#include <cmath>
#include <vector>

namespace bkma::detail {

/// For orders 2 to 5: the roots inside the unit circle of the B-spline's values at whole numbers.
inline std::vector<double> spline_poles(int order) {
  const auto root = [](double sum) { return 2 / (sum - std::sqrt(sum * sum - 4)); };  // z + 1/z
  if (order < 4) return {root(order == 2 ? -6 : -4)};
  const double middle = order == 4 ? -38 : -13;
  const double spread = std::sqrt(order == 4 ? 1216.0 : 105.0);
  return {root(middle + spread), root(middle - spread)};
}

}  // namespace bkma::detail
