#pragma once

#include <chrono>
#include <cstdint>

namespace apps {

/// On standard error: a bar that moves on a terminal, and elsewhere a line now and then.
class progress_bar {
 public:
  /// `unit` names a step.
  progress_bar(const char* unit, std::int64_t first_step, std::int64_t last_step);
  progress_bar(const progress_bar&) = delete;
  progress_bar& operator=(const progress_bar&) = delete;
  ~progress_bar();

  void show(std::int64_t step);

 private:
  using clock = std::chrono::steady_clock;

  const char* unit_;
  std::int64_t first_step_;
  std::int64_t last_step_;
  bool on_terminal_;
  clock::time_point start_ = clock::now();
  /// Seconds after the start. Negative until it has been shown.
  double shown_at_ = -1;
};

}  // namespace apps
