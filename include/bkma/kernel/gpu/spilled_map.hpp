// The spilled schedule for a map: one launch copies a batch of tiles to slots in device memory, and
// the next maps them back into the array. Many groups share each line, however few lines there are.
#pragma once

#include <bkma/kernel/gpu/map_points.hpp>
#include <bkma/kernel/gpu/window_tree.hpp>

namespace bkma::detail::gpu {

/// What a thread has of a batch of tiles, each of which is a slab's columns at full length.
template <class T>
struct spilled_share {
  tile_origin origin;
  seat place;
  /// Null if the output is separate, so that the input can be read where it lies.
  span<T> slot;
  /// Of the tile in its batch.
  index number;
};

/// The launch's part is the batch. Its width counts the tiles whose groups take turns, because
/// their rows are neighbours in memory. The slots are the scratch.
template <class T>
BKMA_DETAIL_GPU spilled_share<T> spilled_share_of(const kernel_arguments& given, index id,
                                                  int thread) {
  const tile_layout& tile = given.tile;
  const geometry& sizes = given.lines.sizes;
  index slot = given.part.width.take_digit(id);
  const index segment = tile.segments.take_digit(id);
  slot += id * given.part.width.value();
  index slab = given.part.first + lesser(slot, given.part.count - 1);
  const index column = tile.column_tiles.take_digit(slab) * tile.columns;
  tile_origin origin = origin_at(slab, column, segment, tile, sizes);
  seat place = seat_of(thread, tile, origin, sizes);
  place.active = place.active && slot < given.part.count;
  const index at = slot * sizes.length * tile.columns +
                   place.tile_column * (tile.transposed_slots ? sizes.length : 1);
  T* slots = reinterpret_cast<T*>(given.scratch);
  return {origin,
          place,
          {slots == nullptr || !place.active ? nullptr : slots + at, sizes.length,
           tile.transposed_slots ? 1 : tile.columns},
          slot};
}

/// This thread's points of its segment. In a wide tile they are neighbours, so that their windows
/// share loads; in a narrow one they alternate with the other lanes', so that accesses are
/// adjacent.
struct point_run {
  BKMA_DETAIL_GPU point_run(const tile_origin& origin, const seat& place, const tile_layout& tile) {
    const auto points = static_cast<int>(origin.end - origin.begin);
    const int each = tile.by_lanes.quotient(points + tile.lanes - 1);
    const int skipped = tile.paired ? place.lane * each : place.lane;
    first = origin.begin + skipped;
    step = tile.paired ? 1 : tile.lanes;
    count = tile.paired ? clamped(points - skipped, 0, each)
                        : tile.by_lanes.quotient(points - skipped + tile.lanes - 1);
  }

  template <class T>
  BKMA_DETAIL_GPU span<T> of(const span<T>& line) const {
    return {&line[first], count, step * line.stride()};
  }

  index first;
  int step;
  int count;
};

/// A thread has few loads in flight at a time, which only the cache can answer fast enough.
template <class Group, class T>
BKMA_DETAIL_GPU void prefetch_all(const Group& group, const span<T>& points) {
  const index step = points.stride() * index{sizeof(T)};
  for (int k = 0; k < static_cast<int>(points.size()); ++k) group.prefetch(&points[0], k * step);
}

template <class T>
struct fill_slots_kernel : kernel_arguments {
  static constexpr int max_threads = tuned::most_threads;

  template <thread_group Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    auto mine = spilled_share_of<T>(*this, group.id(), group.thread());
    point_run run(mine.origin, mine.place, tile);
    if (!mine.place.active || run.count == 0) return;
    span<const T> from = run.of(line_in<const T>(lines.input, mine.place, lines.sizes));
    span<T> to = run.of(mine.slot);
    load_then_use<8>(
        0, run.count, 1, [&](int k) { return from[k]; },
        [&](int k, const T& value) { to[k] = value; });
  }

  no_operators operators;
};

template <class Work>
struct spilled_map_kernel : kernel_arguments {
  using T = typename Work::element;
  static constexpr int max_threads = tuned::most_stream_threads;

  template <thread_group Group>
  BKMA_DETAIL_GPU void operator()(const Group& group) const {
    // Groups run backwards, to start on the part of the slots that is still in the cache.
    auto mine = spilled_share_of<T>(*this, last_group - group.id(), group.thread());
    mine.origin.end = lesser(lines.output_length, mine.origin.end);
    if (!mine.place.active) return;
    const index length = lines.sizes.length;
    span<const T> old = scratch != nullptr
                            ? span<const T>(&mine.slot[0], length, mine.slot.stride())
                            : line_in<const T>(lines.input, mine.place, lines.sizes);
    auto prepared = operators.program.prepare(lines, mine.place.line);
    if constexpr (Work::combined) {
      combine_windows(mine, prepared, old);
    } else {
      map_points(group, mine, prepared, old);
    }
  }

