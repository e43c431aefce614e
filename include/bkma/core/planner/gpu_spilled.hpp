// Sizes the schedules whose lines or scratch stay in device memory.
#pragma once

#include <bkma/core/planner/gpu_tile.hpp>

namespace bkma::detail::gpu {

/// A map that reads its lines from device memory: from slots if in place, else from the input.
inline plan plan_spilled_map(const request& job) {
  const index line_bytes = job.sizes.length * job.element_bytes;
  if (job.in_place && line_bytes > job.options.scratch_budget) refuse_budget(line_bytes, job);
  const index quarter = std::max(job.sizes.lines() * line_bytes / 4, tuned::least_spill_bytes);
  const index most = std::min({job.options.scratch_budget, job.limits.memory_bytes / 8, quarter,
                               2 * tuned::spill_batch_bytes});
  const bool transposed = job.steps[0].fixed_window;
  const index threads = std::min(tuned::spill_threads, job.limits.threads_per_group);
  const index row = elements_in(transposed ? tuned::row_bytes : tuned::spill_row_bytes, job);
  index columns = chosen_columns(job, schedule::spilled, std::min(row, threads));
  while (job.in_place && columns > 1 && columns * line_bytes > most)
    columns = power_of_two_below(columns - 1);

  plan_summary sizes{
      .schedule = schedule::spilled,
      .reason = "the lines do not fit on chip, and the operator declares no short reach",
      .columns = columns};
  sizes.lanes = chosen(job.options.lanes, power_of_two_below(threads / columns));
  const index points =
      transposed ? tuned::spill_points_per_thread / 2 : tuned::spill_points_per_thread;
  sizes.chunk =
      std::min({job.sizes.length, chosen(job.options.chunk, capped_product(points, sizes.lanes)),
                index{1} << 19});
  sizes.segments = divide_up(job.sizes.length, sizes.chunk);
  plan result = seat_threads(job, sizes);
  result.tile.paired = columns * job.element_bytes >= tuned::sector_bytes;
  result.tile.transposed_slots = result.tile.paired && transposed;
  if (job.in_place) {
    result.slot_bytes = columns * line_bytes;
    result.slots = clamped<index>(std::min(most, tuned::spill_batch_bytes) / result.slot_bytes, 1,
                                  job.sizes.slabs * result.tile.column_tiles.value());
    result.summary.scratch_bytes = result.slots * result.slot_bytes;
  }
  count_occupancy(result.summary, job.limits, registers_of(schedule::spilled));
  return result;
}

/// Teams that work on their items where they lie. Scratch is on chip if it fits, else in slots.
inline plan plan_teams(const request& job) {
  const device_limits& limits = job.limits;
  const index items = job.sizes.lines();
  const index scratch = job.steps[0].scratch_bytes;
  const index threads = std::min(tuned::team_threads, job.limits.threads_per_group);
  const index work = std::max(job.sizes.length, job.steps[0].longest_scratch);
  const index subgroups = threads / limits.subgroup_size;
  const bool small_and_many = work <= threads && items >= subgroups * limits.units &&
                              scratch <= limits.on_chip_bytes_per_group / 4 / subgroups;
  const index team = small_and_many ? limits.subgroup_size : threads;
  const index teams = threads / team;
  const index exchange = team_exchange_bytes(job, team, threads);
  const bool on_chip = job.options.schedule != schedule::spilled &&
                       exchange + teams * scratch <= limits.on_chip_bytes_per_group;
  const bool tiled = on_chip && job.sizes.length == 0;

  plan result{.summary = {.schedule = tiled ? schedule::tiled : schedule::spilled,
                          .reason = tiled ? "each item's scratch fits on chip"
                                          : "an item does not fit on chip",
                          .slabs = teams,
                          .lanes = team,
                          .chunk = job.sizes.length,
                          .on_chip_bytes = exchange + (on_chip ? teams * scratch : 0),
                          .groups = divide_up(items, teams),
                          .threads = threads}};
  plan_summary& summary = result.summary;
  result.tile.column_tiles = job.sizes.columns;
  result.tile.team_size = static_cast<int>(team);
  result.tile.scratch_at = static_cast<int>(exchange);
  result.tile.team_scratch_bytes = scratch;
  count_occupancy(summary, limits, 255);
  if (on_chip || scratch == 0) return result;

  if (scratch > job.options.scratch_budget) refuse_budget(scratch, job);
  const index budget = std::min(job.options.scratch_budget, limits.memory_bytes / 4);
  result.slot_bytes = scratch;
  result.slots = clamped<index>(budget / scratch, 1, std::min(items, 4 * limits.units * teams));
  summary.groups = divide_up(result.slots, teams);
  summary.scratch_bytes = result.slots * scratch;
  return result;
}

}  // namespace bkma::detail::gpu
