// The inner loop of a map whose old values are on chip.
#pragma once

#include <bkma/kernel/gpu/row_copier.hpp>
#include <bkma/kernel/gpu/weighted_blocks.hpp>
#include <bkma/kernel/gpu/weighted_words.hpp>

namespace bkma::detail::gpu {

/// Stands in for a `window_finder` in a chunk, whose margins hold the whole reach.
struct window_in_place {
  BKMA_DETAIL_GPU static int lowest_short() { return INT32_MIN; }
  BKMA_DETAIL_GPU static int highest_short() { return INT32_MAX; }
  BKMA_DETAIL_GPU static int shorten(index offset) { return static_cast<int>(offset); }
  BKMA_DETAIL_GPU static int start(int position) { return position; }
};

struct row_range {
  int first;
  int count;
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
  [[maybe_unused]] auto prefetch = [&](const auto& points) {
    group.prefetch(&points[i], ahead * points.stride() * index{sizeof(points[i])});
  };
  line.point_operands.unpack([&](const auto&... each) { (prefetch(points_of(each)), ...); });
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

/// Where a line's new values go: to an array or a plane of `Stored`.
template <class T, class Stored, class Stride>
struct line_writer {
  using stored = Stored;

  BKMA_DETAIL_GPU void operator()(int row, const T& value) const {
    rows[row * stride] = convert<Stored>(value);
  }

  /// Whether this row is the second of a pair that could be stored at once.
  BKMA_DETAIL_GPU bool splits_pair(int row) const {
    return aligned_pairs && phase_of<2>(rows + row) == 1;
  }

  template <class Group>
  BKMA_DETAIL_GPU void pair(const Group& group, int row, int gap, const T& first,
                            const T& second) const {
    if constexpr (wide_count(sizeof(Stored)) > 1) {
      if (aligned_pairs)
        return group.store_pair(rows + row, convert<Stored>(first), convert<Stored>(second));
    }
    (*this)(row, first);
    (*this)(row + gap, second);
  }

  Stored* rows;
  Stride stride;
  bool aligned_pairs;
};

/// One lane's share of mapping a line whose operator reads windows. `finder_for(width)` gives what
/// finds the windows on chip. A point whose window breaks the reach keeps its old value.
template <class Group, class Work, class FinderFor, class Writer>
struct window_mapper {
  using T = typename Work::element;
  static constexpr int wide = wide_count(sizeof(T));
  /// The windows are known well enough to be picked from whole words in registers.
  static constexpr bool reads_words =
      !Work::has_width && wide > 2 && std::is_same_v<T, typename Writer::stored> &&
      (std::is_integral_v<T> || std::is_floating_point_v<accumulator_t<T>>) &&
      constant_width<typename Work::op_type>() > 0 &&
      constant_width<typename Work::op_type>() * sizeof(T) <= tuned::register_window_bytes;

  /// Maps rows `first` to `last`, and returns whether a window broke the reach.
  BKMA_DETAIL_GPU bool map(int first, int last) const {
    unsigned strayed = 0;
    if constexpr (!Work::fixed_offset) {
      map_at_own_offsets(first, last, strayed);
    } else if (!work.keeps_reach(work.offset(line))) {
      BKMA_DETAIL_NO_UNROLL
      for (int row = first + lane; row < last; row += tile.lanes) write(row, old[row]);
      return true;
    } else if constexpr (Work::weighted) {
      sum_weighted(first, last);
    } else {
      row_range done = map_together(first, last, strayed);
      if (done.count < last - first) map_singly(first, last, done, strayed);
    }
    return strayed != 0;
  }

  BKMA_DETAIL_GPU void sum_weighted(int first, int last) const {
    using Result = typename Writer::stored;
    using Stride = decltype(write.stride);
    using Op = const decltype(line.op)&;
    weighted_taps<T, Op> taps({line.op}, width());
    result_rows<Result, Stride> to{write.rows, write.stride, first, last, lane, tile.lanes};
    const T* windows = &old[static_cast<int>(work.offset(line))];
    if constexpr (wide > 1 && wide <= 8 && alignof(T) == sizeof(T) &&
                  alignof(Result) == sizeof(Result)) {
      weighted_words<Group, T, Result, Stride, Op> words(group, taps, windows, to);
      if (old.pitch == 1 && write.stride == 1 && words.suits_taps()) return words.sum();
    }
    weighted_blocks<T, Result, Stride, Op>(taps, windows, old.pitch, to).sum();
  }

  /// Maps neighbouring points together, as they share most of their loads. Returns the rows that
  /// this has covered, which leaves a few at each end.
  BKMA_DETAIL_GPU row_range map_together(int first, int last, unsigned& strayed) const {
    if constexpr (reads_words) {
      if (write.aligned_pairs && phase_of<wide>(&old[first]) == phase_of<wide>(write.rows + first))
        return map_words(first + (wide - phase_of<wide>(&old[first])) % wide, last, strayed);
    }
    if (tile.blocked) return map_blocks(first, last, strayed);
    if (!tile.paired) return {first, 0};
    return map_pairs(first + (write.splits_pair(first) ? 1 : 0), last, strayed);
  }

