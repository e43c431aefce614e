#pragma once

#include <bkma/backend/device_name.hpp>
#include <bkma/backend/omp_target/device.hpp>

#ifdef __clang__
#include <bkma/backend/omp_target/clang_region.hpp>
#else
#include <bkma/backend/omp_target/gcc_region.hpp>
#endif

namespace bkma::detail::omp_target {

/// OpenMP has no queries, so a first kernel reports what it finds.
struct probe_kernel {
  struct facts {
    int subgroup_size;
    int units;
  };

  BKMA_DETAIL_GPU void operator()(const group& mine) const {
    int units = 1;
#if BKMA_DETAIL_PTX_ARCH > 0
    BKMA_DETAIL_PTX("mov.u32 %0, %%nsmid;" : "=r"(units));
#elif defined(BKMA_DETAIL_DEVICE_PASS)
    units = tuning::omp_target::usual_units;
#endif
    if (mine.thread() == 0) *found = {mine.subgroup_size(), units};
  }

  facts* found;
};

inline void check_outcome(outcome result, int number) {
  if (result == on_the_host) {
    fail(error_kind::device, "a target region for OpenMP device ", number,
         " ran on the host; compile for this card (-foffload, --offload-arch), and check ",
         "OMP_TARGET_OFFLOAD");
  }
  if (result == too_few_threads) {
    fail(error_kind::device, "OpenMP device ", number, " gave a team too few threads; unset ",
         "OMP_THREAD_LIMIT and OMP_TEAMS_THREAD_LIMIT");
  }
  if (result == too_little_stack) {
    fail(error_kind::device, "a kernel needs more stack than GCC gave each lane; raise ",
         "BKMA_OMP_LANE_STACK, and -msoft-stack-reserve-local with it if you do not use CMake");
  }
}

template <class Probe = probe_kernel>
device_limits probe_limits(int number) {
  namespace tuned = tuning::omp_target;
  device_limits limits{.gpu = true,
                       .memory_bytes = tuned::unreported_memory_bytes,
                       .threads_per_unit = tuning::gpu::usual_threads_per_unit,
                       .groups_per_unit = tuned::groups_per_unit,
                       .groups_per_launch = largest_index / 2,
                       .registers_per_unit = tuning::gpu::usual_registers_per_unit,
                       .on_chip_bytes_per_group = tuned::on_chip_bytes,
                       .on_chip_bytes_per_unit = tuned::groups_per_unit * tuned::on_chip_bytes};
  offload_device bare(number, limits);
  typename Probe::facts found{};
  const std::shared_ptr<void> memory = bare.allocate(sizeof found);
  const Probe probe{static_cast<typename Probe::facts*>(memory.get())};
  if (number != omp_get_initial_device()) make_room_for_stacks();
  int threads = tuning::gpu::safe_threads_per_group;
  outcome result = run_region(probe, {number, 1, threads, 0, 1});
  while (result == too_few_threads && threads > least_team_threads) {
    threads /= 2;
    result = run_region(probe, {number, 1, threads, 0, 1});
  }
  check_outcome(result, number);
  bare.copy(&found, memory.get(), sizeof found, transfer::to_host);
  limits.units = found.units;
  limits.subgroup_size = found.subgroup_size;
  limits.threads_per_group = threads;
  return limits;
}

struct launcher {
  static constexpr backend kind = backend::omp;

  static bool has_gpu() { return omp_get_num_devices() > 0; }

  template <class Probe = probe_kernel>
  static std::shared_ptr<device> open(const device_name& name) {
    const int number =
        name.number(has_gpu() && !name.process ? omp_get_default_device()
                                               : name.in_turn(omp_get_num_devices()));
    if (!has_gpu()) {
      fail(error_kind::device, "no OpenMP offload device is available; check that the GPU's ",
           "driver and the run time's plugin (libgomp-plugin-nvptx1 for GCC) are installed, and ",
           "that clang 19 or 20 built the program with CUDA 12 and not 13; or use the CPU");
    }
    check_device_number("OpenMP", number, omp_get_num_devices());
    return std::make_shared<offload_device>(number, probe_limits<Probe>(number));
  }

  template <class Probe = probe_kernel>
  static std::shared_ptr<device> open_gpu(std::optional<int> process) {
    return open<Probe>(device_name("omp", process));
  }

  /// An empty launch finds, before any pass has written, whether this kernel fits its stack. That
  /// was settled when it was compiled, so once is enough.
  template <class Kernel>
  static void load(device& on, const Kernel& kernel) {
    [[maybe_unused]] static const bool fits = [&] {
      const int number = static_cast<offload_device&>(on).number();
      check_outcome(run_region(kernel, {number, 1, least_team_threads, 0, 0}), number);
      return true;
    }();
  }

  template <class Kernel>
  static void launch(device& on, const Kernel& kernel, index first_group, index groups,
                     index threads, index /*on_chip_bytes*/) {
    const int number = static_cast<offload_device&>(on).number();
    const index teams = lesser(groups, most_teams(on.limits().units, threads));
    check_outcome(run_region(kernel, {number, static_cast<int>(teams), static_cast<int>(threads),
                                      first_group, groups}),
                  number);
  }
};

}  // namespace bkma::detail::omp_target
