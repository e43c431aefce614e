// Queues on SYCL queues.
#pragma once

#include <bkma/backend/queue.hpp>
#include <bkma/backend/sycl/device.hpp>

namespace bkma {

/// Gives work to the caller's queue, in order even if that queue is not. Arrays are its USM.
inline queue sycl_queue(const sycl::queue& callers) {
  return queue(detail::sycl_backend::checked("use the queue", [&] {
    return std::make_shared<detail::sycl_backend::queue_device>(callers);
  }));
}

inline sycl::queue sycl_queue_of(const queue& on) {
  return detail::sycl_backend::as_sycl(detail::device_of(on)).queue();
}

/// Completes when the work given to the queue so far has.
inline sycl::event sycl_event(const queue& on) {
  return detail::sycl_backend::as_sycl(detail::device_of(on)).last_event();
}

/// Work given to the queue from now on waits for these events. The host does not.
inline void depend_on(const queue& on, const std::vector<sycl::event>& events) {
  auto& device = detail::sycl_backend::as_sycl(detail::device_of(on));
  if (!events.empty()) device.depend_on(events);
}

}  // namespace bkma
