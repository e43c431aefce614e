#include "running.hpp"

#include "interpreter.hpp"
#include "plan_cache.hpp"

namespace bkma::python {

signal_watch::signal_watch(const queue& on) : signals_(signal_handler_raised) {
  if (on.backend() != backend::cpu) return;
  host_ = &static_cast<detail::cpu::host_device&>(detail::device_of(on));
  host_->watch(&signals_);
}

signal_watch::~signal_watch() {
  if (host_ != nullptr) host_->watch(nullptr);
}

void report_earlier_calls(const queue& on) {
  try {
    detail::device_of(on).report_broken_reach();
  } catch (const error& earlier) {
    detail::fail(earlier.kind(), "this call did not run, because in an earlier one ",
                 earlier.what());
  }
}

std::optional<plan_with_numbers> plan_and_run(
    const std::function<plan_with_numbers(const queue&)>& make, const call_site& site,
    progress& reached) {
  try {
    const without_gil released;
    const queue on = queue_on(site.device, site.stream);
    const signal_watch signals(on);
    for (const std::uintptr_t other : site.foreign) {
      if (other != site.stream) detail::device_of(queue_on(site.device, other)).synchronize();
    }
    report_earlier_calls(on);
    plan_with_numbers planned = make(on);
    reached = progress::partly_written;
    planned.work.run();
    reached = progress::written;
    if (!site.foreign.empty()) {
      detail::device_of(on).synchronize();
      detail::device_of(on).report_broken_reach();
    } else if (may_keep(planned.work, site.device, site.stream)) {
      return planned;
    }
    return std::nullopt;
  } catch (const signal_watch::interrupted&) {
    throw nanobind::python_error();
  }
}

void set_python_error(const error& failure) {
  nanobind::object type = nanobind::borrow(PyExc_ValueError);
  if (failure.kind() == error_kind::out_of_memory) type = nanobind::borrow(PyExc_MemoryError);
  if (failure.kind() == error_kind::device) type = nanobind::borrow(PyExc_RuntimeError);
  if (failure.kind() == error_kind::zero_pivot)
    type = nanobind::module_::import_("numpy.linalg").attr("LinAlgError");
  PyErr_SetString(type.ptr(), failure.what());
}

}  // namespace bkma::python
