// Queues on HIP streams. This header needs the HIP runtime, but not hipcc.
#pragma once

#include <bkma/backend/hip/runtime.hpp>
#include <bkma/backend/queue.hpp>

namespace bkma {

/// A queue that puts its work on your HIP stream. The stream belongs to the GPU `device_index`, and
/// must outlive the queue and its plans. A file that hipcc does not compile must include
/// `<bkma/backend/hip/queue.hpp>`.
inline queue hip_queue(hipStream_t stream, int device_index = 0) {
  using device = detail::cuda::stream_device<detail::hip::runtime>;
  return queue(std::make_shared<device>(device_index, stream));
}

/// A queue on your stream and on the GPU of `like`, which takes almost no time to make. The two
/// queues share their spare scratch memory, and either may report a broken reach that happened on
/// the other.
inline queue hip_queue(hipStream_t stream, const queue& like) {
  using runtime = detail::hip::runtime;
  return queue(std::make_shared<detail::cuda::stream_device<runtime>>(
      detail::cuda::stream_device_of<runtime>(detail::device_of(like)), stream));
}

/// The stream of a HIP queue, on which you can order work of your own.
inline hipStream_t hip_stream(const queue& on) {
  return detail::cuda::stream_device_of<detail::hip::runtime>(detail::device_of(on)).stream();
}

}  // namespace bkma
