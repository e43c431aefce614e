// The built-in operators on one line, by textbook methods in extended precision. They share no code
// with the library. `bkma bench` checks what it times against them, and the tests use them too.
#pragma once

#include <bkma/core/boundary.hpp>

#include <algorithm>
#include <cmath>
#include <vector>

namespace textbook {

using bkma::index;
using numbers = std::vector<long double>;

inline long double at(const numbers& line, index i, const bkma::boundary<double>& outside) {
  const index n = std::ssize(line);
  if (outside.mode == bkma::periodic) i = (i % n + n) % n;
  if (outside.mode == bkma::nearest) i = std::clamp<index>(i, 0, n - 1);
  if (outside.mode == bkma::mirror && n == 1) i = 0;
  while (i < 0 || i >= n) {
    if (outside.mode == bkma::boundary_mode::constant) return outside.value;
    const index twice = outside.mode == bkma::reflect ? 1 : 0;
    i = i < 0 ? -i - twice : 2 * n - 2 + twice - i;
  }
  return line[static_cast<std::size_t>(i)];
}

/// Adds weights[k] line[first + stride i + dilation k] to sums[i].
inline void add_taps(numbers& sums, const numbers& line, const numbers& weights, index first,
                     const bkma::boundary<double>& outside, index stride = 1, index dilation = 1) {
  for (long double& sum : sums) {
    for (index i = first; const long double weight : weights) {
      sum += weight * at(line, i, outside);
      i += dilation;
    }
    first += stride;
  }
}

inline numbers filtered(const numbers& line, const numbers& weights, index first,
                        const bkma::boundary<double>& outside) {
  numbers sums(line.size());
  add_taps(sums, line, weights, first, outside);
  return sums;
}

inline long double silu(long double x) { return x / (1 + std::exp(-x)); }

inline numbers recurrence(numbers line, long double factor) {
  for (std::size_t i = 1; i < line.size(); ++i) line[i] += factor * line[i - 1];
  return line;
}

/// By Gauss-Seidel, for a matrix whose diagonal is at least a third more than the rest of its row.
inline numbers solved(const numbers& lower, const numbers& diag, const numbers& upper,
                      const numbers& right, const bkma::boundary<double>& outside) {
  numbers x(right.size());
  for (int round = 0; round < 130; ++round) {
    for (std::size_t k = 0; k < x.size(); ++k) {
      const auto i = static_cast<index>(k);
      x[k] = (right[k] - lower[k] * at(x, i - 1, outside) - upper[k] * at(x, i + 1, outside)) /
             diag[k];
    }
  }
  return x;
}

inline numbers cubic_coefficients(const numbers& line, const bkma::boundary<double>& outside) {
  const numbers side(line.size(), 1.0L / 6);
  return solved(side, numbers(line.size(), 4.0L / 6), side, line, outside);
}

inline numbers cubic_shift(const numbers& line, long double by) {
  const long double whole = std::floor(-by);
  numbers weights;
  for (const int node : {-1, 0, 1, 2}) {
    const long double far = std::abs(-by - whole - node);
    weights.push_back((std::pow(2 - far, 3) - 4 * std::pow(std::max(1 - far, 0.0L), 3)) / 6);
  }
  return filtered(cubic_coefficients(line, bkma::periodic), weights, static_cast<index>(whole) - 1,
                  bkma::periodic);
}

/// In direct form I. `sos` has six numbers for each section.
inline numbers sections_applied(numbers line, const std::vector<double>& sos) {
  const bkma::boundary<double> rest = bkma::constant(0);
  for (const double* row = sos.data(); row != sos.data() + sos.size(); row += 6) {
    line = filtered(line, {row[2], row[1], row[0]}, -2, rest);
    for (index i = 0; long double& y : line) {
      y = (y - row[4] * at(line, i - 1, rest) - row[5] * at(line, i - 2, rest)) / row[3];
      ++i;
    }
  }
  return line;
}

}  // namespace textbook
