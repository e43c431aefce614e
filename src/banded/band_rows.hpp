// Two ways for `solve_in_order` to get its rows, and to give out its unknowns.
#pragma once

#include "line_walk.hpp"

namespace bkma::detail {

template <class T, int Band, int Count>
struct band_rows {
  T entries[Count][2 * Band + 1];
  T right[Count];
};

/// A line's rows in scratch, with those of its neighbours between its values.
template <class T, int Values>
struct chunk_rows {
  BKMA_FN T& operator()(int row, int value) const {
    return first[index{row * Values + value} * pitch];
  }
  BKMA_FN chunk_rows of(index neighbour) const { return {first + neighbour, pitch}; }

  BKMA_FN span<T> down(int row, int value, index count) const {
    return {&(*this)(row, value), count, index{Values} * pitch};
  }

  T* first;
  int pitch;
};

/// Each member reads and writes its own line, and hides its loads by having those of several rows
/// in flight, in 96 registers.
template <class T, int Band>
struct rows_from_arrays {
  static constexpr team_kind suits = team_kind::wide;
  static constexpr int row_values = Band + 1;
  static constexpr int together = clamped<int>(384 / (sizeof(T) * 2 * row_values), 1, 8);

  /// Looking a line up takes divisions, so that is done once.
  struct line_start {
    band_sides<const T*> matrix;
    const T* right;
    T* solution;
  };

  BKMA_FN static line_start start_of(const line_bands<T>& bands, index line) {
    const band_sides<span<const T>> own = bands.matrix_of(line);
    return {{&own.below[0], &own.main[0], &own.above[0]},
            &bands.right[line][0],
            &bands.solution[line][0]};
  }

  BKMA_FN static void fetch(const auto&... /*chunk*/) {}
  BKMA_FN static void deliver(const auto&... /*chunk*/) {}

  BKMA_FN static void load(band_rows<T, Band, together>& rows, const line_bands<T>& bands,
                           const chunk_rows<T, row_values>& /*held*/, int /*row*/, index i,
                           const line_start& line) {
    if (i < Band || i + together + Band > bands.layout.size)
      return load_from<true>(rows, bands, i, line);
    load_from<false>(rows, bands, i, line);
  }

  /// Rows past the line's end are those of the identity.
  template <bool NearEnd>
  BKMA_FN static void load_from(band_rows<T, Band, together>& rows, const line_bands<T>& bands,
                                index i, const line_start& line) {
    const band_layout& layout = bands.layout;
    const auto inside = [&](int r) { return !NearEnd || within(i + r, layout.size); };
    const band_sides<index> strides{bands.stored.below.stride(), bands.stored.main.stride(),
                                    bands.stored.above.stride()};
    BKMA_UNROLL
    for (int offset = -Band; offset <= Band; ++offset) {
      BKMA_UNROLL
      for (int r = 0; r < together; ++r) rows.entries[r][Band + offset] = offset == 0 ? 1 : 0;
      if (offset < -layout.lower || offset > layout.upper) continue;
      const index stride = strides.of(offset);
      const T* stored = line.matrix.of(offset);
      index at = layout.diagonal_at(offset) + (layout.transposed ? i : i + offset) * stride;
      BKMA_UNROLL
      for (int r = 0; r < together; ++r, at += stride) {
        if (inside(r) && inside(r + offset)) rows.entries[r][Band + offset] = stored[at];
      }
    }
    BKMA_UNROLL
    for (int r = 0; r < together; ++r)
      rows.right[r] = inside(r) ? line.right[(i + r) * bands.right.stride()] : T(0);
  }

  BKMA_FN static void store(const T* unknowns, const line_bands<T>& bands, index i,
                            const line_start& line) {
    const auto left = static_cast<int>(lesser<index>(bands.layout.size - i, together));
    T* solution = line.solution;
    BKMA_UNROLL
    for (int r = 0; r < together; ++r) {
      if (r < left) solution[(i + r) * bands.solution.stride()] = unknowns[r];
    }
  }
};

/// A lone thread copies a chunk of its lines side by side, so that its vectors can run across them.
template <class T, int Band>
struct rows_through_scratch {
  static constexpr team_kind suits = team_kind::solo;
  static constexpr int row_values = 2 * Band + 2;
  static constexpr int together = 1;
  using held_rows = chunk_rows<T, row_values>;
  struct line_start {};

  /// The eliminated row takes the places of the entries after the middle and of the right-hand
  /// side.
  BKMA_FN static constexpr int place_of(int offset) {
    return offset > 0 ? offset - 1 : Band + 1 - offset;
  }

  BKMA_FN static line_start start_of(const line_bands<T>& /*bands*/, index /*line*/) { return {}; }
  BKMA_FN static void store(const auto&... /*unknowns*/) {}

  BKMA_FN static void fetch(auto& team, const line_bands<T>& bands, const held_rows& held,
                            const walk_turn& turn, index first, index lines) {
    const band_layout& layout = bands.layout;
    const auto copy = [&](const line_table<const T>& array, index apart, index i, int place,
                          int low, int high) {
      team.copy(
          lines, high - low, [&](index k) { return held.of(k).down(low, place, high - low); },
          [&](index k) {
            return span<const T>(&array[first + k][i + low] + apart, high - low, array.stride());
          });
    };
    copy(bands.right, 0, turn.begin, Band, 0, turn.steps);
    for (int offset = -Band; offset <= Band; ++offset) {
      // The rows between these two have an entry at this offset.
      const auto row_of = [&](index i) {
        return static_cast<int>(clamped<index>(i - turn.begin, 0, turn.steps));
      };
      const int low = row_of(-offset);
      const int high = offset < -layout.lower || offset > layout.upper
                           ? low
                           : greater(low, row_of(layout.size - offset));
      copy(bands.stored.of(offset), layout.diagonal_at(offset),
           turn.begin + (layout.transposed ? 0 : offset), place_of(offset), low, high);
      team.loop(turn.steps - (high - low), lines, [&](index row, index k) {
        held.of(k)(static_cast<int>(row < low ? row : row + high - low), place_of(offset)) = 0;
      });
    }
  }

  BKMA_FN static void load(band_rows<T, Band, 1>& rows, const line_bands<T>& /*bands*/,
                           const held_rows& held, int row, index /*i*/,
                           const line_start& /*line*/) {
    BKMA_UNROLL
    for (int offset = -Band; offset <= Band; ++offset)
      rows.entries[0][Band + offset] = held(row, place_of(offset));
    rows.right[0] = held(row, Band);
  }

  /// An unsafe line keeps its right-hand side, which may lie where its solution goes.
  BKMA_FN static void deliver(auto& team, const line_bands<T>& bands, const held_rows& held,
                              const walk_turn& turn, index first, index lines,
                              span<real_of<T>> unsafe) {
    for (index k = 0, end = 0; k < lines; k = ++end) {
      while (end < lines && unsafe[end] == 0) ++end;
      team.copy(
          end - k, turn.steps,
          [&](index m) {
            return span<T>(&bands.solution[first + k + m][turn.begin], turn.steps,
                           bands.solution.stride());
          },
          [&](index m) { return held.of(k + m).down(0, Band, turn.steps); });
    }
  }
};

}  // namespace bkma::detail
