#pragma once

#include <bkma/core/config.hpp>

namespace bkma {

/// All that the planner knows of a device. A unit is a multiprocessor, or a CPU thread.
struct device_limits {
  bool gpu = false;
  index units = 1;
  index memory_bytes = 0;
  /// The cache that all units share; on a CPU, each core's level 2.
  index cache_bytes = 0;

  // The rest describes GPUs only.
  index subgroup_size = 1;
  index threads_per_group = 1;
  index threads_per_unit = 1;
  index groups_per_unit = 1;
  index groups_per_launch = 1;
  index registers_per_unit = 0;
  index on_chip_bytes_per_group = 0;
  index on_chip_bytes_per_unit = 0;
  /// On-chip bytes that the driver takes for each resident group.
  index on_chip_bytes_reserved = 0;
  /// Where the compiler picks each kernel's sub-group size, `subgroup_size` is the widest that it
  /// may pick, and this is the narrowest. Otherwise it is 0.
  index narrowest_subgroup = 0;
  bool fp64 = true;
  /// Copies to the chip go on while their thread does other work.
  bool asynchronous_copies = false;
  /// A group that has started keeps running, so another may wait for it.
  bool groups_can_wait = false;
};

}  // namespace bkma
