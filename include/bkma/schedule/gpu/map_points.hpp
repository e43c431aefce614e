// The inner loop of a map whose old values are on chip.
#pragma once

#include <bkma/schedule/gpu/tile.hpp>
#include <bkma/schedule/map_work.hpp>

namespace bkma::detail::gpu {

/// Stands in for a `window_finder` in a chunk, whose margins hold the whole reach.
struct window_in_place {
  BKMA_DETAIL_GPU static int shorten(index offset) { return static_cast<int>(offset); }
  BKMA_DETAIL_GPU static int start(int position) { return position; }
};

/// One line's rows on chip. Row 0 is point `origin` of the line.
template <class T>
struct chip_line {
  BKMA_DETAIL_GPU T& operator[](int row) const { return rows[row * pitch]; }

  T* rows;
  int pitch;
  index origin;
};

/// Where a line's new values go.
template <class T, class Stride>
struct line_writer {
  BKMA_DETAIL_GPU void operator()(int row, const T& value) const { rows[row * stride] = value; }

  template <class Group>
  BKMA_DETAIL_GPU void pair(const Group& group, int row, const T& first, const T& second) const {
    if constexpr (wide_count(sizeof(T)) > 1) {
      if (aligned_pairs) return group.store_pair(rows + row, first, second);
    }
    (*this)(row, first);
    (*this)(row + 1, second);
  }

  T* rows;
  Stride stride;
  bool aligned_pairs;
};

/// This lane's share of rows `first` to `last`. `finder_for(width)` gives what finds their windows.
/// A point whose window breaks the reach keeps its old value. Returns whether any did.
template <class Group, class Work, class FinderFor, class Writer>
BKMA_DETAIL_GPU bool map_windows(const Group& group, const Work& work, const typename Work::line_type& line,
                                 const chip_line<typename Work::element>& old, const FinderFor& finder_for, index length,
                                 const tile_layout& tile, int lane, int first, int last, const Writer& write) {
  using T = typename Work::element;
  unsigned strayed = 0;
  const auto finder = finder_for(static_cast<int>(work.width()));
  const auto operands_at = [&](int row) { return line.operands_at(old.origin + row); };
  const auto point_at = [&](int row, const auto& operands) { return Work::at(line, old.origin + row, operands); };
  const auto value_of = [&](const auto& point, int row, const T* window) {
    return work.evaluate(point, window, old.pitch, old.origin + row, length, strayed);
  };
  if constexpr (Work::fixed_offset) {
    const index offset = work.offset(line);
    if (!work.keeps_reach(offset)) {
      BKMA_DETAIL_NO_UNROLL
      for (int row = first + lane; row < last; row += tile.lanes) write(row, old[row]);
      return true;
    }
    if (tile.paired) {
      const auto pair_finder = finder_for(static_cast<int>(work.width()) + 1);
      const int shortened = pair_finder.shorten(offset);
      BKMA_DETAIL_UNROLL_TWICE
      for (int row = first + 2 * lane; row + 1 < last; row += 2 * tile.lanes) {
        const T* window = &old[pair_finder.start(row + shortened)];
        const T one = value_of(point_at(row, operands_at(row)), row, window);
        const T two = value_of(point_at(row + 1, operands_at(row + 1)), row + 1, window + old.pitch);
        write.pair(group, row, one, two);
      }
      if (first >= last || (last - first) % 2 == 0) return strayed != 0;
      first = last - 1;
    }
    const int shortened = finder.shorten(offset);
    BKMA_DETAIL_UNROLL_TWICE
    for (int row = first + lane; row < last; row += tile.lanes) {
      write(row, value_of(point_at(row, operands_at(row)), row, &old[finder.start(row + shortened)]));
    }
  } else {
    load_then_use(first + lane, last, tile.lanes, operands_at, [&](int row, const auto& operands) {
      const auto point = point_at(row, operands);
      const index offset = work.offset(point);
      if (work.keeps_reach(offset)) {
        write(row, value_of(point, row, &old[finder.start(row + finder.shorten(offset))]));
      } else {
        strayed = 1;
        write(row, old[row]);
      }
    });
  }
  return strayed != 0;
}

}  // namespace bkma::detail::gpu
