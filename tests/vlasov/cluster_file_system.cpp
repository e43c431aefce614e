// Preloaded into a program, this stands in for a cluster's file system. Locks and flushes fail with
// the error numbers in FLOCK_ERROR and FSYNC_ERROR, and the disk has no size.
#include <sys/statvfs.h>

#include <cerrno>
#include <cstdlib>

namespace {

int fail_with(const char* variable) {
  const char* number = std::getenv(variable);
  if (number == nullptr) return 0;
  errno = std::atoi(number);
  return -1;
}

}  // namespace

extern "C" {

int flock(int /*file*/, int /*operation*/) { return fail_with("FLOCK_ERROR"); }
int fsync(int /*file*/) { return fail_with("FSYNC_ERROR"); }

int statvfs(const char* /*path*/, struct statvfs* facts) noexcept {
  *facts = {};
  facts->f_frsize = 512;
  return 0;
}
}
