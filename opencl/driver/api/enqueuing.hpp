#pragma once

#include "entry.hpp"

#include <driver/buffer.hpp>
#include <driver/queue.hpp>

namespace bkma::opencl {

/// The arguments that every `clEnqueue...` has, checked.
class enqueuing {
 public:
  enqueuing(cl_command_queue target, cl_uint count, const cl_event* waits, cl_event* made)
      : on(queue::from(target)), made_(made) {
    for (cl_event each : optional_array(waits, count, CL_INVALID_EVENT_WAIT_LIST)) {
      waits_.push_back(event::from(each, CL_INVALID_EVENT_WAIT_LIST));
      require(waits_.back()->owner == on->owner, CL_INVALID_CONTEXT);
    }
  }

  /// `forbidden` are the flags that deny the host this access.
  std::shared_ptr<buffer> buffer_from(cl_mem given, cl_mem_flags forbidden = 0) const {
    std::shared_ptr<buffer> found = buffer::from(given);
    require(found->owner == on->owner, CL_INVALID_CONTEXT);
    require((found->flags & forbidden) == 0, CL_INVALID_OPERATION);
    return found;
  }

  void add(command given, cl_bool blocking = CL_FALSE) {
    const auto progress = on->enqueue(std::move(given), std::move(waits_), made_ != nullptr);
    if (blocking != CL_FALSE) {
      on->wait_for(*progress);
      require(progress->status() == CL_COMPLETE, progress->status());
    }
    if (made_ != nullptr) *made_ = progress->publish();
  }

  const std::shared_ptr<queue> on;

 private:
  event_list waits_;
  cl_event* made_;
};

}  // namespace bkma::opencl
