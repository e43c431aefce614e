// Queues on CUDA streams. This header needs the CUDA runtime, but not nvcc.
#pragma once

#include <bkma/backend/cuda/runtime.hpp>
#include <bkma/backend/queue.hpp>

namespace bkma {

/// Orders work on the caller's stream, which belongs to `device_index` and must outlive the queue
/// and its plans.
inline queue cuda_queue(cudaStream_t stream, int device_index = 0) {
  using device = detail::cuda::stream_device<detail::cuda::runtime>;
  return queue(std::make_shared<device>(device_index, stream));
}

/// The same on the device of `like`, at almost no cost. The two share their spare scratch, and
/// either may tell a thread of a reach that it broke on the other.
inline queue cuda_queue(cudaStream_t stream, const queue& like) {
  using runtime = detail::cuda::runtime;
  return queue(std::make_shared<detail::cuda::stream_device<runtime>>(
      detail::cuda::stream_device_of<runtime>(detail::device_of(like)), stream));
}

inline cudaStream_t cuda_stream(const queue& on) {
  return detail::cuda::stream_device_of<detail::cuda::runtime>(detail::device_of(on)).stream();
}

}  // namespace bkma
