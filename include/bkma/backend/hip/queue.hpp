// Queues on HIP streams. This header needs the HIP runtime, but not hipcc.
#pragma once

#include <bkma/backend/hip/runtime.hpp>
#include <bkma/backend/queue.hpp>

namespace bkma {

/// As `cuda_queue`.
inline queue hip_queue(hipStream_t stream, int device_index = 0) {
  using device = detail::cuda::stream_device<detail::hip::runtime>;
  return queue(std::make_shared<device>(device_index, stream));
}

inline queue hip_queue(hipStream_t stream, const queue& like) {
  using runtime = detail::hip::runtime;
  return queue(std::make_shared<detail::cuda::stream_device<runtime>>(
      detail::cuda::stream_device_of<runtime>(detail::device_of(like)), stream));
}

inline hipStream_t hip_stream(const queue& on) {
  return detail::cuda::stream_device_of<detail::hip::runtime>(detail::device_of(on)).stream();
}

}  // namespace bkma
