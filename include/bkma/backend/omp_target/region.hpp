// What a target region does under any compiler: each team takes group after group of a kernel.
#pragma once

#include <bkma/backend/omp_target/group.hpp>
#include <bkma/kernel/tuning.hpp>

#include <omp.h>

namespace bkma::detail::omp_target {

struct launch_sizes {
  int device;
  int teams;
  int threads;
  index first_group;
  index groups;
};

/// A region runs its kernel only if it finds itself where, and as wide as, it was asked to be.
// NOLINTNEXTLINE(performance-enum-size): a device stores it atomically, which takes a word.
enum outcome : int { ran, on_the_host, too_few_threads, too_little_stack };

template <class Kernel>
BKMA_DETAIL_GPU void run_groups(const Kernel& kernel, const launch_sizes& sizes, int team,
                                int teams, int thread, std::byte* on_chip) {
  for (index k = team; k < sizes.groups; k += teams) {
    group mine(sizes.first_group + k, thread, sizes.threads, on_chip);
    kernel(mine);
    mine.wait_copies(0);
    mine.barrier();
  }
}

}  // namespace bkma::detail::omp_target
