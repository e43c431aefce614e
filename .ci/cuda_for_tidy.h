// clang 19 cannot read CUDA 13's device headers. This declares what our kernels take from them,
// which is enough for clang-tidy to parse the files that only nvcc compiles.
#pragma clang system_header

#include <__clang_cuda_builtin_vars.h>
#include <cuda_runtime.h>
#include <string.h>

#undef __host__
#undef __device__
#undef __global__
#undef __shared__
#undef __align__
#define __CUDACC__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __launch_bounds__(...)

__device__ void __syncwarp();
__device__ unsigned __shfl_sync(unsigned, unsigned, int);
__device__ long long clock64();
__device__ double atomicAdd(double*, double);
__device__ unsigned atomicAdd(unsigned*, unsigned);
__device__ void __threadfence();
__device__ void* memcpy(void*, const void*, size_t);
__device__ void* malloc(size_t);
__device__ void free(void*);
extern "C" unsigned __cudaPushCallConfiguration(dim3, dim3, size_t = 0, void* = nullptr);
extern "C" int cudaConfigureCall(dim3, dim3, size_t = 0, void* = nullptr);
