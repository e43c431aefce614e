// Where a group's tile lies in the array, which thread takes which line, and how rows are copied.
#pragma once

#include <bkma/backend/group_memory.hpp>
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

BKMA_DETAIL_GPU tile_origin origin_at(index slab, index column, index segment,
                                      const tile_layout& tile, const geometry& sizes) {
  const index begin = segment * tile.segment_length;
  return {slab,
          column,
          segment,
          begin,
          lesser(begin + tile.segment_length, sizes.length),
          static_cast<int>(lesser<index>(tile.slabs, sizes.slabs - slab)),
          static_cast<int>(lesser<index>(tile.columns, sizes.columns - column))};
}

/// Groups run in the order of memory, so that those in flight together touch the same pages.
BKMA_DETAIL_GPU tile_origin origin_of(index id, const tile_layout& tile, const geometry& sizes,
                                      bool segmented = true) {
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
  return {active,
          lane,
          tile_slab,
          tile_column,
          tile_slab * tile.slab_pitch + tile_column,
          slab,
          column,
          slab * sizes.columns + column};
}

/// Columns run fastest, then lanes, so that a sub-group's accesses to the array are adjacent.
BKMA_DETAIL_GPU seat seat_of(int thread, const tile_layout& tile, const tile_origin& origin,
                             const geometry& sizes) {
  const int row = tile.by_columns.quotient(thread);
  const int tile_slab = tile.by_lanes.quotient(row);
  return seat_at(tile_slab, row - tile_slab * tile.lanes, thread - row * tile.columns, tile, origin,
                 sizes);
}

/// Lines run fastest, so that a sub-group is at the same few points of many lines, and what its
/// threads look up by position is one load.
BKMA_DETAIL_GPU seat seat_across_lines(int thread, const tile_layout& tile,
                                       const tile_origin& origin, const geometry& sizes) {
  const int lane = tile.by_lines.quotient(thread);
  const int tile_line = thread - lane * tile.slabs * tile.columns;
  const int tile_slab = tile.by_columns.quotient(tile_line);
  return seat_at(tile_slab, lane, tile_line - tile_slab * tile.columns, tile, origin, sizes);
}

template <class T>
BKMA_DETAIL_GPU span<T> line_in(const folded_array<T>& array, const seat& place,
                                const geometry& sizes) {
  return {array.line(place.slab, place.column), sizes.length, array.strides.point};
}

template <class I, class Load, class Use, int... K>
BKMA_DETAIL_GPU void load_all_then_use(I i, I step, const Load& load, const Use& use,
                                       std::integer_sequence<int, K...> /*batch*/) {
  const decltype(load(i)) loaded[] = {load(i + K * step)...};
  (use(i + K * step, loaded[K]), ...);
}

/// use(i, load(i)) for i = first, first + step, ... below last. A GPU issues in order, so a batch
/// of loads goes out before the first use, or each would wait out the whole latency of memory.
template <int Batch = 4, class I, class Load, class Use>
BKMA_DETAIL_GPU void load_then_use(I first, I last, I step, const Load& load, const Use& use) {
  BKMA_DETAIL_NO_UNROLL
  for (; first + (Batch - 1) * step < last; first += Batch * step) {
    load_all_then_use(first, step, load, use, std::make_integer_sequence<int, Batch>{});
  }
  if constexpr (Batch > 1) load_then_use<(Batch > 4 ? 4 : 1)>(first, last, step, load, use);
}

/// One thread's share of copying rows between an array and a tile. It keeps to one place in a row,
/// and steps down the rows of one slab, or of several if they are short.
template <class T>
class row_copier {
  using element = std::remove_const_t<T>;
  static constexpr int wide_elements = wide_count(sizeof(T));

