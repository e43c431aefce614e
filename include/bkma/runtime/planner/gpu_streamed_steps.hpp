// Sizes the streamed schedule on a GPU for steps that run on chunks which overlap.
#pragma once

#include <bkma/runtime/planner/gpu_streamed_sweep.hpp>

namespace bkma::detail::gpu {

/// How many segments give every unit enough groups, within what their halos may cost: memory in
/// place, and whole rows of traffic on a strided axis.
BKMA_DETAIL_RARE index segments_to_fill_device(const request& asked, const plan_summary& sizes) {
  const index tiles =
      divide_up(asked.sizes.slabs, sizes.slabs) * divide_up(asked.sizes.columns, sizes.columns);
  const bool costly_halos = asked.in_place || sizes.columns > 1;
  const index shortest = greater(costly_halos ? shortest_segment(asked) : 0, sizes.chunk);
  const index wanted =
      divide_up(tuned::stream_waves * asked.limits.groups_per_unit * asked.limits.units, tiles);
  return chosen(asked.options.segments, clamped<index>(asked.sizes.length / shortest, 1, wanted));
}

/// Unless one chunk holds a whole line, sweeps note what they spoil.
inline index notes_bytes(const request& asked, const plan_summary& sizes) {
  return asked.has(pattern::sweep) && sizes.chunk < asked.sizes.length
             ? spoil_notes_bytes(capped_product(asked.sizes.lines(), sizes.segments))
             : 0;
}

inline index halo_bytes(const request& asked, index segments) {
  if (!asked.in_place || segments == 1) return 0;
  return capped_product(capped_product(asked.sizes.lines(), segments),
                        overlap_of(asked).both() * asked.element_bytes);
}

/// For a tile of about `points` points.
BKMA_DETAIL_RARE sizing overlapping_sizing(const request& asked, const line_ends& ends,
                                           index columns, index points) {
  const overlap_sizes around = overlap_of(asked);
  const index length = asked.sizes.length;
  plan_summary sizes{.schedule = schedule::streamed,
                     .reason = reason_to_overlap(asked),
                     .columns = chosen_columns(asked, schedule::streamed, columns)};
  // Sweeps take several lines, so that a sub-group is at few places along them.
  const bool whole_rows = sizes.columns == asked.sizes.columns;
  const index least_lines =
      asked.has(pattern::sweep) && whole_rows
          ? lesser(greater(lesser(tuned::sweep_lines, points / (2 * around.both() + 1)),
                           sizes.columns),
                   asked.sizes.lines())
          : sizes.columns;
  // Chunks start on cache lines if the lines do, and are about equally long.
  const index row = elements_in(tuned::row_bytes, asked);
  const index granule = greater<index>(row / std::gcd(row, sizes.columns), tuned::block_points);
  const index longest = greater<index>(points / least_lines - around.both(), 1);
  index chunk = divide_up(length, divide_up(length, longest));
  if (chunk > granule) chunk = round_up(chunk, granule);
  if (length > 16 * longest && longest > granule) chunk = longest / granule * granule;
  sizes.chunk = lesser(length, greater(chosen(asked.options.chunk, chunk), around.after));
  const index slabs =
      whole_rows ? points / capped_product(sizes.chunk + around.both(), sizes.columns) : 1;
  choose_threads(
      asked, sizes, greater(slabs, whole_rows ? least_lines / sizes.columns : 1),
      clamped(points / tuned::points_per_thread, tuned::stream_threads, 2 * tuned::stream_threads));
  sizes.segments = segments_to_fill_device(asked, sizes);
  while (sizes.segments > 1 && notes_bytes(asked, sizes) + halo_bytes(asked, sizes.segments) >
                                   asked.options.scratch_budget) {
    sizes.segments /= 2;
  }

  sizing result = seat_threads(asked, sizes);
  plan_summary& summary = result.summary;
  result.ends = ends;
  summary.scratch_bytes = notes_bytes(asked, summary) + halo_bytes(asked, summary.segments);
  const bool whole_lines = asked.has(pattern::sweep) && summary.chunk == length;
  const index waiting =
      whole_lines ? index{sizeof(int)} : summary.slabs * summary.columns * asked.element_bytes;
  lay_out_chip(asked, result,
               {around.before, around.after, 1, capped_product(around.both(), waiting)});
  if (whole_lines) {
    summary.schedule = schedule::tiled;
    summary.reason = "whole lines fit on chip";
  }
  result.tile.tiles_ahead = asked.options.stages > 0
                                ? asked.options.stages > 2
                                : summary.resident_groups <= tuned::lonely_tiles;
  return result;
}

/// Halves the preferred sizes until a tile fits on chip.
BKMA_DETAIL_RARE std::optional<sizing> plan_streamed_steps(const request& asked,
                                                           const line_ends& ends) {
  const index around = overlap_of(asked).both();
  const bool light = around <= 2 * tuning::short_reach && !asked.has(pattern::sweep);
  index columns = balanced_columns(
      asked, elements_in(light ? tuned::stream_row_bytes : tuned::row_bytes, asked));
  const index lines = asked.has(pattern::sweep)
                          ? greater(tuned::sweep_lines, lesser(columns, asked.sizes.columns))
                          : lesser(columns, asked.sizes.columns);
  index points = clamped(capped_product(lines, tuned::overlaps_in_chunk * around),
                         elements_in(tuned::contiguous_chunk_bytes, asked),
                         elements_in(tuned::deep_chunk_bytes, asked));
  while (true) {
    sizing candidate = overlapping_sizing(asked, ends, columns, points);
    if (fits_chip(candidate)) return candidate;
    if (columns == 1 && points == 1) return std::nullopt;
    if (points <= capped_product(columns, 4 * around + 16))
      columns = greater<index>(1, columns / 2);
    points = greater<index>(1, points / 2);
  }
}

}  // namespace bkma::detail::gpu
