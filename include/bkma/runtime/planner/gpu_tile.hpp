// The arithmetic of a GPU tile: given its sizes, where everything lies on chip and how it is
// copied.
#pragma once

#include <bkma/kernel/gpu/combined_rows.hpp>
#include <bkma/runtime/occupancy.hpp>
#include <bkma/runtime/planner/gpu_copies.hpp>

#include <bit>
#include <numeric>

namespace bkma::detail::gpu {

struct sizing {
  plan_summary summary;
  tile_layout tile = {};
  /// Spilled: how many slots there are, and the size of each.
  index slots = 0;
  index slot_bytes = 0;
  /// Of the `window_tree`s that follow the slots' values.
  int tree_levels = 0;
  index trees_at = 0;
  /// For a run on arrays that are aligned otherwise than the planned ones.
  copy_pattern loads_by_element = {};
  copy_pattern stores_by_element = {};
  staged_operand staged[most_staged_operands] = {};
  /// Set if the steps run on chunks that overlap.
  std::optional<line_ends> ends = std::nullopt;
  /// How the segments of a lone sweep learn their states: a first launch's task, or the relay.
  sweep_task between_segments = sweep_task::sweep;
  /// The points of each segment that a warm-up sweeps.
  index warm_up_points = 0;
};

/// For one line, of which this many points are mapped at once.
inline index tree_bytes(const step_needs& step, index points) {
  if (!combines_windows(step) || tree_levels(step.width) == 0) return 0;
  return capped_product(tree_room(points, step.width), step.window_summary_bytes);
}

inline index elements_in(index bytes, const request& asked) {
  return std::max<index>(1, bytes / asked.element_bytes);
}

inline index most_threads(const request& asked, schedule which) {
  return std::min(which != schedule::tiled ? tuned::most_stream_threads : tuned::most_threads,
                  asked.limits.threads_per_group);
}

constexpr index registers_of(schedule which) {
  return which != schedule::tiled ? tuned::stream_registers : tuned::registers_per_thread;
}

inline index resident_groups(const device_limits& limits, index threads, index on_chip_bytes,
                             index registers) {
  return std::max<index>(1, residency_of(limits, threads, on_chip_bytes, registers).groups);
}

inline void count_occupancy(plan_summary& summary, const device_limits& limits, index registers) {
  summary.resident_groups =
      resident_groups(limits, summary.threads, summary.on_chip_bytes, registers);
  summary.occupancy = static_cast<double>(summary.resident_groups * summary.threads) /
                      static_cast<double>(limits.threads_per_unit);
}

constexpr index power_of_two_below(index n) {
  return static_cast<index>(std::bit_floor(static_cast<std::uint64_t>(std::max<index>(n, 1))));
}

/// The lines interleave in rows of a cache line or more, so that a tile takes some columns of one
/// slab. Otherwise it takes whole slabs.
inline bool has_wide_rows(const request& asked) {
  return asked.sizes.columns >= elements_in(tuned::row_bytes, asked);
}

inline bool has_far_rows(const request& asked) {
  return std::abs(asked.input.strides.point) >= elements_in(tuned::far_rows_bytes, asked);
}

inline bool has_full_rows(const request& asked, const plan_summary& sizes) {
  return 4 * sizes.columns >= 3 * elements_in(tuned::row_bytes, asked) ||
         sizes.columns == asked.sizes.columns;
}

/// Whether tiles share no unit of memory with their neighbours, or with gaps in the array. If they
/// do, those units cross twice, which a larger tile makes a smaller part of its traffic.
BKMA_DETAIL_RARE bool has_clean_edges(const request& asked) {
  const folded_strides& strides = asked.output.strides;
  const index bytes = chosen(asked.output.converted_bytes, asked.element_bytes);
  const index run = has_wide_rows(asked) ? strides.point : asked.sizes.length * asked.sizes.columns;
  return (asked.output.address | (strides.slab.outer_stride | run) * bytes) %
             (has_wide_rows(asked) ? tuned::burst_bytes : tuned::sector_bytes) ==
         0;
}

/// The bytes on chip for each of this many groups that share a unit.
inline index share_of_unit(const request& asked, index groups) {
  return asked.limits.on_chip_bytes_per_unit / groups - asked.limits.on_chip_bytes_reserved;
}

/// A map stores from its threads, so those that are neighbours must fill a sector between them.
/// Narrow elements leave less time for each thread's set-up, and half a sector is then the better
/// bargain on short lines.
BKMA_DETAIL_RARE index lanes_to_fill_sector(const request& asked) {
  const step_needs& last = asked.steps.back();
  if (last.kind != pattern::map || combines_windows(last)) return 1;
  const bool pairs = asked.sizes.columns == 1 && last.margin > 0;
  // These two store whole words.
  if (pairs && asked.element_bytes < 4) return 2;
  if (pairs && last.folds_windows && asked.element_bytes == 4)
    return asked.sizes.length > tuned::points_per_thread + tuned::block_points ? 4 : 2;
  const index lanes =
      divide_up(elements_in(tuned::sector_bytes, asked), pairs ? 2 : asked.sizes.columns);
  const bool is_alone = pairs && asked.steps.size() == 1;
  if (asked.sizes.length < (is_alone ? tuned::points_per_thread : 2 * tuned::points_per_thread + 1))
    return asked.element_bytes < 8 ? lesser<index>(lanes, 2) : lanes;
  if (asked.sizes.length <= 2 * tuned::points_per_thread) return lanes;
  if (!pairs || has_clean_edges(asked)) return lanes;
  return greater<index>(lanes, is_alone ? 8 : 4);
}

/// Whether a lone sweep's summaries cost so little that its lines are as well swept in pieces.
inline bool has_light_summaries(const request& asked) {
  const step_needs& step = asked.steps[0];
  return asked.steps.size() == 1 && step.summary_bytes > 0 &&
         step.summary_bytes <= step.state_bytes && asked.element_bytes > 1;
}

/// Whether whole lines are short enough for sweeps to have a thread each: a unit then still holds
/// several sub-groups, and no work goes to summaries.
BKMA_DETAIL_RARE bool suits_one_thread_a_line(const request& asked, index point_bytes) {
  if (asked.sizes.length <= 2 * tuned::points_per_thread) return true;
  const index subgroups = asked.element_bytes < 4 ? tuned::least_narrow_serial_subgroups
                                                  : tuned::least_serial_subgroups;
  return !has_light_summaries(asked) &&
         capped_product(asked.sizes.length, asked.limits.subgroup_size * point_bytes) <=
             share_of_unit(asked, subgroups);
}

/// Whether this many threads leave at most a quarter of their sub-groups idle.
inline bool fills_subgroups(const request& asked, index threads) {
  return 4 * threads >= 3 * round_up(threads, asked.limits.subgroup_size);
}

/// The fewest whole slabs that have about this many lines, and fill sub-groups with a thread for
/// each.
BKMA_DETAIL_RARE index slabs_to_fill(const request& asked, index lines) {
  auto slabs = greater<index>(1, lines / asked.sizes.columns);
  while (!fills_subgroups(asked, slabs * asked.sizes.columns)) ++slabs;
  return slabs;
}

/// Where few tiles span the columns, they share them evenly: a last tile that was nearly empty
/// would take as long as a full one.
BKMA_DETAIL_RARE index balanced_columns(const request& asked, index preferred) {
  const index all = asked.sizes.columns;
  const index sector = elements_in(tuned::sector_bytes, asked);
  if (all >= tuned::balanced_tiles * preferred || preferred < 4 * sector || all % preferred == 0)
    return preferred;
  const auto tiles = greater<index>(1, (all + preferred / 2) / preferred);
  return round_up(divide_up(all, tiles), sector);
}

inline index chosen_columns(const request& asked, schedule which, index preferred) {
  const index limit =
      std::max<index>(1, most_threads(asked, which) / chosen(asked.options.lanes, 1));
  return std::min(asked.sizes.columns, chosen(asked.options.columns, std::min(preferred, limit)));
}

/// Fills in the slabs and lanes of a tile of `columns` x `chunk` points, for about `threads`.
BKMA_DETAIL_RARE void choose_threads(const request& asked, plan_summary& sizes, index slabs,
                                     index threads) {
  const index limit = most_threads(asked, sizes.schedule);
  const index most_slabs =
      std::max<index>(1, limit / chosen(asked.options.lanes, 1) / sizes.columns);
  sizes.slabs = std::min(asked.sizes.slabs,
                         chosen(asked.options.slabs, clamped<index>(slabs, 1, most_slabs)));
  const index lanes = std::min(threads, limit) / capped_product(sizes.slabs, sizes.columns);
  sizes.lanes =
      chosen(asked.options.lanes,
             power_of_two_below(std::min(
                 lanes, std::max(sizes.chunk, asked.largest(&step_needs::longest_scratch)))));
}

/// Spreads the sizes that the planner has put in a summary over the device's threads.
BKMA_DETAIL_RARE sizing seat_threads(const request& asked, const plan_summary& sizes) {
  sizing result{.summary = sizes};
  plan_summary& summary = result.summary;
  tile_layout& tile = result.tile;
  const index threads = capped_product(capped_product(sizes.slabs, sizes.columns), sizes.lanes);
  if (threads > most_threads(asked, sizes.schedule)) {
    refuse("the plan options ask for ", threads, " threads in a group, but the device allows ",
           most_threads(asked, sizes.schedule));
  }
  summary.threads = round_up(threads, asked.limits.subgroup_size);
  tile.slabs = static_cast<int>(sizes.slabs);
  tile.columns = static_cast<int>(sizes.columns);
  tile.lanes = static_cast<int>(sizes.lanes);
  tile.by_columns = small_divisor(sizes.columns);
  tile.by_lanes = small_divisor(sizes.lanes);
  tile.by_lines = small_divisor(sizes.slabs * sizes.columns);
  tile.column_tiles = divide_up(asked.sizes.columns, sizes.columns);

  const index granule = sizes.schedule == schedule::tiled ? 1 : sizes.chunk;
  tile.segment_length = round_up(divide_up(asked.sizes.length, sizes.segments), granule);
  tile.segments = summary.segments = divide_up(asked.sizes.length, tile.segment_length);
  summary.groups =
      divide_up(asked.sizes.slabs, sizes.slabs) * tile.column_tiles.value() * summary.segments;
  return result;
}

/// One thread, a sub-group or the whole group: the only teams that can have barriers of their own.
BKMA_DETAIL_RARE index threads_in_team(const request& asked, index lines, index threads) {
  const index subgroup = asked.limits.subgroup_size;
  if (std::max(asked.sizes.length, asked.largest(&step_needs::longest_scratch)) <=
      tuned::solo_length) {
    return 1;
  }
  return 2 * lines > threads / subgroup ? subgroup : threads;
}

/// Only a team that is the whole group can have several sub-groups.
inline index team_exchange_bytes(const request& asked, index team, index threads) {
  const index subgroups =
      team / chosen(asked.limits.narrowest_subgroup, asked.limits.subgroup_size);
  return team == threads && subgroups > 1 ? subgroups * tuned::team_value_bytes : 0;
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
