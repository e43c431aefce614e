// What the compiler of this file can build kernels for. Every function whose body depends on that
// takes `toolchain` as a template argument or sits in BKMA_DETAIL_ABI, so that files built by
// different compilers link together safely.
#pragma once

#include <bkma/backend/cpu/threads.hpp>

#if defined(BKMA_DETAIL_GPU_LAUNCHER)
// Already chosen: the tests run the GPU schedules on an emulator.
#elif defined(BKMA_DETAIL_CUDA)
#include <bkma/backend/cuda/launcher.hpp>
#include <bkma/backend/cuda/runtime.hpp>
#define BKMA_DETAIL_GPU_LAUNCHER ::bkma::detail::cuda::launcher<::bkma::detail::cuda::runtime>
#define BKMA_DETAIL_GPU_NAME cuda_
#elif defined(BKMA_DETAIL_HIP)
#include <bkma/backend/cuda/launcher.hpp>
#include <bkma/backend/hip/runtime.hpp>
#define BKMA_DETAIL_GPU_LAUNCHER ::bkma::detail::cuda::launcher<::bkma::detail::hip::runtime>
#define BKMA_DETAIL_GPU_NAME hip_
#elif defined(BKMA_DETAIL_SYCL)
#include <bkma/backend/sycl/launcher.hpp>
#define BKMA_DETAIL_GPU_LAUNCHER ::bkma::detail::sycl_backend::launcher
#define BKMA_DETAIL_GPU_NAME sycl_
#elif defined(BKMA_DETAIL_OMP_TARGET)
#include <bkma/backend/omp_target/launcher.hpp>
#define BKMA_DETAIL_GPU_LAUNCHER ::bkma::detail::omp_target::launcher
#define BKMA_DETAIL_GPU_NAME omp_target_
#else
#define BKMA_DETAIL_CPU_ONLY
#define BKMA_DETAIL_GPU_LAUNCHER void
#define BKMA_DETAIL_GPU_NAME host_
#endif

#define BKMA_DETAIL_PASTE(a, b) a##b
#define BKMA_DETAIL_JOIN(a, b) BKMA_DETAIL_PASTE(a, b)
#define BKMA_DETAIL_ABI BKMA_DETAIL_JOIN(BKMA_DETAIL_GPU_NAME, BKMA_DETAIL_THREADS)

namespace bkma::detail {

template <class Threads, class Launcher>
struct toolchain_of {
  using threads = Threads;
  using launcher = Launcher;
};

using toolchain = toolchain_of<cpu::threads, BKMA_DETAIL_GPU_LAUNCHER>;

}  // namespace bkma::detail
