#pragma once

#include <cstdlib>
#include <string_view>

namespace apps {

/// Started by itself, Open MPI forks a daemon and needs a network, which one process can do
/// without.
inline bool launched_with_others() {
  // NOLINTBEGIN(concurrency-mt-unsafe): there are no other threads yet.
  for (const char* count : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (const char* value = std::getenv(count)) return std::string_view(value) != "1";
  }
  return std::getenv("PMIX_RANK") != nullptr || std::getenv("PMI_RANK") != nullptr;
  // NOLINTEND(concurrency-mt-unsafe)
}

}  // namespace apps
