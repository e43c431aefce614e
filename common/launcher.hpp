// What mpirun or srun says about this process, before and after MPI starts.
#pragma once

#include <cstdlib>
#include <initializer_list>
#include <stdexcept>
#include <string>

namespace apps {
namespace detail {

/// The variable that says how many processes were started, or else which one this is.
struct launcher_sign {
  /// Empty if none is set.
  std::string name;
  std::string value;
  bool is_count = false;
};

inline launcher_sign first_set_of(std::initializer_list<const char*> names, bool are_counts) {
  for (const char* name : names) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread changes the environment meanwhile.
    const char* value = std::getenv(name);
    if (value != nullptr && *value != 0) return {name, value, are_counts};
  }
  return {};
}

/// It is read only once, because Open MPI sets some of these variables itself when it starts.
inline const launcher_sign& sign_of_launcher() {
  static const launcher_sign sign = [] {
    // Slurm's is last, as an mpirun inside a job starts its own daemons with srun.
    const launcher_sign count =
        first_set_of({"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}, true);
    return count.is_count ? count : first_set_of({"PMIX_RANK", "PMI_RANK"}, false);
  }();
  return sign;
}

}  // namespace detail

/// Call it before MPI starts. Started by itself, Open MPI forks a daemon and needs a network, which
/// one process can do without.
inline bool launched_with_others() {
  const detail::launcher_sign& sign = detail::sign_of_launcher();
  return sign.is_count ? sign.value != "1" : !sign.name.empty();
}

/// Call it with the size of MPI_COMM_WORLD. Under a launcher that this MPI cannot talk to, each
/// process is rank 0 of 1, and all would do the whole job and write the same files.
inline void refuse_separate_worlds(int ranks) {
  const detail::launcher_sign& sign = detail::sign_of_launcher();
  if (ranks > 1 || sign.name.empty() || sign.value == (sign.is_count ? "1" : "0")) return;
  throw std::runtime_error(
      "the launcher started several processes (" + sign.name + "=" + sign.value +
      "), but MPI sees this one alone, so each would do the whole job. Use the mpirun of the MPI "
      "that this program was built with, or srun with --mpi=pmix or --mpi=pmi2. For separate "
      "runs, start each with `env " +
      (sign.is_count ? sign.name : "PMI_SIZE") + "=1`");
}

}  // namespace apps
