// Lets a caller stop a long call on the CPU, as Python must after Ctrl-C.
#pragma once

#include <bkma/core/arithmetic.hpp>

#include <pthread.h>

#include <ctime>
#include <exception>

namespace bkma::detail::cpu {

/// Thrown by a call that was stopped. Its output is partly written.
struct interrupted : std::exception {};

/// One call's request to stop, which all its threads share.
class interruption {
 public:
  /// `wanted` says whether to stop. It is asked a few times a second, and only on this thread.
  explicit interruption(bool (*wanted)()) : wanted_(wanted) {}

  bool happened() const { return __atomic_load_n(&happened_, __ATOMIC_RELAXED); }

  /// Asks if that is due, and returns whether the call is to stop. Any thread may call this.
  bool poll() {
    if (on_callers_thread() && !happened() && seconds() >= next_question_) {
      __atomic_store_n(&happened_, wanted_(), __ATOMIC_RELAXED);
      next_question_ = seconds() + seconds_between_questions;
      was_asked_ = true;
    }
    return happened();
  }

  /// Keeps the caller's thread asking when it ends its share before the others. A short call does
  /// not wait here, as the sleep would show in its time.
  void poll_until_zero(const index& unfinished) {
    if (!on_callers_thread() || !was_asked_) return;
    const timespec nap{0, 200'000};
    while (__atomic_load_n(&unfinished, __ATOMIC_RELAXED) > 0 && !poll()) nanosleep(&nap, nullptr);
  }

 private:
  /// Python may take 5 ms to answer while another of its threads is busy.
  static constexpr double seconds_between_questions = 0.2;

  static double seconds() {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return static_cast<double>(now.tv_sec) + 1e-9 * static_cast<double>(now.tv_nsec);
  }

  bool on_callers_thread() const { return pthread_equal(pthread_self(), caller_) != 0; }

  bool (*wanted_)();
  pthread_t caller_ = pthread_self();
  double next_question_ = seconds() + seconds_between_questions;
  bool was_asked_ = false;
  bool happened_ = false;
};

/// One thread's view of an interruption. It counts work, so that loops can ask it often.
class lookout {
 public:
  /// Null is a call that cannot be stopped.
  explicit lookout(interruption* watched) : watched_(watched) {}

  /// Whether to give up, rather than do about this many more arithmetic operations.
  bool stops_before(index operations) {
    operations_left_ -= operations;
    return __builtin_expect(operations_left_ < 0, 0) && (stopped_ || look());
  }

 private:
  /// Some tens of microseconds of work, beside which reading the clock costs nothing.
  static constexpr index operations_between_looks = index{1} << 20;

  __attribute__((cold, noinline)) bool look() {
    stopped_ = watched_ != nullptr && watched_->poll();
    operations_left_ = stopped_ ? -1 : operations_between_looks;
    return stopped_;
  }

  interruption* watched_;
  index operations_left_ = operations_between_looks;
  bool stopped_ = false;
};

}  // namespace bkma::detail::cpu
