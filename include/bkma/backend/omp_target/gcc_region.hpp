// A kernel's target region under GCC, for NVIDIA cards.
#pragma once

#include <bkma/backend/omp_target/region.hpp>
#include <bkma/core/error.hpp>

#include <dlfcn.h>

#ifndef __OPTIMIZE__
#error "GCC spreads simd loops over a GPU's lanes only when it optimises: add -O1 or more"
#endif

#ifndef BKMA_OMP_LANE_STACK
/// For OpenMP offload with GCC: the bytes of stack that each GPU thread has. If a kernel needs
/// more, define it larger, and give `-msoft-stack-reserve-local` the same number. See
/// docs/backends.md.
#define BKMA_OMP_LANE_STACK 1024
#endif

namespace bkma::detail::omp_target {

inline constexpr int least_team_threads = 32;

constexpr index most_teams(index /*units*/, index threads) {
  return tuning::omp_target::gcc_warps * 32 / threads;
}

/// A lane's stack lies in the driver's, which libgomp leaves at 1 KiB: too little for a kernel that
/// also calls the maths library. libgomp's context must be current, as it is after an allocation.
inline void make_room_for_stacks() {
  constexpr int stack_size_limit = 0;
  constexpr std::size_t for_registers = 1536;
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  if (driver == nullptr) return;
  const auto get = reinterpret_cast<int (*)(std::size_t*, int)>(dlsym(driver, "cuCtxGetLimit"));
  const auto set = reinterpret_cast<int (*)(int, std::size_t)>(dlsym(driver, "cuCtxSetLimit"));
  const std::size_t needed = BKMA_OMP_LANE_STACK + for_registers;
  std::size_t bytes = 0;
  const bool roomy =
      get(&bytes, stack_size_limit) == 0 && (bytes >= needed || set(stack_size_limit, needed) == 0);
  dlclose(driver);
  if (!roomy) fail(error_kind::device, "the driver refused ", needed, " bytes of stack a thread");
}

/// GCC 12 cannot place a variable on chip. All regions share this one: the linker cannot tell which
/// of them a launch will call, and would add up the sizes of several.
__attribute__((noinline, noclone)) inline std::uintptr_t on_chip_offset() {
  std::uintptr_t offset = 0;
  BKMA_DETAIL_PTX(".shared .align 128 .b8 bkma_on_chip[%1]; mov.u64 %0, bkma_on_chip;"
                  : "=r"(offset) : "n"(tuning::omp_target::on_chip_bytes));
  return offset;
}

/// Out of line, because GCC 12 crashes on this much code in a simd loop. Its frame then lies in a
/// lane's stack, whose size only a flag sets. Returns whether it fitted, and did nothing if not.
template <class Kernel>
__attribute__((flatten, noinline)) bool run_lane(const Kernel& kernel, const launch_sizes& sizes,
                                                 int team, int teams, int thread,
                                                 std::uintptr_t offset, const void* stack_end) {
  if (__builtin_frame_address(0) < stack_end) return false;
  // Without a local in memory there might be no frame to ask about.
  [[maybe_unused]] const volatile char in_memory = 0;
  // Converted here, so that the assembler can see which accesses are on chip.
  std::byte* on_chip = nullptr;
  BKMA_DETAIL_PTX("cvta.shared.u64 %0, %1;" : "=r"(on_chip) : "r"(offset));
  run_groups(kernel, sizes, team, teams, thread, on_chip);
  return true;
}

/// Under GCC an OpenMP thread is a warp, whose lanes only a simd loop reaches. With as many
/// iterations as lanes, the loop's body is one thread of the group.
template <class Kernel>
outcome run_region(const Kernel& given, const launch_sizes sizes) {
  // As bytes, because a kernel need not be of a type that OpenMP can map.
  alignas(Kernel) std::byte bytes[sizeof(Kernel)];
  __builtin_memcpy(bytes, &given, sizeof(Kernel));
  // GCC sizes the launch by these clauses only if they are plain variables.
  const int most = sizes.teams;
  const int warps = sizes.threads / 32;
  outcome result = ran;
#pragma omp target teams device(sizes.device) num_teams(1 : most) thread_limit(warps) \
    map(to : bytes, sizes) map(tofrom : result)
#pragma omp parallel num_threads(warps)
  if (omp_is_initial_device() || omp_get_num_threads() != warps) {
#pragma omp atomic write
    result = omp_is_initial_device() ? on_the_host : too_few_threads;
  } else if (BKMA_DETAIL_ON_NVIDIA) {
    const int team = omp_get_team_num();
    const int teams = omp_get_num_teams();
    const int first_thread = 32 * omp_get_thread_num();
    const std::uintptr_t offset = on_chip_offset();
#pragma omp simd
    for (int lane = 0; lane < 32; ++lane) {
      // This name exists only in a loop that GCC has spread over the lanes.
      const void* stack_end = nullptr;
      BKMA_DETAIL_PTX("cvta.local.u64 %0, %%simtstack_ar;" : "=r"(stack_end));
      if (!run_lane(*reinterpret_cast<const Kernel*>(bytes), sizes, team, teams,
                    first_thread + lane, offset, stack_end)) {
        result = too_little_stack;
      }
    }
  }
  return result;
}

}  // namespace bkma::detail::omp_target
