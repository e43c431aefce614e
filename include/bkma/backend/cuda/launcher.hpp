#pragma once

#include <bkma/backend/cuda/device.hpp>
#include <bkma/backend/cuda/group.hpp>

// Without it, taking the address of a kernel's argument copies the argument to each thread's stack.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 700
#define BKMA_DETAIL_GRID_CONSTANT __grid_constant__
#else
#define BKMA_DETAIL_GRID_CONSTANT
#endif

namespace bkma::detail::cuda {

template <class Kernel>
__global__ void __launch_bounds__(Kernel::max_threads)
    bkma_kernel(const BKMA_DETAIL_GRID_CONSTANT Kernel kernel, index first_group) {
  kernel(group(first_group));
}

template <class Kernel>
const void* entry() {
  void (*function)(Kernel, index) = bkma_kernel<Kernel>;
  return reinterpret_cast<const void*>(function);
}

struct launcher {
  static constexpr backend kind = backend::cuda;

  static bool any_device() { return cuda::any_device(); }

  static std::shared_ptr<device> open(int ordinal) {
    return std::make_shared<stream_device>(ordinal, std::nullopt);
  }

  /// Loads the kernel, and opts it in to all on-chip memory: the setting belongs to the kernel, so
  /// one plan's own size would undo another's.
  template <class Kernel>
  static void load(device& on) {
    const device_scope scope(static_cast<stream_device&>(on).ordinal());
    check(cudaFuncSetAttribute(entry<Kernel>(), cudaFuncAttributeMaxDynamicSharedMemorySize,
                               static_cast<int>(on.limits().on_chip_bytes_per_group)),
          "load a kernel (is it compiled for this card's architecture?)");
  }

  template <class Kernel>
  static void launch(device& on, const Kernel& kernel, index first_group, index groups,
                     index threads, index on_chip_bytes) {
    const auto& target = static_cast<stream_device&>(on);
    const device_scope scope(target.ordinal());
    void* arguments[] = {const_cast<Kernel*>(&kernel), &first_group};
    check(cudaLaunchKernel(entry<Kernel>(), dim3(static_cast<unsigned>(groups)),
                           dim3(static_cast<unsigned>(threads)), arguments,
                           static_cast<std::size_t>(on_chip_bytes), target.stream()),
          "launch a kernel");
  }
};

}  // namespace bkma::detail::cuda
