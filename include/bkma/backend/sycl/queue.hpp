// Queues on SYCL queues.
#pragma once

#include <bkma/backend/queue.hpp>
#include <bkma/backend/sycl/device.hpp>

namespace bkma {

/// A queue that gives its work to your SYCL queue, in order even if yours is out of order. Arrays
/// must be in that queue's unified shared memory (USM).
inline queue sycl_queue(const sycl::queue& callers) {
  return queue(detail::sycl_backend::checked("use the queue", [&] {
    return std::make_shared<detail::sycl_backend::queue_device>(callers);
  }));
}

/// The SYCL queue behind a queue, to which you can give work of your own.
inline sycl::queue sycl_queue_of(const queue& on) {
  return detail::sycl_backend::as_sycl(detail::device_of(on)).queue();
}

/// An event that completes when all the work given to the queue so far has.
inline sycl::event sycl_event(const queue& on) {
  return detail::sycl_backend::as_sycl(detail::device_of(on)).last_event();
}

/// Makes all later work on the queue wait for these events. The host does not wait.
inline void depend_on(const queue& on, const std::vector<sycl::event>& events) {
  auto& device = detail::sycl_backend::as_sycl(detail::device_of(on));
  if (!events.empty()) device.depend_on(events);
}

}  // namespace bkma
