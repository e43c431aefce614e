// Where a group's tile lies in the array, which thread takes which line, and how rows are copied.
#pragma once

#include <bkma/core/line.hpp>
#include <bkma/core/planner/gpu_tile.hpp>

namespace bkma::detail::gpu {

struct tile_origin {
  index slab;
  index column;
  index segment;
  /// The segment's points.
  index begin;
  index end;
  /// How many of the tile's are inside the array.
  int slabs;
  int columns;
};

BKMA_DETAIL_GPU tile_origin origin_at(index slab, index column, index segment, const tile_layout& tile, const geometry& sizes) {
  const index begin = segment * tile.segment_length;
  return {slab, column, segment, begin, lesser(begin + tile.segment_length, sizes.length),
          static_cast<int>(lesser<index>(tile.slabs, sizes.slabs - slab)),
          static_cast<int>(lesser<index>(tile.columns, sizes.columns - column))};
}

/// Groups run in the order of memory, so that those in flight together touch the same pages.
BKMA_DETAIL_GPU tile_origin origin_of(index id, const tile_layout& tile, const geometry& sizes, bool segmented = true) {
  const index column = tile.column_tiles.take_digit(id) * tile.columns;
  const index segment = segmented ? tile.segments.take_digit(id) : 0;
  return origin_at(id * tile.slabs, column, segment, tile, sizes);
}

/// A thread's place in a tile. One past the array's edge is not active, and names a valid line.
struct seat {
  bool active;
  int lane;
  int tile_slab;
  int tile_column;
  /// Elements from the start of the tile to the line's first row.
  int offset;
  index slab;
  index column;
  index line;
};

BKMA_DETAIL_GPU seat seat_at(int tile_slab, int lane, int tile_column, const tile_layout& tile,
                             const tile_origin& origin, const geometry& sizes) {
  const bool active = tile_slab < origin.slabs && lane < tile.lanes && tile_column < origin.columns;
  const index slab = origin.slab + (active ? tile_slab : 0);
  const index column = origin.column + (active ? tile_column : 0);
  return {active, lane, tile_slab, tile_column, tile_slab * tile.slab_pitch + tile_column, slab, column,
          slab * sizes.columns + column};
}

/// Columns run fastest, then lanes, so that a sub-group's accesses to the array are adjacent.
BKMA_DETAIL_GPU seat seat_of(int thread, const tile_layout& tile, const tile_origin& origin, const geometry& sizes) {
  const int row = tile.by_columns.quotient(thread);
  const int tile_slab = tile.by_lanes.quotient(row);
  return seat_at(tile_slab, row - tile_slab * tile.lanes, thread - row * tile.columns, tile, origin, sizes);
}

/// Lines run fastest, so that a sub-group is at the same few points of many lines, and what its
/// threads look up by position is one load.
BKMA_DETAIL_GPU seat seat_across_lines(int thread, const tile_layout& tile, const tile_origin& origin,
                                       const geometry& sizes) {
  const int lane = tile.by_lines.quotient(thread);
  const int tile_line = thread - lane * tile.slabs * tile.columns;
  const int tile_slab = tile.by_columns.quotient(tile_line);
  return seat_at(tile_slab, lane, tile_line - tile_slab * tile.columns, tile, origin, sizes);
}

template <class T>
BKMA_DETAIL_GPU span<T> line_in(const folded_array<T>& array, const seat& place, const geometry& sizes) {
  return {array.line(place.slab, place.column), sizes.length, array.strides.point};
}

/// One thread's share of copying rows between an array and a tile. The threads of a slab copy it.
template <class T>
class row_copier {
  using element = std::remove_const_t<T>;
  static constexpr int wide_elements = wide_count(sizeof(T));

 public:
  BKMA_DETAIL_GPU row_copier(const folded_array<T>& array, bool wide, const seat& place,
                             const tile_layout& tile, const tile_origin& origin)
      : stride_(array.strides.point), pitch_(tile.row_pitch), wide_(wide) {
    const int count = wide ? wide_elements : 1;
    const int first = (place.lane * tile.columns + place.tile_column) * count;
    const int row = tile.by_columns.quotient(first);
    const int column = first - row * tile.columns;
    row_ = place.tile_slab < origin.slabs && column < origin.columns ? row : INT32_MAX;
    row_step_ = tile.lanes * count;
    offset_ = place.tile_slab * tile.slab_pitch + row * pitch_ + column;
    array_ = array.data;
    if (row_ == row) array_ += array.strides.slab(origin.slab + place.tile_slab) + (origin.column + column) * array.strides.column + row * stride_;
  }

  /// Starts copying `rows` rows, from point `first` of the array on, to `chip`.
  template <class Group>
  BKMA_DETAIL_GPU void start_load(const Group& group, element* chip, index first, int rows) const {
    if (wide_) {
      walk(chip, first, rows, [&](element* to, T* from) { group.template start_copy<wide_elements>(to, from); });
    } else {
      walk(chip, first, rows, [&](element* to, T* from) { group.template start_copy<1>(to, from); });
    }
  }

  template <class Group>
  BKMA_DETAIL_GPU void store(const Group& group, element* chip, index first, int rows) const {
    if (wide_) {
      walk(chip, first, rows, [&](element* from, T* to) { group.template copy<wide_elements>(to, from); });
    } else {
      walk(chip, first, rows, [&](element* from, T* to) { group.template copy<1>(to, from); });
    }
  }

 private:
  template <class Copy>
  BKMA_DETAIL_GPU void walk(element* chip, index first, int rows, const Copy& copy) const {
    const index array_step = row_step_ * stride_;
    index at = first * stride_;
    for (int row = row_, on_chip = offset_; row < rows; row += row_step_, on_chip += row_step_ * pitch_, at += array_step) {
      copy(chip + on_chip, array_ + at);
    }
  }

  T* array_ = nullptr;
  index stride_;
  int offset_ = 0;
  int pitch_;
  int row_;
  int row_step_;
  bool wide_;
};

/// use(i, load(i)) for i = first, first + step, ... below last. A GPU issues in order, so several
/// loads go out before the first use, or each would wait out the whole latency of memory.
template <class I, class Load, class Use>
BKMA_DETAIL_GPU void load_then_use(I first, I last, I step, const Load& load, const Use& use) {
  I i = first;
  BKMA_DETAIL_NO_UNROLL
  for (; i + 3 * step < last; i += 4 * step) {
    const auto a = load(i);
    const auto b = load(i + step);
    const auto c = load(i + 2 * step);
    const auto d = load(i + 3 * step);
    use(i, a);
    use(i + step, b);
    use(i + 2 * step, c);
    use(i + 3 * step, d);
  }
  BKMA_DETAIL_NO_UNROLL
  for (; i < last; i += step) use(i, load(i));
}

}  // namespace bkma::detail::gpu
