#include "running.hpp"

#include "interpreter.hpp"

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

void set_python_error(const error& failure) {
  nanobind::object type = nanobind::borrow(PyExc_ValueError);
  if (failure.kind() == error_kind::out_of_memory) type = nanobind::borrow(PyExc_MemoryError);
  if (failure.kind() == error_kind::device) type = nanobind::borrow(PyExc_RuntimeError);
  if (failure.kind() == error_kind::zero_pivot)
    type = nanobind::module_::import_("numpy.linalg").attr("LinAlgError");
  PyErr_SetString(type.ptr(), failure.what());
}

}  // namespace bkma::python
