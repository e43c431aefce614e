// Sizes a CPU pass whose steps run together on chunks that overlap. A pure function of the request.
#pragma once

#include <bkma/runtime/planner/cpu.hpp>

namespace bkma::detail::cpu {

/// The scratch has the notes of spoiled points, then the saved halos, and then the workspaces. A
/// workspace has the steps' own buffers, then the chunk with its overlaps as the working copy, and
/// then what is below.
struct overlapping_sizing : sizing {
  line_ends ends;
  overlap_sizes around;
  /// From row to row of a buffer, in which the lines are side by side.
  index pitch = 0;
  /// 0 if no halos are saved.
  index halos_at = 0;
  index waiting_rows_at = 0;
  index spoiled_lines_at = 0;
};

/// Whole lines that stay in the cache need no overlap. Rows of a strided axis must be long, though.
inline bool prefers_overlap(const request& asked) {
  if (asked.extended || asked.options.schedule == schedule::streamed) return true;
  const index lines = strided(asked) && asked.sizes.columns >= tuned::sweep_lines
                          ? lesser(elements_in(tuned::row_bytes / 4, asked), asked.sizes.columns)
                          : lesser(preferred_lines(asked), asked.sizes.lines());
  const index points = capped_product(lines, asked.sizes.length);
  return asked.options.schedule == schedule::automatic &&
         points >
             elements_in(asked.limits.cache_bytes / tuned::overlapping_chunks_in_cache, asked) &&
         asked.sizes.length > 8 * overlap_of(asked).both();
}

/// Finding what lies beyond the ends is a longer set-up than other tasks have.
inline index overlapping_lines(const request& asked) {
  const index fitting =
      elements_in(tuned::buffer_bytes, asked) / greater<index>(asked.sizes.length, 1);
  return greater(preferred_lines(asked), fitting / tuned::sweep_lines * tuned::sweep_lines);
}

template <class = void>
__attribute__((cold)) overlapping_sizing overlapping_sizing_for(request asked,
                                                                const line_ends& ends,
                                                                index columns, index threads) {
  overlapping_sizing result{{}, ends, overlap_of(asked)};
  plan_summary& summary = result.summary;
  const index length = asked.sizes.length;
  const index around = result.around.both();
  summary.slabs = slabs_in_task(asked, columns, overlapping_lines(asked));
  const index lines = summary.slabs * columns;
  const index room =
      elements_in(asked.limits.cache_bytes / tuned::overlapping_chunks_in_cache, asked) / lines;
  const index longest =
      greater(lesser(room, tuned::overlapping_chunk_points), tuned::chunk_in_overlaps * around);
  const index chunk = chosen(asked.options.chunk, even_part(length, longest));
  summary.chunk = lesser(length, greater(chunk, result.around.after));
  summary.columns = columns;
  result.column_tiles = divide_up(asked.sizes.columns, columns);
  result.interleaved = strided(asked);
  result.pitch = pitch_of_strips(lines, asked);

  const index blocks = divide_up(asked.sizes.slabs, summary.slabs) * result.column_tiles;
  const index most = length / greater(shortest_segment(asked), summary.chunk);
  const index segments =
      chosen(asked.options.segments,
             clamped<index>(most, 1, shares_evenly(blocks, threads) ? 1 : threads));
  result.segment_length = round_up(divide_up(length, segments), summary.chunk);
  summary.segments = divide_up(length, result.segment_length);
  summary.groups = blocks * summary.segments;
  summary.threads = lesser(threads, summary.groups);

  asked.options = {.schedule = schedule::streamed};
  // Steps find their lines converted. A map writes to the output, unless that converts them again.
  asked.input.converted_bytes = 0;
  if (std::exchange(asked.output.converted_bytes, 0) > 0) asked.output.strides.point = 0;
  for (const step_needs& step : asked.steps) {
    result.steps.push_back(lay_out_step(asked, step, lines));
    summary.on_chip_bytes = greater(summary.on_chip_bytes, result.steps.back().bytes);
  }

  const index row_bytes = result.pitch * asked.element_bytes;
  result.working_copy_at = take_bytes(summary.on_chip_bytes, summary.chunk + around, row_bytes);
  result.waiting_rows_at =
      take_bytes(summary.on_chip_bytes, summary.chunk < length ? around : 0, row_bytes);
  result.spoiled_lines_at = take_bytes(summary.on_chip_bytes, lines, sizeof(bool));

  const index pieces = summary.chunk < length ? asked.sizes.lines() * summary.segments : 0;
  take_bytes(result.workspaces_at, pieces, sizeof(spoiled_points));
  if (asked.in_place && summary.segments > 1)
    result.halos_at = take_bytes(result.workspaces_at, pieces, around * asked.element_bytes);
  count_workspaces(result, asked);
  summary.schedule = summary.chunk < length ? schedule::streamed : schedule::tiled;
  summary.reason =
      summary.chunk < length ? reason_to_overlap(asked) : reason_for(schedule::tiled, asked);
  return result;
}

/// Empty if the steps cannot overlap, or are better off without.
template <class = void>
__attribute__((cold)) std::optional<overlapping_sizing> choose_overlapping_sizing(request asked) {
  check_options(asked);
  const std::optional<line_ends> ends = ends_for_overlap(asked);
  if (!ends || !prefers_overlap(asked)) return std::nullopt;
  const index bytes = array_bytes(asked);
  index threads = threads_for(bytes, asked);
  const index preferred =
      strided(asked) ? elements_in(tuned::row_bytes / 4, asked) : overlapping_lines(asked);
  index columns = lesser(asked.sizes.columns, chosen(asked.options.columns, preferred));
  overlapping_sizing result = overlapping_sizing_for(asked, *ends, columns, threads);

  // Shorter chunks, then narrower blocks, keep the buffers to a share of the array. A budget may
  // cost the threads too.
  const index fair = promised_scratch(bytes);
  if (asked.options.chunk == 0 && result.summary.scratch_bytes > fair) {
    const index shorter = result.summary.chunk * fair / result.summary.scratch_bytes;
    asked.options.chunk = even_part(
        asked.sizes.length, greater(shorter, tuned::chunk_in_overlaps * result.around.both()));
    result = overlapping_sizing_for(asked, *ends, columns, threads);
  }
  while (result.summary.scratch_bytes > lesser(fair, asked.options.scratch_budget) &&
         result.summary.slabs > 1) {
    asked.options.slabs = result.summary.slabs / 2;
    result = overlapping_sizing_for(asked, *ends, columns, threads);
  }
  while (result.summary.scratch_bytes > asked.options.scratch_budget ||
         (result.summary.scratch_bytes > fair && asked.options.columns == 0 &&
          columns > tuned::sweep_lines)) {
    if (columns == 1 && threads == 1 && result.summary.segments == 1) {
      if (!asked.extended) return std::nullopt;
      refuse_budget(result.summary.scratch_bytes, asked);
    }
    if (columns == 1) threads = asked.options.segments = 1;
    columns = greater<index>(columns / 2, 1);
    result = overlapping_sizing_for(asked, *ends, columns, threads);
  }
  finish_summary(result.summary, asked);
  return result;
}

}  // namespace bkma::detail::cpu
