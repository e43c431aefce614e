// The arithmetic of a GPU tile: given its sizes, where everything lies on chip and how it is
// copied.
#pragma once

#include <bkma/kernel/gpu/arguments.hpp>
#include <bkma/runtime/occupancy.hpp>
#include <bkma/runtime/planner/request.hpp>

#include <bit>

namespace bkma::detail::gpu {

struct sizing {
  plan_summary summary;
  tile_layout tile = {};
  /// Spilled: how many slots there are, and the size of each.
  index slots = 0;
  index slot_bytes = 0;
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

/// The multiple of bytes at which an array must start for wide copies, or 0 if it allows none.
inline index wide_alignment(const request& asked, const array_layout& array) {
  const index bytes = chosen(array.converted_bytes, asked.element_bytes);
  const index count = wide_count(asked.element_bytes);
  return count == 1 || (bytes & (bytes - 1)) != 0 ? 0 : count * bytes;
}

/// Whether every copy between this array and the tile can be made of aligned 16-byte words.
BKMA_DETAIL_RARE bool copies_wide(const request& asked, const array_layout& array,
                                  const tile_layout& tile) {
  const index count = wide_count(asked.element_bytes);
  const auto aligned = [count](index elements) { return elements % count == 0; };
  const folded_strides& strides = array.strides;
  const index alignment = wide_alignment(asked, array);
  if (alignment == 0 || array.address % alignment != 0 || strides.column != 1 ||
      !aligned(strides.slab.outer_stride) || !aligned(tile.slab_pitch)) {
    return false;
  }
  for (const index stride : strides.slab.inner_strides) {
    if (!aligned(stride)) return false;
  }
  if (aligned(tile.columns)) {
    return aligned(asked.sizes.columns) && aligned(strides.point) && aligned(tile.row_pitch);
  }
  // Otherwise a word spans rows, which must then follow each other in the array and on chip.
  return tile.columns == asked.sizes.columns && strides.point == tile.columns &&
         tile.row_pitch == tile.columns && aligned(asked.sizes.length * tile.columns) &&
         aligned(index{tile.chunk} * tile.columns) && aligned(index{tile.margin} * tile.columns) &&
         aligned(tile.segment_length * tile.columns);
}

/// `elements` or a little more: an odd number of wide words, so that threads which walk down
/// parallel runs at this pitch spread over the banks.
inline index staggered(index elements, const request& asked) {
  const index count = wide_count(asked.element_bytes);
  return (divide_up(elements, count) | 1) * count;
}

constexpr index power_of_two_below(index n) {
  return static_cast<index>(std::bit_floor(static_cast<std::uint64_t>(std::max<index>(n, 1))));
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
  const bool evenly_spaced =
      asked.input.strides.slab.inner_rank + asked.output.strides.slab.inner_rank == 0;
  const index full_row = divide_up(tuned::row_bytes / tuned::wide_bytes, sizes.columns);
  const index useful = std::min({full_row, divide_up(sizes.chunk, wide_count(asked.element_bytes)),
                                 sizes.slabs * sizes.lanes});
  tile.copy_lanes = static_cast<int>(evenly_spaced ? std::max(sizes.lanes, useful) : sizes.lanes);
  tile.copy_slabs = tile.slabs * tile.lanes / tile.copy_lanes;
  tile.by_copiers = small_divisor(tile.copy_lanes * sizes.columns);
  tile.column_tiles = divide_up(asked.sizes.columns, sizes.columns);

  const index granule = sizes.schedule == schedule::tiled ? 1 : sizes.chunk;
  tile.segment_length = round_up(divide_up(asked.sizes.length, sizes.segments), granule);
  tile.segments = summary.segments = divide_up(asked.sizes.length, tile.segment_length);
  summary.groups =
      divide_up(asked.sizes.slabs, sizes.slabs) * tile.column_tiles.value() * summary.segments;
  return result;
}

/// One thread, a sub-group or the whole group: the only teams that can have barriers of their own.
BKMA_DETAIL_RARE index team_size(const request& asked, index lines, index threads) {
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

/// Lays out on-chip memory for slabs of `rows` rows. The caller checks that the total fits.
BKMA_DETAIL_RARE void lay_out_chip(const request& asked, sizing& result, index rows, index margin,
                                   index planes) {
  plan_summary& summary = result.summary;
  tile_layout& tile = result.tile;
  const index lines = summary.slabs * summary.columns;
  const index team = team_size(asked, lines, summary.threads);
  const bool teams_walk_columns = asked.has(pattern::for_each) && team > 1 && summary.columns >= 4;
  const index row_pitch = teams_walk_columns ? staggered(summary.columns, asked) : summary.columns;
  const index slab_pitch = staggered(capped_product(rows, row_pitch), asked);
  const index plane_bytes =
      round_up(capped_product(capped_product(slab_pitch, summary.slabs), asked.element_bytes),
               tuned::row_bytes);

  const index totals = lines * divide_up(summary.lanes, tuned::scan_radix);
  const bool summarises =
      summary.lanes > 1 || summary.segments > 1 || asked.has_step_that(&step_needs::closed);
  const index exchange_bytes = std::max(
      summarises ? (summary.threads + totals) * asked.largest(&step_needs::summary_bytes) : 0,
      asked.has(pattern::for_each) ? team_exchange_bytes(asked, team, summary.threads) : 0);
  const index point_scratch_at = planes * plane_bytes;
  const index plane_points = round_up(capped_product(slab_pitch, summary.slabs), plane_alignment);
  const index exchange_at =
      point_scratch_at +
      round_up(capped_product(plane_points, asked.point_scratch_bytes), tuned::row_bytes);
  const index scratch_at = round_up(exchange_at + exchange_bytes, tuned::row_bytes);
  tile.team_scratch_bytes = asked.largest(&step_needs::scratch_bytes);
  summary.on_chip_bytes =
      scratch_at + capped_product(tile.team_scratch_bytes, std::min(lines, summary.threads / team));
  if (summary.on_chip_bytes > asked.limits.on_chip_bytes_per_group) return;

  tile.row_pitch = static_cast<int>(row_pitch);
  tile.slab_pitch = static_cast<int>(slab_pitch);
  tile.margin = static_cast<int>(margin);
  tile.chunk = static_cast<int>(summary.chunk);
  tile.stages = static_cast<int>(summary.stages);
  tile.by_chunk = summary.chunk;
  tile.by_stages = summary.stages;
  tile.second_plane_at = static_cast<int>(plane_bytes);
  tile.point_scratch_at = static_cast<int>(point_scratch_at);
  tile.exchange_at = static_cast<int>(exchange_at);
  tile.scratch_at = static_cast<int>(scratch_at);
  tile.team_size = static_cast<int>(team);
  tile.wide_input = copies_wide(asked, asked.input, tile);
  tile.wide_output = copies_wide(asked, asked.output, tile);
  tile.paired_store = tile.wide_output && tile.columns == 1 &&
                      summary.schedule == schedule::tiled &&
                      (summary.lanes < asked.limits.subgroup_size / 2 || asked.element_bytes < 8);
  tile.paired = tile.paired_store || tile.columns * asked.element_bytes >= tuned::sector_bytes;
  count_occupancy(summary, asked.limits, registers_of(summary.schedule));
}

inline bool fits_chip(const sizing& candidate) { return candidate.summary.resident_groups > 0; }

}  // namespace bkma::detail::gpu
