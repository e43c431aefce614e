#include "progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>

namespace apps {
namespace {

std::string as_clock(double seconds) {
  const auto whole = std::lround(seconds);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

progress_bar::progress_bar(const char* unit, std::int64_t first_step, std::int64_t last_step)
    : unit_(unit),
      first_step_(first_step),
      last_step_(last_step),
      on_terminal_(isatty(STDERR_FILENO) != 0) {}

progress_bar::~progress_bar() {
  if (on_terminal_ && shown_at_ >= 0) std::fputc('\n', stderr);
}

void progress_bar::show(std::int64_t step) {
  const double elapsed = std::chrono::duration<double>(clock::now() - start_).count();
  if (shown_at_ >= 0 && step < last_step_ && elapsed - shown_at_ < (on_terminal_ ? 0.1 : 10))
    return;
  shown_at_ = elapsed;
  constexpr std::int64_t width = 30;
  const double left =
      elapsed * static_cast<double>(last_step_ - step) / static_cast<double>(step - first_step_);
  const std::string line = fmt::format(
      "{}[{:.<{}}] {} {} of {}, {} so far, {} left{}", on_terminal_ ? "\r" : "",
      std::string(static_cast<std::size_t>(width * step / last_step_), '#'), width, unit_, step,
      last_step_, as_clock(elapsed), as_clock(left), on_terminal_ ? " " : "\n");
  // Unlike fmt::print, this does not end a long run because its log cannot be written.
  std::fputs(line.c_str(), stderr);
}

}  // namespace apps
