// Working without the GIL, while Python may get a signal or come to its end.
#pragma once

#include <nanobind/nanobind.h>

#include <span>

namespace bkma::python {

/// Releases the GIL while it lives. If Python ends meanwhile, the destructor never returns.
class without_gil {
 public:
  without_gil();
  without_gil(const without_gil&) = delete;
  without_gil& operator=(const without_gil&) = delete;
  ~without_gil();

 private:
  PyThreadState* state_;
};

/// Runs Python's signal handlers, from a thread without the GIL. If one raised, this returns true
/// and its exception stays set.
bool signal_handler_raised();

/// Calls a Python function. If Python ends meanwhile, this never returns.
nanobind::object call_python(nanobind::handle function, std::span<PyObject* const> arguments);
nanobind::object call_python(nanobind::handle function, nanobind::handle argument);

/// Counts this thread among those that `stop_other_threads` waits for.
void note_caller();

/// For Python's last moment: from now on, other threads stop for good at their next call. Waits a
/// short while for them to get there.
void stop_other_threads();

}  // namespace bkma::python
