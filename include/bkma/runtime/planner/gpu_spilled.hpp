// Sizes the schedules whose lines or scratch stay in device memory.
#pragma once

#include <bkma/runtime/planner/gpu_chip_layout.hpp>

namespace bkma::detail::gpu {

/// A map that reads its lines from device memory: from slots if in place, else from the input.
BKMA_DETAIL_RARE sizing plan_spilled_map(const request& asked) {
  const step_needs& map = asked.steps[0];
  const index value_bytes = asked.sizes.length * asked.element_bytes;
  const index copied = asked.in_place ? value_bytes : 0;
  if (copied > asked.options.scratch_budget) refuse_budget(copied, asked);
  // Without its tree, a map reads every window whole.
  const index wanted_tree = tree_bytes(map, asked.sizes.length);
  const index room =
      lesser(asked.options.scratch_budget, asked.limits.memory_bytes / 2) - tuned::row_bytes;
  const index tree = wanted_tree <= room - copied ? wanted_tree : 0;
  const index line_bytes = copied + tree;
  const index quarter = std::max(asked.sizes.lines() * value_bytes / 4, tuned::least_spill_bytes);
  const index most =
      std::min({tree > 0 ? room : asked.options.scratch_budget, asked.limits.memory_bytes / 8,
                quarter, 2 * tuned::spill_batch_bytes});
  const bool transposed = map.fixed_window && !combines_windows(map);
  const index threads = std::min(tuned::spill_threads, asked.limits.threads_per_group);
  const index row = elements_in(combines_windows(map) ? tuned::spill_row_bytes / 2
                                : map.fixed_window    ? tuned::row_bytes
                                                      : tuned::spill_row_bytes,
                                asked);
  index columns = chosen_columns(asked, schedule::spilled, std::min(row, threads));
  while (columns > 1 && columns * line_bytes > most) columns = power_of_two_below(columns - 1);

  plan_summary sizes{
      .schedule = schedule::spilled,
      .reason = "the lines do not fit on chip, and the operator declares no short reach",
      .columns = columns};
  sizes.lanes = chosen(asked.options.lanes, power_of_two_below(threads / columns));
  const index points = combines_windows(map)
                           ? tuned::spilled_window_blocks * tuned::window_block
                           : tuned::spill_points_per_thread / (transposed ? 2 : 1);
  sizes.chunk =
      std::min({asked.sizes.length,
                chosen(asked.options.chunk, capped_product(points, sizes.lanes)), index{1} << 19});
  sizes.segments = divide_up(asked.sizes.length, sizes.chunk);
  sizing result = seat_threads(asked, sizes);
  result.tile.paired = columns * asked.element_bytes >= tuned::sector_bytes;
  result.tile.transposed_slots = result.tile.paired && transposed;
  if (asked.in_place) count_spill(result.summary);
  if (tree > 0) {
    count_first_read(result.summary, 1, false);
    result.tree_levels = tree_levels(map.width);
  }
  if (line_bytes > 0) {
    result.slot_bytes = columns * line_bytes;
    result.slots = clamped<index>(std::min(most, tuned::spill_batch_bytes) / result.slot_bytes, 1,
                                  asked.sizes.slabs * result.tile.column_tiles.value());
    result.trees_at = round_up(result.slots * columns * copied, tree > 0 ? tuned::row_bytes : 1);
    result.summary.scratch_bytes = result.trees_at + result.slots * columns * tree;
  }
  count_occupancy(result.summary, asked.limits, registers_of(schedule::spilled));
  return result;
}

/// Teams that work on their items where they lie. Scratch is on chip if it fits, else in slots.
BKMA_DETAIL_RARE sizing plan_teams(const request& asked) {
  const device_limits& limits = asked.limits;
  const index items = asked.sizes.lines();
  const index scratch = asked.steps[0].scratch_bytes;
  const index wanted =
      lesser(chosen(asked.steps[0].team_threads, tuned::team_threads), tuned::team_threads);
  const index threads = lesser(round_up(wanted, limits.subgroup_size), limits.threads_per_group);
  const index work = std::max(asked.sizes.length, asked.steps[0].longest_scratch);
  const index subgroups = threads / limits.subgroup_size;
  const bool small_and_many = work <= threads && items >= subgroups * limits.units &&
                              scratch <= limits.on_chip_bytes_per_group / 4 / subgroups;
  const index team = small_and_many ? limits.subgroup_size : threads;
  const index teams = threads / team;
  const index exchange = team_exchange_bytes(asked, team, threads);
  const bool on_chip = asked.options.schedule != schedule::spilled &&
                       exchange + teams * scratch <= limits.on_chip_bytes_per_group;
  const bool tiled = on_chip && asked.sizes.length == 0;

  sizing result{.summary = {.schedule = tiled ? schedule::tiled : schedule::spilled,
                            .reason = tiled ? "each item's scratch fits on chip"
                                            : "an item does not fit on chip",
                            .slabs = teams,
                            .lanes = team,
                            .chunk = asked.sizes.length,
                            .on_chip_bytes = exchange + (on_chip ? teams * scratch : 0),
                            .groups = divide_up(items, teams),
                            .threads = threads}};
  plan_summary& summary = result.summary;
  result.tile.column_tiles = asked.sizes.columns;
  result.tile.team_size = static_cast<int>(team);
  result.tile.scratch_at = static_cast<int>(exchange);
  result.tile.team_scratch_bytes = scratch;
  count_occupancy(summary, limits, 255);
  if (on_chip || scratch == 0) return result;

  if (scratch > asked.options.scratch_budget) refuse_budget(scratch, asked);
  const index budget = std::min(asked.options.scratch_budget, limits.memory_bytes / 4);
  result.slot_bytes = scratch;
  result.slots = clamped<index>(budget / scratch, 1, std::min(items, 4 * limits.units * teams));
  summary.groups = divide_up(result.slots, teams);
  summary.scratch_bytes = result.slots * scratch;
  return result;
}

}  // namespace bkma::detail::gpu
