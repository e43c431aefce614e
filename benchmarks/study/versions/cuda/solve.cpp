#include "../tasks.hpp"

constexpr int threads = 256;

__global__ void solve_line(double* f, int lines, int n1, int n2, const double* pivots) {
  const size_t number = blockIdx.x * blockDim.x + threadIdx.x;
  if (number >= lines) return;
  double* line = f + number / n2 * n1 * n2 + number % n2;
  double y = 0;
  for (int i = 0; i < n1; ++i) line[i * n2] = y = (line[i * n2] - lower * y) * pivots[i];
  y = 0;
  for (int i = n1 - 1; i >= 0; --i) line[i * n2] = y = line[i * n2] - upper * pivots[i] * y;
}

cudaError_t solve(cudaStream_t stream, double* f, int n0, int n1, int n2, const double* pivots) {
  solve_line<<<(n0 * n2 + threads - 1) / threads, threads, 0, stream>>>(f, n0 * n2, n1, n2, pivots);
  return cudaGetLastError();
}
