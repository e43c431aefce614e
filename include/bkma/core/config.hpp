// The index type and the macros that let one source compile for every device.
#pragma once

#include <bkma/core/standard.hpp>

// The back end that this file's compiler builds kernels for. SYCL goes first, because AdaptiveCpp
// compiles it as CUDA or HIP. OpenMP has no macro that tells offloading from threads, so the build
// defines BKMA_OMP_TARGET.
#if defined(SYCL_LANGUAGE_VERSION) || defined(__ADAPTIVECPP__)
#define BKMA_DETAIL_SYCL
#elif defined(__HIP__)
#define BKMA_DETAIL_HIP
#elif defined(__CUDACC__)
#define BKMA_DETAIL_CUDA
#elif defined(BKMA_OMP_TARGET)
#define BKMA_DETAIL_OMP_TARGET
#endif

// NVIDIA's own compiler, ahead of time or at run time.
#if defined(__NVCC__) || defined(__CUDACC_RTC__)
#define BKMA_DETAIL_NVCC
#endif

// Most compilers read a file once for the host, and once more for each kind of device. For CUDA and
// HIP, clang names the card's architecture in both.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__) || \
    (defined(BKMA_DETAIL_OMP_TARGET) && (defined(__NVPTX__) || defined(__AMDGCN__)))
#define BKMA_DETAIL_DEVICE_PASS
#endif

#ifdef BKMA_DETAIL_HIP
#include <hip/hip_runtime.h>
#endif

#if defined(BKMA_DETAIL_CUDA) || defined(BKMA_DETAIL_HIP)
#define BKMA_DETAIL_ANYWHERE __host__ __device__
#define BKMA_DETAIL_DEVICE __device__
#elif defined(__CUDA__) || defined(__HIP__)
// AdaptiveCpp needs no marks, but without them std::sin is the host's, which a card does not have.
#define BKMA_DETAIL_ANYWHERE __attribute__((host, device))
#define BKMA_DETAIL_DEVICE
#else
#define BKMA_DETAIL_ANYWHERE
#define BKMA_DETAIL_DEVICE
#endif

// Three compilers need the large calls in a kernel inlined:
//   - Intel's CPU run time makes a whole group meet at any call that has a barrier in it, even one
//     that is never reached. Teams that take different paths would then lose their work.
//   - Under AdaptiveCpp, each thread would first copy the kernel's arguments to its stack.
//   - clang's offload moves the locals that a call can see to a heap, which then overflows.
#if defined(__SYCL_DEVICE_ONLY__) || defined(__ADAPTIVECPP__) || \
    (defined(BKMA_DETAIL_OMP_TARGET) && defined(__clang__))
#define BKMA_DETAIL_MAY_HOLD_BARRIERS __attribute__((always_inline))
#else
#define BKMA_DETAIL_MAY_HOLD_BARRIERS
#endif

// Where a `__host__ __device__` function calls host code, nvcc only warns, and drops the call from
// the kernel. In a `__device__` function that is an error, so BKMA_FN is one in the device's pass.
// Lambdas and bkma's calls of an operator must have both marks, and raise the warnings to errors.
// The rest of a user's file is left alone: libraries such as Eigen draw these warnings harmlessly.
#if defined(BKMA_DETAIL_NVCC) && defined(__CUDA_ARCH__)
#define BKMA_DETAIL_OPERATOR_SPACE __device__
#define BKMA_DETAIL_NO_HOST_CALLS _Pragma("nv_diag_error 20011, 20013, 20014, 20015")
#define BKMA_DETAIL_BEGIN_OPERATOR_CALLS _Pragma("nv_diagnostic push") BKMA_DETAIL_NO_HOST_CALLS
#define BKMA_DETAIL_END_OPERATOR_CALLS _Pragma("nv_diagnostic pop")
#else
#define BKMA_DETAIL_OPERATOR_SPACE BKMA_DETAIL_ANYWHERE
#define BKMA_DETAIL_NO_HOST_CALLS
#define BKMA_DETAIL_BEGIN_OPERATOR_CALLS
#define BKMA_DETAIL_END_OPERATOR_CALLS
#endif

