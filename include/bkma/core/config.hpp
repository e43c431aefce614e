// The index type and the macros that let one source compile for every device.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
/// Marks a function that an operator runs, on whichever device.
#define BKMA_FN __host__ __device__ inline
/// Opens a lambda that every compiler takes as an operator. Its parameters cannot be `auto`.
#define BKMA_LAMBDA [=] __host__ __device__
#define BKMA_DETAIL_INLINE __host__ __device__ __forceinline__
#define BKMA_DETAIL_COLD __host__ __device__ __attribute__((noinline)) inline
#define BKMA_DETAIL_GPU __device__ __forceinline__
// For a template that is given host-only callables by the CPU and device-only ones by the GPU.
#define BKMA_DETAIL_ANY_CALLER _Pragma("nv_exec_check_disable")
#else
#define BKMA_FN inline
#define BKMA_LAMBDA [=]
#define BKMA_DETAIL_INLINE inline
#define BKMA_DETAIL_COLD __attribute__((noinline)) inline
#define BKMA_DETAIL_GPU inline
#define BKMA_DETAIL_ANY_CALLER
#endif

#ifdef __CUDA_ARCH__
#define BKMA_DETAIL_NO_UNROLL _Pragma("unroll 1")
#define BKMA_DETAIL_UNROLL_TWICE _Pragma("unroll 2")
#else
#define BKMA_DETAIL_NO_UNROLL
#define BKMA_DETAIL_UNROLL_TWICE
#endif

namespace bkma {

/// Every size, position and stride. Signed, because strides and neighbours can be negative.
using index = std::int64_t;

inline constexpr int max_rank = 8;

/// As an operator's `reach`: its windows may lie anywhere on the line.
inline constexpr index unbounded = -1;

}  // namespace bkma
