#include "event.hpp"

namespace bkma::opencl {

bool event::set_status(cl_int reached) {
  const std::scoped_lock lock(mutex_);
  if (over()) return false;
  status_ = reached;
  status_.notify_all();
  return true;
}

void event::wait_while_held() const { status_.wait(on ? CL_QUEUED : CL_SUBMITTED); }

void event::add_callback(cl_int trigger, std::function<void(cl_int)> call) {
  const std::scoped_lock lock(mutex_);
  callbacks_.push_back({trigger, std::move(call)});
}

void event::run_due_callbacks() {
  std::unique_lock lock(mutex_);
  // The earliest stage has the highest number.
  while (!callbacks_.empty()) {
    const auto next = std::ranges::max_element(callbacks_, {}, &callback::trigger);
    if (status_ > next->trigger) return;
    const callback due = std::move(*next);
    callbacks_.erase(next);
    lock.unlock();
    due.call(status_ < 0 ? status() : due.trigger);
    lock.lock();
  }
}

}  // namespace bkma::opencl
