// The ranks of a communicator, and their devices.
#pragma once

#include <bkma/backend/queue.hpp>

#include <mpi.h>

#include <thread>

namespace bkma::detail {

inline void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  MPI_Error_string(status, text, &length);
  fail(error_kind::device, "MPI failed: ", std::string(text));
}

}  // namespace bkma::detail

namespace bkma::mpi {

/// This process's place among some ranks.
struct place {
  /// This process's rank, from 0.
  int rank = 0;
  /// The number of ranks.
  int ranks = 1;
};

/// This process's place in a communicator.
inline place place_in(MPI_Comm communicator) {
  place found;
  detail::check_mpi(MPI_Comm_rank(communicator, &found.rank));
  detail::check_mpi(MPI_Comm_size(communicator, &found.ranks));
  return found;
}

/// This process's place among those ranks of the communicator that share its machine. Collective.
inline place place_on_machine(MPI_Comm communicator) {
  MPI_Comm machine = MPI_COMM_NULL;
  detail::check_mpi(
      MPI_Comm_split_type(communicator, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine));
  const place found = place_in(machine);
  detail::check_mpi(MPI_Comm_free(&machine));
  return found;
}

inline namespace BKMA_DETAIL_ABI {

/// Opens a device as `queue(device)` does, but the ranks on one machine take its GPUs in turn, or
/// share out its cores, unless the name has a number. Under CUDA and HIP the GPU becomes the
/// thread's current one. Collective.
inline queue queue_for_rank(MPI_Comm communicator, std::string_view device = "auto") {
  const place here = place_on_machine(communicator);
  queue opened(detail::open_device<detail::toolchain>(device, here.rank));
  if (opened.backend() != backend::cpu || detail::device_name(device).has_colon()) return opened;
  const index share = index{std::thread::hardware_concurrency()} / here.ranks;
  return queue(detail::concat("cpu:", detail::clamped<index>(share, 1, opened.limits().units)));
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma::mpi
