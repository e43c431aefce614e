// Sizes the tiled schedule on a GPU.
#pragma once

#include <bkma/core/planner/gpu_tile.hpp>

#include <optional>

namespace bkma::detail::gpu {

/// A map stores from its threads, so those that are neighbours must fill a sector between them.
inline index lanes_to_fill_sector(const request& job) {
  const step_needs& last = job.steps.back();
  if (last.kind != pattern::map) return 1;
  const bool pairs = job.sizes.columns == 1 && last.margin > 0 && job.sizes.length % 2 == 0;
  return divide_up(elements_in(tuned::sector_bytes, job), pairs ? 2 : job.sizes.columns);
}

inline plan tiled_plan(const request& job, index columns, index slabs) {
  const index length = job.sizes.length;
  plan_summary sizes{.schedule = schedule::tiled,
                     .reason = "whole lines fit on chip",
                     .columns = chosen_columns(job, schedule::tiled, columns),
                     .chunk = length};
  const index lines = sizes.columns * std::min(slabs, job.sizes.slabs);
  const index bytes = capped_product(lines, length * job.element_bytes);
  const index unit = job.limits.on_chip_bytes_per_unit;
  const index room =
      unit - std::min(tuned::cache_for_table * job.largest(&step_needs::table_bytes), unit / 2);
  // However few tiles share a unit, they need its threads between them. No more then fit.
  const auto sharing = clamped<index>(room / (bytes + job.largest(&step_needs::scratch_bytes)), 1,
                                      job.limits.groups_per_unit);
  choose_threads(job, sizes, slabs,
                 std::max({tuned::least_threads, tuned::most_threads / sharing,
                           bytes / std::max<index>(job.element_bytes, 4) / tuned::points_per_thread,
                           lines * lanes_to_fill_sector(job)}));
  plan result = seat_threads(job, sizes);

  const index wide = wide_count(job.element_bytes);
  const index margin =
      round_up(job.largest(&step_needs::margin), sizes.columns % wide == 0 ? 1 : wide);
  const bool map_feeds_a_step =
      std::any_of(job.steps.begin(), job.steps.end() - 1,
                  [](const step_needs& step) { return step.kind == pattern::map; });
  lay_out_chip(job, result, length + 2 * margin, margin, map_feeds_a_step ? 2 : 1);
  if (sharing <= tuned::lonely_tiles && result.tile.wide_input) {
    result.tile.tiles_ahead =
        static_cast<int>(job.limits.cache_bytes / tuned::cache_share_ahead / bytes);
  }
  return result;
}

/// The best tile of whole lines, if any fits. Narrow rows are a last resort.
inline std::optional<plan> plan_tiled(const request& job) {
  // Where few groups can share a unit, each takes more of its memory.
  const index tile_bytes =
      std::max(tuned::tile_bytes,
               power_of_two_below(job.limits.on_chip_bytes_per_unit / job.limits.groups_per_unit));
  index lines = std::max<index>(1, elements_in(tile_bytes, job) / job.sizes.length);
  if (job.has(pattern::sweep)) {
    const index affordable = elements_in(tuned::largest_shared_tile_bytes, job) / job.sizes.length;
    lines = std::max(lines, std::min(tuned::sweep_lines, affordable));
  }
  if (const index scratch = job.largest(&step_needs::scratch_bytes); scratch > 0) {
    lines = clamped<index>(tuned::tile_bytes / scratch, 1, lines);
  }
  if (const index lanes = lanes_to_fill_sector(job); lanes > 1)
    lines = std::min(lines, tuned::least_threads * (tile_bytes / tuned::tile_bytes) / lanes);
  const bool far = job.steps[0].weighted &&
                   std::abs(job.input.strides.point) >= elements_in(tuned::far_rows_bytes, job);
  const index row = elements_in(far ? tuned::stream_row_bytes : tuned::row_bytes, job);
  index columns = std::min(job.sizes.columns, std::max(row, power_of_two_below(lines)));
  index slabs = columns == job.sizes.columns ? std::max<index>(1, lines / columns) : 1;
  const index narrowest =
      job.options.schedule == schedule::tiled ? 1 : elements_in(tuned::sector_bytes, job);
  while (true) {
    plan candidate = tiled_plan(job, columns, slabs);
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
