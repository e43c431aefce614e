// Sizes the tiled schedule on a GPU.
#pragma once

#include <bkma/runtime/planner/gpu_chip_layout.hpp>

#include <optional>

namespace bkma::detail::gpu {

/// Sweeps that cannot combine pieces, or need not on lines so short, have a thread for each line.
inline bool is_serial_tile(const request& asked) {
  return !asked.has(pattern::map) && !asked.has(pattern::for_each) &&
         (asked.largest(&step_needs::summary_bytes) == 0 ||
          suits_one_thread_a_line(asked, asked.element_bytes));
}

/// For a tile of `lines` whole lines, of which `sharing` fit a unit.
BKMA_DETAIL_RARE index threads_for_tile(const request& asked, index lines, index sharing) {
  const index bytes = capped_product(lines, asked.sizes.length * asked.element_bytes);
  const step_needs& first = asked.steps[0];
  const bool is_lone_map = asked.steps.size() == 1 && first.kind == pattern::map;
  // A light map of large elements has time for more set-up, and a run of points has more of it.
  const bool has_time = is_lone_map && asked.element_bytes >= 8 && !has_wide_rows(asked) &&
                        (!first.folds_windows || first.reach <= 2);
  const bool has_runs = asked.has(pattern::sweep) ||
                        (first.folds_windows && asked.element_bytes == 4 && has_wide_rows(asked));
  const index points = (has_runs && !combines_windows(first) ? 2 : 1) * tuned::points_per_thread;
  // However few tiles share a unit, they need its threads between them.
  return std::max({tuned::least_threads, tuned::most_threads / sharing,
                   bytes / std::max<index>(asked.element_bytes, 4) / points,
                   has_time ? round_up(bytes / tuned::row_bytes, tuned::least_threads) : 0,
                   lines * lanes_to_fill_sector(asked)});
}

/// A map that feeds a step needs room for its results. If all such maps read only near each point,
/// and lines are long enough, a few rows before each line take the place of a second plane.
BKMA_DETAIL_RARE chip_rows rows_for_maps(const request& asked, tile_layout& tile) {
  const index margin = asked.largest(&step_needs::margin);
  index feeding = 0;
  bool read_near = true;
  for (std::size_t k = 0; k + 1 < asked.steps.size(); ++k) {
    const step_needs& step = asked.steps[k];
    if (step.kind != pattern::map) continue;
    ++feeding;
    read_near =
        read_near && step.fixed_window && !combines_windows(step) && within(step.reach, margin + 1);
  }
  const index round = index{tuned::block_points} * tile.lanes;
  // Windows may be read in whole words, and the results keep their places within those.
  const index slide = round_up(round + margin + wide_count(asked.element_bytes), tuned::wide_bytes);
  if (feeding == 0 || !read_near || 2 * feeding * slide > asked.sizes.length)
    return {margin, margin, feeding > 0 ? 2 : 1};
  tile.round = static_cast<int>(round);
  tile.slide = static_cast<int>(slide);
  return {.before = margin, .after = margin, .lead = feeding * slide};
}

BKMA_DETAIL_RARE sizing tiled_sizing(const request& asked, index columns, index slabs) {
  const index length = asked.sizes.length;
  plan_summary sizes{.schedule = schedule::tiled,
                     .reason = "whole lines fit on chip",
                     .columns = chosen_columns(asked, schedule::tiled, columns),
                     .chunk = length};
  const index lines = sizes.columns * std::min(slabs, asked.sizes.slabs);
  const index bytes = capped_product(lines, length * asked.element_bytes);
  const index point_scratch = capped_product(lines, length * asked.point_scratch_bytes);
  const index unit = asked.limits.on_chip_bytes_per_unit;
  const index room =
      unit - std::min(tuned::cache_for_table * asked.largest(&step_needs::table_bytes), unit / 2);
  const auto sharing = clamped<index>(
      room / (bytes + point_scratch + capped_product(lines, tree_bytes(asked.steps[0], length)) +
              asked.largest(&step_needs::scratch_bytes)),
      1, asked.limits.groups_per_unit);
  // The sums of large elements wait on each other, and need more threads to hide that.
  const bool waits = asked.steps[0].folds_windows && asked.element_bytes >= 8 &&
                     has_wide_rows(asked) && length > tuned::points_per_thread;
  choose_threads(asked, sizes, slabs, (waits ? 2 : 1) * threads_for_tile(asked, lines, sharing));
  if (asked.options.lanes == 0 && is_serial_tile(asked) &&
      4 * sizes.slabs * sizes.columns >= 3 * asked.limits.subgroup_size) {
    sizes.lanes = 1;
  }
  sizing result = seat_threads(asked, sizes);

  lay_out_chip(asked, result, rows_for_maps(asked, result.tile));
  if (sharing <= tuned::lonely_tiles && result.tile.loads.unit != copy_unit::element &&
      has_full_rows(asked, result.summary)) {
    result.tile.tiles_ahead =
        static_cast<int>(asked.limits.cache_bytes / tuned::cache_share_ahead / bytes);
  }
  return result;
}

/// Serial sweeps want a line for each thread of a sub-group or two. Others want a few lines, above
/// all if those share a table.
BKMA_DETAIL_RARE index lines_for_sweeps(const request& asked) {
  const index length = asked.sizes.length;
  const auto fitting = [&](index tiles) {
    return elements_in(share_of_unit(asked, tiles), asked) / length;
  };
  if (is_serial_tile(asked)) {
    const bool combines = asked.largest(&step_needs::summary_bytes) > 0;
    return lesser((length <= 2 * tuned::points_per_thread ? 2 : 1) * asked.limits.subgroup_size,
                  fitting(combines ? 1 : tuned::least_serial_subgroups));
  }
  if (asked.largest(&step_needs::table_point_bytes) > 0)
    return lesser((asked.steps.back().lookup_bytes > 0 ? 2 : 1) * tuned::sweep_lines,
                  fitting(tuned::lonely_tiles));
  const bool is_plain = asked.steps.size() == 1 && asked.steps[0].table_bytes == 0;
  return lesser(tuned::sweep_lines,
                is_plain ? fitting(tuned::many_tiles)
                         : elements_in(tuned::largest_shared_tile_bytes, asked) / length);
}

/// The lines that a tile should hold.
BKMA_DETAIL_RARE index lines_in_tile(const request& asked) {
  const index length = asked.sizes.length;
  const bool larger =
      !has_wide_rows(asked) && (!has_clean_edges(asked) || asked.steps.back().folds_windows);
  // Where few groups can share a unit, each takes more of its memory.
  const index tile_bytes = std::max(
      (larger ? 2 : 1) * tuned::tile_bytes,
      power_of_two_below(asked.limits.on_chip_bytes_per_unit / asked.limits.groups_per_unit));
  index lines = std::max<index>(1, elements_in(tile_bytes, asked) / length);
  if (asked.has(pattern::sweep)) lines = greater(lines, lines_for_sweeps(asked));
  if (const index scratch = asked.largest(&step_needs::scratch_bytes); scratch > 0)
    lines = clamped<index>(tuned::tile_bytes / scratch, 1, lines);
  if (const index lanes = lanes_to_fill_sector(asked); lanes > 1) {
    const index threads = tuned::least_threads * (asked.element_bytes < 8 ? 2 : 1);
    lines = std::min(lines, threads * (tile_bytes / tuned::tile_bytes) / lanes);
  }
  // Lanes are a power of two, so the lines must be one too if the threads are to come out right.
  return larger ? power_of_two_below(lines) : lines;
}

/// The bytes of a row that a tile should hold.
BKMA_DETAIL_RARE index tile_row_bytes(const request& asked) {
  if (has_clean_edges(asked) || !has_wide_rows(asked) || asked.has(pattern::for_each)) {
    const bool has_room =
        !asked.has(pattern::for_each) &&
        asked.sizes.length <= tuned::largest_shared_tile_bytes / tuned::stream_row_bytes;
    return (asked.steps[0].folds_windows || has_room) && has_far_rows(asked)
               ? tuned::stream_row_bytes
               : tuned::row_bytes;
  }
  // Several steps need other tiles beside them to hide their loads, and so do long sums. One step
  // gains more from rows, above all where its operands have the same ragged edges.
  const step_needs& first = asked.steps[0];
  if (first.folds_windows && first.reach > tuning::short_reach) return tuned::row_bytes;
  const bool several = asked.steps.size() > 1;
  const auto fits = [&](index row_bytes, index room) {
    return capped_product(asked.sizes.length, row_bytes) <= room;
  };
  if (fits(tuned::ragged_row_bytes, share_of_unit(asked, several ? 6 : 3)))
    return tuned::ragged_row_bytes;
  const index sixteenths =
      first.folds_windows || first.kind == pattern::sweep ? 8 : (first.point_operands ? 14 : 9);
  const index room = several ? share_of_unit(asked, 3) : sixteenths * share_of_unit(asked, 1) / 16;
  return fits(tuned::stream_row_bytes, room) ? tuned::stream_row_bytes : tuned::row_bytes;
}

/// Where a line has one thread or two, a few narrow slabs could leave half of a sub-group idle.
BKMA_DETAIL_RARE index slabs_in_tile(const request& asked, index lines) {
  const index columns = asked.sizes.columns;
  const bool has_few_lanes = is_serial_tile(asked)
                                 ? 4 * lines >= 3 * asked.limits.subgroup_size
                                 : asked.sizes.length <= 8 * tuned::points_per_thread;
  return has_few_lanes && columns > 1 && columns < tuned::least_threads
             ? slabs_to_fill(asked, lines)
             : greater<index>(1, lines / columns);
}

/// The best tile of whole lines, if any fits. Narrow rows are a last resort.
BKMA_DETAIL_RARE std::optional<sizing> plan_tiled(const request& asked) {
  const index lines = lines_in_tile(asked);
  const index row = lesser(elements_in(tile_row_bytes(asked), asked), tuned::widest_tile_columns);
  index columns = std::min(asked.sizes.columns,
                           balanced_columns(asked, std::max(row, power_of_two_below(lines))));
  index slabs = columns == asked.sizes.columns ? slabs_in_tile(asked, lines) : 1;
  // A team would otherwise take each point of its line from a sector of its own, in every phase.
  const bool has_teams = asked.has(pattern::for_each);
  bool works_long = false;
  for (const step_needs& step : asked.steps) {
    works_long = works_long || (step.kind == pattern::for_each &&
                                !within(step.touched_points - 1, asked.sizes.length / 4));
  }
  const index narrowest = asked.options.schedule == schedule::tiled || has_teams
                              ? 1
                              : elements_in(tuned::sector_bytes, asked);
  while (true) {
    sizing candidate = tiled_sizing(asked, columns, slabs);
    // Teams that work for long need other tiles beside them more than they need full rows.
    const bool is_lonely = works_long && candidate.summary.resident_groups < tuned::lonely_tiles &&
                           columns > greater(narrowest, elements_in(tuned::burst_bytes, asked));
    if (fits_chip(candidate) && !is_lonely) return candidate;
    if (slabs > 1) {
      slabs /= 2;
    } else if (columns > narrowest) {
      columns = power_of_two_below(columns - 1);
    } else {
      return std::nullopt;
    }
  }
}

}  // namespace bkma::detail::gpu
