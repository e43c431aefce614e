#include "event.hpp"

#include "watcher.hpp"

namespace bkma::opencl {

bool event::set_status(cl_int reached) {
  const std::scoped_lock lock(mutex_);
  if (over()) return false;
  status_ = reached;
  status_.notify_all();
  post_due_callbacks();
  return true;
}

void event::wait_while_held() const { status_.wait(on ? CL_QUEUED : CL_SUBMITTED); }

void event::add_callback(cl_int trigger, std::function<void(cl_int)> call) {
  const std::scoped_lock lock(mutex_);
  callbacks_.emplace(trigger, std::move(call));
  post_due_callbacks();
}

void event::post_due_callbacks() {
  while (!callbacks_.empty() && callbacks_.begin()->first >= status_) {
    auto due = callbacks_.extract(callbacks_.begin());
    call_back([alive = shared_from_this(), call = std::move(due.mapped()),
               reached = status_ < 0 ? status() : due.key()] { call(reached); });
  }
}

}  // namespace bkma::opencl
