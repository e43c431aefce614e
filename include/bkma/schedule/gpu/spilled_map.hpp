// The spilled schedule for a map: one launch copies a batch of tiles to slots in device memory, and
// the next maps them back into the array. Many groups share each line, however few lines there are.
#pragma once

#include <bkma/schedule/gpu/tile.hpp>
#include <bkma/schedule/map_work.hpp>

namespace bkma::detail::gpu {

/// Tiles `first` to `first + count - 1`, each a slab's columns at full length.
template <class T>
struct spill_batch {
  struct share {
    tile_origin origin;
    seat place;
    span<T> slot;
  };

  template <class Group>
  BKMA_DETAIL_GPU share share_of(const Group& group, const tile_layout& tile, const geometry& sizes) const {
    index id = group.id();
    index slot = side_by_side.take_digit(id);
    const index segment = tile.segments.take_digit(id);
    slot += id * side_by_side.value();
    index slab = first + lesser(slot, count - 1);
    const index column = tile.column_tiles.take_digit(slab) * tile.columns;
    const tile_origin origin = origin_at(slab, column, segment, tile, sizes);
    seat place = seat_of(group.thread(), tile, origin, sizes);
    place.active = place.active && slot < count;
    T* values = slots == nullptr ? nullptr : slots + slot * sizes.length * tile.columns + place.tile_column;
    return {origin, place, {values, sizes.length, tile.columns}};
  }

  index groups(const tile_layout& tile) const { return round_up(count, side_by_side.value()) * tile.segments.value(); }

  /// Null when the output is separate, and the input can be read where it lies.
  T* slots;
  index first;
  index count;
  /// Tiles whose groups take turns, because their rows are neighbours in memory.
  divisor side_by_side;
};

template <class T>
struct fill_slots_kernel {
  static constexpr int max_threads = tuned::most_threads;

  template <class Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    const auto mine = batch_of_tiles.share_of(group, tile, lines.sizes);
    if (!mine.place.active) return;
    const span<const T> input = line_in(lines.input, mine.place, lines.sizes);
    load_then_use<index>(mine.origin.begin + mine.place.lane, mine.origin.end, tile.lanes,
                         [&](index i) { return input[i]; }, [&](index i, const T& value) { mine.slot[i] = value; });
  }

  batch<T> lines;
  tile_layout tile;
  spill_batch<T> batch_of_tiles;
};

template <class Work>
struct spilled_map_kernel {
  using T = typename Work::element;
  static constexpr int max_threads = tuned::most_threads;

  template <class Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    const auto mine = batch_of_tiles.share_of(group, tile, lines.sizes);
    if (!mine.place.active) return;
    const bool spilled = batch_of_tiles.slots != nullptr;
    const T* values = spilled ? &mine.slot[0] : lines.input.line(mine.place.slab, mine.place.column);
    const index stride = spilled ? tile.columns : lines.input.strides.point;
    const span<T> output = line_in(lines.output, mine.place, lines.sizes);
    const auto prepared = work.program.prepare(lines, mine.place.line);
    unsigned strayed = 0;
    BKMA_DETAIL_NO_UNROLL
    for (index i = mine.origin.begin + mine.place.lane; i < mine.origin.end; i += tile.lanes) {
      output[i] = value_at(prepared, values, stride, i, strayed);
    }
    if (strayed != 0) *broken_reach = 1;
  }

  BKMA_DETAIL_GPU T value_at(const typename Work::line_type& prepared, const T* values, index stride, index i,
                             [[maybe_unused]] unsigned& strayed) const {
    const index length = lines.sizes.length;
    const auto point = Work::at(prepared, i, prepared.operands_at(i));
    if constexpr (Work::windowed) {
      const index offset = work.offset(point);
      if (!work.keeps_reach(offset)) {
        strayed = 1;
        return values[i * stride];
      }
      const index start = work.outside.mode == periodic ? wrap(i + offset, length) : i + offset;
      if (start >= 0 && start <= length - work.width()) {
        return work.evaluate(point, values + start * stride, stride, i, length, strayed);
      }
    }
    return point(line<T>({values, length, stride}, work.outside), i);
  }

  batch<T> lines;
  tile_layout tile;
  Work work;
  spill_batch<T> batch_of_tiles;
  unsigned* broken_reach;
};

}  // namespace bkma::detail::gpu
