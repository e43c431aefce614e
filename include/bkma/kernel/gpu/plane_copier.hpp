// Moves tiles of whole planes between an array and the chip.
#pragma once

#include <bkma/kernel/gpu/plane_arguments.hpp>
#include <bkma/kernel/gpu/row_copier.hpp>

namespace bkma::detail::gpu {

/// Each thread walks down a column of the tile. It has the same elements of every tile, so it needs
/// no barrier between storing one and loading the next in its place.
template <class Group, class T, class Input>
struct plane_copier {
  BKMA_DETAIL_GPU T* tile() const { return reinterpret_cast<T*>(group.on_chip()); }

  /// Stores the tile that starts with plane `done`, and starts to load the one that starts with
  /// `next`. The next step waits for the loads and not for the stores, so a batch's loads go first.
  BKMA_DETAIL_GPU void swap_tiles(index done, index next) const {
    constexpr int batch = tuned::block_points;
    const int thread = afresh(group.thread());
    const int row = given.by_copied_columns.quotient(thread);
    const int every = given.copied_rows;
    const int to_store = rows_from(done) - row;
    const int to_load = rows_from(next) - row;
    BKMA_DETAIL_NO_UNROLL
    for (int column = thread - row * given.copied_columns;
         row < every && column < static_cast<int>(given.sizes.columns);
         column += given.copied_columns) {
      column_walk walk{{tile() + row * given.pitch + column, every * given.pitch},
                       start_of<T>(given.output, to_store > 0 ? done : 0, row, column),
                       start_of<const Input>(given.input, to_load > 0 ? next : 0, row, column)};
      int taken = 0;
      const auto has_batch = [&](int rows) { return taken + (batch - 1) * every < rows; };
      BKMA_DETAIL_NO_UNROLL
      for (; has_batch(lesser(to_store, to_load)); taken += batch * every)
        swap<batch>(walk, true, true);
      BKMA_DETAIL_NO_UNROLL
      for (; to_store <= 0 && has_batch(to_load); taken += batch * every)
        swap<batch>(walk, false, true);
      BKMA_DETAIL_NO_UNROLL
      for (; taken < greater(to_store, to_load); taken += every)
        swap<1>(walk, taken < to_store, taken < to_load);
    }
    group.commit_copies();
  }

  /// A few threads share each row, and ask for a cache line at a time.
  BKMA_DETAIL_GPU void prefetch(index next) const {
    constexpr int sharing = 4;
    constexpr auto line = greater<int>(tuned::row_bytes / sizeof(Input), 1);
    const int thread = afresh(group.thread());
    const int rows = rows_from(next);
    BKMA_DETAIL_NO_UNROLL
    for (int row = thread / sharing; row < rows; row += greater(group.size() / sharing, 1)) {
      const Input* from = start_of<const Input>(given.input, next, row, 0).at;
      BKMA_DETAIL_NO_UNROLL
      for (int column = thread % sharing * line; column < static_cast<int>(given.sizes.columns);
           column += sharing * line)
        group.prefetch(from + column, 0);
    }
  }

  struct column_walk {
    stepping<T, int> chip;
    stepping<T, index> to;
    stepping<const Input, index> from;
  };

  BKMA_DETAIL_GPU int rows_from(index first) const {
    return given.planes_from(first) * static_cast<int>(given.sizes.length);
  }

  template <class Stored>
  BKMA_DETAIL_GPU stepping<Stored, index> start_of(const folded_array& array, index plane, int row,
                                                   int column) const {
    return {array.line<Stored>(plane, 0) + row * array.strides.point + column,
            given.copied_rows * array.strides.point};
  }

  template <int Count>
  BKMA_DETAIL_GPU void swap(column_walk& walk, bool stores, bool loads) const {
    stepping<T, int> places = walk.chip;
    element_run<T, Count> old{};
    BKMA_UNROLL
    for (T& value : old.values) {
      const T* place = walk.chip.next();
      if (stores) value = *place;
    }
    if (loads) load<Count>(places, walk.from);
    if (!stores) return;
    BKMA_UNROLL
    for (const T& value : old.values) *walk.to.next() = value;
  }

  template <int Count>
  BKMA_DETAIL_GPU void load(stepping<T, int>& to, stepping<const Input, index>& from) const {
    if constexpr (Group::asynchronous && std::is_same_v<T, Input> && sizeof(T) >= 4) {
      BKMA_UNROLL
      for (int k = 0; k < Count; ++k) group.template start_copy<1>(to.next(), from.next());
    } else {
      element_run<Input, Count> fresh;
      BKMA_UNROLL
      for (Input& value : fresh.values) value = *from.next();
      BKMA_UNROLL
      for (const Input& value : fresh.values) *to.next() = convert<T>(value);
    }
  }

  const Group& group;
  const plane_arguments& given;
};

}  // namespace bkma::detail::gpu
