// Solves with row exchanges, for any width: the lines that are marked as unsafe, or else all.
#pragma once

#include "band_elimination.hpp"
#include "line_walk.hpp"

namespace bkma::detail {

/// `Window` is `band_window` or `small_window`.
template <class T, template <class> class Window>
struct solve_any_band {
  static constexpr int registers = 168;
  static constexpr bool is_small = std::is_same_v<Window<T>, small_window<T>>;

  /// One line's turn, and its part of the scratch.
  struct line_turn : walk_turn {
    index line;
    /// The unknowns after that of a step.
    T* later;
    /// For each step of the chunk, as in a window: the row that joins, and later the pivot row.
    T* rows;
  };

  /// Neighbouring lines take each turn together, while the memory that they share is in the cache.
  BKMA_FN void operator()(auto& team, index item, span<T> held) const {
    walk.for_each_set(item, bands.count, [&](index first, index lines) {
      walk.for_each_turn([&](const walk_turn& turn) {
        team.loop(lines, [&](index k) {
          if (bands.unsafe != nullptr && bands.unsafe[first + k] == 0) return;
          T* own = &held[k * line_pitch];
          take({turn, first + k, own, own + shape.width}, item, k);
        });
      });
    });
  }

  BKMA_DETAIL_INLINE void take(const line_turn& turn, index item, index k) const {
    Window<T> window = window_at(turn.later + line_pitch - room_for_window());
    for_each_value(window, [&](T& value, index v) {
      value = turn.chunk == 0 ? T(0) : walk.state_at(item, turn.chunk, k)[v];
    });
    gather(window, turn);
    const index singular = eliminate(window, turn);
    if (turn.is_first) report(turn, singular);
    if (turn.returns) return substitute(window, turn);
    for_each_value(window,
                   [&](T& value, index v) { walk.state_at(item, turn.chunk + 1, k)[v] = value; });
  }

  BKMA_FN index room_for_window() const { return is_small ? 0 : shape.values(); }

  BKMA_FN Window<T> window_at(T* room) const {
    if constexpr (is_small) {
      return {};
    } else {
      return {room, shape};
    }
  }

  /// Calls use(value, its number).
  template <class Use>
  BKMA_DETAIL_INLINE static void for_each_value(Window<T>& window, const Use& use) {
    index number = 0;
    for (int r = 0; r < window.lower() + 2; ++r) {
      for (int c = 0; c <= window.width(); ++c) use(window(r, c), number++);
    }
  }

  /// Copies the chunk's rows to scratch. Done apart from the elimination, the loads can overlap.
  BKMA_DETAIL_INLINE void gather(const Window<T>& window, const line_turn& turn) const {
    const int width = window.width();
    const band_sides<span<const T>> matrix = bands.matrix_of(turn.line);
    const span<const T> right = bands.right[turn.line];
    for (int step = 0; step < turn.steps; ++step) {
      const index j = turn.begin + step;
      T* row = turn.rows + index{step} * (width + 1);
      for (int c = 0; c < width; ++c) row[c] = 0;
      add_row(row + window.lower(), bands.layout, matrix, j);
      row[width] = j < bands.layout.size ? right[place_in_order(bands.layout, j)] : T(0);
    }
  }

  /// Returns the chunk's first unknown that has no pivot, or -1.
  BKMA_DETAIL_INLINE index eliminate(Window<T>& window, const line_turn& turn) const {
    const int lower = window.lower();
    const int width = window.width();
    index singular = -1;
    for (int step = 0; step < turn.steps; ++step, slide(window)) {
      const index j = turn.begin + step;
      T* row = turn.rows + index{step} * (width + 1);
      for (int c = 0; c <= width; ++c) window(lower, c) = row[c];
      balance_last_row(window);
      if (j < lower) continue;
      if (eliminate_first(window, bands.pivots).is_lost && singular < 0) singular = j - lower;
      for (int c = 1; c <= width; ++c) row[c] = window(0, c);
    }
    return singular;
  }

  /// Records the line's singular row, unless an earlier chunk has found one.
  BKMA_FN void report(const line_turn& turn, index singular) const {
    if (bands.singular_rows.empty()) return;
    index& row = bands.singular_rows[turn.line][0];
    if (turn.chunk == 0 || row < 0)
      row = singular < 0 ? -1 : place_in_order(bands.layout, singular);
  }

  /// Each step gives out the unknown of its own row, which was found earlier, so that no chunk
  /// overwrites the right-hand side of another.
  BKMA_DETAIL_INLINE void substitute(const Window<T>& window, const line_turn& turn) const {
    const int lower = window.lower();
    const int width = window.width();
    const span<T> solution = bands.solution[turn.line];
    T* later = turn.later;
    for (int c = 0; turn.is_first && c < width; ++c) later[c] = 0;
    for (int step = turn.steps - 1; step >= 0; --step) {
      const index j = turn.begin + step;
      const T* row = turn.rows + index{step} * (width + 1);
      T sum = j < lower ? T(0) : row[width];
      for (int c = width - 1; j >= lower && c > 0; --c) sum -= row[c] * later[c - 1];
      if (j < bands.layout.size) solution[place_in_order(bands.layout, j)] = later[lower - 1];
      for (int c = width - 2; c > 0; --c) later[c] = later[c - 1];
      later[0] = sum;
    }
  }

  void for_each_address(auto& visit) const { visit(bands); }

  line_bands<T> bands;
  line_walk<T> walk;
  window_shape shape;
  /// An odd pitch keeps neighbouring members in different banks.
  index line_pitch = (room_for_window() + shape.width + walk.cut.chunk * (shape.width + 1)) | 1;
  team_size members{walk.cut.width};
};

}  // namespace bkma::detail
