// Chooses how a lone streamed sweep on a GPU goes through its lines, and the sizes to try first.
#pragma once

#include <bkma/runtime/planner/gpu_tile.hpp>

namespace bkma::detail::gpu {

/// Of the lines, and of the operands that are staged beside them and differ from point to point.
BKMA_DETAIL_RARE index staged_point_bytes(const request& asked) {
  index bytes = asked.element_bytes;
  for (const operand_needs& operand : asked.steps[0].operands) {
    const bool repeats =
        operand.stride == 0 || (operand.lines.inner_rank == 0 && operand.lines.outer_stride == 0 &&
                                asked.sizes.lines() > 1);
    bytes += repeats ? 0 : operand.element_bytes;
  }
  return bytes;
}

inline bool has_several_operands(const request& asked) {
  return staged_point_bytes(asked) > 2 * asked.element_bytes;
}

inline bool can_relay(const request& asked) {
  const step_needs& step = asked.steps[0];
  return asked.limits.groups_can_wait && step.summary_bytes > 0 && !step.closed && !step.reduces;
}

/// Whether segments can warm up, and are then more than one.
inline bool can_warm_up(const request& asked) {
  const step_needs& step = asked.steps[0];
  return step.fades.points != unbounded && !step.closed && !step.reduces && asked.stores &&
         asked.sizes.length / 2 >= step.fades.points;
}

/// A sweep that cannot combine pieces, or whose pieces are not worth it because the lines fill the
/// device with a thread for each.
BKMA_DETAIL_RARE bool sweeps_serially(const request& asked) {
  const step_needs& step = asked.steps[0];
  const geometry& all = asked.sizes;
  if (step.summary_bytes == 0) return true;
  const index filling = tuned::serial_lines_per_unit * asked.limits.units;
  if (step.closed || all.lines() < filling) return false;
  if (all.columns * asked.element_bytes >= tuned::burst_bytes ||
      !tuned::combines_cheaply(step.summary_bytes, step.state_bytes)) {
    return true;
  }
  // With nothing to stage, a sub-group for each whole line in a tile is quicker still.
  if (asked.steps.size() == 1 && !step.point_operands && all.columns == 1 &&
      all.length >= tuned::least_piece_points * asked.limits.subgroup_size)
    return false;
  // Narrower rows are then read in short runs, which must be aligned if a line is one run. Long
  // pieces of such a line do as well.
  const bool has_good_runs =
      all.columns > 1 ||
      (has_clean_edges(asked) && all.length < elements_in(tuned::tile_bytes, asked));
  return !has_light_summaries(asked) && all.lines() >= 2 * filling && has_good_runs;
}

struct sweep_sizes {
  sweep_task between_segments;
  /// A line has one thread.
  bool serial;
  /// The lines of a serial tile, or else the columns of a tile.
  index columns;
  /// Points of all the tile's lines in a chunk.
  index points;
  index stages = 2;
  /// How many tiles should share a unit.
  index groups = 1;
  /// The bytes on chip for each thread, unless the sweep is serial.
  index piece_bytes = tuned::piece_bytes;
};

/// About this many neighbouring lines for a serial tile: whole slabs, or else a share of one.
inline index serial_lines(const request& asked, index lines) {
  return asked.sizes.columns <= lines ? slabs_to_fill(asked, lines) * asked.sizes.columns
                                      : balanced_columns(asked, lines);
}

/// The lines in a row of about this many bytes, in whole sub-groups.
inline index lines_in_row(const request& asked, index row_bytes) {
  return greater(lesser(elements_in(row_bytes, asked), tuned::widest_tile_columns),
                 asked.limits.subgroup_size);
}

/// Short lines are one chunk, and have a thread each.
BKMA_DETAIL_RARE sweep_sizes sizes_for_short_lines(const request& asked, sweep_task between) {
  const index line_bytes = asked.sizes.length * staged_point_bytes(asked);
  const index subgroup = asked.limits.subgroup_size;
  const index row =
      lesser(lines_in_row(asked, tuned::stream_row_bytes),
             greater(power_of_two_below(share_of_unit(asked, 2) / line_bytes), subgroup));
  const index subgroups = line_bytes <= 2 * tuned::piece_bytes ? 2 : 1;
  const index lines = asked.sizes.columns <= row
                          ? slabs_to_fill(asked, subgroups * subgroup) * asked.sizes.columns
                          : balanced_columns(asked, row);
  return {between, true, lines, lines * asked.sizes.length};
}

/// Lines that are contiguous, or nearly so, are read in a run for each. An edge that is not clean
/// wastes less of a longer run.
BKMA_DETAIL_RARE sweep_sizes sizes_for_serial_runs(const request& asked, sweep_task between) {
  const geometry& all = asked.sizes;
  const index point_bytes = staged_point_bytes(asked);
  index lines = serial_lines(asked, tuned::least_threads);
  bool longer = all.columns == 1 && (point_bytes > asked.element_bytes || !has_clean_edges(asked));
  if (between == sweep_task::warm_up) {
    lines = tuned::stream_threads;
    // The tiles share the lines evenly. A nearly empty one would recur for every segment.
    if (all.lines() > lines)
      lines = divide_up(all.slabs, divide_up(all.slabs, lines / all.columns)) * all.columns;
    longer = !has_clean_edges(asked) && asked.element_bytes >= 8;
  }
  return {between, true, lines, lines * (longer ? 2 : 1) * tuned::stream_row_bytes / point_bytes};
}

/// Several small tiles to a unit, whose loads and work then overlap.
BKMA_DETAIL_RARE sweep_sizes sizes_for_small_serial_tiles(const request& asked,
                                                          sweep_task between) {
  const index subgroup = asked.limits.subgroup_size;
  const bool narrow = asked.element_bytes < 4;
  index row = lines_in_row(asked, (has_clean_edges(asked) ? 1 : 2) * tuned::stream_row_bytes);
  const bool has_operands = staged_point_bytes(asked) > asked.element_bytes;
  const bool is_deep = !has_operands || (narrow && has_clean_edges(asked));
  if (!narrow || (has_operands && is_deep))
    row = lesser(row, greater(tuned::least_threads, subgroup));
  const index lines = asked.sizes.columns <= subgroup ? serial_lines(asked, subgroup)
                                                      : balanced_columns(asked, row);
  const index stages = narrow || has_operands ? 2 : 3;
  index rows = (is_deep ? 2 : 1) * tuned::serial_rows;
  // With several operands such tiles are no longer small.
  const index sharing = lesser(divide_up(asked.sizes.lines(), lines * asked.limits.units),
                               +tuned::small_tiles_per_unit);
  while (has_several_operands(asked) && rows > tuned::least_serial_rows &&
         stages * lines * rows * staged_point_bytes(asked) > share_of_unit(asked, sharing))
    rows /= 2;
  return {between, true, lines, lines * rows, stages};
}

/// A sweep that cannot combine is seldom linear, and its steps are long chains of dependent
/// instructions. Only many threads hide those, so its chunks are wide and shallow.
BKMA_DETAIL_RARE sweep_sizes sizes_for_slow_steps(const request& asked, sweep_task between) {
  const index point_bytes = staged_point_bytes(asked);
  const index lines = serial_lines(asked, tuned::stream_threads);
  const index rows =
      clamped(power_of_two_below(greater<index>(tuned::lean_chunk_bytes / point_bytes, 1)),
              tuned::least_serial_rows, tuned::serial_rows);
  return {between, true, lines, lines * rows, point_bytes > asked.element_bytes ? 2 : 3};
}

/// Memory does best with few streams of long rows if those are ragged, so a unit has one large
/// tile.
BKMA_DETAIL_RARE sweep_sizes sizes_for_large_serial_tiles(const request& asked,
                                                          sweep_task between) {
  const geometry& all = asked.sizes;
  const index point_bytes = staged_point_bytes(asked);
  const index units = asked.limits.units;
  const bool many =
      between == sweep_task::warm_up || 8 * all.lines() >= 7 * tuned::serial_columns * units;
  const index lines =
      all.columns > tuned::stream_threads / 2
          ? lesser(balanced_columns(asked, many ? tuned::serial_columns : tuned::stream_threads),
                   all.columns)
          : tuned::stream_threads / all.columns * all.columns;
  // If the tiles are few, they should all be on the device at once, or the last would run alone.
  const index tiles = divide_up(all.lines(), lines);
  const index turns = divide_up(tiles, units);
  const index room = share_of_unit(asked, 5 * tiles < 4 * turns * units ? turns : 1) * 7 / 8;
  const index rows =
      lesser(power_of_two_below(lesser(room / 2, tuned::deep_chunk_bytes) / (lines * point_bytes)),
             tuned::serial_rows);
  const bool third = 3 * rows * lines * point_bytes <= lesser(room, 2 * tuned::deep_chunk_bytes);
  return {between, true, lines, rows * lines, third ? 3 : 2};
}

BKMA_DETAIL_RARE sweep_sizes sizes_for_serial_sweep(const request& asked, sweep_task between) {
  const index columns = asked.sizes.columns;
  if (columns * asked.element_bytes < tuned::burst_bytes)
    return sizes_for_serial_runs(asked, between);
  const bool small = staged_point_bytes(asked) > asked.element_bytes || has_clean_edges(asked) ||
                     columns <= asked.limits.subgroup_size;
  if (small && asked.steps[0].summary_bytes == 0 && between != sweep_task::warm_up &&
      asked.element_bytes >= 4 && asked.sizes.lines() >= tuned::stream_threads * asked.limits.units)
    return sizes_for_slow_steps(asked, between);
  // Lines that fill the device are not cut, whether or not they could warm up. A heavy sweep of
  // lines that are cut loses a tenth in small tiles.
  const bool is_cut = between == sweep_task::warm_up &&
                      asked.sizes.lines() < tuned::fading_threads_per_unit * asked.limits.units;
  return small && !is_cut ? sizes_for_small_serial_tiles(asked, between)
                          : sizes_for_large_serial_tiles(asked, between);
}

/// The columns of a tile whose lanes each take a piece.
inline index columns_in_row(const request& asked, index row_bytes) {
  if (!has_wide_rows(asked)) return asked.sizes.columns;
  return balanced_columns(asked, lesser(elements_in(row_bytes, asked), tuned::stream_threads));
}

/// Every chunk waits once for those before it, so chunks are deep, above all if the lines are very
/// few. A small array needs small ones to reach all the units.
BKMA_DETAIL_RARE sweep_sizes sizes_for_relay(const request& asked) {
  const geometry& all = asked.sizes;
  const index point_bytes = staged_point_bytes(asked);
  const index groups = has_wide_rows(asked) || all.lines() < 2 * tuned::sweep_lines ? 2 : 4;
  const index chunk_bytes = clamped(
      power_of_two_below(capped_product(all.lines() * all.length, point_bytes) /
                         asked.limits.units),
      tuned::tile_bytes, greater(tuned::tile_bytes, share_of_unit(asked, groups) * 15 / 16));
  // Ragged rows should be longer, unless operands have already taken half of the chunk's depth.
  const bool longer = !has_clean_edges(asked) && point_bytes == asked.element_bytes;
  const index row_bytes = longer ? tuned::stream_row_bytes : tuned::row_bytes;
  return {sweep_task::relay,
          false,
          columns_in_row(asked, row_bytes),
          chunk_bytes / point_bytes,
          2,
          groups,
          (has_light_summaries(asked) ? 1 : 2) * tuned::piece_bytes};
}

/// Whole slabs are one chunk. Longer ones stream if they fill the device, and else take a relay.
BKMA_DETAIL_RARE sweep_sizes sizes_for_pieces(const request& asked, sweep_task between) {
  const geometry& all = asked.sizes;
  const index point_bytes = staged_point_bytes(asked);
  const bool light = has_light_summaries(asked);
  const index columns = columns_in_row(asked, light ? tuned::stream_row_bytes : tuned::row_bytes);
  const index slab_bytes = capped_product(all.length * columns, point_bytes);
  const index one_tile_a_unit = columns * asked.limits.units;
  // Tiles of one chunk are many to a unit, and need fewer threads each.
  // With several operands, two such tiles already keep a unit's memory busy.
  const index room = share_of_unit(asked, has_several_operands(asked) && columns == 1 ? 2 : 3);
  if (slab_bytes <= room && all.lines() >= one_tile_a_unit) {
    return {between,
            false,
            columns,
            greater(slab_bytes, 3 * tuned::tile_bytes) / point_bytes,
            2,
            1,
            2 * tuned::piece_bytes};
  }
  const index half_tiles = light || has_wide_rows(asked) ? 3 : 8;
  if (can_relay(asked) && 2 * all.lines() < half_tiles * one_tile_a_unit)
    return sizes_for_relay(asked);
  return {between, false, columns, tuned::contiguous_chunk_bytes / point_bytes,
          has_wide_rows(asked) ? 3 : 2};
}

BKMA_DETAIL_RARE sweep_sizes preferred_sweep_sizes(const request& asked) {
  const step_needs& step = asked.steps[0];
  const bool cheap = tuned::combines_cheaply(step.summary_bytes, step.state_bytes);
  if (can_warm_up(asked) && !(can_relay(asked) && cheap))
    return sizes_for_serial_sweep(asked, sweep_task::warm_up);
  // This matters only if the plan options ask for segments.
  const sweep_task between =
      can_relay(asked) && asked.options.segments > 0 ? sweep_task::relay : sweep_task::summarise;
  if (!step.closed && asked.sizes.lines() >= asked.limits.subgroup_size * asked.limits.units &&
      suits_one_thread_a_line(asked, staged_point_bytes(asked))) {
    return sizes_for_short_lines(asked, between);
  }
  return sweeps_serially(asked) ? sizes_for_serial_sweep(asked, between)
                                : sizes_for_pieces(asked, between);
}

}  // namespace bkma::detail::gpu
