#pragma once

#include <bkma/bkma.hpp>

#include <algorithm>
#include <cmath>
#include <iostream>

/// Prints an example's result, and gives the exit status: 0 if it is the expected one.
inline int check(const bkma::queue& queue, const std::vector<double>& found,
                 const std::vector<double>& expected) {
  std::cout << queue.name() << ':';
  for (const double value : found) std::cout << ' ' << value;
  std::cout << '\n';
  return std::ranges::equal(found, expected,
                            [](double a, double b) { return std::abs(a - b) < 1e-12; })
             ? 0
             : 1;
}
