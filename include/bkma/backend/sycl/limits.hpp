// What the planner needs to know of a SYCL device, from the best query that there is for each.
#pragma once

#include <bkma/backend/sycl/launch_limit.hpp>
#include <bkma/core/arithmetic.hpp>
#include <bkma/core/device_limits.hpp>

#ifdef __ACPP_ENABLE_CUDA_TARGET__
#include <bkma/backend/cuda/runtime.hpp>
#endif

#include <algorithm>

namespace bkma::detail::sycl_backend {

/// On a CPU, AdaptiveCpp runs a group's threads as loops between its barriers. Version 24.06 loses
/// values across a barrier that only some paths reach, and any operator may have one of those. So a
/// group there is one thread, which needs no barriers.
inline index most_threads(const sycl::device& device) {
#ifdef __ADAPTIVECPP__
  if (device.is_cpu()) return 1;
#endif
  return at_most(device.get_info<sycl::info::device::max_work_group_size>(),
                 tuning::gpu::safe_threads_per_group);
}

/// SYCL says nothing of what a unit holds, so this takes it to be like most cards'.
inline device_limits portable_limits(const sycl::device& device) {
  namespace query = sycl::info::device;
  namespace tuned = tuning::gpu;
  const std::vector<std::size_t> subgroups = device.get_info<query::sub_group_sizes>();
  const auto [narrowest, widest] = std::ranges::minmax(subgroups);
  const index threads = most_threads(device);
  const index on_chip =
      at_most(device.get_info<query::local_mem_size>(), tuned::most_on_chip_bytes);
  return {.gpu = true,
          .units = device.get_info<query::max_compute_units>(),
          .memory_bytes = at_most(device.get_info<query::global_mem_size>(), largest_index),
          .cache_bytes = at_most(device.get_info<query::global_mem_cache_size>(), largest_index),
          .subgroup_size = at_most(widest, threads),
          .threads_per_group = threads,
          .threads_per_unit = tuned::usual_threads_per_unit,
          .groups_per_unit = tuned::usual_groups_per_unit,
          .groups_per_launch = groups_per_launch(device, threads),
          .registers_per_unit = tuned::usual_registers_per_unit,
          .on_chip_bytes_per_group = on_chip,
          .on_chip_bytes_per_unit = on_chip,
          .narrowest_subgroup = at_most(narrowest, threads),
          .fp64 = device.has(sycl::aspect::fp64)};
}

inline device_limits limits_of(const sycl::device& device) {
  const device_limits portable = portable_limits(device);
#ifdef __ACPP_ENABLE_CUDA_TARGET__
  if (device.get_backend() == sycl::backend::cuda) {
    device_limits native =
        cuda::runtime::facts_of(sycl::get_native<sycl::backend::cuda>(device)).limits;
    native.threads_per_group = portable.threads_per_group;
    native.on_chip_bytes_per_group = portable.on_chip_bytes_per_group;
    native.groups_can_wait = false;
    return native;
  }
#endif
  return portable;
}

}  // namespace bkma::detail::sycl_backend
