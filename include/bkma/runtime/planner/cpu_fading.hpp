// Sizes a CPU pass for a lone sweep that fades, on segments of its lines. A pure function of the
// request.
#pragma once

#include <bkma/runtime/planner/cpu.hpp>

namespace bkma::detail::cpu {

/// The scratch has the state that enters each segment, whether each has ended with a NaN, and then
/// the workspaces. A workspace has the step's own buffers and then what is below.
struct fading_sizing : sizing {
  /// Segments of its lines that a task takes side by side; 0 if it takes only one.
  index stack = 0;
  index spoiled_segments_at = 0;
  index flags_at = 0;
  /// A row that takes the results of a warm-up.
  index discarded_at = 0;
};

/// Empty if whole lines keep these threads and their lanes as busy.
template <class = void>
__attribute__((cold)) std::optional<fading_sizing> fading_sizing_for(const request& asked,
                                                                     index threads) {
  const step_needs& step = asked.steps[0];
  const geometry& sizes = asked.sizes;
  const index shortest = asked.options.segments > 0
                             ? greater<index>(step.fades.points, 1)
                             : greater(4 * step.fades.points, tuned::shortest_fading_segment);
  const index most = sizes.length / shortest;
  // Columns that interleave stay together, or each would read all of their cache lines.
  const index together = strided(asked) && asked.options.columns != 1 ? sizes.columns : 1;
  const auto stack = greater<index>(preferred_lines(asked) / together, 2);
  const bool stacks = sizes.columns < tuned::sweep_lines && asked.options.columns <= 1 &&
                      asked.options.segments != 1 && most >= stack &&
                      sizes.lines() < tuned::sweep_lines * threads;

  fading_sizing result;
  plan_summary& summary = result.summary;
  summary.columns =
      stacks ? together
             : lesser(sizes.columns, chosen(asked.options.columns, preferred_columns(asked)));
  result.column_tiles = divide_up(sizes.columns, summary.columns);
  const index blocks = sizes.slabs * result.column_tiles;
  const index shares = shares_evenly(blocks, threads) ? 1 : threads / std::gcd(threads, blocks);
  if (stacks) {
    // What is left over is a short segment, with a task of its own.
    result.stack = stack;
    const auto tasks = clamped<index>(most / result.stack, 1, shares);
    result.segment_length = sizes.length / (tasks * result.stack);
    const index line = elements_in(tuned::cache_line_bytes, asked);
    if (result.segment_length > shortest + 3 * line)
      result.segment_length = staggered(result.segment_length - 2 * line, asked);
  } else {
    if (lesser(most, chosen(asked.options.segments, shares)) < 2) return std::nullopt;
    // Several slabs to a task fill the lanes better.
    if (asked.options.segments == 0 &&
        slabs_in_task(asked, summary.columns, preferred_lines(asked)) > 1 && sizes.slabs >= threads)
      return std::nullopt;
    result.segment_length =
        divide_up(sizes.length, lesser(most, chosen(asked.options.segments, shares)));
  }
  summary.segments = divide_up(sizes.length, result.segment_length);
  summary.groups =
      blocks * (stacks ? divide_up(summary.segments - 1, result.stack) + 1 : summary.segments);
  summary.threads = lesser(threads, summary.groups);

  const index lanes = greater<index>(result.stack, 1) * summary.columns;
  result.steps.push_back(lay_out_step(asked, step, lanes));
  summary.on_chip_bytes = result.steps[0].bytes;
  result.flags_at = take_bytes(summary.on_chip_bytes, lanes, 2 * sizeof(bool));
  result.discarded_at = take_bytes(summary.on_chip_bytes, lanes,
                                   chosen(asked.output.converted_bytes, asked.element_bytes));
  const index pieces = sizes.lines() * summary.segments;
  take_bytes(result.workspaces_at, pieces, step.state_bytes);
  result.spoiled_segments_at = take_bytes(result.workspaces_at, pieces, sizeof(bool));
  count_workspaces(result, asked);
  summary.schedule = schedule::streamed;
  summary.chunk = result.steps[0].chunk;
  summary.reason = reason_to_stream(step);
  count_first_read(summary, share_of(step.fades.points, result.segment_length), true);
  finish_summary(summary, asked);
  return result;
}

/// Empty if the steps are not a lone sweep that fades, or gain nothing from segments.
template <class = void>
__attribute__((cold)) std::optional<fading_sizing> choose_fading_sizing(request asked) {
  check_options(asked);
  const step_needs& step = asked.steps[0];
  if (asked.steps.size() > 1 || step.fades.points == unbounded || step.closed || !asked.stores ||
      asked.point_scratch_bytes > 0 || !asked.may_use(schedule::streamed))
    return std::nullopt;
  const index bytes = array_bytes(asked);
  const index promised =
      greater(tuned::free_fading_bytes, bytes / tuned::promised_scratch_in_array);
  const bool may_shorten = asked.options.chunk == 0;
  index threads = threads_for(bytes, asked);
  // Each thread has its own buffers. Shorter chunks, then fewer threads, keep them to the promise.
  for (;;) {
    std::optional<fading_sizing> result = fading_sizing_for(asked, threads);
    if (!result) return result;
    const plan_summary& summary = result->summary;
    const bool too_large = summary.scratch_bytes > promised;
    if (too_large && may_shorten && summary.chunk > tuned::shortest_fading_chunk) {
      asked.options.chunk = round_up(summary.chunk / 2, tuned::shortest_fading_chunk);
    } else if (too_large && summary.threads > 1) {
      threads = clamped<index>(promised / summary.on_chip_bytes, 1, summary.threads - 1);
    } else {
      return summary.scratch_bytes > asked.options.scratch_budget ? std::nullopt : result;
    }
  }
}

}  // namespace bkma::detail::cpu
