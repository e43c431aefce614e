// The arithmetic of a GPU tile: given its sizes, where everything lies on chip and how it is copied.
#pragma once

#include <bkma/core/planner/request.hpp>
#include <bkma/core/planner/tuning.hpp>

namespace bkma::detail::gpu {

namespace tuned = tuning::gpu;

/// A tile is `slabs` x rows x `columns` elements, and `lanes` threads share each of its lines.
/// Kernels carry this; everything on chip is small enough for 32-bit arithmetic.
struct tile_layout {
  int slabs = 1;
  int columns = 1;
  int lanes = 1;
  small_divisor by_columns;
  small_divisor by_lanes;
  small_divisor by_lines;

  int row_pitch = 0;
  int slab_pitch = 0;
  /// Rows before a line's or a chunk's first point.
  int margin = 0;
  int chunk = 0;
  int stages = 1;
  bool wide_input = false;
  bool wide_output = false;
  /// A map's threads each take two neighbouring points at a time, and so share most of their loads.
  bool paired = false;
  /// Such a pair is aligned in the output, and is stored at once.
  bool paired_store = false;

  /// Bytes from the start of on-chip memory.
  int second_plane_at = 0;
  int exchange_at = 0;
  int scratch_at = 0;
  int team_size = 1;

  index team_scratch_bytes = 0;
  divisor column_tiles;
  divisor segments;
  divisor by_chunk;
  divisor by_stages;
  index segment_length = 0;
};

struct plan {
  plan_summary summary;
  tile_layout tile;
  /// Spilled: how many slots there are, and the size of each.
  index slots = 0;
  index slot_bytes = 0;
};

/// Elements in a wide copy.
BKMA_DETAIL_INLINE constexpr index wide_count(index element_bytes) {
  return tuned::wide_bytes % element_bytes == 0 ? tuned::wide_bytes / element_bytes : 1;
}

inline index elements_in(index bytes, const request& job) {
  return std::max<index>(1, bytes / job.element_bytes);
}

inline index most_threads(const request& job, schedule which) {
  return std::min(which == schedule::streamed ? tuned::most_stream_threads : tuned::most_threads, job.limits.threads_per_group);
}

constexpr index registers_of(schedule which) {
  return which == schedule::streamed ? tuned::stream_registers : tuned::registers_per_thread;
}

inline index resident_groups(const device_limits& limits, index threads, index on_chip_bytes,
                             index registers) {
  const index by_memory =
      limits.on_chip_bytes_per_unit / std::max<index>(1, on_chip_bytes + limits.on_chip_bytes_reserved);
  return std::max<index>(1, std::min({by_memory, limits.groups_per_unit,
                                      limits.threads_per_unit / threads,
                                      limits.registers_per_unit / (registers * threads)}));
}

inline void count_occupancy(plan_summary& summary, const device_limits& limits,
                            index registers) {
  summary.resident_groups = resident_groups(limits, summary.threads, summary.on_chip_bytes, registers);
  summary.occupancy = static_cast<double>(summary.resident_groups * summary.threads) /
                      static_cast<double>(limits.threads_per_unit);
}

/// Whether every copy between this array and the tile can be made of aligned 16-byte pieces.
inline bool copies_wide(const request& job, const array_layout& array, const tile_layout& tile) {
  const index count = wide_count(job.element_bytes);
  const auto aligned = [count](index elements) { return elements % count == 0; };
  const folded_strides& strides = array.strides;
  if (count == 1 || array.address % tuned::wide_bytes != 0 || strides.column != 1 ||
      !aligned(strides.slab.outer_stride) ||
      !std::ranges::all_of(strides.slab.inner_strides, aligned) || !aligned(tile.slab_pitch)) {
    return false;
  }
  if (aligned(tile.columns)) {
    return aligned(job.sizes.columns) && aligned(strides.point) && aligned(tile.row_pitch);
  }
  // Otherwise a piece spans rows, which must then follow each other in the array and on chip.
  return tile.columns == job.sizes.columns && strides.point == tile.columns &&
         tile.row_pitch == tile.columns && aligned(job.sizes.length * tile.columns) &&
         aligned(index{tile.chunk} * tile.columns) && aligned(index{tile.margin} * tile.columns) &&
         aligned(tile.segment_length * tile.columns);
}

/// `elements` or a little more: an odd number of wide pieces, so that threads which walk down
/// parallel runs at this pitch spread over the banks.
inline index staggered(index elements, const request& job) {
  const index count = wide_count(job.element_bytes);
  return (divide_up(elements, count) | 1) * count;
}

/// Spreads the sizes that the planner has put in a summary over the device's threads.
inline plan seat_threads(const request& job, const plan_summary& sizes) {
  plan result{.summary = sizes};
  plan_summary& summary = result.summary;
  tile_layout& tile = result.tile;
  const index threads = capped_product(capped_product(sizes.slabs, sizes.columns), sizes.lanes);
  if (threads > most_threads(job, sizes.schedule)) {
    refuse("the plan options ask for ", threads, " threads in a group, but the device allows ",
           most_threads(job, sizes.schedule));
  }
  summary.threads = round_up(threads, job.limits.subgroup_size);
  tile.slabs = static_cast<int>(sizes.slabs);
  tile.columns = static_cast<int>(sizes.columns);
  tile.lanes = static_cast<int>(sizes.lanes);
  tile.by_columns = small_divisor(sizes.columns);
  tile.by_lanes = small_divisor(sizes.lanes);
  tile.by_lines = small_divisor(sizes.slabs * sizes.columns);
  tile.column_tiles = divide_up(job.sizes.columns, sizes.columns);

  const index granule = sizes.schedule == schedule::tiled ? 1 : sizes.chunk;
  tile.segment_length = round_up(divide_up(job.sizes.length, sizes.segments), granule);
  tile.segments = summary.segments = divide_up(job.sizes.length, tile.segment_length);
  summary.groups = divide_up(job.sizes.slabs, sizes.slabs) * tile.column_tiles.value() * summary.segments;
  return result;
}

/// One thread, a sub-group or the whole group: the only teams that can have barriers of their own.
inline index team_size(const request& job, index lines, index threads) {
  const index subgroup = job.limits.subgroup_size;
  if (std::max(job.sizes.length, job.largest(&step_needs::longest_scratch)) <= tuned::solo_length) {
    return 1;
  }
  return 2 * lines > threads / subgroup ? subgroup : threads;
}

inline index team_exchange_bytes(const request& job, index team) {
  const index subgroups = team / job.limits.subgroup_size;
  return subgroups > 1 ? subgroups * tuned::team_value_bytes : 0;
}

/// Lays out on-chip memory for slabs of `rows` rows. The caller checks that the total fits.
inline void lay_out_chip(const request& job, plan& result, index rows, index margin, index planes) {
  plan_summary& summary = result.summary;
  tile_layout& tile = result.tile;
  const index lines = summary.slabs * summary.columns;
  const index team = team_size(job, lines, summary.threads);
  const bool teams_walk_columns = job.has(pattern::for_each) && team > 1 && summary.columns >= 4;
  const index row_pitch = teams_walk_columns ? staggered(summary.columns, job) : summary.columns;
  const index slab_pitch = staggered(capped_product(rows, row_pitch), job);
  const index plane_bytes = round_up(
      capped_product(capped_product(slab_pitch, summary.slabs), job.element_bytes), tuned::row_bytes);

  const index totals = lines * divide_up(summary.lanes, tuned::scan_radix);
  const index exchange_bytes =
      std::max((summary.threads + totals) * job.largest(&step_needs::summary_bytes),
               job.has(pattern::for_each) ? team_exchange_bytes(job, team) : 0);
  const index exchange_at = planes * plane_bytes;
  const index scratch_at = round_up(exchange_at + exchange_bytes, tuned::row_bytes);
  tile.team_scratch_bytes = job.largest(&step_needs::scratch_bytes);
  summary.on_chip_bytes =
      scratch_at + capped_product(tile.team_scratch_bytes, std::min(lines, summary.threads / team));
  if (summary.on_chip_bytes > job.limits.on_chip_bytes_per_group) return;

  tile.row_pitch = static_cast<int>(row_pitch);
  tile.slab_pitch = static_cast<int>(slab_pitch);
  tile.margin = static_cast<int>(margin);
  tile.chunk = static_cast<int>(summary.chunk);
  tile.stages = static_cast<int>(summary.stages);
  tile.by_chunk = summary.chunk;
  tile.by_stages = summary.stages;
  tile.second_plane_at = static_cast<int>(plane_bytes);
  tile.exchange_at = static_cast<int>(exchange_at);
  tile.scratch_at = static_cast<int>(scratch_at);
  tile.team_size = static_cast<int>(team);
  tile.wide_input = copies_wide(job, job.input, tile);
  tile.wide_output = copies_wide(job, job.output, tile);
  tile.paired_store = tile.wide_output && tile.columns == 1 && summary.schedule == schedule::tiled && summary.lanes < job.limits.subgroup_size / 2;
  tile.paired = tile.paired_store || tile.columns * job.element_bytes >= tuned::sector_bytes;
  count_occupancy(summary, job.limits, registers_of(summary.schedule));
}

inline bool fits_chip(const plan& candidate) { return candidate.summary.resident_groups > 0; }

}  // namespace bkma::detail::gpu
