#pragma once

#include <bkma/core/config.hpp>

namespace bkma {

/// The sizes of a device, from `queue::limits`. They are all that the planner knows of it.
///
/// The names suit every back end. In CUDA's words, a unit is a multiprocessor, a group is a thread
/// block, a sub-group is a warp, and on-chip memory is shared memory. The members after
/// `cache_bytes` describe GPUs only.
struct device_limits {
  /// Whether the device is a GPU.
  bool gpu = false;
  /// The number of multiprocessors, or of CPU threads.
  index units = 1;
  /// The size of the device's memory.
  index memory_bytes = 0;
  /// The size of the cache that all multiprocessors share. On a CPU, that of each core's level 2
  /// cache.
  index cache_bytes = 0;

  /// The threads in a warp.
  index subgroup_size = 1;
  /// The most threads in a thread block.
  index threads_per_group = 1;
  /// The most threads that a multiprocessor holds at once.
  index threads_per_unit = 1;
  /// The most thread blocks that a multiprocessor holds at once.
  index groups_per_unit = 1;
  /// The most thread blocks in one launch of a kernel.
  index groups_per_launch = 1;
  /// The registers of a multiprocessor.
  index registers_per_unit = 0;
  /// The most shared memory that a thread block can have.
  index on_chip_bytes_per_group = 0;
  /// The shared memory of a multiprocessor.
  index on_chip_bytes_per_unit = 0;
  /// The shared memory that the driver takes for each resident thread block.
  index on_chip_bytes_reserved = 0;
  /// Where the compiler picks each kernel's sub-group size, `subgroup_size` is the widest that it
  /// may pick, and this is the narrowest. Otherwise it is 0.
  index narrowest_subgroup = 0;
  /// Whether the device can compute in `double`.
  bool fp64 = true;
  /// Whether a thread can do other work while its copy to shared memory goes on.
  bool asynchronous_copies = false;
  /// Whether a thread block that has started is sure to keep running, so that another may wait for
  /// it.
  bool groups_can_wait = false;
};

}  // namespace bkma
