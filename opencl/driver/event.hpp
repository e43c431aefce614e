#pragma once

#include "context.hpp"

#include <atomic>
#include <map>

namespace bkma::opencl {

class event : public object<event, _cl_event, CL_INVALID_EVENT> {
 public:
  /// A user event has no queue.
  event(std::shared_ptr<context> within, std::shared_ptr<queue> queued_on, cl_command_type of)
      : owner(std::move(within)),
        on(std::move(queued_on)),
        type(of),
        status_(on ? CL_QUEUED : CL_SUBMITTED) {}

  /// As last seen: only its queue asks the card.
  cl_int status() const { return status_; }
  /// Complete, or failed.
  bool over() const { return status_ <= CL_COMPLETE; }
  /// Whether only the host can move it on. CUDA cannot wait for such an event.
  bool held() const { return on ? status_ == CL_QUEUED : !over(); }

  /// False if it was over already.
  bool set_status(cl_int reached);
  void wait_while_held() const;

  void add_callback(cl_int trigger, std::function<void(cl_int)> call);

  const std::shared_ptr<context> owner;
  const std::shared_ptr<queue> on;
  const cl_command_type type;

  // The queue writes these before the status that makes them meaningful.
  std::uint64_t sequence = 0;
  device::lent_event started;
  device::lent_event ended;
  struct {
    cl_ulong queued, submitted, started, ended;
  } times{};

 private:
  void post_due_callbacks();

  std::atomic<cl_int> status_;
  std::mutex mutex_;
  /// By the status that they wait for. The earliest stage has the highest number.
  std::multimap<cl_int, std::function<void(cl_int)>, std::greater<>> callbacks_;
};

using event_list = std::vector<std::shared_ptr<event>>;

}  // namespace bkma::opencl
