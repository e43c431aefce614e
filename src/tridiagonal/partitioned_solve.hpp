// A tridiagonal solve for teams with many more members than an item has lines, as an operator for
// `for_each`. Every array crosses memory once:
//   1. each piece of a line is solved in terms of its last unknown and that of the piece before;
//   2. those joints make a smaller system, which cyclic reduction solves;
//   3. each piece's unknowns follow from its two joints.
#pragma once

#include "line_systems.hpp"

namespace bkma::detail {

/// Rows of a piece. All their terms wait in registers together.
inline constexpr int piece_rows = 8;

template <class T, bool Bordered>
struct partitioned_solve {
  using row = typename line_systems<T, Bordered>::row;
  using border = typename line_systems<T, Bordered>::border_unknown;
  static constexpr team_kind suits = team_kind::wide;
  static constexpr int registers = 128;
  static constexpr int joint = piece_rows - 1;

  /// An item's scratch. Neighbouring members work on neighbouring lines, and then pieces.
  struct item_rows {
    BKMA_FN row& at(int place, index piece, index line) const {
      return rows[(place * pieces + piece) * width + line];
    }

    span<row> rows;
    index pieces;
    index width;
    index first_line;
  };

  BKMA_FN void operator()(auto& team, index item, span<row> rows, span<border> borders) const {
    item_rows held{rows, pieces, systems.width, item * systems.width};
    const index count = systems.lines_of(item);
    team.loop(pieces, count, [&](index piece, index k) { solve_piece(held, piece, k); });
    team.loop(pieces, count, [&](index piece, index k) { join(held, piece, k); });
    int level = 0;
    for (; pieces >> level > 1; ++level)
      team.loop(pieces >> (level + 1), count,
                [&](index kept, index k) { reduce(held, level, kept, k); });
    const index root = (index{1} << level) - 1;
    while (--level >= 0) {
      team.loop(((pieces >> level) + 1) / 2, count,
                [&](index solved, index k) { substitute(held, level, solved, k); });
    }
    if constexpr (Bordered) {
      const auto last = static_cast<int>((systems.inner - 1) % piece_rows);
      team.loop(count, [&](index k) {
        borders[k] = systems.solve_border(
            held.first_line + k, solved_row(held, last, pieces - 1, k), solved_row(held, 0, 0, k));
      });
    }
    const auto unsafe = [&](index k) {
      return systems.met_unsafe_pivot(held.at(joint, root, k)) || (Bordered && borders[k].unsafe);
    };
    team.loop(pieces, count, [&](index piece, index k) {
      if (!unsafe(k)) write_piece(held, borders, piece, k);
    });
    team.loop(count, [&](index k) {
      systems.finish_line(held.first_line + k, unsafe(k), [&](index j, int m) -> T& {
        row& own = rows[j * held.width + k];
        return m == 0 ? own.before : (m == 1 ? own.after : own.right[Bordered ? m - 2 : 0]);
      });
    });
  }

  /// Rows past the line's end say that their unknown is zero.
  BKMA_FN void solve_piece(const item_rows& held, index piece, index k) const {
    const index line = held.first_line + k;
    span<const T> lower = systems.lower[line];
    span<const T> diag = systems.diag[line];
    span<const T> upper = systems.upper[line];
    span<const T> right = systems.right[line];
    const index first = piece * piece_rows;
    const auto last = static_cast<int>(lesser<index>(systems.inner - 1 - first, piece_rows));
    row rows[piece_rows] = {};
    T diagonals[piece_rows];
    BKMA_UNROLL
    for (int j = 0; j < piece_rows; ++j) {
      diagonals[j] = 1;
      if (j > last) continue;
      rows[j] = {lower[first + j], upper[first + j], {right[first + j]}};
      diagonals[j] = diag[first + j];
    }
    if (piece == 0) systems.take_corner(rows[0].before, rows[0], diagonals[0]);
    if (last < piece_rows) {
      BKMA_UNROLL
      for (int j = 0; j < piece_rows; ++j) {
        if (j == last) systems.take_corner(rows[j].after, rows[j], diagonals[j]);
      }
    }

    BKMA_UNROLL
    for (int j = 0; j < piece_rows; ++j) {
      const T taken = j > 0 ? rows[j].eliminate_before(rows[j > 0 ? j - 1 : 0]) : 0;
      rows[j] = rows[j].scaled(systems.inverse_pivot(diagonals[j], taken));
    }
    BKMA_UNROLL
    for (int j = joint - 2; j >= 0; --j) rows[j].before -= rows[j].eliminate_after(rows[j + 1]);
    BKMA_UNROLL
    for (int j = 0; j < piece_rows; ++j) held.at(j, piece, k) = rows[j];
  }

  BKMA_FN void keep_joint(const item_rows& held, index piece, index k, const row& own,
                          T taken) const {
    held.at(joint, piece, k) = own.scaled(systems.inverse_pivot(T{1}, taken));
  }

  // A missing neighbour has a factor of zero, so any row that is not being written stands in.

  BKMA_FN void join(const item_rows& held, index piece, index k) const {
    row own = held.at(joint, piece, k);
    const T taken = own.eliminate_after(held.at(0, lesser(piece + 1, pieces - 1), k));
    keep_joint(held, piece, k, own, taken);
  }

  BKMA_FN void reduce(const item_rows& held, int level, index kept, index k) const {
    const index gap = index{1} << level;
    const index piece = ((kept + 1) << (level + 1)) - 1;
    row own = held.at(joint, piece, k);
    const T taken =
        own.eliminate_before(held.at(joint, piece - gap, k)) +
        own.eliminate_after(held.at(joint, piece + gap < pieces ? piece + gap : piece - gap, k));
    keep_joint(held, piece, k, own, taken);
  }

  BKMA_FN void substitute(const item_rows& held, int level, index solved, index k) const {
    const index gap = index{1} << level;
    const index piece = ((2 * solved + 1) << level) - 1;
    held.at(joint, piece, k) =
        between(held.at(joint, piece, k), held.at(joint, solved > 0 ? piece - gap : piece, k),
                held.at(joint, piece + gap < pieces ? piece + gap : piece, k));
  }

  /// For when the joints are solved.
  BKMA_FN row solved_row(const item_rows& held, int place, index piece, index k) const {
    if (place == joint) return held.at(joint, piece, k);
    return between(held.at(place, piece, k), held.at(joint, greater<index>(piece - 1, 0), k),
                   held.at(joint, piece, k));
  }

  BKMA_FN void write_piece(const item_rows& held, [[maybe_unused]] span<border> borders,
                           index piece, index k) const {
    span<T> solution = systems.solution[held.first_line + k];
    T values[piece_rows];
    BKMA_UNROLL
    for (int j = 0; j < piece_rows; ++j) {
      row own = solved_row(held, j, piece, k);
      values[j] = own.right[0];
      if constexpr (Bordered) values[j] -= own.right[1] * borders[k].value;
    }
    BKMA_UNROLL
    for (int j = 0; j < piece_rows; ++j) {
      const index i = piece * piece_rows + j;
      if (i < systems.inner) solution[i] = values[j];
    }
    if (Bordered && piece == 0) solution[systems.inner] = borders[k].value;
  }

  void for_each_address(auto& visit) const { visit(systems); }

  line_systems<T, Bordered> systems;
  index pieces;
};

}  // namespace bkma::detail
