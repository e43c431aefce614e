// Sizes the streamed schedule on a GPU for steps that run on chunks which overlap.
#pragma once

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

/// A chunk's tables are loaded with it, so several lines should share them.
inline index lines_for_tables(const request& asked) {
  return asked.largest(&step_needs::table_point_bytes) > 0 ? tuned::sweep_lines : 1;
}

/// For a tile of about `points` points.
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
  const index slabs =
      whole_rows ? lesser(points / capped_product(sizes.chunk + around.both(), sizes.columns),
                          threads / (sizes.columns * lanes_to_fill_sector(asked)))
                 : 1;
  choose_threads(asked, sizes, greater(slabs, whole_rows ? least_lines / sizes.columns : 1),
                 threads);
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

struct chunk_sizes {
  index row_bytes;
  index tile_bytes;
  /// 0 leaves them to the size of the tile.
  index threads = 0;
};

/// The first row of the table that applies.
BKMA_DETAIL_RARE chunk_sizes preferred_chunk_sizes(const request& asked) {
  const index around = overlap_of(asked).both();
  const bool wide = has_wide_rows(asked);
  const bool sweeps = asked.has(pattern::sweep);
  const bool weighted = asked.steps[0].weighted;
  const bool light =
      !sweeps && around <= (weighted ? tuned::light_overlap : 2 * tuning::short_reach);
  const bool tables = lines_for_tables(asked) > 1;
  const bool ragged = !has_clean_edges(asked);
  const index narrow_bytes =
      greater(asked.sizes.columns, lines_for_tables(asked)) * asked.element_bytes;
  const auto whole = [&](index row_bytes) {
    return capped_product(asked.sizes.length + around, row_bytes);
  };
  // What waits beside a tile takes room too.
  const auto of_unit = [&](index groups, index row_bytes) {
    return greater(share_of_unit(asked, groups) * 7 / 8 - around * row_bytes,
                   3 * around * row_bytes);
  };
  const index third = share_of_unit(asked, 3) * 15 / 16;
  const index row = tuned::row_bytes;
  const bool aligned_words =
      (asked.input.address | asked.input.strides.point * asked.element_bytes) % tuned::wide_bytes ==
      0;
  // clang-format off
  const struct { bool applies; chunk_sizes sizes; } table[] = {
      {sweeps && !wide && whole(narrow_bytes) <= third,                   {row, greater(whole(narrow_bytes), 2 * tuned::tile_bytes)}},
      {sweeps && wide && ragged && whole(2 * row) <= third,               {2 * row, whole(2 * row)}},
      {sweeps && wide && whole(row) <= share_of_unit(asked, 2) * 7 / 8,   {row, greater(whole(row), 2 * tuned::tile_bytes)}},
      {!wide && light,                                                    {row, tuned::contiguous_chunk_bytes + around * narrow_bytes}},
      {!wide,                                                             {row, clamped(tuned::overlaps_in_chunk * around * narrow_bytes, tuned::contiguous_chunk_bytes, tuned::deep_chunk_bytes)}},
      {!sweeps && !ragged && asked.element_bytes < 4 && weighted,         {row, clamped(tuned::overlaps_in_chunk * around * row, tuned::contiguous_chunk_bytes + around * row, of_unit(3, row)), tuned::stream_threads}},
      {light && ragged,                                                   {tuned::ragged_row_bytes, of_unit(2, tuned::ragged_row_bytes), 3 * tuned::stream_threads}},
      {light && asked.steps[0].point_operands,                            {tuned::stream_row_bytes, lesser(tuned::largest_shared_tile_bytes + around * tuned::stream_row_bytes, third), tuned::stream_threads}},
      {light,                                                             {tuned::stream_row_bytes, of_unit(3, tuned::stream_row_bytes), (weighted ? 2 : 1) * tuned::stream_threads}},
      {!sweeps,                                                           {row, of_unit(3, row), 2 * tuned::stream_threads}},
      {tables,                                                            {row, lesser(tuned::deep_chunk_bytes, of_unit(2, row))}},
      {sweeps && ragged && asked.element_bytes >= 8 && aligned_words,     {tuned::burst_bytes, of_unit(2, tuned::burst_bytes)}}};
  // clang-format on
  for (const auto& each : table) {
    if (each.applies) return each.sizes;
  }
  return {row, of_unit(3, row)};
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
  const index threads =
      chosen(preferred.threads,
             clamped(points * greater<index>(asked.element_bytes, 4) / tuned::piece_bytes,
                     tuned::least_threads, 2 * tuned::stream_threads));
  while (true) {
    sizing candidate = overlapping_sizing(asked, ends, columns, points, threads);
    if (fits_chip(candidate)) return candidate;
    if (columns == 1 && points == 1) return std::nullopt;
    if (points <= capped_product(columns, 4 * around + 16))
      columns = greater<index>(1, columns / 2);
    points = greater<index>(1, points / 2);
  }
}

}  // namespace bkma::detail::gpu
