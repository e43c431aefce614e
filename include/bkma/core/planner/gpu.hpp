// Chooses a GPU schedule. A pure function of the request.
#pragma once

#include <bkma/core/planner/gpu_spilled.hpp>
#include <bkma/core/planner/gpu_streamed.hpp>
#include <bkma/core/planner/gpu_tiled.hpp>

#include <optional>

namespace bkma::detail::gpu {

/// Whole lines win when a tile has full rows and shares its unit; streaming wins otherwise.
inline bool prefers_streaming(const request& job, const plan& tiled) {
  const plan_summary& sizes = tiled.summary;
  if (sweeps_serially(job) && sizes.lanes > 1) return true;
  if (sizes.columns < std::min(job.sizes.columns, elements_in(tuned::row_bytes, job))) return true;
  if (job.steps[0].weighted) return false;
  // Unaligned rows share sectors with the next tile's, which the cache keeps only for tiles in
  // step.
  if (job.steps[0].point_operands && !tiled.tile.wide_input && sizes.resident_groups > 1)
    return false;
  return sizes.on_chip_bytes > tuned::largest_shared_tile_bytes;
}

/// A long reach leaves room on chip for little but halos, and allows few segments.
inline bool streams_well(const request& job, const plan& streamed) {
  const index reach = job.steps[0].reach;
  if (reach <= tuning::short_reach) return true;
  const plan_summary& sizes = streamed.summary;
  return sizes.columns >= std::min(job.sizes.columns, elements_in(tuned::row_bytes, job)) &&
         4 * reach < job.sizes.length && sizes.groups >= job.limits.units;
}

inline std::optional<plan> choose_plan(const request& job) {
  std::optional<plan> tiled;
  if (job.sizes.length > 0 && job.may_use(schedule::tiled)) tiled = plan_tiled(job);
  if (job.steps.size() > 1) return tiled;
  if (job.can_stream() && job.may_use(schedule::streamed) &&
      (!tiled || prefers_streaming(job, *tiled))) {
    const bool can_spill =
        job.has(pattern::map) && job.may_use(schedule::spilled) &&
        (!job.in_place || job.sizes.length * job.element_bytes <= job.options.scratch_budget);
    const bool last_resort = !tiled && !can_spill;
    if (std::optional<plan> streamed = plan_streamed(job)) {
      const index scratch = streamed->summary.scratch_bytes;
      if (scratch <= job.options.scratch_budget && (last_resort || streams_well(job, *streamed)))
        return streamed;
      if (last_resort) refuse_budget(scratch, job);
    }
  }
  if (tiled) return tiled;
  if (job.has(pattern::for_each)) {
    plan teams = plan_teams(job);
    if (job.may_use(teams.summary.schedule)) return teams;
  } else if (job.has(pattern::map) && job.may_use(schedule::spilled)) {
    return plan_spilled_map(job);
  }
  refuse("the ", to_string(job.options.schedule), " schedule needs more than the device's ",
         job.limits.on_chip_bytes_per_group,
         " bytes on chip for this work; leave the plan options to the planner");
}

/// Empty only when several steps do not fit on chip together, and must be planned one by one.
inline std::optional<plan> make_plan(const request& job) {
  check_options(job);
  std::optional<plan> result = choose_plan(job);
  if (result) finish_summary(result->summary, job);
  return result;
}

}  // namespace bkma::detail::gpu
