// What the GPU's planners share in choosing a tile: questions about the array and the device, and
// how a tile's lines are spread over threads.
#pragma once

#include <bkma/runtime/occupancy.hpp>
#include <bkma/runtime/planner/gpu_copies.hpp>

#include <bit>

namespace bkma::detail::gpu {

struct sizing {
  plan_summary summary;
  tile_layout tile = {};
  /// Spilled: how many slots there are, and the size of each.
  index slots = 0;
  index slot_bytes = 0;
  /// Of the `window_tree`s that follow the slots' values.
  int tree_levels = 0;
  index trees_at = 0;
  /// For a run on arrays that are aligned otherwise than the planned ones.
  copy_pattern loads_by_element = {};
  copy_pattern stores_by_element = {};
  staged_operand staged[most_staged_operands] = {};
  /// Set if the steps run on chunks that overlap.
  std::optional<line_ends> ends = std::nullopt;
  /// How the segments of a lone sweep learn their states: a first launch's task, or the relay.
  sweep_task between_segments = sweep_task::sweep;
  /// The points of each segment that a warm-up sweeps.
  index warm_up_points = 0;
};

inline index elements_in(index bytes, const request& asked) {
  return std::max<index>(1, bytes / asked.element_bytes);
}

inline index most_threads(const request& asked, schedule which) {
  return std::min(which != schedule::tiled ? tuned::most_stream_threads : tuned::most_threads,
                  asked.limits.threads_per_group);
}

constexpr index registers_of(schedule which) {
  return which != schedule::tiled ? tuned::stream_registers : tuned::registers_per_thread;
}

inline index resident_groups(const device_limits& limits, index threads, index on_chip_bytes,
                             index registers) {
  return std::max<index>(1, residency_of(limits, threads, on_chip_bytes, registers).groups);
}

inline void count_occupancy(plan_summary& summary, const device_limits& limits, index registers) {
  summary.resident_groups =
      resident_groups(limits, summary.threads, summary.on_chip_bytes, registers);
  summary.occupancy = static_cast<double>(summary.resident_groups * summary.threads) /
                      static_cast<double>(limits.threads_per_unit);
}

constexpr index power_of_two_below(index n) {
  return static_cast<index>(std::bit_floor(static_cast<std::uint64_t>(std::max<index>(n, 1))));
}

/// The lines interleave in rows of a cache line or more, so that a tile takes some columns of one
/// slab. Otherwise it takes whole slabs.
inline bool has_wide_rows(const request& asked) {
  return asked.sizes.columns >= elements_in(tuned::row_bytes, asked);
}

inline bool has_far_rows(const request& asked) {
  return std::abs(asked.input.strides.point) >= elements_in(tuned::far_rows_bytes, asked);
}

inline bool has_full_rows(const request& asked, const plan_summary& sizes) {
  return 4 * sizes.columns >= 3 * elements_in(tuned::row_bytes, asked) ||
         sizes.columns == asked.sizes.columns;
}

/// Whether tiles share no unit of memory with their neighbours, or with gaps in the array. If they
/// do, those units cross twice, which a larger tile makes a smaller part of its traffic.
BKMA_DETAIL_RARE bool has_clean_edges(const request& asked) {
  const folded_strides& strides = asked.output.strides;
  const index bytes = chosen(asked.output.converted_bytes, asked.element_bytes);
  const index run = has_wide_rows(asked) ? strides.point : asked.sizes.length * asked.sizes.columns;
  return (asked.output.address | (strides.slab.outer_stride | run) * bytes) %
             (has_wide_rows(asked) ? tuned::burst_bytes : tuned::sector_bytes) ==
         0;
}

/// The bytes on chip for each of this many groups that share a unit. SYCL and OpenMP may allow a
/// group less than that share.
inline index share_of_unit(const request& asked, index groups) {
  const device_limits& limits = asked.limits;
  return lesser(limits.on_chip_bytes_per_unit / groups - limits.on_chip_bytes_reserved,
                limits.on_chip_bytes_per_group);
}

/// A map stores from its threads, so those that are neighbours must fill a sector between them.
/// Narrow elements leave less time for each thread's set-up, and half a sector is then the better
/// bargain on short lines.
BKMA_DETAIL_RARE index lanes_to_fill_sector(const request& asked) {
  const step_needs& last = asked.steps.back();
  if (last.kind != pattern::map || combines_windows(last)) return 1;
  const bool pairs = asked.sizes.columns == 1 && last.margin > 0;
  // These two store whole words.
  if (pairs && asked.element_bytes < 4) return 2;
  if (pairs && last.folds_windows && asked.element_bytes == 4)
    return asked.sizes.length > tuned::points_per_thread + tuned::block_points ? 4 : 2;
  const index lanes =
      divide_up(elements_in(tuned::sector_bytes, asked), pairs ? 2 : asked.sizes.columns);
  const bool is_alone = pairs && asked.steps.size() == 1;
  if (asked.sizes.length < (is_alone ? tuned::points_per_thread : 2 * tuned::points_per_thread + 1))
    return asked.element_bytes < 8 ? lesser<index>(lanes, 2) : lanes;
  if (asked.sizes.length <= 2 * tuned::points_per_thread) return lanes;
  if (!pairs || has_clean_edges(asked)) return lanes;
  return greater<index>(lanes, is_alone ? 8 : 4);
}

/// Whether a lone sweep's summaries cost so little that its lines are as well swept in pieces.
inline bool has_light_summaries(const request& asked) {
  const step_needs& step = asked.steps[0];
  return asked.steps.size() == 1 && step.summary_bytes > 0 &&
         step.summary_bytes <= step.state_bytes && asked.element_bytes > 1;
}

/// Whether whole lines are short enough for sweeps to have a thread each: a unit then still holds
/// several sub-groups, and no work goes to summaries.
BKMA_DETAIL_RARE bool suits_one_thread_a_line(const request& asked, index point_bytes) {
  if (asked.sizes.length <= 2 * tuned::points_per_thread) return true;
  const index subgroups = asked.element_bytes < 4 ? tuned::least_narrow_serial_subgroups
                                                  : tuned::least_serial_subgroups;
  return !has_light_summaries(asked) &&
         capped_product(asked.sizes.length, asked.limits.subgroup_size * point_bytes) <=
             share_of_unit(asked, subgroups);
}

/// Whether this many threads leave at most a quarter of their sub-groups idle.
inline bool fills_subgroups(const request& asked, index threads) {
  return 4 * threads >= 3 * round_up(threads, asked.limits.subgroup_size);
}

/// The fewest whole slabs that have about this many lines, and fill sub-groups with a thread for
/// each.
BKMA_DETAIL_RARE index slabs_to_fill(const request& asked, index lines) {
  auto slabs = greater<index>(1, lines / asked.sizes.columns);
  while (!fills_subgroups(asked, slabs * asked.sizes.columns)) ++slabs;
  return slabs;
}

/// Where few tiles span the columns, they share them evenly: a last tile that was nearly empty
/// would take as long as a full one.
BKMA_DETAIL_RARE index balanced_columns(const request& asked, index preferred) {
  const index all = asked.sizes.columns;
  const index sector = elements_in(tuned::sector_bytes, asked);
  if (all >= tuned::balanced_tiles * preferred || preferred < 4 * sector || all % preferred == 0)
    return preferred;
  const auto tiles = greater<index>(1, (all + preferred / 2) / preferred);
  return round_up(divide_up(all, tiles), sector);
}

inline index chosen_columns(const request& asked, schedule which, index preferred) {
  const index limit =
      std::max<index>(1, most_threads(asked, which) / chosen(asked.options.lanes, 1));
  return std::min(asked.sizes.columns, chosen(asked.options.columns, std::min(preferred, limit)));
}

/// Fills in the slabs and lanes of a tile of `columns` x `chunk` points, for about `threads`.
BKMA_DETAIL_RARE void choose_threads(const request& asked, plan_summary& sizes, index slabs,
                                     index threads) {
  const index limit = most_threads(asked, sizes.schedule);
  const index most_slabs =
      std::max<index>(1, limit / chosen(asked.options.lanes, 1) / sizes.columns);
  sizes.slabs = std::min(asked.sizes.slabs,
                         chosen(asked.options.slabs, clamped<index>(slabs, 1, most_slabs)));
  const index lanes = std::min(threads, limit) / capped_product(sizes.slabs, sizes.columns);
  sizes.lanes =
      chosen(asked.options.lanes,
             power_of_two_below(std::min(
                 lanes, std::max(sizes.chunk, asked.largest(&step_needs::longest_scratch)))));
}

/// Spreads the sizes that the planner has put in a summary over the device's threads.
BKMA_DETAIL_RARE sizing seat_threads(const request& asked, const plan_summary& sizes) {
  sizing result{.summary = sizes};
  plan_summary& summary = result.summary;
  tile_layout& tile = result.tile;
  const index threads = capped_product(capped_product(sizes.slabs, sizes.columns), sizes.lanes);
  if (threads > most_threads(asked, sizes.schedule)) {
    refuse("the plan options ask for ", threads, " threads in a group, but the device allows ",
           most_threads(asked, sizes.schedule));
  }
  summary.threads = round_up(threads, asked.limits.subgroup_size);
  tile.slabs = static_cast<int>(sizes.slabs);
  tile.columns = static_cast<int>(sizes.columns);
  tile.lanes = static_cast<int>(sizes.lanes);
  tile.by_columns = small_divisor(sizes.columns);
  tile.by_lanes = small_divisor(sizes.lanes);
  tile.by_lines = small_divisor(sizes.slabs * sizes.columns);
  tile.column_tiles = divide_up(asked.sizes.columns, sizes.columns);

  const index granule = sizes.schedule == schedule::tiled ? 1 : sizes.chunk;
  tile.segment_length = round_up(divide_up(asked.sizes.length, sizes.segments), granule);
  tile.segments = summary.segments = divide_up(asked.sizes.length, tile.segment_length);
  summary.groups =
      divide_up(asked.sizes.slabs, sizes.slabs) * tile.column_tiles.value() * summary.segments;
  return result;
}

/// One thread, a sub-group or the whole group: the only teams that can have barriers of their own.
BKMA_DETAIL_RARE index threads_in_team(const request& asked, index lines, index threads) {
  const index subgroup = asked.limits.subgroup_size;
  if (std::max(asked.sizes.length, asked.largest(&step_needs::longest_scratch)) <=
      tuned::solo_length) {
    return 1;
  }
  return 2 * lines > threads / subgroup ? subgroup : threads;
}

/// Only a team that is the whole group can have several sub-groups.
inline index team_exchange_bytes(const request& asked, index team, index threads) {
  const index subgroups =
      team / chosen(asked.limits.narrowest_subgroup, asked.limits.subgroup_size);
  return team == threads && subgroups > 1 ? subgroups * tuned::team_value_bytes : 0;
}

}  // namespace bkma::detail::gpu
