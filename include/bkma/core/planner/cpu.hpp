// Chooses a CPU schedule and its sizes. A pure function of the request.
#pragma once

#include <bkma/core/planner/request.hpp>
#include <bkma/core/planner/tuning.hpp>

#include <numeric>
#include <optional>

namespace bkma::detail::cpu {

namespace tuned = tuning::cpu;

/// How one step works through a block of lines, and where its buffers lie in a thread's workspace.
struct step_layout {
  bkma::schedule schedule = bkma::schedule::tiled;
  index chunk = 0;
  /// Points of the buffer before a line's or a chunk's first, and how many of them hold old values.
  index front = 0;
  index margin = 0;
  index pitch = 0;
  index results_pitch = 0;

  index states_at = 0;
  index summaries_at = 0;
  index buffer_at = 0;
  index results_at = 0;
  index scratch_at = 0;
  index bytes = 0;
};

struct plan {
  plan_summary summary;
  std::vector<step_layout> steps;
  index column_tiles = 1;
  index segment_length = 0;
  /// What segments tell each other comes first in scratch, then each thread's workspace.
  index workspaces_at = 0;
  /// Where in a workspace the lines stay, transposed, from the first step to the last; 0 if not.
  index staged_at = 0;
};

inline index elements_in(index bytes, const request& job) {
  return std::max<index>(1, bytes / job.element_bytes);
}

/// Points in one vectorised loop. A constant count needs no remainder loop.
constexpr index burst_points(index element_bytes) {
  return clamped<index>(128 / element_bytes, 1, 16);
}

inline bool strided(const request& job) {
  const folded_strides& strides = job.output.strides;
  return job.sizes.columns > 1 && job.sizes.length > 0 &&
         std::abs(strides.column) < std::abs(strides.point);
}

/// An odd number of cache lines, so that the lines of a buffer fall in different cache sets.
inline index staggered(index elements, const request& job) {
  const index line = elements_in(tuned::cache_line_bytes, job);
  return (divide_up(elements, line) | 1) * line;
}

inline bool streams(const request& job, const step_needs& step) {
  if (step.kind == pattern::sweep) return job.options.schedule != schedule::tiled;
  if (step.kind == pattern::for_each || step.reach == unbounded) return false;
  if (job.options.schedule != schedule::automatic)
    return job.options.schedule == schedule::streamed;
  const index whole = strided(job) ? 2 * tuned::chunk_rows : elements_in(tuned::buffer_bytes, job);
  return job.sizes.length > std::max(whole, 8 * step.reach);
}

inline index preferred_columns(const request& job) {
  const index fitting =
      elements_in(tuned::buffer_bytes / 2, job) / std::max<index>(1, job.sizes.length);
  if (!strided(job)) {
    return std::max<index>(fitting, job.has(pattern::sweep) ? tuned::sweep_lines : 1);
  }
  const index row = elements_in(tuned::row_bytes, job);
  if (job.steps.size() == 1 && job.has(pattern::sweep)) return 2 * row;
  if (job.steps.size() == 1 && streams(job, job.steps[0])) return row;
  const index line = elements_in(tuned::cache_line_bytes, job);
  const index cached = elements_in(job.limits.cache_bytes / 2, job) / job.sizes.length;
  return clamped(cached / line * line, line, row);
}

inline step_layout lay_out_step(const request& job, const step_needs& step, index columns) {
  const index length = job.sizes.length;
  const index line = elements_in(tuned::cache_line_bytes, job);
  const bool contiguous = job.output.strides.point == 1;
  step_layout layout{.schedule = streams(job, step) ? schedule::streamed : schedule::tiled};
  const index sharing = step.kind == pattern::sweep ? tuned::sweep_lines : columns;
  const index chunk =
      std::max({tuned::chunk_rows,
                elements_in(tuned::buffer_bytes / 2, job) / sharing / line * line, 2 * step.reach});
  const bool one_chunk =
      contiguous && step.kind == pattern::map && layout.schedule == schedule::tiled;
  layout.chunk = std::min(length, chosen(job.options.chunk, one_chunk ? length : chunk));

  index buffer = 0;
  index results = 0;
  if (step.kind == pattern::sweep) {
    buffer = columns >= tuned::sweep_lines ? tuned::sweep_lines * layout.chunk : 0;
  } else if (step.kind == pattern::for_each) {
    layout.pitch = staggered(length, job);
    const bool staged = length > 0 && !contiguous && job.options.schedule != schedule::spilled;
    buffer = staged ? capped_product(columns, layout.pitch) : 0;
  } else if (layout.schedule == schedule::streamed) {
    layout.margin = 2 * round_up(step.reach, std::max<index>(1, line / 2));
    const index burst = step.weighted ? tuned::block_points : burst_points(job.element_bytes);
    layout.front = layout.margin + (contiguous ? 0 : burst);
    layout.pitch = staggered(layout.front + layout.chunk + step.reach, job);
    buffer = capped_product(columns, layout.pitch);
  } else {
    layout.margin =
        step.reach <= tuning::short_reach ? std::max(step.reach, step.margin) : step.margin;
    layout.front = round_up(layout.margin, std::max<index>(1, line / 2));
    layout.pitch = staggered(layout.front + length + layout.margin, job);
    buffer = capped_product(columns, layout.pitch);
    layout.results_pitch = staggered(layout.chunk, job);
    results = contiguous ? 0 : capped_product(columns, layout.results_pitch);
  }

  const auto after = [](index at, index count, index bytes) {
    return at + round_up(capped_product(count, bytes), 2 * tuned::cache_line_bytes);
  };
  layout.states_at = after(0, columns, step.line_bytes);
  layout.summaries_at = after(layout.states_at, columns, step.state_bytes);
  layout.buffer_at = after(layout.summaries_at, columns, step.summary_bytes);
  layout.results_at = after(layout.buffer_at, buffer, job.element_bytes);
  layout.scratch_at = after(layout.results_at, results, job.element_bytes);
  layout.bytes = after(layout.scratch_at, 1, step.scratch_bytes);
  if (layout.schedule == schedule::tiled && step.kind != pattern::sweep &&
      job.may_use(schedule::spilled) &&
      (layout.bytes > job.limits.cache_bytes || job.options.schedule == schedule::spilled)) {
    layout.schedule = schedule::spilled;
  }
  return layout;
}

inline index chosen_segments(const request& job, const step_layout& layout, index blocks,
                             index threads) {
  const step_needs& step = job.steps[0];
  if (job.steps.size() > 1 || layout.schedule != schedule::streamed) return 1;
  if (step.kind == pattern::sweep) {
    // Segments cost a sweep a second read of the array, so they must win more than that back.
    if (step.summary_bytes == 0) return 1;
    return chosen(job.options.segments, 2 * blocks < threads ? threads / blocks : 1);
  }
  const index shortest = std::max(step.reach * tuning::segment_reaches, layout.chunk);
  const index wanted =
      blocks % threads == 0 || blocks >= tuned::blocks_per_thread * threads ? 1 : threads;
  return chosen(job.options.segments, clamped<index>(job.sizes.length / shortest, 1, wanted));
}

/// Each sweep of contiguous lines would otherwise transpose them there and back.
inline bool stages_between_sweeps(const request& job, index columns) {
  return job.steps.size() > 1 && !job.has(pattern::map) && !job.has(pattern::for_each) &&
         !strided(job) && columns >= tuned::sweep_lines &&
         columns * job.sizes.length <= elements_in(job.limits.cache_bytes / 2, job);
}

inline plan sized_plan(const request& job, index columns, index threads, bool segmented) {
  plan result;
  result.column_tiles = divide_up(job.sizes.columns, columns);
  plan_summary& summary = result.summary;
  for (const step_needs& step : job.steps) {
    result.steps.push_back(lay_out_step(job, step, columns));
    summary.on_chip_bytes = std::max(summary.on_chip_bytes, result.steps.back().bytes);
  }
  if (stages_between_sweeps(job, columns)) {
    result.staged_at = summary.on_chip_bytes;
    summary.on_chip_bytes +=
        round_up(columns * job.sizes.length * job.element_bytes, 2 * tuned::cache_line_bytes);
  }
  const step_layout& first = result.steps[0];
  const index blocks = job.sizes.slabs * result.column_tiles;
  const index segments = segmented ? chosen_segments(job, first, blocks, threads) : 1;
  if (job.sizes.length > 0) {
    result.segment_length = round_up(divide_up(job.sizes.length, segments), first.chunk);
    summary.segments = divide_up(job.sizes.length, result.segment_length);
  }
  if (summary.segments > 1) {
    const step_needs& step = job.steps[0];
    const index halos = job.in_place ? 2 * step.reach * job.element_bytes : 0;
    const index each = step.kind == pattern::map ? halos : step.summary_bytes;
    result.workspaces_at = round_up(capped_product(job.sizes.lines() * summary.segments, each),
                                    2 * tuned::cache_line_bytes);
  }
  summary.schedule = job.steps.size() > 1 ? schedule::tiled : first.schedule;
  summary.columns = columns;
  summary.chunk = summary.schedule == schedule::streamed ? first.chunk : job.sizes.length;
  summary.groups = blocks * summary.segments;
  summary.threads = std::min(threads, summary.groups);
  summary.scratch_bytes =
      result.workspaces_at + capped_product(summary.threads, summary.on_chip_bytes);
  summary.occupancy = static_cast<double>(summary.threads) / static_cast<double>(job.limits.units);
  return result;
}

inline std::string reason_for(schedule which, const request& job) {
  if (which == schedule::tiled) return "whole lines fit in a core's cache";
  if (which == schedule::spilled) return "a line's buffers do not fit in a core's cache";
  return reason_to_stream(job.steps[0]);
}

/// `columns` or fewer, so that the threads get equal shares.
inline index balanced_columns(const request& job, index columns, index threads) {
  const step_needs& first = job.steps[0];
  const bool cuts_lines = job.steps.size() == 1 && first.kind == pattern::map &&
                          streams(job, first) &&
                          job.sizes.length / threads >= first.reach * tuning::segment_reaches;
  index tiles = divide_up(job.sizes.columns, columns);
  if (!cuts_lines && job.sizes.slabs * tiles < tuned::blocks_per_thread * threads) {
    tiles = round_up(tiles, threads / std::gcd(threads, job.sizes.slabs));
  }
  const index line = elements_in(tuned::cache_line_bytes, job);
  const index multiple =
      strided(job)
          ? line
          : (job.has(pattern::sweep) && columns > tuned::sweep_lines ? tuned::sweep_lines : 1);
  return std::min(columns, round_up(divide_up(job.sizes.columns, tiles), multiple));
}

/// Empty only when several steps do not fit in cache together, and must be planned one by one.
inline std::optional<plan> make_plan(request job) {
  check_options(job);
  const index bytes = job.sizes.lines() * job.sizes.length * job.element_bytes;
  // An item of for_each may be any amount of work.
  index threads = job.has(pattern::for_each)
                      ? job.limits.units
                      : clamped<index>(bytes / tuned::bytes_per_thread, 1, job.limits.units);
  index columns = std::min(job.sizes.columns, chosen(job.options.columns, preferred_columns(job)));
  if (job.options.columns == 0) columns = balanced_columns(job, columns, threads);
  if (job.steps.size() > 1 && job.options.schedule != schedule::tiled &&
      (job.options.schedule != schedule::automatic ||
       columns * job.sizes.length * job.element_bytes > 4 * job.limits.cache_bytes)) {
    return std::nullopt;
  }

  // Shorter chunks, then narrower blocks, keep the buffers to a share of the array: 1% if lines
  // stream, else a quarter.
  plan result = sized_plan(job, columns, threads, true);
  const bool streamed = result.summary.schedule == schedule::streamed;
  const index fair = std::max(tuned::free_scratch_bytes, streamed ? bytes / 101 : bytes / 4);
  if (streamed && strided(job) && job.options.chunk == 0 && result.summary.scratch_bytes > fair) {
    job.options.chunk = std::max(tuned::chunk_rows / 2, 2 * job.steps[0].reach);
    result = sized_plan(job, columns, threads, true);
  }
  const index narrowest = streamed ? elements_in(tuned::row_bytes / 2, job) : 1;
  while (job.options.columns == 0 && result.summary.scratch_bytes > fair &&
         columns / 2 >= narrowest) {
    columns /= 2;
    result = sized_plan(job, columns, threads, true);
  }

  // To meet a budget, give up width and segments first, then threads.
  const index budget = std::min(job.options.scratch_budget, job.limits.memory_bytes / 2);
  while (result.summary.scratch_bytes > budget &&
         (columns > 1 || result.summary.threads > 1 || result.summary.segments > 1)) {
    if (columns > 1) {
      columns /= 2;
    } else {
      threads =
          clamped<index>(budget / std::max<index>(1, result.summary.on_chip_bytes), 1, threads);
    }
    result = sized_plan(job, columns, threads, false);
  }
  if (result.summary.scratch_bytes > job.options.scratch_budget)
    refuse_budget(result.summary.scratch_bytes, job);
  result.summary.reason = reason_for(result.summary.schedule, job);
  finish_summary(result.summary, job);
  return result;
}

}  // namespace bkma::detail::cpu
