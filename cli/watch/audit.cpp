// The loader shows this library every other that a program loads, and lets it stand in for the
// calls that start programs (see rtld-audit(7)). That tells a program that used no GPU from one
// whose GPU cannot be observed.
#include "log.hpp"

#include <link.h>

#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace bkma::cli::watch {
namespace {

struct unseen_library {
  const char* file;
  const char* title;
};

constexpr unseen_library unseen[] = {{"/libOpenCL.so", "OpenCL"},
                                     {"/libnvidia-opencl.so", "OpenCL"},
                                     {"/libamdhip64.so", "HIP"},
                                     {"/libhsa-runtime64.so", "AMD's run time"},
                                     {"/libze_loader.so", "Level Zero"},
                                     {"/libvulkan.so", "Vulkan"},
                                     {"/libGLX_", "OpenGL"},
                                     {"/libEGL_", "OpenGL"}};

// Noted at the start, as a program may write over its environment.
char log_path[PATH_MAX];
bool cuda_is_hooked = false;
bool opencl_is_cuda = false;

void note(const char* kind, pid_t process = 0, const char* words = "") {
  char line[320];
  const int size = std::snprintf(line, sizeof line, "%s %d %.255s\n", kind, process, words);
  append_to_log(log_path, {line, static_cast<std::size_t>(size)});
}

/// `Which` gives each function its own `real`. Those with fewer arguments ignore the last.
template <int Which>
struct exec_call {
  static inline int (*real)(const char*, void*, void*) = nullptr;
  static int noted(const char* program, void* arguments, void* environment) {
    note("exec", getpid(), program);
    const int result = real(program, arguments, environment);
    note("failed", getpid());
    return result;
  }
};

template <int Which>
struct spawn_call {
  static inline int (*real)(pid_t*, const char*, void*, void*, void*, void*) = nullptr;
  static int noted(pid_t* callers, const char* program, void* files, void* attributes,
                   void* arguments, void* environment) {
    pid_t own = 0;
    pid_t* child = callers == nullptr ? &own : callers;
    const int failure = real(child, program, files, attributes, arguments, environment);
    if (failure == 0) note("spawned", *child, program);
    return failure;
  }
};

template <class Call>
uintptr_t stand_in(uintptr_t address) {
  Call::real =
      reinterpret_cast<decltype(Call::real)>(address);  // NOLINT(performance-no-int-to-ptr)
  return reinterpret_cast<uintptr_t>(&Call::noted);
}

}  // namespace

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,concurrency-mt-unsafe)

extern "C" unsigned la_version(unsigned version) {
  if (const char* path = std::getenv(log_variable))
    std::strncpy(log_path, path, sizeof log_path - 1);
  const char* injection = std::getenv(injection_variable);
  cuda_is_hooked = injection != nullptr && std::strstr(injection, injection_library) != nullptr;
  // As `bkma-opencl run` sets it, which leaves the loader no other platform.
  const char* vendors = std::getenv("OCL_ICD_VENDORS");
  opencl_is_cuda = vendors != nullptr && std::string_view(vendors).ends_with("/libbkma-opencl.so");
  return version < LAV_CURRENT ? version : LAV_CURRENT;
}

extern "C" void la_preinit(uintptr_t* /*cookie*/) { note("process", getpid()); }

extern "C" unsigned la_objopen(link_map* map, Lmid_t space, uintptr_t* /*cookie*/) {
  const auto is = [map](const char* file) { return std::strstr(map->l_name, file) != nullptr; };
  if (is("/libcuda.so")) note(cuda_is_hooked ? "cuda" : "unhooked");
  for (const unseen_library& each : unseen) {
    if (is(each.file) && !(opencl_is_cuda && is("/libOpenCL.so"))) note("unseen", 0, each.title);
  }
  return space == LM_ID_BASE && is("/libc.so") ? LA_FLG_BINDTO : LA_FLG_BINDFROM;
}

extern "C" uintptr_t la_symbind64(Elf64_Sym* symbol, unsigned /*index*/, uintptr_t* /*user*/,
                                  uintptr_t* /*owner*/, unsigned* /*flags*/, const char* name) {
  const std::string_view function = name;
  if (function == "execv") return stand_in<exec_call<0>>(symbol->st_value);
  if (function == "execve") return stand_in<exec_call<1>>(symbol->st_value);
  if (function == "execvp") return stand_in<exec_call<2>>(symbol->st_value);
  if (function == "execvpe") return stand_in<exec_call<3>>(symbol->st_value);
  if (function == "posix_spawn") return stand_in<spawn_call<0>>(symbol->st_value);
  if (function == "posix_spawnp") return stand_in<spawn_call<1>>(symbol->st_value);
  return symbol->st_value;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name,concurrency-mt-unsafe)
#pragma GCC visibility pop

}  // namespace bkma::cli::watch
