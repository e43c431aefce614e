// Locks and flushes that also work on clusters, whose file systems often lack them.
#pragma once

#include "failure.hpp"

#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <system_error>

namespace apps {

inline std::system_error last_error() { return {errno, std::generic_category()}; }

/// A write past `ulimit -f` then fails, as on a full disk, and does not kill the process. Children
/// inherit this.
inline void report_size_limit_as_error() { std::signal(SIGXFSZ, SIG_IGN); }

/// Locks an open file or folder until it is closed. False only if another process holds the lock.
/// Any other failure means that the file system has no locks, which is no reason to stop.
inline bool try_lock(int descriptor) {
  return flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

/// Waits until an open file or folder is on the disk, if its file system can do that. Throws
/// std::system_error if data was lost: a network file system may report a full disk only now.
inline void flush_to_disk(int descriptor) {
  // Linux's internal ENOTSUPP, which some file systems pass on. No header names it.
  constexpr int kernel_not_supported = 524;
  if (fsync(descriptor) == 0) return;
  for (const int unsupported : {EINVAL, ENOSYS, ENOTSUP, kernel_not_supported}) {
    if (errno == unsupported) return;
  }
  throw last_error();
}

/// Refuses an output that is this input, by whatever path or link. A device such as a terminal may
/// be both. An empty or missing path matches nothing.
inline void refuse_input_as_output(const std::filesystem::path& output,
                                   const std::filesystem::path& input) {
  std::error_code missing;
  if (is_regular_file(input, missing) && equivalent(output, input, missing)) {
    fail("writing {} would destroy the input {}; name another output", output.string(),
         input.string());
  }
}

/// Call it last in `main`. The error flag also tells of a write that failed earlier.
inline void finish_standard_output() {
  if (std::fflush(stdout) != 0)
    fail("cannot write to standard output: {}", last_error().code().message());
  if (std::ferror(stdout) != 0) fail("cannot write to standard output");
}

}  // namespace apps
