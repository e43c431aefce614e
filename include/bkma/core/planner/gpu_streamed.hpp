// Sizes the streamed schedule on a GPU.
#pragma once

#include <bkma/core/planner/gpu_tile.hpp>

#include <numeric>
#include <optional>

namespace bkma::detail::gpu {

/// A sweep that cannot combine pieces, or that has enough lines not to need its costly way to.
inline bool sweeps_serially(const request& job) {
  const step_needs& step = job.steps[0];
  if (step.kind != pattern::sweep) return false;
  return step.summary_bytes == 0 ||
         (!tuned::combines_cheaply(step.summary_bytes, step.state_bytes) && !step.closed &&
          job.sizes.lines() >= tuned::serial_lines_per_unit * job.limits.units);
}

/// Such a map gains from large chunks. A wider one gains more from the threads that small ones
/// leave room for.
inline bool sums_few_points(const step_needs& step) {
  return step.weighted && step.reach <= tuned::light_reach;
}

/// Down a few interleaved lines, many lanes share each, and combining their pieces is most of the
/// work unless those are long.
inline bool sweeps_narrow_rows(const request& job) {
  return job.has(pattern::sweep) && !sweeps_serially(job) && job.sizes.columns > 1 &&
         job.sizes.columns < elements_in(tuned::row_bytes, job);
}

/// How many segments give every unit enough groups, within what the step allows.
inline index segments_to_fill_device(const request& job, const plan_summary& sizes) {
  const step_needs& step = job.steps[0];
  const index tiles =
      divide_up(job.sizes.slabs, sizes.slabs) * divide_up(job.sizes.columns, sizes.columns);
  if (step.kind == pattern::sweep) {
    // Segments cost a sweep a second read of the array, so they must win more than that back.
    if (step.summary_bytes == 0) return 1;
    // All are equally long, so they should fill the device a whole number of times.
    const index resident = resident_groups(
        job.limits, sizes.slabs * sizes.columns * sizes.lanes,
        sizes.stages * sizes.slabs * sizes.columns * sizes.chunk * job.element_bytes,
        tuned::stream_registers);
    const index needed = resident * job.limits.units / tiles;
    return chosen(job.options.segments, tiles >= job.limits.units ? 1 : needed);
  }
  // Halos cost memory in place, and whole rows of traffic on a strided axis.
  const bool costly_halos = job.in_place || sizes.columns > 1;
  const index shortest =
      std::max(costly_halos ? step.reach * tuning::segment_reaches : 0, sizes.chunk);
  const index wanted =
      divide_up(tuned::stream_waves * job.limits.groups_per_unit * job.limits.units, tiles);
  return chosen(job.options.segments, clamped<index>(job.sizes.length / shortest, 1, wanted));
}

/// A map's halos; or a sweep's summaries, and after them its states.
inline index streamed_scratch_bytes(const request& job, index segments) {
  const step_needs& step = job.steps[0];
  const index pieces = capped_product(job.sizes.lines(), segments);
  if (step.kind == pattern::map) {
    return job.in_place && segments > 1 ? capped_product(pieces, 2 * step.reach * job.element_bytes)
                                        : 0;
  }
  if (segments == 1 && !step.closed) return 0;
  return round_up(capped_product(pieces, step.summary_bytes), tuned::row_bytes) +
         capped_product(pieces, step.state_bytes);
}

inline plan streamed_plan(const request& job, index columns, index chunk_elements) {
  const step_needs& step = job.steps[0];
  const index reach = step.kind == pattern::map ? step.reach : 0;
  const index row = elements_in(tuned::row_bytes, job);
  plan_summary sizes{
      .schedule = schedule::streamed,
      .reason = reason_to_stream(step),
      .columns = chosen_columns(job, schedule::streamed, columns),
      .stages = chosen(job.options.stages,
                       step.point_operands || sweeps_serially(job) ? 2 : tuned::stream_stages)};
  // Outputs lag the loads by this many rows, which keeps the stores as aligned as the loads.
  const index lag = round_up(reach, row / std::gcd(row, sizes.columns));
  // A serial sweep has one thread a line, so only more lines can keep a unit busy.
  const bool serial = sweeps_serially(job);
  const index rows = serial ? std::min(chunk_elements / sizes.columns, 2 * row)
                            : std::max(chunk_elements / sizes.columns, 2 * lag);
  sizes.chunk = std::min(job.sizes.length, chosen(job.options.chunk, power_of_two_below(rows)));
  const index slabs = sizes.columns < job.sizes.columns
                          ? 1
                          : chunk_elements / capped_product(sizes.chunk, sizes.columns);
  const bool long_pieces = sizes.columns == 1 || sums_few_points(step) || sweeps_narrow_rows(job);
  const index points = long_pieces ? tuned::points_per_thread : tuned::points_per_thread / 2;
  choose_threads(
      job, sizes, slabs,
      clamped(chunk_elements / points, tuned::stream_threads, 2 * tuned::stream_threads));
  if (serial) sizes.lanes = chosen(job.options.lanes, 1);

  sizes.segments = segments_to_fill_device(job, sizes);
  while (sizes.segments > 1 &&
         streamed_scratch_bytes(job, sizes.segments) > job.options.scratch_budget)
    sizes.segments /= 2;
  plan result = seat_threads(job, sizes);
  plan_summary& summary = result.summary;
  summary.stages = std::min(summary.stages, divide_up(result.tile.segment_length, summary.chunk));
  summary.scratch_bytes = streamed_scratch_bytes(job, summary.segments);
  lay_out_chip(job, result, summary.stages * (2 * lag + summary.chunk) + reach, 2 * lag, 1);
  return result;
}

inline std::optional<plan> plan_streamed(const request& job) {
  index columns = elements_in(tuned::stream_row_bytes, job);
  index chunk_elements = elements_in(tuned::stream_chunk_bytes, job);
  if (sweeps_serially(job)) columns = elements_in(tuned::serial_row_bytes, job);
  if (sweeps_narrow_rows(job) || sums_few_points(job.steps[0]))
    chunk_elements = elements_in(tuned::contiguous_chunk_bytes, job);
  if (job.steps[0].fixed_window && !job.steps[0].point_operands) {
    const bool deep = job.element_bytes >= 8 && job.sizes.columns >= columns &&
                      job.input.strides.point % wide_count(job.element_bytes) == 0;
    if (job.sizes.columns == 1) chunk_elements = elements_in(tuned::contiguous_chunk_bytes, job);
    if (deep) chunk_elements = elements_in(tuned::deep_chunk_bytes, job);
    // A short line must still take several chunks, or nothing overlaps.
    while (deep && chunk_elements > std::max(elements_in(tuned::stream_chunk_bytes, job),
                                             columns * job.sizes.length / 8)) {
      chunk_elements /= 2;
    }
  }
  while (true) {
    plan candidate = streamed_plan(job, columns, chunk_elements);
    if (fits_chip(candidate)) return candidate;
    if (columns == 1 && chunk_elements == 1) return std::nullopt;
    if (chunk_elements <= elements_in(tuned::stream_chunk_bytes, job) / 2)
      columns = std::max<index>(1, columns / 2);
    chunk_elements = std::max<index>(1, chunk_elements / 2);
  }
}

}  // namespace bkma::detail::gpu
