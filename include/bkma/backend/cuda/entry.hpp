// Loads and launches a kernel by its entry point, on CUDA and HIP. A host compiler can read this.
#pragma once

#include <bkma/backend/cuda/device.hpp>

namespace bkma::detail::cuda {

/// Loads the kernel, and opts it in to all on-chip memory: the setting belongs to the kernel, so
/// one plan's own size would undo another's.
template <class Runtime>
BKMA_DETAIL_RARE void load_entry(device& on, const void* entry) {
  const device_scope<Runtime> scope(static_cast<stream_device<Runtime>&>(on).ordinal());
  check<Runtime>(
      Runtime::allow_on_chip_bytes(entry, static_cast<int>(on.limits().on_chip_bytes_per_group)),
      "load a kernel (is it compiled for this card's architecture?)");
}

template <class Runtime>
__attribute__((noinline)) void launch_entry(device& on, const void* entry, void** arguments,
                                            index groups, index threads, index on_chip_bytes) {
  const auto& card = static_cast<stream_device<Runtime>&>(on);
  const device_scope<Runtime> scope(card.ordinal());
  check<Runtime>(
      Runtime::launch(entry, static_cast<unsigned>(groups), static_cast<unsigned>(threads),
                      arguments, static_cast<std::size_t>(on_chip_bytes), card.stream()),
      "launch a kernel");
}

}  // namespace bkma::detail::cuda
