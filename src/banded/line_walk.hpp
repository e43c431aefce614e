// What the two solvers for lines with their own banded matrices share. A member of a team walks
// each line, a chunk of rows at a time. The way down keeps only the elimination's state at the
// start of each chunk, and the way back eliminates the chunk again from there. That moves no more
// memory than storing the factors would, and takes a small part of the room.
#pragma once

#include "band_matrix.hpp"

namespace bkma::detail {

template <class T>
struct line_bands {
  BKMA_FN band_sides<span<const T>> matrix_of(index line) const {
    return {stored.below[line], stored.main[line], stored.above[line]};
  }

  void for_each_address(auto& visit) const { visit(stored, right, solution); }

  band_layout layout;
  band_sides<line_table<const T>> stored;
  line_table<const T> right;
  line_table<T> solution;
  /// Empty unless they are wanted.
  line_table<index> singular_rows;
  index count;
  /// Whether each line needs row exchanges. Null if all are taken to.
  std::uint8_t* unsafe;
  pivot_test<real_of<T>> pivots{layout.size};
};

/// One visit of an item to a chunk of its lines.
struct walk_turn {
  index chunk;
  index begin;
  int steps;
  /// The last chunk has one turn, which is both.
  bool is_first;
  bool returns;
};

template <class T>
struct line_walk {
  line_walk(const walk_cut& sizes, index all_steps, index state_values)
      : cut(sizes), steps(all_steps), chunks(divide_up(steps, cut.chunk)), values(state_values) {}

  index saved_values() const { return cut.items * (chunks - 1) * values * cut.width; }

  /// Calls use(first line, lines) for each set of neighbouring lines that the item takes.
  template <class Use>
  BKMA_FN void for_each_set(index item, index count, const Use& use) const {
    for (index first = item * cut.width; first < count; first += cut.items * cut.width)
      use(first, lesser(cut.width, count - first));
  }

  template <class Use>
  BKMA_FN void for_each_turn(const Use& use) const {
    for (index turn = 0; turn < 2 * chunks - 1; ++turn) {
      const index chunk = turn < chunks ? turn : 2 * chunks - 2 - turn;
      const index begin = chunk * cut.chunk;
      use(walk_turn{chunk, begin, static_cast<int>(lesser(cut.chunk, steps - begin)), turn < chunks,
                    turn >= chunks - 1});
    }
  }

  /// The state of an item's k-th line at the start of a chunk that is not the first.
  BKMA_FN span<T> state_at(index item, index chunk, index k) const {
    return {saved + (item * (chunks - 1) + chunk - 1) * values * cut.width + k, values, cut.width};
  }

  walk_cut cut;
  index steps;
  index chunks;
  index values;
  T* saved = nullptr;
};

}  // namespace bkma::detail
