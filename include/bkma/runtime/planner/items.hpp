// Sizes the items of a for_each, for operators that cut their own work into items.
#pragma once

#include <bkma/runtime/planner/gpu_tile.hpp>

namespace bkma {

/// Work in which an item takes some neighbouring lines, and holds all of them in its scratch.
struct line_items {
  index lines;
  /// The scratch that one line takes.
  index line_bytes;
  /// Of the array's elements.
  index element_bytes;
  /// Whether the lines interleave in memory.
  bool interleaved;
};

/// Work in which an item holds a window of some rows in its scratch, and computes a chunk of points
/// of its results from them. A problem is a set of rows with its results.
struct window_items {
  index problems;
  /// For one problem: the rows that it reads, and the rows of `team.strips` that it computes.
  index rows;
  index strip_rows;
  index output_length;
  /// A chunk of n points reads (n - 1) stride + 1 + halo points of each row.
  index stride;
  index halo;
  /// Values before each window in scratch, which align it.
  index front;
  index value_bytes;
  /// The results overwrite the rows, so that the halos between chunks must be saved.
  bool in_place;
};

struct window_cut {
  index chunk;
  /// The values from one row's start to the next's in scratch.
  index pitch;
  index problems_per_item;
};

/// Items that each take `width` lines at a time, one for each member.
struct line_shares {
  index width;
  index items;
};

/// A sweep that cannot combine pieces, so that one thread walks each line, or each segment of one
/// if the sweep fades.
struct serial_sweeps {
  index lines;
  index length;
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

BKMA_DETAIL_RARE index choose_lines_per_item(const device_limits& limits, const line_items& work) {
  if (limits.gpu) {
    const index fitting = item_room(limits, tuning::items::lines_bytes) / work.line_bytes;
    const auto sector = greater<index>(1, tuning::gpu::sector_bytes / work.element_bytes);
    const index least = work.interleaved && fitting < 2 ? sector : 1;
    return lesser(work.lines, clamped<index>(gpu::power_of_two_below(fitting), least, 64));
  }
  // Strided rows should be long, and contiguous lines need only fill a few vectors. Lines too long
  // for the cache still fill one, if that is a small part of them.
  const index share = divide_up(work.lines, limits.units);
  const index fitting = gpu::power_of_two_below(limits.cache_bytes / work.line_bytes);
  return lesser(share, clamped<index>(fitting, share >= 256 ? 8 : 1, work.interleaved ? 256 : 32));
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
