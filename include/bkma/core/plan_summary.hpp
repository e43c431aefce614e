#pragma once

#include <bkma/core/dims.hpp>
#include <bkma/core/plan_options.hpp>

#include <string>

namespace bkma {

/// What the planner chose. The names are those of `plan_options`.
struct plan_summary {
  bkma::schedule schedule = bkma::schedule::tiled;
  /// Why, as a clause.
  std::string reason;
  /// The array as (slabs, length, columns).
  dims folded_shape = {};  // NOLINT(readability-redundant-member-init): quiets -Wextra.
  index columns = 1;
  index slabs = 1;
  index lanes = 1;
  index chunk = 0;
  index stages = 1;
  index segments = 1;
  /// Device memory beside the arrays.
  index scratch_bytes = 0;
  /// For each group; on a CPU, each thread's buffers.
  index on_chip_bytes = 0;
  /// Groups in all; on a CPU, blocks of lines.
  index groups = 0;
  /// For each group; on a CPU, in all.
  index threads = 1;
  /// Groups that a multiprocessor is sure to hold at once; 0 on a CPU.
  index resident_groups = 0;
  /// The share of a multiprocessor's threads, or of the CPU's, that this keeps busy.
  double occupancy = 0;
  /// More than one when composed steps do not fit on chip together. The sizes are then the first's.
  index passes = 1;
  /// How often the lines are read from memory and written back. A read alone counts as half.
  double round_trips = 1;
  /// Why, as a clause. A std::string with a default value here would crash the nvcc of CUDA 12.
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
  text += concat("Tile:      ", count(plan.slabs * plan.columns, "line"), " by ",
                 count(plan.chunk, "point"));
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
