// What surrounds a run of a plan, whether the plan is new or kept.
#pragma once

#include <bkma/backend/queue.hpp>

namespace bkma::python {

/// How far a call has got with its output. On a GPU, work that is queued counts as done.
enum class progress : std::uint8_t { untouched, partly_written, written };

/// While this lives, a long run on a CPU queue runs Python's signal handlers. If one raises, the
/// run throws `interrupted`, and the handler's exception stays set.
class signal_watch {
 public:
  using interrupted = detail::cpu::interrupted;

  explicit signal_watch(const queue& on);
  signal_watch(const signal_watch&) = delete;
  signal_watch& operator=(const signal_watch&) = delete;
  ~signal_watch();

 private:
  detail::cpu::interruption signals_;
  /// Null for a card.
  detail::cpu::host_device* host_ = nullptr;
};

/// Nobody waits on our queue, so a later call is where a broken promise comes to light.
void report_earlier_calls(const queue& on);

/// Sets the Python exception that stands for the error.
void set_python_error(const error& failure);

}  // namespace bkma::python
