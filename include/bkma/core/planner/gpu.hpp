// Chooses a GPU schedule and its sizes. A pure function of the request.
#pragma once

#include <bkma/core/planner/gpu_tile.hpp>

#include <bit>
#include <optional>

namespace bkma::detail::gpu {

constexpr index power_of_two_below(index n) {
  return static_cast<index>(std::bit_floor(static_cast<std::uint64_t>(std::max<index>(n, 1))));
}

/// Fills in the slabs and lanes of a tile of `columns` x `chunk` points, for about `threads`.
inline void choose_threads(const request& job, plan_summary& sizes, index slabs, index threads) {
  const index limit = most_threads(job, sizes.schedule);
  const index least_lanes = chosen(job.options.lanes, 1);
  sizes.slabs = std::min(
      job.sizes.slabs,
      chosen(job.options.slabs, clamped<index>(slabs, 1, greater<index>(1, limit / least_lanes / sizes.columns))));
  const index lines = capped_product(sizes.slabs, sizes.columns);
  sizes.lanes = chosen(job.options.lanes,
                       power_of_two_below(std::min(std::min(threads, limit) / lines, sizes.chunk)));
}

inline index chosen_columns(const request& job, schedule which, index preferred) {
  const index limit = std::max<index>(1, most_threads(job, which) / chosen(job.options.lanes, 1));
  return std::min(job.sizes.columns, chosen(job.options.columns, std::min(preferred, limit)));
}

inline plan tiled_plan(const request& job, index columns, index slabs) {
  const index length = job.sizes.length;
  plan_summary sizes{.schedule = schedule::tiled,
                     .reason = "whole lines fit on chip",
                     .columns = chosen_columns(job, schedule::tiled, columns),
                     .chunk = length};
  const index points = capped_product(length, sizes.columns * std::min(slabs, job.sizes.slabs));
  const index sector_lanes = job.has(pattern::map) ? divide_up(elements_in(tuned::sector_bytes, job), sizes.columns) : 1;
  choose_threads(job, sizes, slabs,
                 std::max({tuned::least_threads, 3 * points / 2 / tuned::points_per_thread, points / length * sector_lanes}));
  plan result = seat_threads(job, sizes);

  const index wide = wide_count(job.element_bytes);
  const index margin = round_up(job.largest(&step_needs::margin), sizes.columns % wide == 0 ? 1 : wide);
  const bool map_feeds_a_step = std::any_of(job.steps.begin(), job.steps.end() - 1, [](const auto& step) {
    return step.kind == pattern::map;
  });
  lay_out_chip(job, result, length + 2 * margin, margin, map_feeds_a_step ? 2 : 1);
  return result;
}

/// The best tile of whole lines, if any fits. Narrow rows are a last resort.
inline std::optional<plan> plan_tiled(const request& job) {
  index lines = std::max<index>(1, elements_in(tuned::tile_bytes, job) / job.sizes.length);
  // A map stores from its threads, so those of a line must fill a sector between them.
  const index lanes = divide_up(elements_in(tuned::sector_bytes, job), job.sizes.columns);
  if (job.has(pattern::map) && lanes > 1) lines = std::min(lines, 2 * tuned::least_threads / lanes);
  const index row = elements_in(tuned::row_bytes, job);
  index columns = std::min(job.sizes.columns, std::max(row, power_of_two_below(lines)));
  index slabs = columns == job.sizes.columns ? std::max<index>(1, lines / columns) : 1;
  const bool forced = job.options.schedule == schedule::tiled;
  const index narrowest = forced ? 1 : elements_in(tuned::sector_bytes, job);
  std::optional<plan> best;
  while (true) {
    const plan candidate = tiled_plan(job, columns, slabs);
    if (fits_chip(candidate)) {
      best = candidate;
      // With one tile on a unit, nothing is loaded while it computes. Half a row is the lesser evil.
      const bool alone = 2 * candidate.summary.on_chip_bytes > job.limits.on_chip_bytes_per_unit;
      if (!alone || columns < row) break;
    }
    if (slabs > 1) {
      slabs /= 2;
    } else if (columns > narrowest) {
      columns = power_of_two_below(columns - 1);
    } else {
      break;
    }
  }
  return best;
}

/// How many segments give every unit enough groups, within what the step allows.
inline index segments_to_fill_device(const request& job, const plan_summary& sizes) {
  const step_needs& step = job.steps[0];
  const index tiles = divide_up(job.sizes.slabs, sizes.slabs) * divide_up(job.sizes.columns, sizes.columns);
  if (step.kind == pattern::sweep) {
    // Segments cost a sweep a second read of the array, so they must win more than that back.
    if (step.summary_bytes == 0) return 1;
    const index needed = tiles >= job.limits.units ? 1 : divide_up(8 * job.limits.units, tiles);
    return chosen(job.options.segments, needed);
  }
  const index shortest = std::max(job.in_place ? step.reach * tuning::segment_reaches : 0, sizes.chunk);
  return chosen(job.options.segments,
                clamped<index>(job.sizes.length / shortest, 1,
                               divide_up(tuned::stream_groups_per_unit * job.limits.units, tiles)));
}

inline index streamed_scratch_bytes(const request& job, index segments) {
  const step_needs& step = job.steps[0];
  const index pieces = capped_product(job.sizes.lines(), segments);
  if (step.kind == pattern::map) {
    return job.in_place && segments > 1 ? capped_product(pieces, 2 * step.reach * job.element_bytes) : 0;
  }
  if (segments == 1 && !step.closed) return 0;
  return round_up(capped_product(pieces, step.summary_bytes), tuned::row_bytes) +
         capped_product(pieces, step.state_bytes);
}

inline plan streamed_plan(const request& job, index columns, index chunk_elements) {
  const step_needs& step = job.steps[0];
  const bool serial = step.kind == pattern::sweep && step.summary_bytes == 0;
  const index reach = step.kind == pattern::map ? step.reach : 0;
  plan_summary sizes{.schedule = schedule::streamed,
                     .reason = step.kind == pattern::map
                                   ? concat("the operator reaches only ", reach, " points along its line")
                                   : "a sweep carries only its state from chunk to chunk",
                     .columns = chosen_columns(job, schedule::streamed, columns),
                     .stages = chosen(job.options.stages, tuned::stream_stages)};
  // Outputs lag the loads by this many rows, which keeps the stores as aligned as the loads.
  const index rows_per_line = std::max<index>(1, elements_in(tuned::row_bytes, job) / sizes.columns);
  const index lag = round_up(reach, sizes.columns % 2 == 0 ? rows_per_line : elements_in(tuned::row_bytes, job));
  // A serial sweep has one thread a line, so only more lines can keep a unit busy.
  const index rows = serial ? std::min(chunk_elements / sizes.columns, 2 * elements_in(tuned::row_bytes, job))
                            : std::max(chunk_elements / sizes.columns, 2 * lag);
  sizes.chunk = std::min(job.sizes.length, chosen(job.options.chunk, power_of_two_below(rows)));
  const index slabs = sizes.columns < job.sizes.columns ? 1 : chunk_elements / (sizes.chunk * sizes.columns);
  choose_threads(job, sizes, slabs, tuned::stream_threads);

  sizes.segments = segments_to_fill_device(job, sizes);
  while (sizes.segments > 1 && streamed_scratch_bytes(job, sizes.segments) > job.options.scratch_budget) {
    sizes.segments /= 2;
  }
  plan result = seat_threads(job, sizes);
  plan_summary& summary = result.summary;
  summary.stages = std::min(summary.stages, divide_up(result.tile.segment_length, summary.chunk));
  summary.scratch_bytes = streamed_scratch_bytes(job, summary.segments);
  lay_out_chip(job, result, summary.stages * (2 * lag + summary.chunk) + reach, 2 * lag, 1);
  return result;
}

inline std::optional<plan> plan_streamed(const request& job) {
  index columns = elements_in(tuned::stream_row_bytes, job);
  index chunk_elements = elements_in(tuned::stream_chunk_bytes, job);
  std::optional<plan> best;
  while (true) {
    const plan candidate = streamed_plan(job, columns, chunk_elements);
    if (fits_chip(candidate)) {
      best = candidate;
      if (candidate.summary.resident_groups > 1 || columns <= elements_in(tuned::row_bytes, job)) break;
    }
    if (columns == 1 && chunk_elements == 1) break;
    columns = std::max<index>(1, columns / 2);
    chunk_elements = std::max<index>(1, chunk_elements / 2);
  }
  return best;
}

/// A map that reads its lines from device memory: from slots if in place, else from the input.
inline plan plan_spilled_map(const request& job) {
  const index line_bytes = job.sizes.length * job.element_bytes;
  const index budget = std::min(job.options.scratch_budget, job.limits.memory_bytes / 4);
  if (job.in_place && line_bytes > job.options.scratch_budget) refuse_budget(line_bytes, job);
  index columns = chosen_columns(job, schedule::spilled, elements_in(tuned::spill_row_bytes, job));
  const index row = elements_in(tuned::row_bytes, job);
  while (job.in_place && columns > 1 &&
         columns * line_bytes > (columns > row ? std::min(budget, tuned::spill_batch_bytes) : budget)) {
    columns = power_of_two_below(columns - 1);
  }
  plan_summary sizes{.schedule = schedule::spilled,
                     .reason = "the lines do not fit on chip, and the operator declares no short reach",
                     .columns = columns};
  const index threads = std::min(tuned::spill_threads, job.limits.threads_per_group);
  sizes.lanes = chosen(job.options.lanes, power_of_two_below(threads / columns));
  sizes.chunk = std::min(job.sizes.length, chosen(job.options.chunk, tuned::points_per_thread * sizes.lanes));
  sizes.segments = divide_up(job.sizes.length, sizes.chunk);
  plan result = seat_threads(job, sizes);
  if (job.in_place) {
    result.slot_bytes = columns * line_bytes;
    const index batch = job.options.scratch_budget < largest_index ? budget : std::min(budget, tuned::spill_batch_bytes);
    result.slots = clamped<index>(batch / result.slot_bytes, 1,
                                  job.sizes.slabs * result.tile.column_tiles.value());
    result.summary.scratch_bytes = result.slots * result.slot_bytes;
  }
  count_occupancy(result.summary, job.limits, tuned::registers_per_thread);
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
  const index exchange = team_exchange_bytes(job, team);
  const bool on_chip = job.options.schedule != schedule::spilled &&
                       exchange + teams * scratch <= limits.on_chip_bytes_per_group;
  const bool tiled = on_chip && job.sizes.length == 0;

  plan result{.summary = {.schedule = tiled ? schedule::tiled : schedule::spilled,
                          .reason = tiled ? "each item's scratch fits on chip" : "an item does not fit on chip",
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

/// Whole lines win when a tile has full rows and shares its unit; streaming wins otherwise.
inline bool prefers_streaming(const request& job, const plan_summary& tile) {
  const bool narrow = tile.columns < std::min(job.sizes.columns, elements_in(tuned::row_bytes, job));
  return narrow || tile.on_chip_bytes > 3 * tuned::tile_bytes;
}

inline std::optional<plan> choose_plan(const request& job) {
  const bool has_lines = job.sizes.length > 0;
  const std::optional<plan> tiled = has_lines && job.may_use(schedule::tiled) ? plan_tiled(job) : std::nullopt;
  if (job.steps.size() > 1) return tiled;
  if (job.can_stream() && job.may_use(schedule::streamed) && (!tiled || prefers_streaming(job, tiled->summary))) {
    const std::optional<plan> streamed = plan_streamed(job);
    if (streamed && streamed->summary.scratch_bytes <= job.options.scratch_budget) return streamed;
    if (streamed && !tiled) refuse_budget(streamed->summary.scratch_bytes, job);
  }
  if (tiled) return tiled;
  if (job.has(pattern::for_each)) {
    const plan teams = plan_teams(job);
    if (job.may_use(teams.summary.schedule)) return teams;
  } else if (job.has(pattern::map) && job.may_use(schedule::spilled)) {
    return plan_spilled_map(job);
  }
  refuse("the ", to_string(job.options.schedule), " schedule needs more than the device's ",
         job.limits.on_chip_bytes_per_group, " bytes on chip for this work; leave the plan options to the planner");
}

/// Empty only when several steps do not fit on chip together, and must be planned one by one.
inline std::optional<plan> make_plan(const request& job) {
  check_options(job);
  std::optional<plan> result = choose_plan(job);
  if (result) finish_summary(result->summary, job);
  return result;
}

}  // namespace bkma::detail::gpu