/// Marks a function that runs on the device: each member function of an operator, and each helper
/// that those call. Write it before the return type. It implies `inline`.
#define BKMA_FN BKMA_DETAIL_OPERATOR_SPACE BKMA_DETAIL_MAY_HOLD_BARRIERS inline
/// Opens a lambda that can run on the device, in place of `[=]`:
/// `BKMA_LAMBDA(bkma::line<double> old, bkma::index i) { return old[i + 1]; }`.
///
/// Its parameters cannot be `auto`, and nvcc needs `--extended-lambda`. In a file that nvcc
/// compiles, a lambda is slow on the CPU; a struct is not.
#define BKMA_LAMBDA [=] BKMA_DETAIL_NO_HOST_CALLS BKMA_DETAIL_ANYWHERE

// Not for the host: GCC's `flatten` stops at the calls in a function that was forced inline.
#if defined(BKMA_DETAIL_NVCC) && defined(__CUDA_ARCH__)
#define BKMA_DETAIL_FORCE_INLINE __forceinline__
#elif defined(BKMA_DETAIL_HIP) && !defined(__OPTIMIZE__)
// Inlined but not optimised, the kernels would be huge, and take twice as long to compile.
#define BKMA_DETAIL_FORCE_INLINE inline
#elif defined(BKMA_DETAIL_DEVICE_PASS) || defined(BKMA_DETAIL_OMP_TARGET)
#define BKMA_DETAIL_FORCE_INLINE __attribute__((always_inline)) inline
#else
#define BKMA_DETAIL_FORCE_INLINE inline
#endif

#define BKMA_DETAIL_INLINE BKMA_DETAIL_ANYWHERE BKMA_DETAIL_FORCE_INLINE
#define BKMA_DETAIL_GPU BKMA_DETAIL_DEVICE BKMA_DETAIL_FORCE_INLINE
#define BKMA_DETAIL_COLD BKMA_DETAIL_ANYWHERE __attribute__((noinline)) inline

#ifdef __CUDACC_RTC__
#define BKMA_DETAIL_MEMCPY memcpy
#else
#define BKMA_DETAIL_MEMCPY __builtin_memcpy
#endif

// For a template that is given host-only callables by the CPU and device-only ones by the GPU.
#ifdef BKMA_DETAIL_NVCC
#define BKMA_DETAIL_ANY_CALLER _Pragma("nv_exec_check_disable")
#else
#define BKMA_DETAIL_ANY_CALLER
#endif

#ifdef BKMA_DETAIL_DEVICE_PASS
#define BKMA_DETAIL_NO_UNROLL _Pragma("unroll 1")
#define BKMA_DETAIL_UNROLL_TWICE _Pragma("unroll 2")
#else
#define BKMA_DETAIL_NO_UNROLL
#define BKMA_DETAIL_UNROLL_TWICE
#endif

#if defined(BKMA_DETAIL_DEVICE_PASS) || defined(__clang__)
#define BKMA_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
// nvcc hands GCC's unroll pragma on, but warns that it does not know it.
#define BKMA_DETAIL_QUIET(pragma)                                                \
  _Pragma("nv_diagnostic push") _Pragma("nv_diag_suppress 1675") _Pragma(pragma) \
      _Pragma("nv_diagnostic pop")
#define BKMA_UNROLL BKMA_DETAIL_QUIET("GCC unroll 16")
#else
/// Unrolls the loop that follows, whose count must be a constant of up to 16. The arrays that the
/// loop indexes can then stay in registers.
#define BKMA_UNROLL _Pragma("GCC unroll 16")
#endif

namespace bkma {

/// The type of every size, position and stride. It is signed, because strides and offsets can be
/// negative.
using index = std::int64_t;

/// The most axes that an array can have.
inline constexpr int max_rank = 8;

/// Stands for a distance that has no bound. If an operator declares a `width` but you cannot bound
/// its offsets, set its `reach` to this.
inline constexpr index unbounded = -1;

}  // namespace bkma
