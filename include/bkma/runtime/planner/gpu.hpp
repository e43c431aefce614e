// Chooses a GPU schedule. A pure function of the request.
#pragma once

#include <bkma/runtime/planner/gpu_spilled.hpp>
#include <bkma/runtime/planner/gpu_streamed_steps.hpp>
#include <bkma/runtime/planner/gpu_tiled.hpp>

#include <optional>

namespace bkma::detail::gpu {

/// For several steps that can also run on chunks which overlap.
BKMA_DETAIL_RARE bool steps_prefer_streaming(const request& asked, const sizing& tiled) {
  const step_needs& first = asked.steps[0];
  const index tables = asked.largest(&step_needs::table_point_bytes) * asked.sizes.length;
  if (only_warm_up(asked) && !suits_one_thread_a_line(asked, asked.element_bytes)) return true;
  // Sweeps that warm up do half the work of those that summarise, unless the line is mostly
  // overlap. Contiguous lines with tables gain only once few of their tiles would share a unit.
  const bool gains =
      first.closed || (tables > 0 && (asked.sizes.columns > 1 ||
                                      tiled.summary.on_chip_bytes > share_of_unit(asked, 4)));
  const index overlaps =
      has_wide_rows(asked) ? tuned::overlaps_in_wide_line : tuned::overlaps_in_chunk;
  if (gains && first.fades.points != unbounded && ends_for_overlap(asked) &&
      asked.sizes.length >= overlaps * overlap_of(asked).both()) {
    return true;
  }
  // Long tables that stay off the chip leave the level 1 cache too. A chunk stages its part.
  return tiled.summary.on_chip_bytes > share_of_unit(asked, 2) ||
         (tiled.tile.tables_at == 0 && tables > tuned::contiguous_chunk_bytes);
}

/// Threads that each read several operands along a contiguous line of their own push each other's
/// out of the cache, however short the lines are.
inline bool needs_staging(const request& asked, const step_needs& sweep) {
  return sweep.operands[1].stride != 0 && asked.sizes.columns == 1 &&
         asked.sizes.length * sweep.operands[1].element_bytes >= tuned::burst_bytes;
}

BKMA_DETAIL_RARE bool sweep_prefers_streaming(const request& asked, const plan_summary& tiled) {
  if (needs_staging(asked, asked.steps[0])) return true;
  // Only the streamed kernel stages operands, which short lines do without.
  if (staged_point_bytes(asked) > asked.element_bytes &&
      asked.sizes.length > (asked.sizes.columns > 1 ? 2 : 1) * tuned::solo_length) {
    return true;
  }
  if (!has_light_summaries(asked) && sweeps_serially(asked)) {
    // A tile's further lanes are idle unless they can take pieces.
    const index subgroup = asked.limits.subgroup_size;
    if (tiled.lanes > 1 &&
        (asked.steps[0].summary_bytes == 0 || tiled.slabs * tiled.columns < subgroup))
      return true;
    return tiled.on_chip_bytes >
           share_of_unit(asked, tiled.threads <= subgroup ? tuned::least_serial_subgroups : 2);
  }
  return tiled.on_chip_bytes > (has_far_rows(asked) && sweeps_serially(asked)
                                    ? tuned::largest_shared_tile_bytes
                                    : share_of_unit(asked, 3));
}

/// Whole lines win when a tile has full rows and shares its unit; streaming wins otherwise.
BKMA_DETAIL_RARE bool prefers_streaming(const request& asked, const sizing& tiled) {
  const plan_summary& sizes = tiled.summary;
  const step_needs& first = asked.steps[0];
  if (!has_full_rows(asked, sizes)) return true;
  if (asked.steps.size() > 1) return steps_prefer_streaming(asked, tiled);
  if (first.kind == pattern::sweep && !first.closed) return sweep_prefers_streaming(asked, sizes);
  if (combines_windows(first)) {
    // Rows with unaligned edges are read fast only in long pieces, for which a tile of whole lines
    // may have no room. Streaming reads each overlap twice, so it pays only if that is short.
    if (has_wide_rows(asked) && !has_clean_edges(asked) &&
        summarised_overlap(asked) <= tuned::long_overlap / 4 &&
        sizes.columns * asked.element_bytes < tuned::stream_row_bytes &&
        sizes.columns < asked.sizes.columns)
      return true;
    return sizes.resident_groups < 2 &&
           (!has_wide_rows(asked) || overlap_of(asked).both() <= tuned::long_overlap);
  }
  if (first.folds_windows)
    return (!has_wide_rows(asked) || asked.element_bytes < 4) && sizes.resident_groups < 2;
  // A streamed tile of ragged rows has its edges as often, and drifts away from its neighbours.
  if (has_wide_rows(asked) && !has_clean_edges(asked))
    return sizes.columns * asked.element_bytes < tuned::stream_row_bytes &&
           sizes.resident_groups < 2;
  return sizes.on_chip_bytes > tuned::largest_shared_tile_bytes;
}

/// A long overlap leaves room on chip for little else, and allows few segments.
inline bool streams_well(const request& asked, const sizing& streamed) {
  if (!streamed.ends) return true;
  const index around = overlap_of(asked).both();
  if (around <= 2 * tuning::short_reach && asked.steps.size() == 1) return true;
  const plan_summary& sizes = streamed.summary;
  // A spilled map's tree costs less than a chunk does that has a unit to itself.
  if (combines_windows(asked.steps[0]) && !asked.converts() && sizes.resident_groups < 2)
    return false;
  // Each lane warms up on its own, which long fades make most of its work.
  if (only_warm_up(asked) &&
      around > (has_wide_rows(asked) ? tuned::long_overlap
                                     : elements_in(tuned::longest_shared_fades, asked)))
    return false;
  const bool has_rows =
      has_full_rows(asked, sizes) || sizes.columns * asked.element_bytes >= tuned::burst_bytes;
  return has_rows && 2 * around < asked.sizes.length &&
         sizes.groups >= asked.limits.units / (asked.steps.size() > 1 ? 4 : 1);
}

/// Empty if the steps cannot stream together, or if no chunk fits on chip.
BKMA_DETAIL_RARE std::optional<sizing> plan_streamed(const request& asked) {
  if (asked.can_stream() && asked.has(pattern::sweep)) return plan_streamed_sweep(asked);
  const std::optional<line_ends> ends = ends_for_overlap(asked);
  return ends ? plan_streamed_steps(asked, *ends) : std::nullopt;
}

/// No other schedule extends lines.
BKMA_DETAIL_RARE sizing plan_extended(const request& asked) {
  const std::optional<sizing> streamed = plan_streamed(asked);
  if (!streamed) refuse_overlap(asked);
  if (streamed->summary.scratch_bytes > asked.options.scratch_budget)
    refuse_budget(streamed->summary.scratch_bytes, asked);
  return *streamed;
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

/// The lines that a unit must hold for this step to be worth running on whole lines with others. A
/// sweep that cannot be cut has only one thread for each.
inline index lines_wanted_on_chip(const request& asked, const step_needs& step) {
  if (step.kind != pattern::sweep || step.summary_bytes > 0) return 0;
  if (step.fades.points != unbounded) return only_warm_up(asked) ? tuned::serial_lines_per_unit : 0;
  if (!step.point_operands) return asked.limits.subgroup_size;
  // Such steps would need a working copy to run apart.
  if (asked.point_scratch_bytes > 0) return tuned::serial_lines_per_unit;
  return needs_staging(asked, step) ? largest_index : tuned::waiting_lines_per_unit;
}

/// Whether several steps are quicker one by one, as each then streams with many more threads.
BKMA_DETAIL_RARE bool are_quicker_apart(const request& asked, const plan_summary& tiled) {
  const index held = tiled.resident_groups * tiled.slabs * tiled.columns;
  if (asked.steps.size() == 1 || asked.options.schedule != schedule::automatic ||
      asked.sizes.lines() < tuned::least_turns_to_part * held * asked.limits.units)
    return false;
  bool starved = false;
  for (const step_needs& step : asked.steps)
    starved = starved || held < lines_wanted_on_chip(asked, step);
  return starved;
}

BKMA_DETAIL_RARE std::optional<sizing> choose_schedule(const request& asked) {
  if (asked.sizes.length == 0 && asked.steps[0].reduces) return plan_empty_reduce(asked);
  if (asked.extended) return plan_extended(asked);
  std::optional<sizing> tiled;
  if (asked.sizes.length > 0 && asked.may_use(schedule::tiled)) tiled = plan_tiled(asked);
  const bool alone = asked.steps.size() == 1;
  if (asked.may_use(schedule::streamed) && (!tiled || prefers_streaming(asked, *tiled))) {
    const bool can_spill = asked.has(pattern::map) && asked.may_use(schedule::spilled) &&
                           (!asked.in_place || asked.sizes.length * asked.element_bytes <=
                                                   asked.options.scratch_budget);
    const bool last_resort = alone && !tiled && !can_spill;
    if (std::optional<sizing> streamed = plan_streamed(asked)) {
      const index scratch = streamed->summary.scratch_bytes;
      if (scratch <= asked.options.scratch_budget &&
          (last_resort || asked.options.schedule == schedule::streamed ||
           streams_well(asked, *streamed)))
        return streamed;
      if (last_resort) refuse_budget(scratch, asked);
    }
  }
  if (tiled && are_quicker_apart(asked, tiled->summary)) return std::nullopt;
  if (tiled || !alone || asked.needs_working_copy() || asked.point_scratch_bytes > 0) return tiled;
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
