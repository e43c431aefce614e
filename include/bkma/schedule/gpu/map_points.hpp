// The inner loop of a map whose old values are on chip.
#pragma once

#include <bkma/schedule/gpu/tile.hpp>
#include <bkma/schedule/gpu/weighted_blocks.hpp>
#include <bkma/schedule/map_work.hpp>

namespace bkma::detail::gpu {

/// Stands in for a `window_finder` in a chunk, whose margins hold the whole reach.
struct window_in_place {
  BKMA_DETAIL_GPU static int lowest_short() { return INT32_MIN; }
  BKMA_DETAIL_GPU static int highest_short() { return INT32_MAX; }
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

/// Asks for the operands `ahead` points after i.
template <class Group, class Line>
BKMA_DETAIL_GPU void prefetch_operands(const Group& group, const Line& line, index i, int ahead) {
  line.point_operands.unpack([&](const auto&... points) {
    (group.prefetch(&points[i], ahead * points.stride() * index{sizeof(points[i])}), ...);
  });
}

/// Operands are read straight from device memory, as the results are stored. Asking for them early
/// keeps many in flight without holding registers or on-chip memory.
template <class Group, class Line>
BKMA_DETAIL_GPU auto stream_operands(const Group& group, const Line& line, index origin, int row,
                                     int rows_left, const tile_layout& tile) {
  const int ahead = tuned::operands_ahead * tile.lanes;
  if (row < rows_left - ahead) prefetch_operands(group, line, origin + row, ahead);
  return line.operands_at(origin + row);
}

/// Where a line's new values go.
template <class T, class Stride>
struct line_writer {
  BKMA_DETAIL_GPU void operator()(int row, const T& value) const { rows[row * stride] = value; }

  template <class Group>
  BKMA_DETAIL_GPU void pair(const Group& group, int row, int gap, const T& first,
                            const T& second) const {
    if constexpr (wide_count(sizeof(T)) > 1) {
      if (aligned_pairs) return group.store_pair(rows + row, first, second);
    }
    (*this)(row, first);
    (*this)(row + gap, second);
  }

  T* rows;
  Stride stride;
  bool aligned_pairs;
};

/// This lane's share of rows `first` to `last`. `finder_for(width)` gives what finds their windows.
/// A point whose window breaks the reach keeps its old value. Returns whether any did.
template <class Group, class Work, class FinderFor, class Writer>
BKMA_DETAIL_GPU bool map_windows(const Group& group, const Work& work,
                                 const typename Work::line_type& line,
                                 const chip_line<typename Work::element>& old,
                                 const FinderFor& finder_for, index length, const tile_layout& tile,
                                 int lane, int first, int last, const Writer& write) {
  using T = typename Work::element;
  unsigned strayed = 0;
  auto finder = finder_for(static_cast<int>(work.width()));
  const auto rows_left = static_cast<int>(lesser<index>(length - old.origin, INT32_MAX));
  auto operands_at = [&](int row) {
    return stream_operands(group, line, old.origin, row, rows_left, tile);
  };
  auto point_at = [&](int row, const auto& operands) {
    return Work::at(line, old.origin + row, operands);
  };
  auto value_of = [&](const auto& point, int row, const T* window) {
    return work.evaluate(point, window, old.pitch, old.origin + row, length, strayed);
  };
  if constexpr (Work::fixed_offset) {
    const index offset = work.offset(line);
    if (!work.keeps_reach(offset)) {
      BKMA_DETAIL_NO_UNROLL
      for (int row = first + lane; row < last; row += tile.lanes) write(row, old[row]);
      return true;
    }
    if constexpr (Work::weighted) {
      const T* windows = &old[static_cast<int>(offset)];
      weighted_blocks<Group, T, const decltype(line.op)&> blocks(group, {line.op},
                                                                 static_cast<int>(work.width()));
      auto done =
          blocks.sum(windows, old.pitch, write.rows, write.stride, first, last, lane, tile.lanes);
      BKMA_DETAIL_NO_UNROLL
      for (int next = first + lane; next < last - done.count; next += tile.lanes) {
        const int row = next < done.first ? next : next + done.count;
        write(row, value_of(point_at(row, tuple<>{}), row, windows + row * old.pitch));
      }
      return false;
    } else if (tile.paired) {
      auto pair_finder = finder_for(static_cast<int>(work.width()) + 1);
      const int shortened = pair_finder.shorten(offset);
      BKMA_DETAIL_UNROLL_TWICE
      for (int row = first + 2 * lane; row + 1 < last; row += 2 * tile.lanes) {
        work.template evaluate_block<2>(
            line, &old[pair_finder.start(row + shortened)], old.pitch, old.origin + row, length,
            strayed, [&](const T& one, const T& two) { write.pair(group, row, 1, one, two); });
      }
      if (first >= last || (last - first) % 2 == 0) return strayed != 0;
      first = last - 1;
    }
    const int shortened = finder.shorten(offset);
    BKMA_DETAIL_UNROLL_TWICE
    for (int row = first + lane; row < last; row += tile.lanes) {
      write(row,
            value_of(point_at(row, operands_at(row)), row, &old[finder.start(row + shortened)]));
    }
  } else {
    // One comparison passes the offsets that keep the reach and need no shortening.
    const int most = work.reach() == unbounded
                         ? INT32_MAX
                         : static_cast<int>(lesser<index>(work.reach(), INT32_MAX));
    const int low = greater(-most, finder.lowest_short());
    const int count = greater(
        0, lesser(most - static_cast<int>(work.width()) + 1, finder.highest_short()) - low + 1);
    auto value_at = [&](int row, const auto& operands) -> T {
      auto point = point_at(row, operands);
      const index offset = work.offset(point);
      auto shortened = static_cast<int>(offset);
      if (!within(offset - low, count)) {
        if (!work.keeps_reach(offset)) {
          strayed = 1;
          return old[row];
        }
        shortened = finder.shorten(offset);
      }
      return value_of(point, row, &old[finder.start(row + shortened)]);
    };
    // A thread's points come in twos, which are neighbours only if they can be stored at once.
    const int gap = write.aligned_pairs ? 1 : tile.lanes;
    const int step = 2 * tile.lanes;
    int row = first + (write.aligned_pairs ? 2 * lane : lane);
    const int ahead = tuned::operands_ahead * tile.lanes;
    // Counted in 64 bits as well, so that the operands' addresses advance by additions.
    index i = old.origin + row;
    BKMA_DETAIL_NO_UNROLL
    for (; row + step + gap < last; row += 2 * step, i += 2 * step) {
      const index points[] = {i, i + gap, i + step, i + step + gap};
      if (row + ahead < rows_left) {
        for (const index point : points) prefetch_operands(group, line, point, ahead);
      }
      auto a = line.operands_at(points[0]);
      auto b = line.operands_at(points[1]);
      auto c = line.operands_at(points[2]);
      auto d = line.operands_at(points[3]);
      write.pair(group, row, gap, value_at(row, a), value_at(row + gap, b));
      write.pair(group, row + step, gap, value_at(row + step, c), value_at(row + step + gap, d));
    }
    BKMA_DETAIL_NO_UNROLL
    for (int next = gap; row < last; row += next, next = step - next)
      write(row, value_at(row, operands_at(row)));
  }
  return strayed != 0;
}

}  // namespace bkma::detail::gpu
