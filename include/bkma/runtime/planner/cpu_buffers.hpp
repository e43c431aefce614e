// Lays out one step's buffers in a CPU thread's workspace, for a block of lines.
#pragma once

#include <bkma/kernel/cpu/task.hpp>
#include <bkma/runtime/planner/request.hpp>

#include <bit>

namespace bkma::detail::cpu {

inline index elements_in(index bytes, const request& asked) {
  return std::max<index>(1, bytes / asked.element_bytes);
}

inline bool strided(const request& asked) {
  const folded_strides& strides = asked.output.strides;
  return asked.sizes.columns > 1 && asked.sizes.length > 0 &&
         std::abs(strides.column) < std::abs(strides.point);
}

/// An odd number of cache lines, so that the lines of a buffer fall in different cache sets.
inline index staggered(index elements, const request& asked) {
  const index line = elements_in(tuned::cache_line_bytes, asked);
  return (divide_up(elements, line) | 1) * line;
}

/// The size of the fewest equal parts of `length` that have `most` points at most.
inline index even_part(index length, index most) {
  return divide_up(length, greater<index>(divide_up(length, greater<index>(most, 1)), 1));
}

/// Adds room for `count` values to `used`, and returns where it starts. No two threads' buffers
/// then share a pair of cache lines.
inline index take_bytes(index& used, index count, index bytes) {
  const index at = used;
  used += round_up(capped_product(count, bytes), 2 * tuned::cache_line_bytes);
  return at;
}

/// Whether a map's windows are better combined across a strip than doubled along a line.
inline bool combines_in_strips(const request& asked, const step_needs& step) {
  const auto doublings = static_cast<index>(std::bit_width(static_cast<std::uint64_t>(step.width)));
  return doublings * step.window_summary_bytes >
         tuned::most_doubled_words * greater<index>(asked.element_bytes, 4);
}

/// The points that a thread may stage of each line of such a strip.
inline index room_in_strip(const request& asked) {
  return greater(elements_in(asked.limits.cache_bytes, asked),
                 asked.sizes.lines() * asked.sizes.length / 8 / asked.limits.units) /
         tuned::sweep_lines;
}

/// Whether the strip is of neighbouring lines, even if those are contiguous.
BKMA_DETAIL_RARE bool combines_across_lines(const request& asked, const step_needs& step) {
  return combines_windows(step) && step.crosses_lines &&
         (strided(asked) || combines_in_strips(asked, step)) &&
         lesser(asked.sizes.length, 8 * step.reach) <= room_in_strip(asked);
}

/// The points in each of a line's parts that make up such a strip, or 0.
BKMA_DETAIL_RARE index part_in_strip(const request& asked, const step_needs& step, index lines) {
  if (!combines_in_strips(asked, step) || lines >= tuned::sweep_lines) return 0;
  const index wanted = greater(tuned::widths_in_part * step.width, tuned::least_part_points);
  const index part = std::min(
      {wanted, room_in_strip(asked) / lines, divide_up(asked.sizes.length, tuned::sweep_lines)});
  return 2 * part >= step.width ? part : 0;
}

BKMA_DETAIL_RARE bool streams(const request& asked, const step_needs& step) {
  if (step.kind == pattern::sweep) return asked.options.schedule != schedule::tiled;
  if (step.kind == pattern::for_each || step.reach == unbounded) return false;
  if (asked.options.schedule != schedule::automatic)
    return asked.options.schedule == schedule::streamed;
  const index whole =
      strided(asked) ? 2 * tuned::chunk_rows : elements_in(tuned::buffer_bytes, asked);
  return asked.sizes.length > std::max(whole, 8 * step.reach);
}

/// A map or a sweep that is alone converts its lines chunk by chunk.
inline bool has_working_copy(const request& asked) {
  return asked.needs_working_copy() && (asked.steps.size() > 1 || asked.has(pattern::for_each));
}

/// From row to row of a buffer in which this many lines are side by side.
inline index pitch_of_strips(index lines, const request& asked) {
  if (lines < tuned::fewest_lines_in_strip) return lines;
  const index padded = round_up(lines, tuned::sweep_lines);
  return padded > 4 * tuned::sweep_lines ? staggered(padded, asked) : padded;
}

/// A map that transposes its lines has a set-up for each of them in each chunk, so its chunks are
/// longer and narrower.
inline index chunk_rows(const step_needs& step) {
  const bool transposes = step.kind == pattern::map && !step.folds_windows && !step.crosses_lines;
  return transposes ? 2 * tuned::chunk_rows : tuned::chunk_rows;
}

BKMA_DETAIL_RARE step_layout lay_out_sweep(const request& asked, const step_needs& step,
                                           index lines) {
  step_layout layout{.schedule = streams(asked, step) ? schedule::streamed : schedule::tiled,
                     .pitch = pitch_of_strips(lines, asked)};
  const index length = asked.sizes.length;
  const index most =
      greater(elements_in(tuned::buffer_bytes, asked) / greater(layout.pitch, tuned::sweep_lines),
              tuned::sweep_rows);
  const index even = even_part(length, most);
  layout.chunk = lesser(length, chosen(asked.options.chunk, round_up(even, tuned::sweep_rows)));
  const index lanes = lines < tuned::fewest_lines_in_strip ? 0 : layout.pitch;
  take_bytes(layout.bytes, layout.pitch, step.line_bytes);
  layout.states_at = take_bytes(layout.bytes, lines, step.state_bytes);
  layout.summaries_at = take_bytes(layout.bytes, lines, step.summary_bytes);
  layout.lanes_at = take_bytes(layout.bytes, lanes, greater(step.state_bytes, step.summary_bytes));
  layout.offsets_at = take_bytes(layout.bytes, lanes, sizeof(index));
  layout.operators_at = take_bytes(layout.bytes, lanes, step.staged_operator_bytes);
  layout.silent_points_at = take_bytes(layout.bytes, lines, sizeof(index));
  for (int k = 0; k < most_staged_operands; ++k) {
    const auto [before, after, result_bytes] = step.operands[k].margin;
    layout.operands_at[k] = take_bytes(layout.bytes, lanes * (before + layout.chunk + after),
                                       step.operands[k].element_bytes + result_bytes);
  }
  layout.buffer_at = take_bytes(layout.bytes, lanes * layout.chunk, asked.element_bytes);
  return layout;
}

/// Whether a step is a for_each that uses so few points that copying its lines would not pay.
inline bool touches_few(const request& asked, const step_needs& step) {
  return step.touched_points > 0 &&
         step.touched_points <= asked.sizes.length / tuned::points_copied_for_one;
}

BKMA_DETAIL_RARE step_layout lay_out_step(const request& asked, const step_needs& step,
                                          index columns) {
  if (step.kind == pattern::sweep) return lay_out_sweep(asked, step, columns);
  const index length = asked.sizes.length;
  const index line = elements_in(tuned::cache_line_bytes, asked);
  const index strip = burst_points(asked.element_bytes);
  const bool crosses = columns >= strip && combines_across_lines(asked, step);
  const bool contiguous =
      !crosses && (has_working_copy(asked)
                       ? !strided(asked)
                       : asked.output.strides.point == 1 && asked.output.converted_bytes == 0);
  step_layout layout{.schedule = streams(asked, step) ? schedule::streamed : schedule::tiled,
                     .writes_directly = contiguous};
  const index part = crosses ? 0 : part_in_strip(asked, step, columns);
  const index chunk = std::max({strided(asked) ? chunk_rows(step) : tuned::chunk_rows,
                                elements_in(tuned::buffer_bytes / 2, asked) / columns / line * line,
                                2 * step.reach, part * tuned::sweep_lines});
  const bool one_chunk =
      contiguous && step.kind == pattern::map && layout.schedule == schedule::tiled;
  layout.chunk = std::min(length, chosen(asked.options.chunk, one_chunk ? length : chunk));

  index buffer = 0;
  index results = 0;
  if (step.kind == pattern::for_each) {
    layout.pitch = staggered(length, asked);
    const bool staged = length > 0 && !contiguous && !touches_few(asked, step) &&
                        asked.options.schedule != schedule::spilled;
    buffer = staged ? capped_product(columns, layout.pitch) : 0;
  } else if (layout.schedule == schedule::streamed) {
    layout.margin = 2 * round_up(step.reach, std::max<index>(1, line / 2));
    const index burst =
        step.folds_windows ? tuned::block_points : burst_points(asked.element_bytes);
    layout.front = layout.margin + (contiguous ? 0 : burst);
    layout.pitch = staggered(layout.front + layout.chunk + step.reach, asked);
    buffer = capped_product(columns, layout.pitch);
  } else {
    layout.margin =
        step.reach <= tuning::short_reach ? std::max(step.reach, step.margin) : step.margin;
    layout.front = round_up(layout.margin, std::max<index>(1, line / 2));
    layout.pitch = staggered(layout.front + length + layout.margin, asked);
    buffer = capped_product(columns, layout.pitch);
    layout.results_pitch = staggered(layout.chunk, asked);
    results = contiguous ? 0 : capped_product(columns, layout.results_pitch);
  }

  index table = 0;
  layout.side_by_side =
      crosses || ((step.folds_windows || step.crosses_lines) && step.reach != unbounded &&
                  !contiguous && strided(asked) && columns > 1);
  if (layout.side_by_side)
    buffer = capped_product(row_pitch(columns, asked.element_bytes), layout.pitch);
  if (layout.side_by_side && step.folds_windows && !combines_windows(step)) {
    layout.table_rows = lesser(2 * step.reach + 1, tuned::most_table_taps);
    table = (layout.table_rows + 1) * table_pitch(columns, asked.element_bytes);
  }

  if (part > 0) {
    // A line's last chunk also has the points by which the results lag.
    layout.table_rows = (layout.chunk + layout.margin) / strip + step.width;
    table = layout.table_rows * strip;
  }

  take_bytes(layout.bytes, columns, step.line_bytes);
  layout.table_at = take_bytes(layout.bytes, table, asked.element_bytes);
  layout.buffer_at = take_bytes(layout.bytes, buffer, asked.element_bytes);
  layout.results_at = take_bytes(layout.bytes, results, asked.element_bytes);
  if (step.transposed_operand_bytes > 0 && strided(asked) && !contiguous && columns > 1) {
    layout.operand_pitch = staggered(layout.chunk + layout.margin, asked);
    layout.operands_at[0] =
        take_bytes(layout.bytes, round_up(columns * layout.operand_pitch, plane_alignment),
                   step.transposed_operand_bytes);
  }
  layout.scratch_at = take_bytes(layout.bytes, 1, step.scratch_bytes);
  if (layout.schedule == schedule::tiled && asked.may_use(schedule::spilled) &&
      (layout.bytes > asked.limits.cache_bytes || asked.options.schedule == schedule::spilled)) {
    layout.schedule = schedule::spilled;
  }
  return layout;
}

}  // namespace bkma::detail::cpu