  /// Down a tile of several columns.
  BKMA_DETAIL_GPU row_range map_blocks(int first, int last, unsigned& strayed) const {
    constexpr int count = tuned::map_block_points(sizeof(T));
    auto finder = finder_for(width() + count - 1);
    const int offset = finder.shorten(work.offset(line));
    const int step = count * tile.lanes;
    const int pitch = old.pitch;
    const auto stride = write.stride;
    auto* to = write.rows + (first + count * lane) * stride;
    BKMA_DETAIL_NO_UNROLL
    for (int row = first + count * lane; row + count <= last;
         row += step, to += (step - count) * stride) {
      work.template evaluate_block<count>(
          line, old.rows + finder.start(row + offset) * pitch, pitch, old.origin + row, length,
          strayed, [&](const auto&... results) {
            ((*to = convert<typename Writer::stored>(static_cast<T>(results)), to += stride), ...);
          });
    }
    return {first, greater(last - first, 0) / count * count};
  }

  /// Along a contiguous line, whose row `first` starts a word both on chip and in the output.
  BKMA_DETAIL_GPU row_range map_words(int first, int last, unsigned& strayed) const {
    constexpr int reach = static_cast<int>(Work::op_type::reach);
    constexpr int side = (reach + wide - 1) / wide;
    const int step = wide * tile.lanes;
    BKMA_DETAIL_NO_UNROLL
    for (int row = first + wide * lane; row + wide <= last; row += step) {
      element_run<T, (2 * side + 1) * wide> held;
      BKMA_UNROLL
      for (int k = 0; k <= 2 * side; ++k)
        group.template copy<wide>(held.values + k * wide, old.rows + row + (k - side) * wide);
      work.template evaluate_block<wide>(line, held.values + side * wide - reach, 1,
                                         old.origin + row, length, strayed,
                                         [&](const auto&... results) {
                                           T values[] = {results...};
                                           store_converted<wide>(write.rows + row, values);
                                         });
    }
    return {first, greater(last - first, 0) / wide * wide};
  }

  BKMA_DETAIL_GPU row_range map_pairs(int first, int last, unsigned& strayed) const {
    auto finder = finder_for(width() + 1);
    const int offset = finder.shorten(work.offset(line));
    BKMA_DETAIL_UNROLL_TWICE
    for (int row = first + 2 * lane; row + 1 < last; row += 2 * tile.lanes) {
      work.template evaluate_block<2>(
          line, &old[finder.start(row + offset)], old.pitch, old.origin + row, length, strayed,
          [&](const T& one, const T& two) { write.pair(group, row, 1, one, two); });
    }
    return {first, greater(last - first, 0) / 2 * 2};
  }

  BKMA_DETAIL_GPU void map_singly(int first, int last, row_range done, unsigned& strayed) const {
    auto finder = finder_for(width());
    const int offset = finder.shorten(work.offset(line));
    BKMA_DETAIL_UNROLL_TWICE
    for (int next = first + lane; next < last - done.count; next += tile.lanes) {
      const int row = next < done.first ? next : next + done.count;
      write(row, value_of(point_at(row, operands_at(row)), row, &old[finder.start(row + offset)],
                          strayed));
    }
  }

  /// Each point's offset follows from its operands, so those of four points are loaded together.
  BKMA_DETAIL_GPU void map_at_own_offsets(int first, int last, unsigned& strayed) const {
    auto finder = finder_for(width());
    // One comparison passes the offsets that keep the reach and need no shortening.
    const int most = work.reach() == unbounded
                         ? INT32_MAX
                         : static_cast<int>(lesser<index>(work.reach(), INT32_MAX));
    const int low = greater(-most, finder.lowest_short());
    const int count = greater(0, lesser(most - width() + 1, finder.highest_short()) - low + 1);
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
      return value_of(point, row, &old[finder.start(row + shortened)], strayed);
    };
    if (first < last && write.splits_pair(first)) {
      if (lane == 0) write(first, value_at(first, operands_at(first)));
      ++first;
    }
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
      if (row + ahead < rows_left()) {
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

  BKMA_DETAIL_GPU int width() const { return static_cast<int>(work.width()); }

  BKMA_DETAIL_GPU int rows_left() const {
    return static_cast<int>(lesser<index>(length - old.origin, INT32_MAX));
  }

  BKMA_DETAIL_GPU auto operands_at(int row) const {
    return stream_operands(group, line, old.origin, row, rows_left(), tile);
  }

  template <class Operands>
  BKMA_DETAIL_GPU auto point_at(int row, const Operands& operands) const {
    return Work::at(line, old.origin + row, operands);
  }

  template <class Point>
  BKMA_DETAIL_GPU T value_of(const Point& point, int row, const T* window,
                             unsigned& strayed) const {
    return work.evaluate(point, window, old.pitch, old.origin + row, length, strayed);
  }

  const Group& group;
  const Work& work;
  const typename Work::line_type& line;
  const tile_layout& tile;
  chip_line<T> old;
  index length;
  int lane;
  FinderFor finder_for;
  Writer write;
};

}  // namespace bkma::detail::gpu
