// The sizes to try first for steps that run on chunks which overlap, on a GPU. Each table's first
// row that applies is taken.
#pragma once

#include <bkma/runtime/planner/gpu_tile.hpp>

#include <initializer_list>

namespace bkma::detail::gpu {

struct chunk_sizes {
  index row_bytes;
  index tile_bytes;
  /// 0 leaves them to the size of the tile.
  index threads = 0;
  /// How many tiles should share a unit.
  index groups = 1;
};

struct chunk_rule {
  bool applies;
  chunk_sizes sizes;
};

BKMA_DETAIL_RARE chunk_sizes first_that_applies(std::initializer_list<chunk_rule> table) {
  const chunk_rule* rule = table.begin();
  while (!rule->applies) ++rule;
  return rule->sizes;
}

/// A chunk's tables are loaded with it, so several lines should share them.
inline index lines_for_tables(const request& asked) {
  return asked.largest(&step_needs::table_point_bytes) > 0 ? tuned::sweep_lines : 1;
}

/// Whether a lone map waits on memory, and not on its arithmetic.
inline bool is_light_map(const request& asked) {
  return !asked.has(pattern::sweep) &&
         overlap_of(asked).both() <=
             (asked.steps[0].folds_windows ? tuned::light_overlap : 2 * tuning::short_reach);
}

/// Tiles as deep as leaves room for `groups` in a unit, with the rows that wait beside each.
BKMA_DETAIL_RARE chunk_sizes shared_by(const request& asked, index groups, index row_bytes,
                                       index threads) {
  row_bytes = lesser(row_bytes, capped_product(tuned::widest_tile_columns, asked.element_bytes));
  const index overlap = capped_product(overlap_of(asked).both(), row_bytes);
  return {row_bytes,
          greater(share_of_unit(asked, groups) * 7 / 8 - overlap, capped_product(3, overlap)),
          threads, groups};
}

/// For tiles of whole slabs.
BKMA_DETAIL_RARE chunk_sizes sizes_for_narrow_rows(const request& asked) {
  const index row = greater(asked.sizes.columns, lines_for_tables(asked)) * asked.element_bytes;
  const index overlap = capped_product(overlap_of(asked).both(), row);
  const index whole = capped_product(asked.sizes.length, row) + overlap;
  const index usual = tuned::contiguous_chunk_bytes;
  const index deep =
      clamped(capped_product(tuned::overlaps_in_chunk, overlap), usual, tuned::deep_chunk_bytes);
  const bool holds_lines = asked.has(pattern::sweep) && whole <= share_of_unit(asked, 3) * 15 / 16;
  const index threads = asked.steps[0].folds_windows ? tuned::stream_threads : 0;
  // clang-format off
  return first_that_applies({
      {holds_lines,         {row, greater(whole, usual)}},
      {is_light_map(asked), {row, usual + overlap, threads}},
      {true,                {row, deep}}});
  // clang-format on
}

BKMA_DETAIL_RARE chunk_sizes sizes_for_wide_sweeps(const request& asked) {
  const index row = tuned::row_bytes;
  const index whole = capped_product(asked.sizes.length + overlap_of(asked).both(), row);
  const bool holds_two_rows = !has_clean_edges(asked) && whole <= share_of_unit(asked, 3) * 15 / 32;
  const bool holds_one_row = whole <= share_of_unit(asked, 2) * 7 / 8;
  // clang-format off
  return first_that_applies({
      {holds_two_rows, {2 * row, 2 * whole}},
      {holds_one_row,  {row, greater(whole, 2 * tuned::tile_bytes)}},
      {true,           shared_by(asked, 2, row, 2 * tuned::stream_threads)}});
  // clang-format on
}

BKMA_DETAIL_RARE chunk_sizes sizes_for_wide_map(const request& asked) {
  const step_needs& map = asked.steps[0];
  const index around = overlap_of(asked).both();
  const bool light = is_light_map(asked);
  const bool ragged = !has_clean_edges(asked);
  const bool narrow = asked.element_bytes < 4;
  const bool narrow_sums = narrow && map.folds_windows && !ragged;
  const index row = tuned::row_bytes;
  const index threads = tuned::stream_threads;
  const index sums_bytes =
      clamped(capped_product(tuned::overlaps_in_chunk * row, around), tuned::contiguous_chunk_bytes,
              shared_by(asked, 3, row, 0).tile_bytes);
  // Fewer threads do if they have the least work for each byte: sums of small elements, or any
  // other operator of large ones.
  const bool waits = map.point_operands || map.folds_windows == (asked.element_bytes >= 8);
  const bool needs_long_rows = ragged && (map.folds_windows || asked.element_bytes >= 8);
  // clang-format off
  return first_that_applies({
      {narrow_sums,                  {light ? row : row / 2, sums_bytes + (light ? around * row : 0), threads}},
      {light && narrow,              shared_by(asked, 4, 2 * row, threads)},
      {light && needs_long_rows,     shared_by(asked, 2, tuned::ragged_row_bytes, 3 * threads)},
      {light,                        shared_by(asked, 3, 2 * row, waits ? 2 * threads : threads)},
      {around > tuned::long_overlap, shared_by(asked, 2, row / 2, 2 * threads)},
      {true,                         shared_by(asked, 3, row, 2 * threads)}});
  // clang-format on
}

/// The overlap of a lone map that combines its windows, counted once for each value of a summary,
/// as its tree takes room in proportion.
inline index summarised_overlap(const request& asked) {
  return capped_product(overlap_of(asked).both(),
                        divide_up(asked.steps[0].window_summary_bytes, asked.element_bytes));
}

BKMA_DETAIL_RARE chunk_sizes sizes_for_combined_windows(const request& asked) {
  const index around = overlap_of(asked).both();
  const index summarised = summarised_overlap(asked);
  const bool ragged = !has_clean_edges(asked);
  const index usual = tuned::largest_shared_tile_bytes;
  const index narrow_row = asked.sizes.columns * asked.element_bytes;
  const index narrow_bytes =
      clamped(capped_product(tuned::overlaps_in_chunk * narrow_row, around), usual / 2, usual);
  // clang-format off
  chunk_sizes sizes = first_that_applies({
      {!has_wide_rows(asked),                               {narrow_row, narrow_bytes}},
      {ragged && summarised <= tuned::long_overlap / 4,     {tuned::ragged_row_bytes, tuned::deep_chunk_bytes}},
      {ragged && summarised <= 5 * tuned::long_overlap / 8, {tuned::stream_row_bytes, usual}},
      {ragged && summarised <= 3 * tuned::long_overlap / 2, {tuned::row_bytes, usual}},
      {around <= tuned::long_overlap,                       {tuned::row_bytes, usual}},
      {true,                                                {tuned::burst_bytes, usual}}});
  // clang-format on
  sizes.tile_bytes = greater(sizes.tile_bytes, capped_product(2 * sizes.row_bytes, around));
  const index words = sizes.tile_bytes / lesser<index>(asked.element_bytes, 4);
  sizes.threads =
      lesser(power_of_two_below(words / tuned::combined_points), tuned::most_stream_threads);
  return sizes;
}

inline chunk_sizes preferred_chunk_sizes(const request& asked) {
  if (combines_windows(asked.steps[0])) return sizes_for_combined_windows(asked);
  if (!has_wide_rows(asked)) return sizes_for_narrow_rows(asked);
  return asked.has(pattern::sweep) ? sizes_for_wide_sweeps(asked) : sizes_for_wide_map(asked);
}

}  // namespace bkma::detail::gpu
