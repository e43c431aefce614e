// Sizes the tiled schedule on a GPU.
#pragma once

#include <bkma/runtime/planner/gpu_tile.hpp>

#include <optional>

namespace bkma::detail::gpu {

inline bool only_sweeps(const request& asked) {
  return !asked.has(pattern::map) && !asked.has(pattern::for_each);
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
  // However few tiles share a unit, they need its threads between them. No more then fit.
  const auto sharing =
      clamped<index>(room / (bytes + point_scratch + asked.largest(&step_needs::scratch_bytes)), 1,
                     asked.limits.groups_per_unit);
  const bool is_lone_map = asked.steps.size() == 1 && asked.has(pattern::map);
  choose_threads(
      asked, sizes, slabs,
      std::max({tuned::least_threads, tuned::most_threads / sharing,
                bytes / std::max<index>(asked.element_bytes, 4) / tuned::points_per_thread,
                is_lone_map && asked.element_bytes >= 8 && !has_wide_rows(asked)
                    ? round_up(bytes / tuned::row_bytes, tuned::least_threads)
                    : 0,
                lines * lanes_to_fill_sector(asked)}));
  if (asked.options.lanes == 0 && only_sweeps(asked) &&
      (asked.largest(&step_needs::summary_bytes) == 0 || length <= 2 * tuned::points_per_thread) &&
      sizes.slabs * sizes.columns >= asked.limits.subgroup_size) {
    sizes.lanes = 1;
  }
  sizing result = seat_threads(asked, sizes);

  const index margin = asked.largest(&step_needs::margin);
  bool map_feeds_a_step = false;
  for (std::size_t k = 0; k + 1 < asked.steps.size(); ++k)
    map_feeds_a_step = map_feeds_a_step || asked.steps[k].kind == pattern::map;
  lay_out_chip(asked, result, {margin, margin, map_feeds_a_step ? 2 : 1});
  if (sharing <= tuned::lonely_tiles && result.tile.loads.unit != copy_unit::element &&
      has_full_rows(asked, result.summary)) {
    result.tile.tiles_ahead =
        static_cast<int>(asked.limits.cache_bytes / tuned::cache_share_ahead / bytes);
  }
  return result;
}

/// The lines that a tile should hold.
BKMA_DETAIL_RARE index lines_in_tile(const request& asked) {
  const index length = asked.sizes.length;
  const bool larger =
      !has_wide_rows(asked) && (!has_clean_edges(asked) || asked.steps.back().weighted);
  // Where few groups can share a unit, each takes more of its memory.
  const index tile_bytes = std::max(
      (larger ? 2 : 1) * tuned::tile_bytes,
      power_of_two_below(asked.limits.on_chip_bytes_per_unit / asked.limits.groups_per_unit));
  index lines = std::max<index>(1, elements_in(tile_bytes, asked) / length);
  if (asked.has(pattern::sweep)) {
    // A sweep that cannot combine, or that need not on so short a line, has a thread for each.
    const bool serial = only_sweeps(asked) && (asked.largest(&step_needs::summary_bytes) == 0 ||
                                               length <= 2 * tuned::points_per_thread);
    const index affordable = elements_in(share_of_unit(asked, serial ? 3 : 5), asked) / length;
    lines = std::max(lines, std::min(serial ? (length <= 2 * tuned::points_per_thread ? 2 : 1) *
                                                  asked.limits.subgroup_size
                                            : tuned::sweep_lines,
                                     affordable));
  }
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
    return asked.steps[0].weighted && has_far_rows(asked) ? tuned::stream_row_bytes
                                                          : tuned::row_bytes;
  }
  // Several steps need other tiles beside them to hide their loads. One step gains more from rows,
  // above all where its operands have the same ragged edges.
  const index length = asked.sizes.length;
  if (capped_product(length, tuned::ragged_row_bytes) <= share_of_unit(asked, 3))
    return tuned::ragged_row_bytes;
  const index sixteenths = asked.steps[0].point_operands ? 14 : 9;
  const index room =
      asked.steps.size() > 1 ? share_of_unit(asked, 3) : sixteenths * share_of_unit(asked, 1) / 16;
  return capped_product(length, tuned::stream_row_bytes) <= room ? tuned::stream_row_bytes
                                                                 : tuned::row_bytes;
}

/// The best tile of whole lines, if any fits. Narrow rows are a last resort.
BKMA_DETAIL_RARE std::optional<sizing> plan_tiled(const request& asked) {
  const index lines = lines_in_tile(asked);
  const index row = lesser(elements_in(tile_row_bytes(asked), asked), tuned::widest_tile_columns);
  index columns = std::min(asked.sizes.columns,
                           balanced_columns(asked, std::max(row, power_of_two_below(lines))));
  index slabs = columns == asked.sizes.columns ? std::max<index>(1, lines / columns) : 1;
  const index narrowest =
      asked.options.schedule == schedule::tiled ? 1 : elements_in(tuned::sector_bytes, asked);
  while (true) {
    sizing candidate = tiled_sizing(asked, columns, slabs);
    if (fits_chip(candidate)) return candidate;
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
