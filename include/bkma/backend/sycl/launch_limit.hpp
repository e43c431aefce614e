// How many groups a SYCL device takes in one launch.
#pragma once

#include <bkma/kernel/tuning.hpp>

#include <sycl/sycl.hpp>

#include <algorithm>

namespace bkma::detail::sycl_backend {

/// Devices report up to 2^64 - 1 where they have no limit.
inline index at_most(std::uint64_t reported, index ceiling) {
  return static_cast<index>(std::min(reported, static_cast<std::uint64_t>(ceiling)));
}

template <class Device>
index groups_per_launch([[maybe_unused]] const Device& device, index threads_per_group) {
  // DPC++ assumes that a launch's threads can be counted in an int, and HIP in 32 bits.
  [[maybe_unused]] const index countable = INT32_MAX / threads_per_group;
#if defined(SYCL_KHR_MAX_WORK_GROUP_QUERIES)
  namespace query = sycl::khr::info::device;
  return std::min(at_most(device.template get_info<query::max_work_group_range<1>>()[0], countable),
                  at_most(device.template get_info<query::max_work_group_range_size>(), countable));
#elif defined(SYCL_EXT_ONEAPI_MAX_WORK_GROUP_QUERY)
  namespace query = sycl::ext::oneapi::experimental::info::device;
  return std::min(at_most(device.template get_info<query::max_work_groups<1>>()[0], countable),
                  at_most(device.template get_info<query::max_global_work_groups>(), countable));
#else
  return tuning::gpu::safe_groups_per_launch;
#endif
}

}  // namespace bkma::detail::sycl_backend
