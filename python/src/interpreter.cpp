#include "interpreter.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

namespace bkma::python {
namespace {

/// Threads that have used the package, and have neither ended nor stopped.
std::atomic<int> callers = 0;
std::atomic<bool> python_is_ending = false;
thread_local bool ends_python = false;

[[noreturn]] void sleep_for_good() {
  --callers;
  for (;;) pause();
}

void stop_if_python_is_ending() {
  if (python_is_ending && !ends_python) sleep_for_good();
}

}  // namespace

without_gil::without_gil() {
  note_caller();
  state_ = PyEval_SaveThread();
  stop_if_python_is_ending();
}

without_gil::~without_gil() {
  stop_if_python_is_ending();
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // Before 3.14, an ending Python unwinds the stack of a thread that asks for the GIL. That would
    // abort the process at the first C++ frame that may not throw.
    sleep_for_good();
  }
}

bool signal_handler_raised() {
  // Handlers run only on the main thread.
  if (syscall(SYS_gettid) != getpid()) return false;
  const PyGILState_STATE before = PyGILState_Ensure();
  const bool raised = PyErr_CheckSignals() != 0;
  PyGILState_Release(before);
  return raised;
}

nanobind::object call_python(nanobind::handle function, std::span<PyObject* const> arguments) {
  PyObject* result = nullptr;
  try {
    result = PyObject_Vectorcall(function.ptr(), arguments.data(), arguments.size(), nullptr);
  } catch (...) {
    // The function gave up the GIL and asked for it again, as in the destructor of `without_gil`.
    sleep_for_good();
  }
  if (result == nullptr) throw nanobind::python_error();
  return nanobind::steal(result);
}

nanobind::object call_python(nanobind::handle function, nanobind::handle argument) {
  PyObject* const only[] = {argument.ptr()};
  return call_python(function, only);
}

void note_caller() {
  struct counted {
    counted() { ++callers; }
    counted(const counted&) = delete;
    counted& operator=(const counted&) = delete;
    ~counted() { --callers; }
  };
  static thread_local const counted this_thread;
}

void stop_other_threads() {
  ends_python = true;
  python_is_ending = true;
  const without_gil released;
  // A thread that takes longer is idle, or deep in a kernel. It is safe in both places.
  constexpr int most_milliseconds = 250;
  for (int waited = 0; callers > 1 && waited < most_milliseconds; ++waited) usleep(1000);
}

}  // namespace bkma::python
