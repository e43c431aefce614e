// Solves with row exchanges, for any width: the lines that are marked as unsafe, or else all.
#pragma once

#include "band_elimination.hpp"
#include "line_walk.hpp"

namespace bkma::detail {

template <class T>
struct solve_any_band {
  static constexpr int registers = 168;

  /// One line's part of the scratch.
  struct line_scratch {
    band_window<T> window;
    /// The unknowns after that of a step.
    T* later;
    /// For each step of the chunk: its pivot row's right-hand side, and its entries after the
    /// pivot.
    T* pivot_rows;
  };

  BKMA_FN void operator()(auto& team, index item, span<T> held) const {
    walk.for_each_set(item, bands.count, [&](index first, index lines) {
      team.loop(lines, [&](index k) {
        if (bands.unsafe != nullptr && bands.unsafe[first + k] == 0) return;
        T* own = &held[k * line_pitch];
        solve({{own, shape}, own + shape.values(), own + shape.values() + shape.width}, first + k,
              item, k);
      });
    });
  }

  BKMA_FN void solve(const line_scratch& own, index line, index item, index k) const {
    index singular = -1;
    for (int c = 0; c < shape.width; ++c) own.later[c] = 0;
    walk.for_each_turn([&](const walk_turn& turn) {
      for (index v = 0; v < shape.values(); ++v) {
        T& value = own.window.values[v];
        if (turn.chunk == 0) {
          value = 0;
        } else if (!turn.is_first) {
          value = walk.state_at(item, turn.chunk, k)[v];
        } else {
          walk.state_at(item, turn.chunk, k)[v] = value;
        }
      }
      eliminate(own, turn, line, singular);
      if (turn.returns) substitute(own, turn, bands.solution[line]);
    });
    if (!bands.singular_rows.empty())
      bands.singular_rows[line][0] = singular < 0 ? -1 : place_in_order(bands.layout, singular);
  }

  BKMA_FN void eliminate(const line_scratch& own, const walk_turn& turn, index line,
                         index& singular) const {
    const band_window<T>& window = own.window;
    const band_sides<span<const T>> matrix = bands.matrix_of(line);
    const span<const T> right = bands.right[line];
    for (int step = 0; step < turn.steps; ++step, slide(window)) {
      const index j = turn.begin + step;
      if (j < bands.layout.size) {
        admit_row(window, bands.layout, matrix, j);
        window(shape.lower, shape.width) = right[place_in_order(bands.layout, j)];
      }
      balance_last_row(window);
      if (j < shape.lower) continue;
      if (eliminate_first(window, bands.pivots).is_lost && singular < 0) singular = j - shape.lower;
      T* row = own.pivot_rows + index{step} * shape.width;
      for (int c = 0; c < shape.width; ++c) row[c] = window(0, c > 0 ? c : shape.width);
    }
  }

  /// Each step gives out the unknown of its own row, which was found earlier, so that no chunk
  /// overwrites the right-hand side of another.
  BKMA_FN void substitute(const line_scratch& own, const walk_turn& turn,
                          const span<T>& solution) const {
    for (int step = turn.steps - 1; step >= 0; --step) {
      const index j = turn.begin + step;
      const T* row = own.pivot_rows + index{step} * shape.width;
      T sum = j < shape.lower ? T(0) : row[0];
      for (int c = shape.width - 1; j >= shape.lower && c > 0; --c)
        sum -= row[c] * own.later[c - 1];
      if (j < bands.layout.size)
        solution[place_in_order(bands.layout, j)] = own.later[shape.lower - 1];
      for (int c = shape.width - 2; c > 0; --c) own.later[c] = own.later[c - 1];
      own.later[0] = sum;
    }
  }

  void for_each_address(auto& visit) const { visit(bands); }

  line_bands<T> bands;
  line_walk<T> walk;
  window_shape shape;
  /// An odd pitch keeps neighbouring members in different banks.
  index line_pitch = (shape.values() + (1 + walk.cut.chunk) * shape.width) | 1;
  team_size members{walk.cut.width};
};

}  // namespace bkma::detail
