// How the two libraries inside a watched program report: by adding lines to one file.
//
//   process PID                      a program reached its main function
//   exec PID NAME, failed PID        that process tries to become another program, and could not
//   spawned PID NAME                 a program was started as a new process
//   cuda, unhooked                   it loaded CUDA's driver; which will not load our library
//   unseen 0 WHAT                    it loaded a way to a GPU that cannot be observed
//   started, finished                CUPTI began to record, and gave up its last record
//   blind WHY                        records could not be had
//   kernel COUNT NS SMALL_NS NAME    SMALL_NS is the time in launches that are too small
//   transfer COUNT NS BYTES WAY
//   span FIRST_NS LAST_NS
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdint>
#include <string_view>

namespace bkma::cli::watch {

inline constexpr const char* log_variable = "BKMA_WATCH_LOG";
inline constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";
inline constexpr const char* injection_library = "libbkma-injection.so";

/// Starting a launch takes 2 to 10 µs, and any card has room for more blocks than this.
inline constexpr std::uint64_t small_launch_ns = 20'000;
inline constexpr std::int64_t small_launch_blocks = 8;

/// One write, so that the lines of different processes do not mix. No descriptor stays open for the
/// program to trip over.
inline void append_to_log(const char* path, std::string_view lines) {
  if (path == nullptr) return;
  const int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0) return;
  [[maybe_unused]] const auto written = write(file, lines.data(), lines.size());
  close(file);
}

}  // namespace bkma::cli::watch
