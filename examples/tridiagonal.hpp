// The Thomas algorithm for constant coefficients, as two recurrences.
#pragma once

#include <bkma/bkma.hpp>

#include <vector>

/// One over each pivot of the matrix with constant diagonals `lower`, `diagonal` and `upper`.
inline std::vector<double> inverse_pivots(double lower, double diagonal, double upper,
                                          bkma::index n) {
  std::vector<double> inverses(static_cast<std::size_t>(n));
  double previous = 0;
  for (double& inverse : inverses) previous = inverse = 1 / (diagonal - lower * upper * previous);
  return inverses;
}

struct elimination {
  double lower;
  const double* inverse_pivots;
  BKMA_FN bkma::affine<double> operator()(double x, bkma::index i) const {
    return {-lower * inverse_pivots[i], x * inverse_pivots[i]};
  }
};

struct substitution {
  double upper;
  const double* inverse_pivots;
  BKMA_FN bkma::affine<double> operator()(double x, bkma::index i) const {
    return {-upper * inverse_pivots[i], x};
  }
};

inline auto eliminate(double lower, const double* inverses) {
  return bkma::sweep_step(bkma::recurrence<double>(elimination{lower, inverses}), bkma::forward);
}

inline auto substitute(double upper, const double* inverses) {
  return bkma::sweep_step(bkma::recurrence<double>(substitution{upper, inverses}), bkma::backward);
}