 public:
  BKMA_DETAIL_GPU row_copier(const folded_array<T>& array, bool wide, int thread,
                             const tile_layout& tile, const tile_origin& origin)
      : array_(array), tile_(tile), wide_(wide) {
    const int count = wide ? wide_elements : 1;
    const int slab = tile.by_copiers.quotient(thread);
    const int first = (thread - slab * tile.copy_lanes * tile.columns) * count;
    row_ = tile.by_columns.quotient(first);
    const int column = first - row_ * tile.columns;
    slabs_left_ = slab < tile.copy_slabs && column < origin.columns ? origin.slabs - slab : 0;
    on_chip_ = slab * tile.slab_pitch + row_ * tile.row_pitch + column;
    in_array_ = array.strides.slab(origin.slab + slab) +
                (origin.column + column) * array.strides.column + row_ * array.strides.point;
  }

  /// Starts copying `rows` rows, from point `first` of the array on, to `chip`.
  template <class Group>
  BKMA_DETAIL_GPU void start_load(const Group& group, element* chip, index first, int rows) const {
    if (wide_) {
      start_load<wide_elements>(group, chip, first, rows);
    } else {
      start_load<1>(group, chip, first, rows);
    }
  }

  template <class Group>
  BKMA_DETAIL_GPU void store(const Group& group, element* chip, index first, int rows) const {
    if (wide_) {
      walk<wide_elements>(chip, first, rows, [&](element* from, T* to) {
        group.template copy<wide_elements>(to, from);
      });
    } else {
      walk<1>(chip, first, rows, [&](element* from, T* to) { group.template copy<1>(to, from); });
    }
  }

  template <class Group>
  BKMA_DETAIL_GPU void prefetch(const Group& group, element* chip, int rows) const {
    if (wide_)
      walk<wide_elements>(chip, 0, rows, [&](element*, T* from) { group.prefetch(from, 0); });
  }

 private:
  template <int Count, class Group>
  BKMA_DETAIL_GPU void start_load(const Group& group, element* chip, index first, int rows) const {
    if constexpr (Group::asynchronous) {
      walk<Count>(chip, first, rows,
                  [&](element* to, T* from) { group.template start_copy<Count>(to, from); });
    } else {
      // These copies pass through registers, where several can wait at once.
      using piece = std::conditional_t<Count == 1, element, group_memory::wide_piece>;
      each_slab(first, [&](int on_chip, index in_array) {
        load_then_use<(sizeof(piece) <= tuned::wide_bytes ? tuned::loads_in_flight : 1)>(
            0, rows - row_, tile_.copy_lanes * Count,
            [&](int row) {
              return piece(*reinterpret_cast<const piece*>(array_.data + in_array +
                                                           row * array_.strides.point));
            },
            [&](int row, const piece& value) {
              *reinterpret_cast<piece*>(chip + on_chip + row * tile_.row_pitch) = value;
            });
      });
    }
  }

  template <int Count, class Copy>
  BKMA_DETAIL_GPU void walk(element* chip, index first, int rows, const Copy& copy) const {
    const int row_step = tile_.copy_lanes * Count;
    each_slab(first, [&](int on_chip, index in_array) {
      BKMA_DETAIL_NO_UNROLL
      for (int row = row_; row < rows; row += row_step) {
        copy(chip + on_chip, array_.data + in_array);
        on_chip += row_step * tile_.row_pitch;
        in_array += row_step * array_.strides.point;
      }
    });
  }

  /// Calls visit(offset on chip, offset in the array) for this thread's first piece of each slab.
  template <class Visit>
  BKMA_DETAIL_GPU void each_slab(index first, const Visit& visit) const {
    index in_array = in_array_ + first * array_.strides.point;
    int on_chip = on_chip_;
    BKMA_DETAIL_NO_UNROLL
    for (int left = slabs_left_; left > 0; left -= tile_.copy_slabs) {
      visit(on_chip, in_array);
      on_chip += tile_.copy_slabs * tile_.slab_pitch;
      in_array += tile_.copy_slabs * array_.strides.slab.outer_stride;
    }
  }

  const folded_array<T>& array_;
  const tile_layout& tile_;
  index in_array_;
  int on_chip_;
  int row_;
  int slabs_left_;
  bool wide_;
};

}  // namespace bkma::detail::gpu
