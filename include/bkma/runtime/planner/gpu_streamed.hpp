// Sizes the streamed schedule on a GPU.
#pragma once

#include <bkma/runtime/planner/gpu_tile.hpp>

#include <numeric>
#include <optional>

namespace bkma::detail::gpu {

/// A sweep that cannot combine pieces, or that has enough lines not to need its costly way to.
inline bool sweeps_serially(const request& asked) {
  const step_needs& step = asked.steps[0];
  if (step.kind != pattern::sweep) return false;
  return step.summary_bytes == 0 ||
         (!tuned::combines_cheaply(step.summary_bytes, step.state_bytes) && !step.closed &&
          asked.sizes.lines() >= tuned::serial_lines_per_unit * asked.limits.units);
}

/// Such a map gains from large chunks. A wider one gains more from the threads that small ones
/// leave room for.
inline bool sums_few_points(const step_needs& step) {
  return step.weighted && step.reach <= tuned::light_reach;
}

/// Down a few interleaved lines, many lanes share each, and combining their pieces is most of the
/// work unless those are long.
inline bool sweeps_narrow_rows(const request& asked) {
  return asked.has(pattern::sweep) && !sweeps_serially(asked) && asked.sizes.columns > 1 &&
         asked.sizes.columns < elements_in(tuned::row_bytes, asked);
}

/// How many segments give every unit enough groups, within what the step allows.
BKMA_DETAIL_RARE index segments_to_fill_device(const request& asked, const plan_summary& sizes) {
  const step_needs& step = asked.steps[0];
  const index tiles =
      divide_up(asked.sizes.slabs, sizes.slabs) * divide_up(asked.sizes.columns, sizes.columns);
  if (step.kind == pattern::sweep) {
    // Segments cost any sweep but a reduce a second read of the array, which they must win back.
    if (step.summary_bytes == 0) return 1;
    // All are equally long, so they should fill the device a whole number of times.
    const index resident = resident_groups(
        asked.limits, sizes.slabs * sizes.columns * sizes.lanes,
        sizes.stages * sizes.slabs * sizes.columns * sizes.chunk * asked.element_bytes,
        tuned::stream_registers);
    const index needed = resident * asked.limits.units / tiles;
    return chosen(asked.options.segments,
                  tiles >= asked.limits.units && !step.reduces ? 1 : greater<index>(needed, 1));
  }
  // Halos cost memory in place, and whole rows of traffic on a strided axis.
  const bool costly_halos = asked.in_place || sizes.columns > 1;
  const index shortest =
      std::max(costly_halos ? step.reach * tuning::segment_reaches : 0, sizes.chunk);
  const index wanted =
      divide_up(tuned::stream_waves * asked.limits.groups_per_unit * asked.limits.units, tiles);
  return chosen(asked.options.segments, clamped<index>(asked.sizes.length / shortest, 1, wanted));
}

/// A map's halos; or a sweep's summaries, and after them its states.
BKMA_DETAIL_RARE index streamed_scratch_bytes(const request& asked, index segments) {
  const step_needs& step = asked.steps[0];
  const index pieces = capped_product(asked.sizes.lines(), segments);
  if (step.kind == pattern::map) {
    return asked.in_place && segments > 1
               ? capped_product(pieces, 2 * step.reach * asked.element_bytes)
               : 0;
  }
  if (segments == 1 && !step.closed) return 0;
  return round_up(capped_product(pieces, step.summary_bytes), tuned::row_bytes) +
         capped_product(pieces, step.state_bytes);
}

BKMA_DETAIL_RARE sizing streamed_sizing(const request& asked, index columns, index chunk_elements) {
  const step_needs& step = asked.steps[0];
  const index reach = step.kind == pattern::map ? step.reach : 0;
  const index row = elements_in(tuned::row_bytes, asked);
  plan_summary sizes{
      .schedule = schedule::streamed,
      .reason = reason_to_stream(step),
      .columns = chosen_columns(asked, schedule::streamed, columns),
      .stages = chosen(asked.options.stages,
                       step.point_operands || sweeps_serially(asked) ? 2 : tuned::stream_stages)};
  // Outputs lag the loads by this many rows, which keeps the stores as aligned as the loads.
  const index lag = round_up(reach, row / std::gcd(row, sizes.columns));
  // A serial sweep has one thread a line, so only more lines can keep a unit busy.
  const bool serial = sweeps_serially(asked);
  const index rows = serial ? std::min(chunk_elements / sizes.columns, 2 * row)
                            : std::max(chunk_elements / sizes.columns, 2 * lag);
  sizes.chunk = std::min(asked.sizes.length, chosen(asked.options.chunk, power_of_two_below(rows)));
  const index slabs = sizes.columns < asked.sizes.columns
                          ? 1
                          : chunk_elements / capped_product(sizes.chunk, sizes.columns);
  const bool long_pieces = sizes.columns == 1 || sums_few_points(step) || sweeps_narrow_rows(asked);
  const index points = long_pieces ? tuned::points_per_thread : tuned::points_per_thread / 2;
  choose_threads(
      asked, sizes, slabs,
      clamped(chunk_elements / points, tuned::stream_threads, 2 * tuned::stream_threads));
  if (serial) sizes.lanes = chosen(asked.options.lanes, 1);

  sizes.segments = segments_to_fill_device(asked, sizes);
  while (sizes.segments > 1 &&
         streamed_scratch_bytes(asked, sizes.segments) > asked.options.scratch_budget)
    sizes.segments /= 2;
  sizing result = seat_threads(asked, sizes);
  plan_summary& summary = result.summary;
  summary.stages = std::min(summary.stages, divide_up(result.tile.segment_length, summary.chunk));
  summary.scratch_bytes = streamed_scratch_bytes(asked, summary.segments);
  lay_out_chip(asked, result, summary.stages * (2 * lag + summary.chunk) + reach, 2 * lag, 1);
  return result;
}

/// The first sizes to try for a streamed tile.
struct stream_sizes {
  index row_bytes;
  index chunk_bytes;
};

/// A map whose windows are plain runs of rows, and which reads nothing else for each point.
inline bool slides_a_window(const request& asked) {
  return asked.steps[0].fixed_window && !asked.steps[0].point_operands;
}

inline bool slides_down_wide_rows_of_doubles(const request& asked) {
  return slides_a_window(asked) && asked.element_bytes >= 8 &&
         asked.sizes.columns >= elements_in(tuned::stream_row_bytes, asked) &&
         asked.input.strides.point % wide_count(asked.element_bytes) == 0;
}

/// A short line must still take several chunks, or nothing overlaps.
inline index deep_chunk_bytes(const request& asked) {
  const index eighth = elements_in(tuned::stream_row_bytes, asked) * asked.sizes.length / 8;
  return clamped(power_of_two_below(capped_product(eighth, asked.element_bytes)),
                 tuned::stream_chunk_bytes, tuned::deep_chunk_bytes);
}

/// The first row of the table that applies.
BKMA_DETAIL_RARE stream_sizes preferred_stream_sizes(const request& asked) {
  // clang-format off
  const struct { bool applies; stream_sizes sizes; } table[] = {
      {sweeps_serially(asked),                            {tuned::serial_row_bytes, tuned::stream_chunk_bytes}},
      {sweeps_narrow_rows(asked),                         {tuned::stream_row_bytes, tuned::contiguous_chunk_bytes}},
      {slides_down_wide_rows_of_doubles(asked),           {tuned::stream_row_bytes, deep_chunk_bytes(asked)}},
      {slides_a_window(asked) && asked.sizes.columns == 1, {tuned::stream_row_bytes, tuned::contiguous_chunk_bytes}},
      {sums_few_points(asked.steps[0]),                   {tuned::stream_row_bytes, tuned::contiguous_chunk_bytes}}};
  // clang-format on
  for (const auto& row : table) {
    if (row.applies) return row.sizes;
  }
  return {tuned::stream_row_bytes, tuned::stream_chunk_bytes};
}

/// Halves the preferred sizes until a tile fits on chip.
BKMA_DETAIL_RARE std::optional<sizing> plan_streamed(const request& asked) {
  const stream_sizes preferred = preferred_stream_sizes(asked);
  index columns = elements_in(preferred.row_bytes, asked);
  index chunk_elements = elements_in(preferred.chunk_bytes, asked);
  while (true) {
    sizing candidate = streamed_sizing(asked, columns, chunk_elements);
    if (fits_chip(candidate)) return candidate;
    if (columns == 1 && chunk_elements == 1) return std::nullopt;
    if (chunk_elements <= elements_in(tuned::stream_chunk_bytes, asked) / 2)
      columns = std::max<index>(1, columns / 2);
    chunk_elements = std::max<index>(1, chunk_elements / 2);
  }
}

}  // namespace bkma::detail::gpu
