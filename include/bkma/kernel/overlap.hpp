// What the CPU and the GPU share when they run fading sweeps on parts of a line. Each part starts
// from a state that it will forget, on an overlap with the part before.
#pragma once

#include <bkma/core/fading.hpp>
#include <bkma/core/standard.hpp>

namespace bkma::detail {

/// What the overlap holds beyond a line's ends.
struct line_ends {
  /// The point of the line that has the value at i, or -1 if the boundary's constant has it.
  BKMA_DETAIL_INLINE index source_of(index i, index length) const {
    if (within(i, length)) return i;
    if (padded.padding > 0)
      i = point_inside(i + padded.padding, length + 2 * padded.padding, padded.turn) -
          padded.padding;
    return point_inside(i, length, mode);
  }

  /// If false, sweeps start and stop at the ends, and a map then applies its own boundary.
  bool extended = false;
  boundary_mode mode = nearest;
  extension padded = {};
};

/// A NaN in a sweep's state never fades, so a part that ends with one notes which points of its
/// line that spoils: those from `from` on, and those before `to`. A last pass makes them NaN, as
/// they would be had the line been swept whole.
struct spoiled_points {
  BKMA_DETAIL_INLINE static spoiled_points none() { return {largest_index, 0}; }
  BKMA_DETAIL_INLINE static spoiled_points all() { return {0, 0}; }

  /// Those that a sweep comes to after the points from `begin` to `end`.
  BKMA_DETAIL_INLINE static spoiled_points past(index begin, index end, bool backward) {
    return backward ? spoiled_points{largest_index, begin} : spoiled_points{end, 0};
  }

  BKMA_DETAIL_INLINE void add(const spoiled_points& more) {
    from = lesser(from, more.from);
    to = greater(to, more.to);
  }

  BKMA_DETAIL_INLINE bool has(index i) const { return i >= from || i < to; }

  index from;
  index to;
};

template <class Work>
concept fading_sweep = Work::fades && !Work::reduces;

template <class Work>
concept map_with_reach = Work::has_reach;

/// Whether these works are a map with a reach, or several fading sweeps, or such sweeps and then
/// such a map.
template <class... Works>
BKMA_DETAIL_INLINE constexpr bool can_overlap() {
  constexpr bool fades[] = {fading_sweep<Works>...};
  constexpr bool reaches[] = {map_with_reach<Works>...};
  constexpr std::size_t last = sizeof...(Works) - 1;
  for (std::size_t k = 0; k != last; ++k) {
    if (!fades[k]) return false;
  }
  return reaches[last] || (last > 0 && fades[last]);
}

}  // namespace bkma::detail
