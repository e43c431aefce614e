// Where a group's tile lies in the array, and which thread takes which line.
#pragma once

#include <bkma/core/line.hpp>
#include <bkma/kernel/gpu/arguments.hpp>
#include <bkma/kernel/gpu/group.hpp>

namespace bkma::detail::gpu {

/// The same number, which the compiler must take to be a new one. It would otherwise work out all
/// that follows from the number once, before a loop, and then lack the registers to keep
/// that. What spills is reloaded from far away, as the tiles leave little of the level 1 cache.
BKMA_DETAIL_GPU int afresh(int number) {
#ifdef BKMA_DETAIL_NVCC
  asm volatile("" : "+r"(number));
#endif
  return number;
}

BKMA_DETAIL_GPU index afresh(index number) {
#ifdef BKMA_DETAIL_NVCC
  asm volatile("" : "+l"(number));
#endif
  return number;
}

/// Goes through memory in steps of some elements. They are kept in bytes, so that each takes one
/// addition: a compiler would otherwise find each address anew from its index.
template <class T, class Step>
struct stepping {
  BKMA_DETAIL_GPU stepping(T* first, Step elements)
      : at(first), bytes(afresh(elements * static_cast<Step>(sizeof(T)))) {}

  /// Unless it `advances`, the next call gives the same.
  BKMA_DETAIL_GPU T* next(bool advances = true) {
    using byte = std::conditional_t<std::is_const_v<T>, const char, char>;
    T* current = at;
    if (advances) at = reinterpret_cast<T*>(reinterpret_cast<byte*>(at) + bytes);
    return current;
  }

  T* at;
  Step bytes;
};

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
BKMA_DETAIL_GPU span<T> line_in(const folded_array& array, const seat& place,
                                const geometry& sizes) {
  return {array.line<T>(place.slab, place.column), sizes.length, array.strides.point};
}

/// One value for each segment of each line.
template <class V>
BKMA_DETAIL_GPU V& segment_value(void* table, index segment, index line, const geometry& sizes) {
  return static_cast<V*>(table)[segment * sizes.lines() + line];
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

/// Calls copy(chip, stored) for every `every`-th of `left` steps, and advances both pointers. All
/// that the loops need is in registers, because a compiler reads a kernel's arguments anew after
/// each asynchronous copy.
template <class T, class Stored, class Copy>
BKMA_DETAIL_GPU void take_steps(T* chip, int pitch, Stored* stored, index stride, int left,
                                int every, const Copy& copy) {
  auto step = [&] {
    copy(chip, stored);
    chip += pitch;
    stored += stride;
  };
  BKMA_DETAIL_NO_UNROLL
  for (; left > 3 * every; left -= 4 * every) {
    BKMA_UNROLL
    for (int k = 0; k < 4; ++k) step();
  }
  BKMA_DETAIL_NO_UNROLL
  for (; left > 0; left -= every) step();
}

}  // namespace bkma::detail::gpu
