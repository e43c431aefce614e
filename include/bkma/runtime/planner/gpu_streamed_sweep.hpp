// Sizes the streamed schedule for a lone sweep on a GPU.
#pragma once

#include <bkma/kernel/gpu/relay.hpp>
#include <bkma/runtime/planner/gpu_chip_layout.hpp>
#include <bkma/runtime/planner/gpu_sweep_sizes.hpp>

namespace bkma::detail::gpu {

/// The bytes before the notes of spoiled points, which hold `spoil_notes::any`.
inline constexpr index spoil_flag_bytes = tuned::row_bytes;

/// With the flag before them.
inline index spoil_notes_bytes(index pieces) {
  return spoil_flag_bytes +
         round_up(capped_product(pieces, sizeof(spoiled_points)), tuned::row_bytes);
}

inline index most_sweep_threads(const request& asked) {
  return tuned::most_sweep_threads(asked.steps[0].summary_bytes, asked.steps[0].state_bytes);
}

/// A card hands registers out in eights.
inline index sweep_registers(const request& asked) {
  return tuned::usual_registers_per_unit / most_sweep_threads(asked) / 8 * 8;
}

/// For each segment.
inline index tiles_of(const request& asked, const plan_summary& sizes) {
  return divide_up(asked.sizes.slabs, sizes.slabs) * divide_up(asked.sizes.columns, sizes.columns);
}

BKMA_DETAIL_RARE index sweep_scratch_bytes(const request& asked, const sizing& planned) {
  const step_needs& step = asked.steps[0];
  const index pieces = capped_product(asked.sizes.lines(), planned.summary.segments);
  const index summaries = round_up(capped_product(pieces, step.summary_bytes), tuned::row_bytes);
  const index states = capped_product(pieces, step.state_bytes);
  switch (planned.between_segments) {
    case sweep_task::summarise: return summaries + states;
    case sweep_task::warm_up: return spoil_notes_bytes(pieces) + states;
    case sweep_task::relay: return relay_flag_bytes(planned.summary.groups) + summaries;
    default: return 0;
  }
}

/// Whether the lines leave so much of a tile empty that their segments should fill it.
inline bool leaves_room_to_stack(index stack, const plan_summary& sizes) {
  return stack >= 2 * sizes.slabs;
}

/// As many segments as the device holds at once. A few more would be left to run alone.
BKMA_DETAIL_RARE index resident_segments(const request& asked, const sweep_sizes& tried,
                                         const plan_summary& sizes) {
  const auto resident_tiles = [&](index lines) {
    const index threads =
        has_wide_rows(asked) ? tuned::fading_threads_per_unit : tuned::fading_runs_per_unit;
    return greater<index>(1, threads / lines) * asked.limits.units;
  };
  const index stack = tried.columns / sizes.columns;
  if (has_wide_rows(asked) || !leaves_room_to_stack(stack, sizes))
    return resident_tiles(sizes.slabs * sizes.columns) / tiles_of(asked, sizes);
  // A line's last segment has a tile to itself.
  return greater<index>(resident_tiles(tried.columns) / asked.sizes.slabs - 1, 1) * stack + 1;
}

/// Segments that each have a thread. They keep their notes and states under a hundredth of the
/// array, and are at least as long as the warm-up that each of them costs.
BKMA_DETAIL_RARE index fading_segments(const request& asked, const sweep_sizes& tried,
                                       const plan_summary& sizes) {
  const index chunk = sizes.chunk;
  const step_needs& step = asked.steps[0];
  const index warm_up = round_up(greater<index>(step.fades.points, 1), chunk);
  const index kept = 100 * (step.state_bytes + index{sizeof(spoiled_points)}) / asked.element_bytes;
  const index wanted = resident_segments(asked, tried, sizes);
  const index segments =
      lesser(asked.sizes.length / warm_up,
             chosen(asked.options.segments, lesser(wanted, asked.sizes.length / kept)));
  return greater<index>(segments, 1);
}

/// Segments that cost a second read of the array must win it back, unless the sweep is a reduce.
/// All are equally long, so they should fill the device a whole number of times.
BKMA_DETAIL_RARE index summarised_segments(const request& asked, const plan_summary& sizes) {
  const index lines = sizes.slabs * sizes.columns;
  const index tiles = tiles_of(asked, sizes);
  const index resident = resident_groups(asked.limits, lines * sizes.lanes,
                                         sizes.stages * lines * sizes.chunk * asked.element_bytes,
                                         sweep_registers(asked));
  const bool fills = tiles >= asked.limits.units && !asked.steps[0].reduces;
  return chosen(asked.options.segments,
                fills ? 1 : greater<index>(resident * asked.limits.units / tiles, 1));
}

BKMA_DETAIL_RARE plan_summary serial_sizes(const request& asked, const sweep_sizes& tried) {
  plan_summary sizes{.schedule = schedule::streamed,
                     .reason = reason_to_stream(asked.steps[0]),
                     .columns = chosen_columns(asked, schedule::streamed, tried.columns)};
  const index slabs =
      sizes.columns < asked.sizes.columns ? 1 : greater<index>(1, tried.columns / sizes.columns);
  const index rows = tried.points / (slabs * sizes.columns);
  sizes.chunk =
      chosen(asked.options.chunk, rows >= asked.sizes.length ? rows : power_of_two_below(rows));
  sizes.chunk = lesser(sizes.chunk, asked.sizes.length);
  choose_threads(asked, sizes, slabs, 1);
  return sizes;
}

BKMA_DETAIL_RARE plan_summary pieces_sizes(const request& asked, const sweep_sizes& tried) {
  plan_summary sizes{.schedule = schedule::streamed,
                     .reason = reason_to_stream(asked.steps[0]),
                     .columns = chosen_columns(asked, schedule::streamed, tried.columns)};
  const bool relays = tried.between_segments == sweep_task::relay;
  const index rows = tried.points / sizes.columns;
  const index granule = relays ? divide_up(power_of_two_below(rows), 8) : power_of_two_below(rows);
  sizes.chunk =
      lesser(asked.sizes.length,
             chosen(asked.options.chunk, rows >= asked.sizes.length
                                             ? asked.sizes.length
                                             : greater(rows / granule * granule, granule)));
  const index slabs = sizes.columns < asked.sizes.columns
                          ? 1
                          : tried.points / capped_product(sizes.chunk, sizes.columns);
  const index bytes =
      greater<index>(slabs, 1) * sizes.chunk * sizes.columns * staged_point_bytes(asked);
  choose_threads(asked, sizes, slabs,
                 clamped(bytes / tried.piece_bytes, asked.limits.subgroup_size,
                         greater(relays ? most_sweep_threads(asked) / 2 : tuned::stream_threads,
                                 asked.limits.subgroup_size)));
  if (sizes.chunk == asked.sizes.length && asked.options.lanes == 0 &&
      sizes.slabs * sizes.columns >= asked.limits.subgroup_size &&
      suits_one_thread_a_line(asked, staged_point_bytes(asked)))
    sizes.lanes = 1;
  return sizes;
}

/// Plan options may ask for as many threads as any streamed kernel takes, which a sweep's does not.
inline void fit_sweep_threads(const request& asked, plan_summary& sizes) {
  const index threads = capped_product(capped_product(sizes.slabs, sizes.columns), sizes.lanes);
  if (threads <= most_sweep_threads(asked) || threads > most_threads(asked, schedule::streamed))
    return;
  (sizes.lanes > 1 ? sizes.lanes : (sizes.slabs > 1 ? sizes.slabs : sizes.columns)) /= 2;
}

/// Lines that are too few for a tile fill it with their segments.
BKMA_DETAIL_RARE void stack_segments(const request& asked, const sweep_sizes& tried,
                                     sizing& result) {
  const index segments = result.summary.segments;
  const index stack = lesser(tried.columns / result.summary.columns, segments - 1);
  if (asked.options.slabs > 0 || asked.options.lanes > 1 ||
      !leaves_room_to_stack(stack, result.summary) ||
      stack * result.summary.columns >
          lesser(most_sweep_threads(asked), asked.limits.threads_per_group))
    return;
  plan_summary sizes = result.summary;
  sizes.slabs = stack;
  result = seat_threads(asked, sizes);
  result.tile.stacks_segments = true;
  result.tile.segments = divide_up(segments - 1, stack) + 1;
  result.summary.groups =
      asked.sizes.slabs * result.tile.column_tiles.value() * result.tile.segments.value();
}

BKMA_DETAIL_RARE sizing sweep_sizing(const request& asked, const sweep_sizes& tried) {
  const step_needs& step = asked.steps[0];
  plan_summary sizes = tried.serial ? serial_sizes(asked, tried) : pieces_sizes(asked, tried);

  if (step.summary_bytes == 0 && sizes.lanes <= most_threads(asked, schedule::streamed))
    sizes.lanes = 1;
  fit_sweep_threads(asked, sizes);
  sizes.stages = chosen(asked.options.stages, tried.stages);
  sweep_task between = tried.between_segments;
  const index chunks = divide_up(asked.sizes.length, sizes.chunk);
  if (between == sweep_task::warm_up) {
    sizes.segments = fading_segments(asked, tried, sizes);
  } else if (between == sweep_task::relay && chosen(asked.options.segments, chunks) >= chunks) {
    sizes.segments = chunks;
  } else if (step.summary_bytes > 0) {
    between = sweep_task::summarise;
    sizes.segments =
        tried.serial ? chosen(asked.options.segments, 1) : summarised_segments(asked, sizes);
  }
  while (true) {
    sizing result = seat_threads(asked, sizes);
    if (between == sweep_task::warm_up) stack_segments(asked, tried, result);
    plan_summary& summary = result.summary;
    if (summary.segments > 1 || step.closed) result.between_segments = between;
    if (between == sweep_task::warm_up)
      result.warm_up_points = round_up(greater<index>(step.fades.points, 1), summary.chunk);
    summary.scratch_bytes = sweep_scratch_bytes(asked, result);
    if (summary.scratch_bytes <= asked.options.scratch_budget || summary.segments == 1) {
      summary.stages = lesser(summary.stages, divide_up(result.tile.segment_length, summary.chunk));
      if (result.between_segments == sweep_task::summarise) count_first_read(summary, 1, false);
      if (result.between_segments == sweep_task::warm_up)
        count_first_read(summary, share_of(result.warm_up_points, result.tile.segment_length),
                         true);
      lay_out_chip(asked, result, {.planes = summary.stages});
      if (result.between_segments == sweep_task::relay) {
        const index bytes =
            summary.slabs * summary.columns * summary.chunk * staged_point_bytes(asked);
        result.tile.tiles_ahead =
            static_cast<int>(asked.limits.cache_bytes / tuned::cache_share_ahead / bytes);
      }
      if (fits_chip(result)) count_occupancy(summary, asked.limits, sweep_registers(asked));
      return result;
    }
    if (between == sweep_task::relay) {
      between = sweep_task::summarise;
      sizes.segments = lesser(summarised_segments(asked, sizes), chunks);
    } else {
      sizes.segments = between == sweep_task::warm_up ? 1 : summary.segments / 2;
    }
  }
}

/// Halves the preferred sizes until a tile fits on chip.
BKMA_DETAIL_RARE std::optional<sizing> plan_streamed_sweep(const request& asked) {
  sweep_sizes tried = preferred_sweep_sizes(asked);
  while (true) {
    sizing candidate = trimmed_to_share(tried.groups, tried.points, [&](index points) {
      sweep_sizes trimmed = tried;
      trimmed.points = points;
      return sweep_sizing(asked, trimmed);
    });
    if (fits_chip(candidate)) return candidate;
    if (tried.columns <= 1 && tried.points <= 1) return std::nullopt;
    if (tried.points <= 16 * tried.columns) tried.columns = greater<index>(1, tried.columns / 2);
    tried.points = greater<index>(1, tried.points / 2);
  }
}

}  // namespace bkma::detail::gpu
