#include "../tasks.hpp"

constexpr int threads = 256;
constexpr int tile_width = 8;

// A block stages a few adjacent lines, so that its accesses to a strided axis coalesce.
__global__ void advect_tile(double* f, int n1, int n2, int width, int tiles, const double* shifts) {
  extern __shared__ double tile[];
  const size_t slab = blockIdx.x / tiles;
  const int column = blockIdx.x % tiles * width + threadIdx.x;
  double* line = f + slab * n1 * n2 + column;
  double* old = tile + threadIdx.x;
  if (column < n2) {
    for (int i = threadIdx.y; i < n1; i += blockDim.y) old[i * width] = line[i * n2];
  }
  __syncthreads();
  if (column >= n2) return;
  double weights[6];
  const int offset = lagrange_weights(shifts[slab * n2 + column], weights) % n1 + n1;
  for (int i = threadIdx.y; i < n1; i += blockDim.y) {
    double sum = 0;
    int at = (i + offset) % n1;
    for (const double weight : weights) {
      sum += weight * old[at * width];
      if (++at == n1) at = 0;
    }
    line[i * n2] = sum;
  }
}

cudaError_t advect(cudaStream_t stream, double* f, int n0, int n1, int n2, const double* shifts) {
  const int width = std::min(n2, tile_width);
  const int tiles = (n2 + width - 1) / width;
  advect_tile<<<n0 * tiles, dim3(width, threads / width), sizeof(double) * n1 * width, stream>>>(
      f, n1, n2, width, tiles, shifts);
  return cudaGetLastError();
}
