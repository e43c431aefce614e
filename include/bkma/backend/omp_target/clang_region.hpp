// A kernel's target region under clang.
#pragma once

#include <bkma/backend/omp_target/region.hpp>

namespace bkma::detail::omp_target {

inline constexpr int least_team_threads = 1;

inline void make_room_for_stacks() {}

/// A CPU's teams would have to share its threads.
constexpr index most_teams(index units, index /*threads*/) { return units == 1 ? 1 : INT32_MAX; }

/// Under clang an OpenMP thread is one of the device's.
template <class Kernel>
outcome run_region(const Kernel& given, const launch_sizes sizes) {
  // As bytes, because a kernel need not be of a type that OpenMP can map.
  alignas(Kernel) std::byte bytes[sizeof(Kernel)];
  __builtin_memcpy(bytes, &given, sizeof(Kernel));
  outcome result = ran;
#pragma omp target teams device(sizes.device) num_teams(sizes.teams) thread_limit(sizes.threads) \
    map(to : bytes, sizes) map(tofrom : result)
  {
    alignas(64) std::byte on_chip[tuning::omp_target::on_chip_bytes];
#ifdef BKMA_DETAIL_DEVICE_PASS
#pragma omp allocate(on_chip) allocator(omp_pteam_mem_alloc) align(64)
#endif
#pragma omp parallel num_threads(sizes.threads)
    if (omp_is_initial_device() || omp_get_num_threads() != sizes.threads) {
#pragma omp atomic write
      result = omp_is_initial_device() ? on_the_host : too_few_threads;
    } else {
      run_groups(*reinterpret_cast<const Kernel*>(bytes), sizes, omp_get_team_num(),
                 omp_get_num_teams(), omp_get_thread_num(), on_chip);
    }
  }
  return result;
}

}  // namespace bkma::detail::omp_target
