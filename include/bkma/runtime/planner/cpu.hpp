// Chooses a CPU schedule and its sizes. A pure function of the request.
#pragma once

#include <bkma/runtime/planner/cpu_buffers.hpp>

#include <numeric>
#include <optional>

namespace bkma::detail::cpu {

/// The steps from `first` up to `end`.
struct step_range {
  bool empty() const { return first == end; }
  bool holds(std::size_t step) const { return first <= step && step < end; }

  std::size_t first = 0;
  std::size_t end = 0;
};

struct sizing {
  plan_summary summary;
  plain_list<step_layout> steps;
  index column_tiles = 1;
  index segment_length = 0;
  /// What segments tell each other comes first in scratch, then each thread's workspace.
  index workspaces_at = 0;
  /// These three say where in a workspace something lies, and are 0 if it is not there. The first
  /// is a copy of the lines in the working type, and the second one that sweeps share, transposed.
  index working_copy_at = 0;
  index transposed_at = 0;
  index point_scratch_at = 0;
  /// The steps that share the transposed copy. The first is a sweep.
  step_range transposed_steps;
  /// The working copy's lines interleave, as the array's do.
  bool interleaved = false;
};

/// In the working type.
inline index array_bytes(const request& asked) {
  return asked.sizes.lines() * asked.sizes.length * asked.element_bytes;
}

/// The threads that are worth waking for an array of this size.
inline index threads_for(index bytes, const request& asked) {
  return clamped<index>(bytes / tuned::bytes_per_thread, 1, asked.limits.units);
}

/// The most scratch for an array of this size, if the steps have a reach or fade.
inline index promised_scratch(index bytes) {
  return greater(tuned::free_scratch_bytes, bytes / tuned::promised_scratch_in_array);
}

/// Whether whole blocks of lines give all the threads about as much work.
inline bool shares_evenly(index blocks, index threads) {
  return blocks % threads == 0 || blocks >= tuned::blocks_per_thread * threads;
}

/// Completes the scratch with a workspace for each thread, and notes the share of the threads used.
inline void count_workspaces(sizing& result, const request& asked) {
  plan_summary& summary = result.summary;
  summary.scratch_bytes =
      result.workspaces_at + capped_product(summary.threads, summary.on_chip_bytes);
  summary.occupancy =
      static_cast<double>(summary.threads) / static_cast<double>(asked.limits.units);
}

inline bool holds_whole_lines(const request& asked) {
  return has_working_copy(asked) || asked.point_scratch_bytes > 0;
}

/// For lines that are not wide rows of the array: enough short ones to spread a task's set-up.
inline index preferred_lines(const request& asked) {
  const index fitting =
      elements_in(tuned::buffer_bytes / 2, asked) / std::max<index>(1, asked.sizes.length);
  if (!asked.has(pattern::sweep)) {
    if (!combines_across_lines(asked, asked.steps[0])) return std::max<index>(fitting, 1);
    // Whole slabs of a few columns must still fill a strip.
    return round_up(std::max<index>(fitting, 1), tuned::sweep_lines) +
           (strided(asked) ? asked.sizes.columns - 1 : 0);
  }
  const index fewest = lesser(elements_in(tuned::sweep_row_bytes, asked), 2 * tuned::sweep_lines);
  return round_up(std::max(fitting, fewest), tuned::sweep_lines);
}

/// Whether the array's rows are too short for a sweep to work on them where they lie.
inline bool has_few_columns(const request& asked) {
  return asked.sizes.columns < 2 * tuned::sweep_lines && asked.sizes.columns != tuned::sweep_lines;
}

/// The slabs of a task whose block has this many columns: more than one if they are a few, and all
/// that a slab has.
BKMA_DETAIL_RARE index slabs_in_task(const request& asked, index columns, index lines) {
  if (!strided(asked) || columns < asked.sizes.columns || !has_few_columns(asked) ||
      asked.has(pattern::for_each) || holds_whole_lines(asked) ||
      asked.input.strides.slab.inner_rank + asked.output.strides.slab.inner_rank > 0)
    return 1;
  // One strip more, if that leaves a smaller share of the lanes idle.
  const auto fewer = greater<index>(lines / columns, 1);
  const index more = (lines + tuned::sweep_lines) / columns;
  const auto lanes = [&](index slabs) { return round_up(slabs * columns, tuned::sweep_lines); };
  const bool widens = asked.has(pattern::sweep) && more * lanes(fewer) > fewer * lanes(more);
  return lesser(chosen(asked.options.slabs, widens ? more : fewer), asked.sizes.slabs);
}

BKMA_DETAIL_RARE index preferred_columns(const request& asked) {
  if (!strided(asked)) return preferred_lines(asked);
  const index row = elements_in(tuned::row_bytes, asked);
  if (asked.steps.size() == 1 && !holds_whole_lines(asked)) {
    if (asked.has(pattern::sweep)) return 2 * row;
    if (streams(asked, asked.steps[0])) return row * tuned::chunk_rows / chunk_rows(asked.steps[0]);
  }
  const index line = elements_in(tuned::cache_line_bytes, asked);
  const index cached = elements_in(asked.limits.cache_bytes / 2, asked) / asked.sizes.length;
  const index strip = greater(line, asked.has(pattern::sweep) ? tuned::sweep_lines : 1);
  return clamped(cached / strip * strip, line, row);
}

BKMA_DETAIL_RARE index chosen_segments(const request& asked, const step_layout& layout,
                                       index blocks, index threads) {
  const step_needs& step = asked.steps[0];
  if (asked.steps.size() > 1 || holds_whole_lines(asked) || layout.schedule != schedule::streamed)
    return 1;
  if (step.kind == pattern::sweep) {
    // Segments cost any sweep but a reduce a second read of the array, which they must win back.
    if (step.summary_bytes == 0) return 1;
    return chosen(asked.options.segments,
                  step.reduces || 2 * blocks < threads ? greater<index>(1, threads / blocks) : 1);
  }
  const index shortest = std::max(2 * step.reach * tuning::segment_halos, layout.chunk);
  const index wanted = shares_evenly(blocks, threads) ? 1 : threads;
  return chosen(asked.options.segments, clamped<index>(asked.sizes.length / shortest, 1, wanted));
}

/// The first sweep, and those that directly follow it.
inline step_range first_sweeps(const request& asked) {
  const std::size_t count = asked.steps.size();
  std::size_t first = 0;
  while (first < count && asked.steps[first].kind != pattern::sweep) ++first;
  std::size_t end = first;
  while (end < count && asked.steps[end].kind == pattern::sweep) ++end;
  return {first, end};
}

/// Whether a for_each that works in the array itself would be slowed by its points evicting each
/// other from the cache, and uses enough points for that to cost more than copying the lines.
inline bool touches_collide(const request& asked, const step_needs& step) {
  const index stride = std::abs(asked.output.strides.point) * asked.element_bytes;
  return touches_few(asked, step) && !has_working_copy(asked) && strided(asked) &&
         stride % tuned::colliding_stride_bytes == 0 &&
         step.touched_points > asked.sizes.length / tuned::points_copied_for_one_colliding;
}

/// The steps that work on one copy of the lines, laid side by side. Sweeps share it if each would
/// otherwise make its own. A for_each after them uses it too if `touches_collide`, provided that
/// the threads' copies take at most half of the promised scratch.
BKMA_DETAIL_RARE step_range transposed_steps(const request& asked, index lines, index threads) {
  const step_range sweeps = first_sweeps(asked);
  if (sweeps.empty() || lines < tuned::fewest_lines_in_strip) return {};
  const index bytes =
      capped_product(pitch_of_strips(lines, asked) * asked.element_bytes, asked.sizes.length);
  if (sweeps.end < asked.steps.size() && touches_collide(asked, asked.steps[sweeps.end]) &&
      bytes <= promised_scratch(array_bytes(asked)) / (2 * threads))
    return {sweeps.first, sweeps.end + 1};
  const bool worthwhile = sweeps.end - sweeps.first > 1 &&
                          (!strided(asked) || has_few_columns(asked)) &&
                          bytes <= asked.limits.cache_bytes / 2;
  return worthwhile ? sweeps : step_range{};
}

/// `wanted` or fewer, so that the threads get equal shares of the slabs.
inline index balanced_slabs(const request& asked, index wanted, index threads) {
  const index blocks = divide_up(asked.sizes.slabs, wanted);
  if (wanted == 1 || asked.options.slabs > 0 || shares_evenly(blocks, threads)) return wanted;
  return divide_up(asked.sizes.slabs, round_up(blocks, threads));
}

BKMA_DETAIL_RARE sizing sizing_for(const request& asked, index columns, index threads,
                                   bool segmented) {
  sizing result;
  result.column_tiles = divide_up(asked.sizes.columns, columns);
  plan_summary& summary = result.summary;
  summary.slabs =
      balanced_slabs(asked, slabs_in_task(asked, columns, preferred_lines(asked)), threads);
  const index lines = summary.slabs * columns;
  for (const step_needs& step : asked.steps) {
    result.steps.push_back(lay_out_step(asked, step, lines));
    summary.on_chip_bytes = std::max(summary.on_chip_bytes, result.steps.back().bytes);
  }
  const auto add_lines = [&](index point_bytes) {
    return take_bytes(summary.on_chip_bytes,
                      round_up(columns * asked.sizes.length, plane_alignment), point_bytes);
  };
  // A step may have no buffers, and an offset of 0 means that there is no copy.
  if (holds_whole_lines(asked)) summary.on_chip_bytes += 2 * tuned::cache_line_bytes;
  if (has_working_copy(asked)) result.working_copy_at = add_lines(asked.element_bytes);
  result.transposed_steps = transposed_steps(asked, lines, threads);
  if (!result.transposed_steps.empty()) {
    const index pitch = result.steps[result.transposed_steps.first].pitch;
    result.transposed_at =
        take_bytes(summary.on_chip_bytes, pitch * asked.sizes.length, asked.element_bytes);
  }
  if (asked.point_scratch_bytes > 0) result.point_scratch_at = add_lines(asked.point_scratch_bytes);
  result.interleaved = strided(asked);
  const step_layout& first = result.steps[0];
  const index blocks = divide_up(asked.sizes.slabs, summary.slabs) * result.column_tiles;
  const index segments = segmented ? chosen_segments(asked, first, blocks, threads) : 1;
  if (asked.sizes.length > 0) {
    result.segment_length = round_up(divide_up(asked.sizes.length, segments), first.chunk);
    summary.segments = divide_up(asked.sizes.length, result.segment_length);
  }
  if (summary.segments > 1) {
    const step_needs& step = asked.steps[0];
    const index halos = asked.in_place ? 2 * step.reach * asked.element_bytes : 0;
    const index each = step.kind == pattern::map ? halos : step.summary_bytes;
    result.workspaces_at = round_up(capped_product(asked.sizes.lines() * summary.segments, each),
                                    2 * tuned::cache_line_bytes);
  }
  summary.schedule = asked.steps.size() > 1 ? schedule::tiled : first.schedule;
  summary.columns = columns;
  summary.chunk = summary.schedule == schedule::streamed ? first.chunk : asked.sizes.length;
  summary.groups = blocks * summary.segments;
  summary.threads = std::min(threads, summary.groups);
  count_workspaces(result, asked);
  return result;
}

inline std::string reason_for(schedule which, const request& asked) {
  if (which == schedule::tiled) return "whole lines fit in a core's cache";
  if (which == schedule::spilled) return "a line's buffers do not fit in a core's cache";
  return reason_to_stream(asked.steps[0]);
}

/// `columns` or fewer, so that the threads get equal shares.
BKMA_DETAIL_RARE index balanced_columns(const request& asked, index columns, index threads) {
  const step_needs& first = asked.steps[0];
  const bool cuts_lines = asked.steps.size() == 1 && first.kind == pattern::map &&
                          streams(asked, first) &&
                          asked.sizes.length / threads >= 2 * first.reach * tuning::segment_halos;
  index tiles = divide_up(asked.sizes.columns, columns);
  if (!cuts_lines && asked.sizes.slabs * tiles < tuned::blocks_per_thread * threads) {
    tiles = round_up(tiles, threads / std::gcd(threads, asked.sizes.slabs));
  }
  const index line = elements_in(tuned::cache_line_bytes, asked);
  const index strip = asked.has(pattern::sweep) ? tuned::sweep_lines : 1;
  // Whole strips, where that upsets the shares little.
  const bool wide = asked.sizes.columns >= tuned::blocks_per_thread * strip * tiles;
  const index multiple = strided(asked) ? greater(line, wide ? strip : 1) : 1;
  return std::min(columns, round_up(divide_up(asked.sizes.columns, tiles), multiple));
}

/// Empty only when several steps do not fit in cache together, and must be planned one by one.
BKMA_DETAIL_RARE std::optional<sizing> choose_sizing(request asked) {
  check_options(asked);
  const index bytes = array_bytes(asked);
  // An item of for_each may be any amount of work.
  index threads = asked.has(pattern::for_each) ? asked.limits.units : threads_for(bytes, asked);
  index columns =
      std::min(asked.sizes.columns, chosen(asked.options.columns, preferred_columns(asked)));
  if (asked.options.columns == 0) columns = balanced_columns(asked, columns, threads);
  if (asked.steps.size() > 1 && (asked.is_joined || !holds_whole_lines(asked)) &&
      asked.options.schedule != schedule::tiled &&
      (asked.options.schedule != schedule::automatic ||
       columns * asked.sizes.length * asked.element_bytes > 4 * asked.limits.cache_bytes)) {
    return std::nullopt;
  }

  // Shorter chunks, then narrower blocks, keep the buffers to a share of the array: 1% if lines
  // stream, else a quarter.
  sizing result = sizing_for(asked, columns, threads, true);
  const bool streamed = result.summary.schedule == schedule::streamed && !holds_whole_lines(asked);
  const index fair = std::max(tuned::free_scratch_bytes, streamed ? bytes / 101 : bytes / 4);
  if (streamed && strided(asked) && asked.has(pattern::map) && asked.options.chunk == 0 &&
      result.summary.scratch_bytes > fair &&
      part_in_strip(asked, asked.steps[0], columns * result.summary.slabs) == 0) {
    asked.options.chunk = std::max(chunk_rows(asked.steps[0]) / 2, 2 * asked.steps[0].reach);
    result = sizing_for(asked, columns, threads, true);
  }
  const index wide_enough =
      elements_in(tuned::row_bytes / 2, asked) * tuned::chunk_rows / chunk_rows(asked.steps[0]);
  // What is promised for a reach comes before the speed of long rows.
  const bool promised = asked.steps.back().reach != unbounded && !holds_whole_lines(asked);
  const auto narrows = [&] {
    const index scratch = result.summary.scratch_bytes;
    return (scratch > fair && columns / 2 >= (streamed ? wide_enough : 1)) ||
           (promised && scratch > promised_scratch(bytes) && columns / 2 >= tuned::sweep_lines);
  };
  while (asked.options.columns == 0 && narrows()) {
    columns /= 2;
    result = sizing_for(asked, columns, threads, true);
  }

  // To meet a budget, give up width and segments first, then threads.
  const index budget = std::min(asked.options.scratch_budget, asked.limits.memory_bytes / 2);
  while (result.summary.scratch_bytes > budget &&
         (columns > 1 || result.summary.threads > 1 || result.summary.segments > 1)) {
    if (columns > 1) {
      columns /= 2;
    } else {
      threads =
          clamped<index>(budget / std::max<index>(1, result.summary.on_chip_bytes), 1, threads);
    }
    result = sizing_for(asked, columns, threads, false);
  }
  if (result.summary.scratch_bytes > asked.options.scratch_budget) {
    if (asked.is_joined) return std::nullopt;
    refuse_budget(result.summary.scratch_bytes, asked);
  }
  result.summary.reason = reason_for(result.summary.schedule, asked);
  if (asked.has(pattern::sweep) && result.summary.segments > 1)
    count_first_read(result.summary, 1, false);
  if (asked.has(pattern::map) && result.summary.schedule == schedule::spilled)
    count_spill(result.summary);
  finish_summary(result.summary, asked);
  return result;
}

}  // namespace bkma::detail::cpu