  /// Fills a level of the line's tree, or takes the blocks that start in this segment.
  BKMA_DETAIL_GPU void combine_windows(const spilled_share<T>& mine,
                                       const typename Work::line_type& prepared,
                                       const span<const T>& old) const {
    constexpr int size = tuned::window_block;
    using tree =
        window_tree<T, std::remove_cvref_t<decltype(prepared.op)>, points_in_memory<T>, index>;
    line<T> extended(old, operators.outside);
    const index width = operators.width();
    const index first_node =
        trees.levels == 0
            ? 0
            : mine.number * tree_room(old.size(), width) * tile.columns + mine.place.tile_column;
    tree windows{prepared.op,  {extended, operators.offset(prepared)},
                 width,        reinterpret_cast<typename tree::node*>(trees.nodes) + first_node,
                 tile.columns, tree_leaves(old.size(), width),
                 trees.levels};
    if (trees.filled < trees.levels) {
      return windows.fill(trees.filled, mine.origin.segment * tile.lanes + mine.place.lane,
                          tile.segments.value() * tile.lanes);
    }
    const bool keeps_reach = operators.keeps_reach(operators.offset(prepared));
    if (!keeps_reach) *broken_reach = 1;
    if (mine.origin.end <= mine.origin.begin) return;
    span<T> output = line_in<T>(lines.output, mine.place, lines.sizes);
    BKMA_DETAIL_NO_UNROLL
    for (index block = divide_up(mine.origin.begin, size) + mine.place.lane;
         block * size < mine.origin.end; block += tile.lanes) {
      const auto count = static_cast<int>(lesser<index>(lines.output_length - block * size, size));
      T results[size] = {};
      windows.combine(block, count, results);
      BKMA_UNROLL
      for (int k = 0; k < size; ++k) {
        if (!keeps_reach && k < count) results[k] = old[block * size + k];
      }
      store_block(&output[block * size], output.stride(), results, count);
    }
  }

  template <class Group>
  BKMA_DETAIL_GPU void map_points(const Group& group, const spilled_share<T>& mine,
                                  const typename Work::line_type& prepared,
                                  const span<const T>& old) const {
    if (mine.origin.end <= mine.origin.begin) return;
    point_run run(mine.origin, mine.place, tile);
    if (run.count == 0) return;
    span<T> output = run.of(line_in<T>(lines.output, mine.place, lines.sizes));
    prepared.point_operands.unpack(
        [&](const auto&... points) { (prefetch_all(group, run.of(points_of(points))), ...); });

    unsigned strayed = 0;
    if (!map_inner_run(group, prepared, old, run, output, strayed)) {
      prefetch_all(group, run.of(old));
      BKMA_DETAIL_NO_UNROLL
      for (int k = 0; k < run.count; ++k)
        output[k] = value_at(prepared, old, run.first + k * run.step, strayed);
    }
    if (strayed != 0) *broken_reach = 1;
  }

  BKMA_DETAIL_GPU index window_start(index position) const {
    return operators.outside.mode == periodic ? wrap(position, lines.sizes.length) : position;
  }

  /// The common case, with no check on any read: all of the run's windows lie inside the line.
  template <class Group>
  BKMA_DETAIL_GPU bool map_inner_run([[maybe_unused]] const Group& group,
                                     [[maybe_unused]] const typename Work::line_type& prepared,
                                     [[maybe_unused]] const span<const T>& old,
                                     [[maybe_unused]] const point_run& run,
                                     [[maybe_unused]] const span<T>& output,
                                     [[maybe_unused]] unsigned& strayed) const {
    if constexpr (Work::windowed && Work::fixed_offset) {
      const index start = window_start(run.first + operators.offset(prepared));
      if (!operators.keeps_reach(operators.offset(prepared)) || start < 0 ||
          start + (run.count - 1) * run.step + operators.width() > old.size()) {
        return false;
      }
      int k = 0;
      if (run.step == 1) {
        BKMA_DETAIL_NO_UNROLL
        for (; k + 4 <= run.count; k += 4) {
          operators.template evaluate_block<4>(prepared, &old[start + k], old.stride(),
                                               run.first + k, old.size(), strayed,
                                               [&](const auto&... results) {
                                                 int next = k;
                                                 ((output[next++] = results), ...);
                                               });
        }
      } else {
        prefetch_all(group, span<const T>(&old[start], run.count, run.step * old.stride()));
      }
      BKMA_DETAIL_NO_UNROLL
      for (; k < run.count; ++k) {
        operators.template evaluate_block<1>(prepared, &old[start + k * run.step], old.stride(),
                                             run.first + k * run.step, old.size(), strayed,
                                             [&](const T& result) { output[k] = result; });
      }
    }
    return Work::windowed && Work::fixed_offset;
  }

  BKMA_DETAIL_GPU T value_at(const typename Work::line_type& prepared, const span<const T>& old,
                             index i, [[maybe_unused]] unsigned& strayed) const {
    auto point = Work::at(prepared, i, prepared.operands_at(i));
    if constexpr (Work::windowed) {
      if (!operators.keeps_reach(operators.offset(point))) {
        strayed = 1;
        return old[i];
      }
      const index start = window_start(i + operators.offset(point));
      if (start >= 0 && start + operators.width() <= old.size())
        return operators.evaluate(point, &old[start], old.stride(), i, old.size(), strayed);
    }
    return operators.evaluate(point, line<T>(old, operators.outside), i);
  }

  Work operators;
};

}  // namespace bkma::detail::gpu
