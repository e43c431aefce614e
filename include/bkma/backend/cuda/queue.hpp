// Queues on CUDA streams. This header needs the CUDA runtime, but not nvcc.
#pragma once

#include <bkma/backend/cuda/device.hpp>
#include <bkma/backend/queue.hpp>

namespace bkma {

/// Orders work on the caller's stream, which belongs to `device_index` and must outlive the queue
/// and its plans.
inline queue cuda_queue(cudaStream_t stream, int device_index = 0) {
  return queue(std::make_shared<detail::cuda::stream_device>(device_index, stream));
}

inline cudaStream_t cuda_stream(const queue& on) {
  if (on.backend() != backend::cuda)
    detail::refuse("a queue on ", on.name(), " has no CUDA stream");
  return static_cast<const detail::cuda::stream_device&>(detail::device_of(on)).stream();
}

}  // namespace bkma
