// Sizes the items of a for_each, for operators that cut their own work into items.
#pragma once

#include <bkma/runtime/planner/gpu_tile.hpp>

namespace bkma {

/// Work in which an item holds some neighbouring lines in its scratch. Lines that are too long for
/// that are cut into segments, at the price of a second pass.
struct line_items {
  /// The number of lines.
  index lines;
  /// The points of each line.
  index length;
  /// How many lines interleave in memory.
  index columns;
  /// The size of one of the array's elements.
  index element_bytes;
  /// The scratch that a point takes.
  index point_bytes;
  /// The room in a table that a segment of a line takes.
  index segment_bytes;
};

/// What `recipe::cut` chooses for `line_items`.
struct line_cut {
  /// The lines of an item.
  index width;
  /// The points of each line that an item holds.
  index chunk;
  /// The size of a team, for the operator's member of the same name.
  team_size members = {};
  /// The threads that such a team has for each line.
  index lanes = 1;
};

/// Work in which each member of a team walks a line of its own, through scratch that holds a chunk
/// of it. An item takes one set of neighbouring lines after another.
struct walk_items {
  /// The number of lines.
  index lines;
  /// The points of each line.
  index length;
  /// How many lines interleave in memory.
  index columns;
  /// The size of one of the array's elements.
  index element_bytes;
  /// The scratch that a point takes.
  index point_bytes;
  /// The room in a table that an item keeps for each chunk of a line.
  index chunk_bytes;
  /// A chunk has a multiple of this many points.
  index granule = 1;
};

/// What `recipe::cut` chooses for `walk_items`.
struct walk_cut {
  /// The lines that an item takes at a time.
  index width;
  /// The points of a chunk.
  index chunk;
  /// The number of items.
  index items;
};

/// Work in which an item holds a window of some rows in its scratch, and computes a chunk of points
/// of its results from them. A problem is a set of rows with its results.
struct window_items {
  /// The number of problems.
  index problems;
  /// The rows that one problem reads.
  index rows;
  /// The rows of `team.strips` that one problem computes.
  index strip_rows;
  /// The points of each row of results.
  index output_length;
  /// The distance in a row between the windows of neighbouring results.
  index stride;
  /// A chunk of n results reads `(n - 1) * stride + 1 + halo` points of each row.
  index halo;
  /// Values before each window in scratch, which align it.
  index front;
  /// The size of a value in scratch.
  index value_bytes;
  /// The results overwrite the rows, so that the halos between chunks must be saved.
  bool in_place;
};

/// What `recipe::cut` chooses for `window_items`.
struct window_cut {
  /// The results of each row that an item computes at a time.
  index chunk;
  /// The values from one row's start to the next's in scratch.
  index pitch;
  /// The problems that an item takes.
  index problems_per_item;
};

/// What `recipe::share` chooses: items in which each thread of a team takes one line at a time.
struct line_shares {
  /// The lines that an item takes at a time.
  index width;
  /// The number of items.
  index items;
};

/// A sweep that cannot combine pieces, so that one thread walks each line, or each segment of one
/// if the sweep fades.
struct serial_sweeps {
  /// The number of lines.
  index lines;
  /// The points of each line.
  index length;
  /// The sweep's fade, if it has one.
  fading fades;
};

namespace detail {

/// Such a sweep does so little for each point that it wins on a small part of a GPU.
inline bool keeps_busy(const device_limits& limits, const serial_sweeps& work) {
  const index segments =
      work.fades.points == unbounded
          ? 1
          : work.length / greater(work.fades.points, tuning::items::short_sweep_points);
  return work.length <= tuning::items::short_sweep_points ||
         capped_product(work.lines, greater<index>(segments, 1)) >=
             (limits.gpu ? tuning::items::serial_sweeps_per_unit * limits.units : limits.units / 2);
}

/// As much of the `wanted` scratch as an item can have in fast memory.
inline index item_room(const device_limits& limits, index wanted) {
  return limits.gpu ? lesser(wanted, limits.on_chip_bytes_per_group * 7 / 8) : wanted;
}

/// Segments of `width` lines, with about `points` points between them.
inline line_cut segments_of(const line_items& work, index width, index points) {
  const auto longest = greater<index>(points / width, 1);
  const index chunk = round_up(divide_up(work.length, divide_up(work.length, longest)), 8);
  return {width, lesser(chunk, work.length)};
}

/// Whole lines, in the widest rows that leave room for them, or else segments.
BKMA_DETAIL_RARE line_cut line_cut_for_gpu(const device_limits& limits, const line_items& work) {
  namespace tuned = tuning::items;
  const auto points_in = [&](index bytes) { return item_room(limits, bytes) / work.point_bytes; };
  const auto lines_in = [&](index row_bytes) {
    return clamped<index>(row_bytes / work.element_bytes, 1, work.columns);
  };
  const index row = lines_in(tuning::gpu::row_bytes);
  const bool whole_rows = row == work.columns;
  const index usual_bytes =
      work.columns == 1 ? tuned::contiguous_lines_bytes : tuned::lines_bytes / (whole_rows ? 2 : 1);
  if (const index fitting = points_in(usual_bytes) / work.length; fitting >= row) {
    const index most = lesser(gpu::power_of_two_below(fitting), tuning::gpu::team_threads);
    return {lesser(work.lines, whole_rows ? greater<index>(most / row, 1) * row : most),
            work.length};
  }
  for (index bytes = tuning::gpu::row_bytes; bytes >= tuning::gpu::sector_bytes; bytes /= 2) {
    const index width = lines_in(bytes);
    if (width * work.length <= points_in((width == work.columns ? 2 : 1) * tuned::lines_bytes))
      return {width, work.length};
  }
  return segments_of(work, row, points_in(tuned::lines_bytes / (work.columns == 1 ? 3 : 2)));
}

/// Strided rows should be long, and contiguous lines need only fill a few vectors. Whole lines are
/// kept for as long as the cache holds enough of them to fill one.
BKMA_DETAIL_RARE line_cut line_cut_for_cpu(const device_limits& limits, const line_items& work) {
  const bool strided = work.columns > 1;
  const index share = divide_up(work.lines, limits.units);
  const index points = limits.cache_bytes / work.point_bytes;
  const index fitting = gpu::power_of_two_below(points / work.length);
  const index narrowest = strided ? tuning::cpu::cache_line_bytes / work.element_bytes : 8;
  if (work.length <= points && fitting >= lesser(share, narrowest))
    return {std::min<index>({share, fitting, strided ? 256 : 32}), work.length};
  const index width = strided ? tuning::cpu::row_bytes / 2 / work.element_bytes : 32;
  return segments_of(work, clamped<index>(width, 1, work.lines), points);
}

/// A member's set-up is long, so that it should have many points.
inline void choose_members(const device_limits& limits, const line_items& work, line_cut& cut) {
  const index across = gpu::power_of_two_below(2 * cut.width - 1);
  const index threads = clamped(
      gpu::power_of_two_below(across * cut.chunk /
                              (work.columns > 1 ? tuning::items::strided_bytes / work.element_bytes
                                                : tuning::items::contiguous_points)),
      limits.subgroup_size, tuning::gpu::team_threads);
  cut.members = {lesser(greater(threads, across), limits.threads_per_group)};
  cut.lanes = greater<index>(1, cut.members.threads / across);
}

/// One line at a time takes the least memory, and needs no table.
BKMA_DETAIL_RARE line_cut choose_line_cut(const device_limits& limits, const line_items& work,
                                          index budget) {
  line_cut cut = limits.gpu ? line_cut_for_gpu(limits, work) : line_cut_for_cpu(limits, work);
  const index segments = divide_up(work.length, cut.chunk);
  const index table = segments > 1 ? capped_product(work.lines, segments * work.segment_bytes) : 0;
  const index item = limits.gpu ? 0 : cut.width * cut.chunk * work.point_bytes;
  if (table + item > budget / 2) cut = {1, work.length};
  if (limits.gpu) choose_members(limits, work, cut);
  return cut;
}

/// A GPU needs many small items at once to hide their loads. A core's cache often holds whole
/// lines.
BKMA_DETAIL_RARE walk_cut choose_walk_cut(const device_limits& limits, const walk_items& work,
                                          index budget) {
  namespace tuned = tuning::items;
  const index row = work.columns > 1 ? tuned::walked_row_bytes / work.element_bytes : 4;
  const index width = lesser(limits.gpu ? limits.subgroup_size : row, work.lines);
  const index room = limits.gpu ? item_room(limits, tuned::walk_bytes) : limits.cache_bytes;
  // A chunk's table stays smaller than its points.
  const index longest =
      greater(room / (width * work.point_bytes), work.chunk_bytes / work.element_bytes / 2);
  const index chunks =
      divide_up(work.length, greater(longest / work.granule * work.granule, work.granule));
  const index table_room =
      lesser(greater(work.lines * work.length * work.element_bytes / tuning::items::slots_in_array,
                     +tuned::least_slots_bytes),
             budget / 2);
  const index at_once =
      limits.units * (limits.gpu ? limits.on_chip_bytes_per_unit / (room + room / 4) : 4);
  const index fitting =
      chunks == 1 ? largest_index : table_room / (width * chunks * work.chunk_bytes);
  return {width, round_up(divide_up(work.length, chunks), work.granule),
          clamped<index>(lesser(at_once, fitting), 1, divide_up(work.lines, width))};
}

BKMA_DETAIL_RARE window_cut choose_window_cut(const device_limits& limits,
                                              const window_items& work) {
  const index room = item_room(limits, tuning::items::windows_bytes) / work.value_bytes;
  const index fitting_points = (room / work.rows - work.halo - 8) / work.stride;
  // A lone thread is best served by whole lines, after which it knows what to prefetch.
  const auto longest =
      greater<index>(256, divide_up(tuning::items::points, limits.gpu ? work.strip_rows : 1));
  // Halos stay under an eighth of the array, even if the scratch then leaves the chip.
  const index shortest = round_up(greater<index>(work.in_place ? 8 * work.halo : 0, 32), 4);
  const index most = greater(gpu::power_of_two_below(lesser(longest, fitting_points)), shortest);
  // With a stride, a chunk's results would land far behind it, among other chunks' old values.
  const index chunk =
      work.in_place && work.stride > 1 ? work.output_length : lesser(most, work.output_length);
  // An odd number of wide words, so that the rows start in different banks and cache sets.
  const index pitch =
      (divide_up(work.front + capped_product(chunk - 1, work.stride) + 1 + work.halo, 4) | 1) * 4;
  const index problems = lesser(tuning::items::points / (work.strip_rows * chunk),
                                room / capped_product(work.rows, pitch));
  return {chunk, pitch, clamped<index>(problems, 1, work.problems)};
}

/// The items are few, so that the pass costs little in a run that turns out not to need it.
inline line_shares choose_line_shares(const device_limits& limits, index lines, index line_bytes) {
  const index fitting =
      line_bytes == 0 ? lines : item_room(limits, tuning::items::shares_bytes) / line_bytes;
  const auto width =
      clamped<index>(lesser(fitting, divide_up(lines, limits.units)), 1, tuning::gpu::team_threads);
  return {width, lesser(divide_up(lines, width), 4 * limits.units)};
}

}  // namespace detail
}  // namespace bkma
