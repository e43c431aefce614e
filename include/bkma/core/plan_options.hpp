#pragma once

#include <bkma/core/arithmetic.hpp>

namespace bkma {

/// How lines get from memory to the operator and back.
enum class schedule : std::uint8_t {
  /// The planner chooses.
  automatic,
  /// Whole lines are copied to shared memory, or to a CPU's cache, and are worked on there.
  tiled,
  /// Lines pass through that memory a chunk at a time. This needs a sweep, or a map with a `reach`.
  streamed,
  /// Lines or scratch go through reused buffers in device memory, which is slower. It is not for
  /// sweeps.
  spilled,
};

/// The schedule's name, such as "tiled".
constexpr const char* to_string(schedule which) {
  switch (which) {
    case schedule::tiled: return "tiled";
    case schedule::streamed: return "streamed";
    case schedule::spilled: return "spilled";
    default: return "automatic";
  }
}

/// Choices for `make_plan` and `preview`. None of them needs setting, and all but `scratch_budget`
/// are meant for tests and experiments.
///
/// The sizes describe a tile: the lines, or parts of lines, that one thread block or one CPU thread
/// holds at a time. A size of 0 is left to the planner. It cuts other sizes down to what the array
/// has, and refuses those that the device cannot run.
struct plan_options {
  /// The most bytes of device memory that the plan may take beside the arrays. By default there is
  /// no limit.
  index scratch_budget = detail::largest_index;
  /// Forces a schedule, in place of the planner's choice.
  bkma::schedule schedule = bkma::schedule::automatic;
  /// The lines in a tile that lie side by side in memory.
  index columns = 0;
  /// The sets of `columns` lines in a tile. A CPU takes more than one only if they are a few lines
  /// each.
  index slabs = 0;
  /// The threads that share a line, on a GPU.
  index lanes = 0;
  /// The points of each line that a streamed tile holds.
  index chunk = 0;
  /// The chunks that are in shared memory or on their way there at once, on a GPU: 2 to 4.
  index stages = 0;
  /// The parts of a line that run in parallel.
  index segments = 0;
};

}  // namespace bkma
