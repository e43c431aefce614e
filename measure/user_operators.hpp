// Operators as a user writes them.
#pragma once

#include <bkma/bkma.hpp>

namespace bkma::bench {

/// Declares no reach, so the library must assume that it reads anywhere on the line.
struct smooth_without_reach {
  BKMA_FN double operator()(auto old, index i) const {
    return (old[i - 1] + 2 * old[i] + old[i + 1]) / 4;
  }
};

struct running_sum {
  BKMA_FN double start() const { return 0; }
  BKMA_FN double step(double& sum, double x, index /*i*/) const { return sum += x; }
  BKMA_FN double combine(double first, double second) const { return first + second; }
};

/// The forward half of the Thomas algorithm, for a matrix with constant diagonals.
struct elimination {
  double lower;
  const double* inverse_pivots;
  BKMA_FN affine<double> operator()(double x, index i) const {
    return {-lower * inverse_pivots[i], x * inverse_pivots[i]};
  }
};

/// The backward half of the Thomas algorithm.
struct substitution {
  double upper;
  const double* inverse_pivots;
  BKMA_FN affine<double> operator()(double x, index i) const {
    return {-upper * inverse_pivots[i], x};
  }
};

struct normalise {
  BKMA_FN void operator()(auto& team, span<double> line) const {
    const double total = team.sum(line.size(), [&](index i) { return line[i]; });
    team.loop(line.size(), [&](index i) { line[i] /= total; });
  }
};

}  // namespace bkma::bench
