// The loader shows this library every other that a program loads (see rtld-audit(7)). That tells a
// program that used no GPU from one whose GPU cannot be observed.
#include "log.hpp"

#include <link.h>

#include <climits>
#include <cstdlib>
#include <cstring>

namespace {

struct sign {
  const char* library;
  const char* line;
};

constexpr sign signs[] = {{"/libcuda.so", "cuda\n"},
                          {"/libOpenCL.so", "unseen OpenCL\n"},
                          {"/libnvidia-opencl.so", "unseen OpenCL\n"},
                          {"/libamdhip64.so", "unseen HIP\n"},
                          {"/libhsa-runtime64.so", "unseen AMD's run time\n"},
                          {"/libze_loader.so", "unseen Level Zero\n"},
                          {"/libvulkan.so", "unseen Vulkan\n"},
                          {"/libGLX_", "unseen OpenGL\n"},
                          {"/libEGL_", "unseen OpenGL\n"}};

/// A copy, as a program may write over its environment.
char log_path[PATH_MAX];

}  // namespace

#pragma GCC visibility push(default)

extern "C" unsigned la_version(unsigned version) {
  // NOLINTNEXTLINE(concurrency-mt-unsafe): the program has not begun.
  if (const char* path = std::getenv(bkma::cli::watch::log_variable))
    std::strncpy(log_path, path, sizeof log_path - 1);
  bkma::cli::watch::append_to_log(log_path, "process\n");
  // Later versions differ only in calls that this does not ask for.
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" unsigned la_objopen(link_map* map, Lmid_t /*space*/, uintptr_t* /*cookie*/) {
  for (const sign& each : signs) {
    if (std::strstr(map->l_name, each.library) != nullptr)
      bkma::cli::watch::append_to_log(log_path, each.line);
  }
  return 0;
}

#pragma GCC visibility pop
