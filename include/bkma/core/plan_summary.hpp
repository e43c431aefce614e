#pragma once

#include <bkma/core/dims.hpp>
#include <bkma/core/plan_options.hpp>

#include <string>

namespace bkma {

/// What the planner chose, from `plan::summary` or `preview`. `to_string` puts it in words.
/// `plan_options` says what a tile is.
struct plan_summary {
  /// How lines get from memory to the operator and back.
  bkma::schedule schedule = bkma::schedule::tiled;
  /// Why that schedule was chosen, as a clause to follow "because".
  std::string reason;
  /// The array as the planner sees it, with three axes: (slabs, length, columns). The columns are
  /// lines that lie side by side in memory, and a slab is one such set of lines.
  dims folded_shape = {};  // NOLINT(readability-redundant-member-init): quiets -Wextra.
  /// The lines in a tile that lie side by side in memory.
  index columns = 1;
  /// The sets of `columns` lines in a tile.
  index slabs = 1;
  /// The threads that share a line.
  index lanes = 1;
  /// The points of each line that a tile holds, or 0 if the work is on items and not lines.
  index chunk = 0;
  /// The chunks that are in shared memory or on their way there at once.
  index stages = 1;
  /// The parts of a line that run in parallel.
  index segments = 1;
  /// The device memory that the plan takes beside the arrays.
  index scratch_bytes = 0;
  /// The shared memory of each thread block. On a CPU, the buffers of each thread.
  index on_chip_bytes = 0;
  /// The thread blocks in all. On a CPU, the blocks of lines.
  index groups = 0;
  /// The threads of each thread block. On a CPU, the threads in all.
  index threads = 1;
  /// The thread blocks that a multiprocessor is sure to hold at once, or 0 on a CPU.
  index resident_groups = 0;
  /// The share of a multiprocessor's threads, or of the CPU's, that the plan keeps busy: 0 to 1.
  double occupancy = 0;
  /// The passes through memory that the steps take. If there are several, because the steps could
  /// not share one, the sizes above are those of the first.
  index passes = 1;
  /// How often the lines are read from memory and written back. A read alone counts as half.
  double round_trips = 1;
  // A std::string with a default value here would crash the nvcc of CUDA 12.
  /// Why there are so many round trips, as a clause to follow "because".
  const char* round_trips_reason = "each value is read once and written once";
};

/// The plan in words, one topic a line.
inline std::string to_string(const plan_summary& plan) {
  using detail::concat;
  const auto count = [](index n, const char* noun) {
    return concat(n, " ", noun, n == 1 ? "" : "s");
  };
  if (plan.groups == 0) return "Nothing to do: the array is empty.\n";
  const bool gpu = plan.resident_groups > 0;
  std::string text =
      concat("Schedule:  ", to_string(plan.schedule), ", because ", plan.reason, ".\n");
  text += concat("Tile:      ", count(plan.slabs * plan.columns, plan.chunk > 0 ? "line" : "item"));
  if (plan.chunk > 0) text += concat(" by ", count(plan.chunk, "point"));
  if (plan.stages > 1) text += concat(", ", plan.stages, " of them in flight");
  if (plan.segments > 1) text += concat("; each line is cut into ", plan.segments, " segments");
  text += concat(".\nScratch:   ", count(plan.scratch_bytes, "byte"), " of device memory; ",
                 count(plan.on_chip_bytes, "byte"),
                 gpu ? " on chip for each group.\n" : " of buffers for each thread.\n");
  const auto percent = static_cast<int>(100 * plan.occupancy);
  if (gpu) {
    text += concat("Occupancy: ", count(plan.groups, "group"), " of ",
                   count(plan.threads, "thread"), "; a multiprocessor holds at least ",
                   plan.resident_groups, ", which is ", percent, "% of its threads.\n");
  } else {
    text += concat("Occupancy: ", count(plan.groups, "block"), " of lines on ",
                   count(plan.threads, "thread"), ", which is ", percent, "% of the queue's.\n");
  }
  const auto hundredths = static_cast<index>(100 * plan.round_trips + 1.0 / 1024);
  text += concat("Trips:     ", hundredths / 100, ".", hundredths / 10 % 10, hundredths % 10,
                 " through memory, because ", plan.round_trips_reason, ".\n");
  return text;
}

}  // namespace bkma
