// What surrounds a run of a plan, whether the plan is new or kept.
#pragma once

#include "devices.hpp"

#include <bkma/pattern/plan.hpp>

#include <functional>

namespace bkma::python {

/// A plan, and the bytes of its traced operators, which hold the numbers that each call sets.
struct plan_with_numbers {
  plan work;
  std::vector<std::span<std::byte>> numbers;
};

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

/// Where a call runs. `foreign` has the streams of arrays from other frameworks than the one that
/// `stream` belongs to.
struct call_site {
  device_number device;
  std::uintptr_t stream;
  std::vector<std::uintptr_t> foreign;
};

/// Makes a plan and runs it, without the GIL. The host waits for foreign streams first, and then
/// for the work. Returns the plan if it may be kept for a later call.
std::optional<plan_with_numbers> plan_and_run(
    const std::function<plan_with_numbers(const queue&)>& make, const call_site& site,
    progress& reached);

/// Sets the Python exception that stands for the error.
void set_python_error(const error& failure);

}  // namespace bkma::python
