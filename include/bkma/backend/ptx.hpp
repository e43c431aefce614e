// Inline PTX from any compiler that is building for an NVIDIA card. BKMA_DETAIL_PTX_ARCH is the
// card's architecture, as in 900, and 0 for every other target.
#pragma once

#include <bkma/core/config.hpp>

#if defined(BKMA_DETAIL_OMP_TARGET) && !defined(__clang__)
// GCC reads a file once for all targets. It folds this test, and drops what is behind it, later.
#define BKMA_DETAIL_ON_NVIDIA __builtin_acc_on_device(5)
#define BKMA_DETAIL_PTX(...) \
  if (BKMA_DETAIL_ON_NVIDIA) asm volatile(__VA_ARGS__)
#define BKMA_DETAIL_PTX_ARCH (BKMA_OMP_TARGET * 10)
#define BKMA_DETAIL_PTX_64 "r"
#else
#define BKMA_DETAIL_PTX(...) asm volatile(__VA_ARGS__)
#define BKMA_DETAIL_PTX_64 "l"
#if defined(__CUDA_ARCH__)
#define BKMA_DETAIL_PTX_ARCH __CUDA_ARCH__
#elif defined(__SYCL_CUDA_ARCH__)
#define BKMA_DETAIL_PTX_ARCH __SYCL_CUDA_ARCH__
#else
#define BKMA_DETAIL_PTX_ARCH 0
#endif
#endif

// This reading of the file is for an NVIDIA card alone.
#if BKMA_DETAIL_PTX_ARCH > 0 && defined(BKMA_DETAIL_DEVICE_PASS)
#define BKMA_DETAIL_NVIDIA_PASS
#endif

#if BKMA_DETAIL_PTX_ARCH > 0

namespace bkma::detail::ptx {

/// An address as the instructions for on-chip memory take it.
BKMA_DETAIL_GPU unsigned on_chip_address(void* address) {
#if defined(BKMA_DETAIL_NVCC)
  return static_cast<unsigned>(__cvta_generic_to_shared(address));
#elif defined(__clang__)
  return static_cast<unsigned>(
      reinterpret_cast<std::uintptr_t>((__attribute__((address_space(3))) void*)address));
#else
  std::uintptr_t converted = 0;
  BKMA_DETAIL_PTX("cvta.to.shared.u64 %0, %1;" : "=r"(converted) : "r"(address));
  return static_cast<unsigned>(converted);
#endif
}

}  // namespace bkma::detail::ptx

#endif
