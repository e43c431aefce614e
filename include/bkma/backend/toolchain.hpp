// What the compiler of this file can build kernels for. Every function whose body depends on that
// takes `toolchain` as a template argument or sits in BKMA_DETAIL_ABI, so that files built by
// different compilers link together safely.
#pragma once

#include <bkma/backend/cpu/threads.hpp>

#if defined(BKMA_DETAIL_GPU_LAUNCHER)
// Already chosen: the tests run the GPU schedules on an emulator.
#elif defined(__CUDACC__)
#include <bkma/backend/cuda/launcher.hpp>
#define BKMA_DETAIL_GPU_LAUNCHER ::bkma::detail::cuda::launcher
#define BKMA_DETAIL_GPU_NAME cuda_
#else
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
