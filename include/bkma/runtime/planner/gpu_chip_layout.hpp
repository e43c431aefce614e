// Given a GPU tile's sizes: where everything lies on chip, how it is copied, and whether it fits.
#pragma once

#include <bkma/kernel/gpu/combined_rows.hpp>
#include <bkma/runtime/planner/gpu_tile.hpp>

#include <bit>
#include <numeric>

namespace bkma::detail::gpu {

/// For one line, of which this many points are mapped at once.
inline index tree_bytes(const step_needs& step, index points) {
  if (!combines_windows(step) || tree_levels(step.width) == 0) return 0;
  return capped_product(tree_room(points, step.width), step.window_summary_bytes);
}

/// The rows that a schedule keeps on chip for each line.
struct chip_rows {
  index before = 0;
  index after = 0;
  /// Copies of the tile: a streamed sweep's stages, or a plane for a map to write to.
  index planes = 1;
  /// Other memory, for all the lines.
  index overlap_bytes = 0;
  /// More rows before those, for maps' results to slide into.
  index lead = 0;
};

/// In a tile that stacks segments, they take the place of the slabs.
inline copied_array as_copied(copied_array array, const tile_layout& tile) {
  if (!tile.stacks_segments) return array;
  // The lines' own places decide how each tile is aligned.
  index starts = array.strides.slab.outer_stride;
  for (const index stride : array.strides.slab.inner_strides) starts |= stride;
  if (starts % wide_count(array.element_bytes) != 0) array.address = std::nullopt;
  array.strides.slab = {.outer_stride = tile.segment_length * array.strides.point};
  return array;
}

/// Gives a lone streamed sweep's operands their planes, after `bytes` of each stage. Returns the
/// bytes of a stage.
BKMA_DETAIL_RARE index stage_operands(const request& asked, sizing& result, const tile_shape& shape,
                                      index bytes) {
  if (result.summary.schedule != schedule::streamed || result.ends) return bytes;
  for (int k = 0; k < most_staged_operands; ++k) {
    const operand_needs& operand = asked.steps[0].operands[k];
    if (operand.element_bytes == 0) continue;
    const index margins = operand.margin.before + operand.margin.after;
    // Of stacked segments, only some have points on both sides, so they cannot share a copy.
    const std::optional<copied_array> folded =
        margins > 0 && result.tile.stacks_segments ? std::nullopt : array_of(operand, asked.sizes);
    copied_array array =
        folded
            ? as_copied(*folded, result.tile)
            : copied_array{
                  operand.element_bytes, 0, {{.outer_stride = 1}, operand.stride, 2}, std::nullopt};
    tile_shape own = shape;
    if (array.strides.slab.outer_stride == 0) own.slabs = 1;
    own.rows += operand.margin.after;
    own.rows_before = operand.margin.before;
    if (margins > 0) own.granule = 1;
    if (array.strides.point == 0) {
      own.rows = 1;
      own.rows_before = 0;
    }
    const bool per_column = array.strides.column != 0;
    if (!per_column) own.columns = own.array.columns = array.strides.column = 1;
    const copy_unit unit = widest_unit(array, own, asked.limits);
    const plane_layout plane = lay_out_plane(array, own, unit, 0);
    const index at = round_up(bytes, tuned::row_bytes);
    bytes = at + capped_product(plane.elements, array.element_bytes);
    if (bytes > asked.limits.on_chip_bytes_per_group) break;
    own.rows += own.rows_before;
    result.staged[k] = {static_cast<int>(at + plane.front * array.element_bytes),
                        static_cast<int>(own.slabs > 1 ? plane.slab_pitch : 0),
                        static_cast<int>(array.strides.point != 0 ? plane.row_pitch : 0),
                        per_column ? 1 : 0,
                        !folded,
                        pattern_for(array, own, plane, unit)};
  }
  return bytes;
}

/// The room for the sweeps' tables. Whole lines do without if those would take more than they do.
inline index table_bytes_on_chip(const request& asked, const sizing& result, index rows) {
  index bytes = 0;
  for (const step_needs& step : asked.steps) bytes += table_room(rows, step.table_point_bytes);
  const plan_summary& sizes = result.summary;
  const bool is_small =
      bytes <= capped_product(sizes.slabs * sizes.columns, rows * asked.element_bytes);
  return result.ends || (sizes.schedule == schedule::tiled && is_small) ? bytes : 0;
}

/// The same for the last step's `lookup_table`.
inline index lookup_bytes_on_chip(const request& asked, const plan_summary& sizes) {
  const index bytes = asked.steps.back().lookup_bytes;
  const index tile_bytes =
      capped_product(sizes.slabs * sizes.columns, sizes.chunk * asked.element_bytes);
  return sizes.schedule == schedule::tiled &&
                 bytes <= lesser(tile_bytes, tuned::largest_lookup_bytes)
             ? bytes
             : 0;
}

/// Chooses how the last step's threads write their results.
inline void choose_stores(const request& asked, sizing& result) {
  tile_layout& tile = result.tile;
  const index stored_bytes = chosen(asked.output.converted_bytes, asked.element_bytes);
  // Elements of under four bytes are better gathered into words, where that is possible.
  tile.stores_directly = tile.columns * asked.element_bytes >= tuned::row_bytes &&
                         (stored_bytes >= 4 || tile.stores.unit == copy_unit::element);
  tile.paired_store = tile.columns == 1 && asked.output.strides.point == 1 &&
                      wide_count(stored_bytes) > 1 && wide_count(asked.element_bytes) > 1 &&
                      asked.output.address % stored_bytes == 0;
  // Blocks down narrow rows scatter a sub-group's stores, which only a wide window repays.
  const index least_columns =
      asked.steps.back().reach >= tuned::blocked_reach ? 2 : asked.limits.subgroup_size / 2;
  tile.blocked = 4 * tile.columns * asked.element_bytes >= 3 * tuned::row_bytes ||
                 (asked.element_bytes < 4 && tile.columns >= least_columns);
  tile.paired = tile.paired_store || tile.columns * asked.element_bytes >= tuned::sector_bytes;
}

/// Lays out on-chip memory. The caller checks that the total fits.
BKMA_DETAIL_RARE void lay_out_chip(const request& asked, sizing& result, const chip_rows& rows) {
  plan_summary& summary = result.summary;
  tile_layout& tile = result.tile;
  const index lines = summary.slabs * summary.columns;
  const index team = threads_in_team(asked, lines, summary.threads);
  const index wide = wide_count(asked.element_bytes);
  // A chunk's load takes in the overlap after it, in whole words.
  const index ahead = result.ends && summary.chunk < tile.segment_length
                          ? lesser(round_up(rows.after, wide), summary.chunk)
                          : 0;
  const index gathering = combines_windows(asked.steps.back())
                              ? gathered_lead(rows.before, asked.element_bytes) - rows.before
                              : 0;
  const tile_shape shape{
      .array = asked.sizes,
      .slabs = summary.slabs,
      .columns = summary.columns,
      .rows = summary.chunk + ahead,
      .rows_before = gathering + rows.lead + rows.before,
      .rows_after = greater<index>(rows.after - ahead, 0),
      .granule = summary.chunk < asked.sizes.length ? summary.chunk : 0,
      .staggers_rows = asked.has(pattern::for_each) && team > 1 && summary.columns >= 4,
      .threads = summary.threads,
      // Whole lines of large elements are quicker copied one by one, unless a step then works on
      // whole words.
      .may_be_ragged = asked.element_bytes < 8 || summary.schedule != schedule::tiled ||
                       asked.has(pattern::sweep) ||
                       (asked.steps[0].folds_windows && !has_wide_rows(asked))};
  const auto seen = [&](const array_layout& array) {
    return as_copied({asked.element_bytes, array.converted_bytes, array.strides, array.address,
                      end_of(array.strides, asked.sizes)},
                     tile);
  };
  const copied_array input = seen(asked.input);
  const copied_array output = seen(asked.output);
  const copy_unit loads = widest_unit(input, shape, asked.limits);
  // A map of a contiguous line may read whole words around its windows.
  const bool reads_words = asked.has_step_that(&step_needs::fixed_window) && summary.columns == 1;
  const plane_layout plane = lay_out_plane(input, shape, loads, reads_words ? 4 * wide : 0);
  const index plane_bytes = round_up(
      stage_operands(asked, result, shape, capped_product(plane.elements, asked.element_bytes)),
      std::lcm(tuned::row_bytes, asked.element_bytes));

  // Each run of lanes has a total. A relay gathers its summaries after all that there could be.
  const index narrowest = chosen(asked.limits.narrowest_subgroup, asked.limits.subgroup_size);
  const index summaries = result.between_segments == sweep_task::relay
                              ? summary.threads + lines * lesser(summary.lanes, tuned::relay_lanes)
                              : lesser(lines * (summary.threads / narrowest), summary.threads);
  const bool summarises =
      summary.lanes > 1 || summary.segments > 1 || asked.has_step_that(&step_needs::closed);
  // Steps that overlap tell each other only of NaNs, with a byte for each thread and one for all.
  const index exchange_bytes =
      result.ends ? summary.threads + 1
                  : std::max(summarises ? summaries * asked.largest(&step_needs::summary_bytes) : 0,
                             asked.has(pattern::for_each)
                                 ? team_exchange_bytes(asked, team, summary.threads)
                                 : 0);
  const index overlap_at = capped_product(rows.planes, plane_bytes);
  const index tables_at = overlap_at + round_up(rows.overlap_bytes, tuned::row_bytes);
  const index table_bytes =
      table_bytes_on_chip(asked, result, rows.before + summary.chunk + rows.after);
  const index lookups_at = tables_at + round_up(table_bytes, tuned::row_bytes);
  const index lookup_bytes = lookup_bytes_on_chip(asked, summary);
  const index point_scratch_at = lookups_at + round_up(lookup_bytes, tuned::row_bytes);
  const index plane_points =
      round_up(capped_product(plane.slab_pitch, summary.slabs), plane_alignment);
  const index exchange_at =
      point_scratch_at +
      round_up(capped_product(plane_points, asked.point_scratch_bytes), tuned::row_bytes);
  const index scratch_at = round_up(exchange_at + exchange_bytes, tuned::row_bytes);
  tile.team_scratch_bytes = asked.largest(&step_needs::scratch_bytes);
  index trees = 0;
  for (const step_needs& step : asked.steps)
    trees = greater(trees, tree_bytes(step, summary.chunk));
  const index slab_trees = round_up(capped_product(trees, summary.columns), tuned::wide_bytes);
  summary.on_chip_bytes =
      scratch_at +
      greater(capped_product(tile.team_scratch_bytes, std::min(lines, summary.threads / team)),
              capped_product(slab_trees, summary.slabs));
  if (summary.on_chip_bytes > asked.limits.on_chip_bytes_per_group) return;

  tile.row_pitch = static_cast<int>(plane.row_pitch);
  tile.slab_pitch = static_cast<int>(plane.slab_pitch);
  tile.front = static_cast<int>(plane.front);
  tile.margin = static_cast<int>(rows.before);
  tile.margin_after = static_cast<int>(rows.after);
  tile.chunk = static_cast<int>(summary.chunk);
  tile.stages = static_cast<int>(summary.stages);
  tile.by_chunk = summary.chunk;
  tile.second_plane_at = static_cast<int>(plane_bytes);
  tile.tables_at = table_bytes > 0 ? static_cast<int>(tables_at) : 0;
  tile.lookups_at = lookup_bytes > 0 ? static_cast<int>(lookups_at) : 0;
  tile.overlap_at = static_cast<int>(overlap_at);
  tile.point_scratch_at = static_cast<int>(point_scratch_at);
  tile.exchange_at = static_cast<int>(exchange_at);
  tile.scratch_at = static_cast<int>(scratch_at);
  tile.team_size = static_cast<int>(team);
  tile.tree_pitch = static_cast<int>(slab_trees);
  tile.run_bits = std::countr_zero(static_cast<std::uint64_t>(narrowest));
  tile.loads = pattern_for(input, shape, plane, loads);
  tile.stores = pattern_for(output, shape, plane,
                            unit_for_stores(input, output, shape, plane, loads, asked.limits));
  result.loads_by_element = pattern_for(input, shape, plane, copy_unit::element);
  result.stores_by_element = pattern_for(output, shape, plane, copy_unit::element);
  choose_stores(asked, result);
  count_occupancy(summary, asked.limits, registers_of(summary.schedule));
}

inline bool fits_chip(const sizing& candidate) { return candidate.summary.resident_groups > 0; }

/// What lies beside a tile on chip can leave room for fewer `groups` than its points were counted
/// for. Returns `size_for(points)`, for a little fewer points if that makes room.
template <class SizeFor>
sizing trimmed_to_share(index groups, index points, const SizeFor& size_for) {
  sizing candidate = size_for(points);
  for (int trims = 0;
       trims < 3 && fits_chip(candidate) && groups > candidate.summary.resident_groups; ++trims) {
    points -= points / 8;
    candidate = size_for(points);
  }
  return candidate;
}

}  // namespace bkma::detail::gpu
