#include "../tasks.hpp"

constexpr int threads = 256;
constexpr int tile_width = 8;

// A block stages a few adjacent lines, so that its accesses to a strided axis coalesce.
__global__ void smooth_tile(double* f, int n1, int n2, int width, int tiles) {
  extern __shared__ double tile[];
  const int column = blockIdx.x % tiles * width + threadIdx.x;
  double* line = f + size_t{blockIdx.x} / tiles * n1 * n2 + column;
  double* old = tile + threadIdx.x;
  const int end = column < n2 ? n1 : 0;
  for (int i = threadIdx.y; i < end; i += blockDim.y) old[i * width] = line[i * n2];
  __syncthreads();
  for (int i = threadIdx.y; i < end; i += blockDim.y) {
    const int left = i > 0 ? i - 1 : n1 - 1;
    const int right = i + 1 < n1 ? i + 1 : 0;
    line[i * n2] = (old[left * width] + 2 * old[i * width] + old[right * width]) / 4;
  }
}

cudaError_t smooth(cudaStream_t stream, double* f, int n0, int n1, int n2) {
  const int width = std::min(n2, tile_width);
  const int tiles = (n2 + width - 1) / width;
  smooth_tile<<<n0 * tiles, dim3(width, threads / width), sizeof(double) * n1 * width, stream>>>(
      f, n1, n2, width, tiles);
  return cudaGetLastError();
}
