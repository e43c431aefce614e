// What mpirun or srun says about this process, before and after MPI starts.
#pragma once

#include <cstdlib>
#include <initializer_list>
#include <stdexcept>
#include <string>

namespace apps {
namespace detail {

struct launcher_variable {
  /// Empty if none is set.
  std::string name;
  std::string value;
};

inline launcher_variable first_set_of(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread changes the environment meanwhile.
    const char* value = std::getenv(name);
    if (value != nullptr && *value != 0) return {name, value};
  }
  return {};
}

/// Slurm's is last, as an mpirun inside a job starts its own daemons with srun.
inline launcher_variable launched_count() {
  return first_set_of({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"});
}

inline launcher_variable launched_rank() { return first_set_of({"PMIX_RANK", "PMI_RANK"}); }

}  // namespace detail

/// Started by itself, Open MPI forks a daemon and needs a network, which one process can do
/// without.
inline bool launched_with_others() {
  const detail::launcher_variable count = detail::launched_count();
  return count.name.empty() ? !detail::launched_rank().name.empty() : count.value != "1";
}

/// Call it with the size of MPI_COMM_WORLD. Under a launcher that this MPI cannot talk to, each
/// process is rank 0 of 1, and all would do the whole job and write the same files.
inline void refuse_separate_worlds(int ranks) {
  detail::launcher_variable sign = detail::launched_count();
  const bool counted = !sign.name.empty();
  if (!counted) sign = detail::launched_rank();
  if (ranks > 1 || sign.name.empty() || sign.value == (counted ? "1" : "0")) return;
  throw std::runtime_error(
      "the launcher started several processes (" + sign.name + "=" + sign.value +
      "), but MPI sees this one alone, so each would do the whole job. Use the mpirun of the MPI "
      "that this program was built with, or srun with --mpi=pmix or --mpi=pmi2. For separate "
      "runs, start each with `env " +
      (counted ? sign.name : "PMI_SIZE") + "=1`");
}

}  // namespace apps
