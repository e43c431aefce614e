// Sizes the streamed schedule on a GPU for steps that run on chunks which overlap.
#pragma once

#include <bkma/runtime/planner/gpu_chunk_sizes.hpp>
#include <bkma/runtime/planner/gpu_streamed_sweep.hpp>

namespace bkma::detail::gpu {

/// How many segments give every unit enough groups, within what their halos may cost: memory in
/// place, and whole rows of traffic on a strided axis.
BKMA_DETAIL_RARE index segments_to_fill_device(const request& asked, const plan_summary& sizes) {
  const index tiles = tiles_of(asked, sizes);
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

/// One for each piece of a tile of this many points.
inline index threads_for_chunk(const request& asked, index points, index least) {
  // Longer pieces spend less of their work on warming up.
  const bool longer = only_warm_up(asked) &&
                      overlap_of(asked).both() * asked.element_bytes > 3 * tuned::piece_bytes / 2;
  return clamped(capped_product(points, greater<index>(asked.element_bytes, 4)) /
                     ((longer ? 2 : 1) * tuned::piece_bytes),
                 least, greater(2 * tuned::stream_threads, least));
}

/// For a tile of about `points` points. If `threads` is 0, they follow its size.
BKMA_DETAIL_RARE sizing overlapping_sizing(const request& asked, const line_ends& ends,
                                           index columns, index points, index threads) {
  const overlap_sizes around = overlap_of(asked);
  const index length = asked.sizes.length;
  plan_summary sizes{.schedule = schedule::streamed,
                     .reason = reason_to_overlap(asked),
                     .columns = chosen_columns(asked, schedule::streamed, columns)};
  const bool whole_rows = sizes.columns == asked.sizes.columns;
  const index least_lines =
      whole_rows ? clamped(lesser(lines_for_tables(asked), points / (2 * around.both() + 1)),
                           sizes.columns, asked.sizes.lines())
                 : sizes.columns;
  // Chunks start on cache lines if the lines do, and are about equally long.
  const index row = elements_in(tuned::row_bytes, asked);
  const auto granule = greater<index>(row / std::gcd(row, sizes.columns), tuned::block_points);
  const auto longest = greater<index>(points / least_lines - around.both(), 1);
  index chunk = divide_up(length, divide_up(length, longest));
  if (chunk > granule) chunk = round_up(chunk, granule);
  if (length > 16 * longest && longest > granule) chunk = longest / granule * granule;
  sizes.chunk = lesser(length, greater(chosen(asked.options.chunk, chunk), around.after));
  const index most_lines = chosen(threads, threads_for_chunk(asked, points, tuned::least_threads)) /
                           lanes_to_fill_sector(asked);
  const index rows = sizes.chunk + around.both();
  const index lines = greater(lesser(points / rows, most_lines), least_lines);
  const index slabs = whole_rows ? greater<index>(lines / sizes.columns, 1) : 1;
  // Whole lines may leave much of the tile empty.
  if (threads == 0 && sizes.chunk == length && asked.has(pattern::sweep)) {
    threads = threads_for_chunk(asked, capped_product(slabs * sizes.columns, rows),
                                asked.limits.subgroup_size);
    threads =
        greater(threads, slabs * sizes.columns * lesser<index>(lanes_to_fill_sector(asked), 4));
  }
  choose_threads(asked, sizes, slabs,
                 chosen(threads, threads_for_chunk(asked, points, tuned::least_threads)));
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
  return result;
}

/// Halves the preferred sizes until a tile fits on chip.
BKMA_DETAIL_RARE std::optional<sizing> plan_streamed_steps(const request& asked,
                                                           const line_ends& ends) {
  const index around = overlap_of(asked).both();
  const chunk_sizes preferred = preferred_chunk_sizes(asked);
  index columns = has_wide_rows(asked)
                      ? lesser(elements_in(preferred.row_bytes, asked), tuned::widest_tile_columns)
                      : asked.sizes.columns;
  index points = elements_in(preferred.tile_bytes, asked);
  if (has_wide_rows(asked)) {
    // A tile that held whole lines must still do so.
    const index balanced = lesser(balanced_columns(asked, columns), asked.sizes.columns);
    if (points / columns >= asked.sizes.length + around) points = points / columns * balanced;
    columns = balanced;
  }
  while (true) {
    // A tile that is mostly overlap cannot spare any points.
    const index groups = points > capped_product(3 * columns, around) ? preferred.groups : 1;
    sizing candidate = trimmed_to_share(groups, points, [&](index trimmed) {
      return overlapping_sizing(asked, ends, columns, trimmed, preferred.threads);
    });
    if (fits_chip(candidate)) return candidate;
    if (columns == 1 && points == 1) return std::nullopt;
    if (points <= capped_product(columns, 4 * around + 16))
      columns = greater<index>(1, columns / 2);
    points = greater<index>(1, points / 2);
  }
}

}  // namespace bkma::detail::gpu
