// What every version of the three tasks is given, and is not charged for. Each updates a dense
// (n0, n1, n2) array in device memory along n1, in place, with no second array.
//
// - smooth: (old[i - 1] + 2 old[i] + old[i + 1]) / 4, periodic.
// - advect: each line's shift by degree-5 Lagrange interpolation, periodic.
// - solve: a tridiagonal system with constant diagonals, given one over each pivot.
#pragma once

#include "measure/contender.hpp"

#include <bkma/bkma.hpp>

inline constexpr double lower = bkma::bench::lower_diagonal;
inline constexpr double upper = bkma::bench::upper_diagonal;

/// Sets six weights, and returns the offset of the point that the first one multiplies.
BKMA_FN int lagrange_weights(double shift, double* weights) {
  bkma::detail::shift_stencil<double, 5, bkma::detail::lagrange_weights> stencil(shift, 1);
  for (int k = 0; k < 6; ++k) weights[k] = stencil.weights[k];
  return static_cast<int>(stencil.offset);
}

void smooth(const bkma::queue& queue, bkma::view<double> f);
void advect(const bkma::queue& queue, bkma::view<double> f, bkma::view<const double> shifts);
void solve(const bkma::queue& queue, bkma::view<double> f, const double* pivots);

#if defined(BKMA_DETAIL_CUDA)
cudaError_t smooth(cudaStream_t stream, double* f, int n0, int n1, int n2);
cudaError_t advect(cudaStream_t stream, double* f, int n0, int n1, int n2, const double* shifts);
cudaError_t solve(cudaStream_t stream, double* f, int n0, int n1, int n2, const double* pivots);
#elif defined(BKMA_DETAIL_SYCL)
void smooth(sycl::queue& queue, double* f, int n0, int n1, int n2);
void advect(sycl::queue& queue, double* f, int n0, int n1, int n2, const double* shifts);
void solve(sycl::queue& queue, double* f, int n0, int n1, int n2, const double* pivots);
#else
void smooth(double* f, int n0, int n1, int n2);
void advect(double* f, int n0, int n1, int n2, const double* shifts);
void solve(double* f, int n0, int n1, int n2, const double* pivots);
#endif
