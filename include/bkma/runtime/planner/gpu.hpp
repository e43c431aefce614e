// Chooses a GPU schedule. A pure function of the request.
#pragma once

#include <bkma/runtime/planner/gpu_spilled.hpp>
#include <bkma/runtime/planner/gpu_streamed.hpp>
#include <bkma/runtime/planner/gpu_tiled.hpp>

#include <optional>

namespace bkma::detail::gpu {

/// Whole lines win when a tile has full rows and shares its unit; streaming wins otherwise.
BKMA_DETAIL_RARE bool prefers_streaming(const request& asked, const sizing& tiled) {
  const plan_summary& sizes = tiled.summary;
  if (sweeps_serially(asked) && sizes.lanes > 1) return true;
  if (sizes.columns < std::min(asked.sizes.columns, elements_in(tuned::row_bytes, asked)))
    return true;
  if (asked.steps[0].weighted) return false;
  // Unaligned rows share sectors with the next tile's, which the cache keeps only for tiles in
  // step.
  if (asked.steps[0].point_operands && !tiled.tile.wide_input && sizes.resident_groups > 1)
    return false;
  return sizes.on_chip_bytes > tuned::largest_shared_tile_bytes;
}

/// A long reach leaves room on chip for little but halos, and allows few segments.
inline bool streams_well(const request& asked, const sizing& streamed) {
  const index reach = asked.steps[0].reach;
  if (reach <= tuning::short_reach) return true;
  const plan_summary& sizes = streamed.summary;
  return sizes.columns >= std::min(asked.sizes.columns, elements_in(tuned::row_bytes, asked)) &&
         4 * reach < asked.sizes.length && sizes.groups >= asked.limits.units;
}

/// A reduce of lines with no points only finishes each line's first state, with a thread for each.
BKMA_DETAIL_RARE sizing plan_empty_reduce(const request& asked) {
  const index threads = std::min(tuned::stream_threads, asked.limits.threads_per_group);
  sizing result{.summary = {.schedule = schedule::streamed,
                            .reason = "the lines have no points",
                            .groups = divide_up(asked.sizes.lines(), threads),
                            .threads = threads}};
  count_occupancy(result.summary, asked.limits, tuned::registers_per_thread);
  return result;
}

BKMA_DETAIL_RARE std::optional<sizing> choose_schedule(const request& asked) {
  if (asked.sizes.length == 0 && asked.steps[0].reduces) return plan_empty_reduce(asked);
  std::optional<sizing> tiled;
  if (asked.sizes.length > 0 && asked.may_use(schedule::tiled)) tiled = plan_tiled(asked);
  if (asked.steps.size() > 1) return tiled;
  if (asked.can_stream() && asked.may_use(schedule::streamed) &&
      (!tiled || prefers_streaming(asked, *tiled))) {
    const bool can_spill = asked.has(pattern::map) && asked.may_use(schedule::spilled) &&
                           (!asked.in_place || asked.sizes.length * asked.element_bytes <=
                                                   asked.options.scratch_budget);
    const bool last_resort = !tiled && !can_spill;
    if (std::optional<sizing> streamed = plan_streamed(asked)) {
      const index scratch = streamed->summary.scratch_bytes;
      if (scratch <= asked.options.scratch_budget &&
          (last_resort || streams_well(asked, *streamed)))
        return streamed;
      if (last_resort) refuse_budget(scratch, asked);
    }
  }
  if (tiled || asked.needs_working_copy() || asked.point_scratch_bytes > 0) return tiled;
  if (asked.has(pattern::for_each)) {
    sizing teams = plan_teams(asked);
    if (asked.may_use(teams.summary.schedule)) return teams;
  } else if (asked.has(pattern::map) && asked.may_use(schedule::spilled)) {
    return plan_spilled_map(asked);
  }
  refuse("the ", to_string(asked.options.schedule), " schedule needs more than the device's ",
         asked.limits.on_chip_bytes_per_group,
         " bytes on chip for this work; leave the plan options to the planner");
}

/// Empty if the steps must be planned one by one, as they do not fit on chip together, or as no
/// schedule that would take them converts lines or has room for `point_scratch`.
inline std::optional<sizing> choose_sizing(const request& asked) {
  check_options(asked);
  std::optional<sizing> result = choose_schedule(asked);
  if (result) finish_summary(result->summary, asked);
  return result;
}

}  // namespace bkma::detail::gpu
