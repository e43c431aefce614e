// The Thomas algorithm for constant coefficients, as two sweeps.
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

/// Both sweeps turn their state y into scale * y + shift at each point. Such maps compose, so
/// pieces of one line can run in parallel.
struct affine_sweep {
  struct affine {
    double scale;
    double shift;
  };
  BKMA_FN double start() const { return 0; }
  BKMA_FN double advance(double y, affine f) const { return f.scale * y + f.shift; }
  BKMA_FN affine combine(affine first, affine second) const {
    return {second.scale * first.scale, advance(first.shift, second)};
  }
};

struct eliminate : affine_sweep {
  double lower;
  const double* inverse_pivots;
  BKMA_FN affine summarise(double x, bkma::index i) const {
    return {-lower * inverse_pivots[i], x * inverse_pivots[i]};
  }
  BKMA_FN double step(double& y, double x, bkma::index i) const {
    return y = advance(y, summarise(x, i));
  }
};

struct substitute : affine_sweep {
  double upper;
  const double* inverse_pivots;
  BKMA_FN affine summarise(double x, bkma::index i) const {
    return {-upper * inverse_pivots[i], x};
  }
  BKMA_FN double step(double& y, double x, bkma::index i) const {
    return y = advance(y, summarise(x, i));
  }
};
