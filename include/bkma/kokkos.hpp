// Queues on Kokkos's execution spaces. A Kokkos::View needs no header: it is an array as it is.
#pragma once

#include <Kokkos_Core.hpp>
#include <bkma/bkma.hpp>

namespace bkma {
inline namespace BKMA_DETAIL_ABI {

/// A queue on a Kokkos execution space, as in
/// `bkma::kokkos_queue(Kokkos::DefaultExecutionSpace())`. Include `<bkma/kokkos.hpp>`.
///
/// bkma's work and the space's own then run in the order in which they were given, with no fence
/// between them. The space must outlive the queue and its plans. A `Kokkos::View` can be given
/// wherever bkma asks for an array.
template <class Space>
queue kokkos_queue(const Space& space) {
#if defined(BKMA_DETAIL_CUDA)
  if constexpr (requires { space.cuda_stream(); })
    return cuda_queue(space.cuda_stream(), space.cuda_device());
#elif defined(BKMA_DETAIL_HIP)
  if constexpr (requires { space.hip_stream(); })
    return hip_queue(space.hip_stream(), space.hip_device());
#elif defined(BKMA_DETAIL_SYCL)
  if constexpr (requires { space.sycl_queue(); }) return sycl_queue(space.sycl_queue());
#endif
  // These finish their work before they return, as a CPU queue does.
  const std::string name = Space::name();
  if (name != "Serial" && name != "OpenMP" && name != "Threads")
    detail::refuse("bkma has no queue for Kokkos::", name, " in a file that this compiler builds");
  return queue(detail::concat("cpu:", space.concurrency()));
}

}  // namespace BKMA_DETAIL_ABI
}  // namespace bkma
