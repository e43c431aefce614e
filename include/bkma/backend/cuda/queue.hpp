// Queues on CUDA streams. This header needs the CUDA runtime, but not nvcc.
#pragma once

#include <bkma/backend/cuda/runtime.hpp>
#include <bkma/backend/queue.hpp>

namespace bkma {

/// A queue that puts its work on your CUDA stream. The stream belongs to the GPU `device_index`,
/// and must outlive the queue and its plans. A file that nvcc does not compile must include
/// `<bkma/backend/cuda/queue.hpp>`.
inline queue cuda_queue(cudaStream_t stream, int device_index = 0) {
  using device = detail::cuda::stream_device<detail::cuda::runtime>;
  return queue(std::make_shared<device>(device_index, stream));
}

/// A queue on your stream and on the GPU of `like`, which takes almost no time to make. The two
/// queues share their spare scratch memory, and either may report a broken reach that happened on
/// the other.
inline queue cuda_queue(cudaStream_t stream, const queue& like) {
  using runtime = detail::cuda::runtime;
  return queue(std::make_shared<detail::cuda::stream_device<runtime>>(
      detail::cuda::stream_device_of<runtime>(detail::device_of(like)), stream));
}

/// The stream of a CUDA queue, on which you can order work of your own.
inline cudaStream_t cuda_stream(const queue& on) {
  return detail::cuda::stream_device_of<detail::cuda::runtime>(detail::device_of(on)).stream();
}

}  // namespace bkma
