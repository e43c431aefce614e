// All that the run time knows of a list of steps: numbers, the operators' bytes, and an entry point
// for each kind of kernel. The C++ templates fill these in pattern/compile.hpp.
#pragma once

#include <bkma/backend/device.hpp>
#include <bkma/kernel/cpu/task.hpp>
#include <bkma/kernel/gpu/arguments.hpp>
#include <bkma/kernel/team_work.hpp>
#include <bkma/runtime/object_store.hpp>
#include <bkma/runtime/occupancy.hpp>
#include <bkma/runtime/planner/request.hpp>

#include <optional>
#include <span>

namespace bkma::detail {

struct kernel_set;
struct trip;
class pass;

/// One step, checked and bound to its arrays.
struct bound_step {
  /// An address that the step's bytes hold, and the argument that it points into.
  struct address {
    index offset;
    int argument;
  };

  /// Tells the type of the bytes from all others.
  const void* type = nullptr;
  const std::byte* bytes = nullptr;
  index size = 0;
  step_needs needs;
  plain_list<address> addresses;
  /// Runs this step alone on lines that are stored in the working type.
  const kernel_set* kernels = nullptr;
};

/// What one place in a kernel is filled with. `bytes` is null if the place stays empty.
struct place_filling {
  const void* bytes = nullptr;
  std::size_t size = 0;
  /// Which of the place's candidates that is.
  int candidate = 0;
};

/// The most steps that one kernel runs. More are planned one by one.
inline constexpr std::size_t most_places = 64;

/// The types of step that one place in a kernel can take.
struct kernel_place {
  /// The number of a candidate, or -1.
  int find(const void* type) const {
    for (std::size_t k = 0; k < candidates.size(); ++k) {
      if (candidates[k] == type) return static_cast<int>(k);
    }
    return -1;
  }

  std::span<const void* const> candidates;
};

enum class gpu_kernel : std::uint8_t {
  tiled,
  save_halos,
  streamed_steps,
  clear,
  spoil,
  fill_slots,
  spilled_map,
  streamed_sweep,
  serial_sweep,
  enter_segments,
  teams,
  slotted_teams,
  load_working_copy,
  store_working_copy,
  count
};

/// `load` does once whatever may block, so that a launch never does.
enum class action : std::uint8_t { load, launch, inspect };

struct kernel_use {
  action what;
  device& on;
  index threads;
  index first_group = 0;
  index groups = 0;
  index on_chip_bytes = 0;
  /// What `inspect` finds. It stays empty where the back end cannot ask.
  std::optional<kernel_facts> facts = std::nullopt;
};

/// Null if the set lacks that kernel.
using gpu_entry = void (*)(kernel_use&, const gpu::kernel_arguments&, const place_filling*);

namespace cpu {

/// One thread's run of tasks.
struct share_of_tasks {
  void (*run)(const void* context, index thread, index first, index last);
  const void* context;
};

struct entries : kernel_entries {
  /// False if the set has no kernels for the CPU.
  bool exist = false;
  /// Null unless the set's sweeps fade, so that other programs hold no such pass.
  const pass* (*plan_fading)(const trip&, const request&, object_store&) = nullptr;
  /// Null if the set's file was compiled without threads.
  void (*share)(index threads, index tasks, const share_of_tasks&, interruption*) = nullptr;
};

}  // namespace cpu

struct kernel_set {
  bool serves(backend kind) const { return kind == backend::cpu ? cpu.exist : kind == gpu_backend; }

  /// These tell the element types from all others.
  const void* working_type = nullptr;
  const void* input_type = nullptr;
  /// One for each step that the tiled kernel runs.
  std::span<const kernel_place> places;
  /// The steps can run together on chunks that overlap.
  bool overlaps = false;
  /// The teams that its for_each operators can run on.
  team_kind suits = team_kind::any;
  cpu::entries cpu;
  backend gpu_backend = backend::cpu;
  gpu_entry gpu[static_cast<int>(gpu_kernel::count)] = {};
  /// Here so that a program with no GPU kernels holds no GPU planner. Null in such a set.
  const pass* (*plan_gpu_pass)(const trip&, const request&, object_store&) = nullptr;
};

inline constexpr kernel_set no_kernels;

}  // namespace bkma::detail
