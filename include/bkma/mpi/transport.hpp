// How a device's memory reaches MPI.
#pragma once

#include <bkma/array.hpp>
#include <bkma/mpi/communicator.hpp>

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <climits>

#ifdef MPIX_CUDA_AWARE_SUPPORT
namespace bkma::detail {

/// Open MPI 4's own query tells only how it was built. conda-forge's is built for CUDA, has that
/// turned off, and would crash on a device's pointer.
inline bool open_mpi_turned_cuda_off() {
  int provided = 0;
  check_mpi(MPI_T_init_thread(MPI_THREAD_SINGLE, &provided));
  bool turned_on = true;
  if (int variable = 0; MPI_T_cvar_get_index("opal_cuda_support", &variable) == MPI_SUCCESS) {
    MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
    int count = 0;
    check_mpi(MPI_T_cvar_handle_alloc(variable, nullptr, &handle, &count));
    check_mpi(MPI_T_cvar_read(handle, &turned_on));
    check_mpi(MPI_T_cvar_handle_free(&handle));
  }
  check_mpi(MPI_T_finalize());
  return !turned_on;
}

}  // namespace bkma::detail
#endif

namespace bkma::mpi {

/// How messages get between a device's memory and MPI.
enum class route : std::uint8_t {
  /// Directly if `reaches_memory_of` says that MPI can, and otherwise through the host.
  automatic,
  /// MPI is given the device's pointers. On a GPU this needs a GPU-aware MPI.
  direct,
  /// Each message passes through a buffer on the host. This works with any MPI.
  through_host,
};

/// Whether this MPI says that it can read and write the memory of the queue's device.
inline bool reaches_memory_of(const queue& on) {
  [[maybe_unused]] const bool cuda = on.backend() == backend::cuda;
  [[maybe_unused]] const bool hip = on.backend() == backend::hip;
#ifdef MPIX_CUDA_AWARE_SUPPORT
  if (cuda) {
    // Asking loads all of Open MPI's plugins.
    static const bool aware = MPIX_Query_cuda_support() != 0 && !detail::open_mpi_turned_cuda_off();
    return aware;
  }
#endif
#ifdef MPIX_ROCM_AWARE_SUPPORT
  if (hip) return MPIX_Query_rocm_support() != 0;
#endif
  // MPICH and its relatives. Intel MPI and MPICH 3.4 know of CUDA, but not of HIP.
  [[maybe_unused]] int supported = 0;
#ifdef MPIX_GPU_SUPPORT_CUDA
  if (cuda && MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &supported) == MPI_SUCCESS)
    return supported != 0;
#endif
#ifdef MPIX_GPU_SUPPORT_HIP
  if (hip && MPIX_GPU_query_support(MPIX_GPU_SUPPORT_HIP, &supported) == MPI_SUCCESS)
    return supported != 0;
#endif
  return on.backend() == backend::cpu;
}

}  // namespace bkma::mpi

namespace bkma::detail {

inline bool is_direct(const queue& on, mpi::route way) {
  return way == mpi::route::automatic ? mpi::reaches_memory_of(on) : way == mpi::route::direct;
}

/// MPI counts in `int`.
inline constexpr index largest_message_bytes = INT_MAX;

}  // namespace bkma::detail

namespace bkma::mpi {

/// Gives every rank the whole of `all`. The array has an equal part for each rank, of under 2 GiB,
/// and rank r has filled part r. Collective.
template <class T>
void all_gather(MPI_Comm communicator, const queue& on, array<T>& all,
                route way = route::automatic) {
  const int ranks = place_in(communicator).ranks;
  const index bytes = all.size() / ranks * index{sizeof(T)};
  if (all.size() % ranks != 0 || bytes > detail::largest_message_bytes) {
    detail::refuse("all_gather needs an equal part under 2 GiB for each of ", ranks,
                   " ranks, but the array has shape ", to_string(all.shape()));
  }
  const auto gather = [&](T* parts) {
    detail::check_mpi(MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, parts, static_cast<int>(bytes),
                                    MPI_BYTE, communicator));
  };
  on.wait();
  if (detail::is_direct(on, way)) return gather(all.data());
  std::vector<T> on_host = all.to_vector();
  gather(on_host.data());
  all.copy_from(on_host);
}

}  // namespace bkma::mpi
