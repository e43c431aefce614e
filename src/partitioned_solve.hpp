// A tridiagonal solve for lines that each have their own matrix, as an operator for `for_each`. An
// item is a few neighbouring lines, and every array crosses memory once:
//   1. each piece of a line is solved in terms of its last unknown and that of the piece before;
//   2. those joints make a smaller system, which cyclic reduction solves;
//   3. each piece's unknowns follow from its two joints.
#pragma once

#include "tridiagonal.hpp"

namespace bkma::detail {

/// Rows of a piece. All their terms wait in registers together.
inline constexpr int piece_rows = 8;

/// x + before x' + after x'' = right[0], where x' and x'' are the nearest unknowns that are left.
/// right[1] is the right-hand side that the border's column gives.
template <class T, int Sides>
struct unit_row {
  BKMA_FN unit_row scaled(T factor) const {
    unit_row row{factor * before, factor * after, {}};
    BKMA_UNROLL
    for (int side = 0; side < Sides; ++side) row.right[side] = factor * right[side];
    return row;
  }

  BKMA_FN void subtract_right(T factor, const unit_row& other) {
    BKMA_UNROLL
    for (int side = 0; side < Sides; ++side) right[side] -= factor * other.right[side];
  }

  /// These two eliminate a neighbour, and return what that takes from the diagonal.
  BKMA_FN T eliminate_before(const unit_row& other) {
    const T factor = before;
    subtract_right(factor, other);
    before = 0 - factor * other.before;
    return factor * other.after;
  }

  BKMA_FN T eliminate_after(const unit_row& other) {
    const T factor = after;
    subtract_right(factor, other);
    after = 0 - factor * other.after;
    return factor * other.before;
  }

  T before;
  T after;
  T right[Sides];
};

/// Where a line's values start, and what is found for it.
template <class T>
struct system_line {
  const T* lower;
  const T* diag;
  const T* upper;
  const T* right;
  T* solution;
  T border_unknown;
  std::int32_t failed;
};

template <class T, bool Bordered>
struct partitioned_solve {
  using row = unit_row<T, Bordered ? 2 : 1>;
  static constexpr int registers = 128;
  static constexpr int joint = piece_rows - 1;

  /// An item's scratch. Neighbouring members work on neighbouring lines, and then pieces.
  struct item_rows {
    BKMA_FN row& at(int place, index piece, index line) const {
      return rows[place * diagonals.size() + piece * lines.size() + line];
    }
    /// A joint's diagonal, until its row is scaled.
    BKMA_FN T& diagonal(index piece, index line) const {
      return diagonals[piece * lines.size() + line];
    }

    span<system_line<T>> lines;
    span<row> rows;
    span<T> diagonals;
  };

  BKMA_FN void operator()(auto& team, index item, span<system_line<T>> own, span<row> rows,
                          span<T> diagonals) const {
    item_rows held{own, rows, diagonals};
    const index first = item * own.size();
    const index count = lesser(own.size(), lines - first);
    team.loop(count, [&](index k) {
      own[k] = {&lower[first + k][0],
                &diag[first + k][0],
                &upper[first + k][0],
                &right[first + k][0],
                &solution[first + k][0],
                0,
                0};
    });
    team.loop(pieces, count, [&](index piece, index k) { solve_piece(held, piece, k); });
    team.loop(pieces, count, [&](index piece, index k) { join(held, piece, k); });
    int level = 0;
    for (; pieces >> level > 1; ++level)
      team.loop(pieces >> (level + 1), count,
                [&](index kept, index k) { reduce(held, level, kept, k); });
    while (--level >= 0) {
      team.loop(((pieces >> level) + 1) / 2, count,
                [&](index solved, index k) { substitute(held, level, solved, k); });
    }
    if constexpr (Bordered) team.loop(count, [&](index k) { solve_border(held, k); });
    team.loop(pieces, count, [&](index piece, index k) { write_piece(held, piece, k); });
    if (!failed.empty()) team.loop(count, [&](index k) { failed[first + k][0] = own[k].failed; });
  }

  BKMA_FN static T inverse_pivot(T diagonal, T taken, system_line<T>& line) {
    if (is_lost(diagonal, taken)) line.failed = 1;
    return 1 / (diagonal - taken);
  }

  /// Rows past the line's end say that their unknown is zero.
  BKMA_FN void solve_piece(const item_rows& held, index piece, index k) const {
    system_line<T> line = held.lines[k];
    const index first = piece * piece_rows;
    const auto last = static_cast<int>(lesser<index>(inner - 1 - first, piece_rows));
    row rows[piece_rows] = {};
    T diagonals[piece_rows];
    BKMA_UNROLL
    for (int j = 0; j < piece_rows; ++j) {
      diagonals[j] = 1;
      if (j > last) continue;
      rows[j] = {line.lower[(first + j) * strides[0]],
                 line.upper[(first + j) * strides[2]],
                 {line.right[(first + j) * strides[3]]}};
      diagonals[j] = line.diag[(first + j) * strides[1]];
    }
    if (piece == 0) take_corner(rows[0].before, rows[0], diagonals[0]);
    if (last < piece_rows) {
      BKMA_UNROLL
      for (int j = 0; j < piece_rows; ++j) {
        if (j == last) take_corner(rows[j].after, rows[j], diagonals[j]);
      }
    }

    BKMA_UNROLL
    for (int j = 0; j < joint; ++j) {
      const T taken = j > 0 ? rows[j].eliminate_before(rows[j > 0 ? j - 1 : 0]) : 0;
      rows[j] = rows[j].scaled(inverse_pivot(diagonals[j], taken, line));
    }
    held.diagonal(piece, k) = diagonals[joint] - rows[joint].eliminate_before(rows[joint - 1]);
    BKMA_UNROLL
    for (int j = joint - 2; j >= 0; --j) rows[j].before -= rows[j].eliminate_after(rows[j + 1]);
    BKMA_UNROLL
    for (int j = 0; j < piece_rows; ++j) held.at(j, piece, k) = rows[j];
    if (line.failed != 0) held.lines[k].failed = 1;
  }

  /// A term that reaches outside the inner rows.
  BKMA_FN void take_corner(T& corner, [[maybe_unused]] row& own, T& diagonal) const {
    if constexpr (Bordered) own.right[1] += corner;
    if (own_neighbour) diagonal += corner;
    corner = 0;
  }

  // A neighbour that is missing has a factor of zero, so any row that is not being written stands
  // in.

  BKMA_FN void join(const item_rows& held, index piece, index k) const {
    row own = held.at(joint, piece, k);
    const T taken = own.eliminate_after(held.at(0, lesser(piece + 1, pieces - 1), k));
    held.at(joint, piece, k) =
        own.scaled(inverse_pivot(held.diagonal(piece, k), taken, held.lines[k]));
  }

  BKMA_FN void reduce(const item_rows& held, int level, index kept, index k) const {
    const index gap = index{1} << level;
    const index piece = ((kept + 1) << (level + 1)) - 1;
    row own = held.at(joint, piece, k);
    const T taken =
        own.eliminate_before(held.at(joint, piece - gap, k)) +
        own.eliminate_after(held.at(joint, piece + gap < pieces ? piece + gap : piece - gap, k));
    held.at(joint, piece, k) = own.scaled(inverse_pivot(1, taken, held.lines[k]));
  }

  BKMA_FN void substitute(const item_rows& held, int level, index solved, index k) const {
    const index gap = index{1} << level;
    const index piece = ((2 * solved + 1) << level) - 1;
    held.at(joint, piece, k) =
        between(held.at(joint, piece, k), held.at(joint, solved > 0 ? piece - gap : piece, k),
                held.at(joint, piece + gap < pieces ? piece + gap : piece, k));
  }

  BKMA_FN static row between(row own, const row& before, const row& after) {
    own.subtract_right(own.before, before);
    own.subtract_right(own.after, after);
    return own;
  }

  /// For when the joints are solved.
  BKMA_FN row solved_row(const item_rows& held, int place, index piece, index k) const {
    if (place == joint) return held.at(joint, piece, k);
    return between(held.at(place, piece, k), held.at(joint, greater<index>(piece - 1, 0), k),
                   held.at(joint, piece, k));
  }

  BKMA_FN void solve_border(const item_rows& held, index k) const {
    system_line<T>& line = held.lines[k];
    row last{line.lower[inner * strides[0]],
             line.upper[inner * strides[2]],
             {line.right[inner * strides[3]]}};
    last =
        between(last, solved_row(held, static_cast<int>((inner - 1) % piece_rows), pieces - 1, k),
                solved_row(held, 0, 0, k));
    line.border_unknown =
        last.right[0] * inverse_pivot(line.diag[inner * strides[1]], 0 - last.right[1], line);
    line.solution[inner * strides[4]] = line.failed != 0 ? not_a_number<T>() : line.border_unknown;
  }

  BKMA_FN void write_piece(const item_rows& held, index piece, index k) const {
    system_line<T> line = held.lines[k];
    T values[piece_rows];
    BKMA_UNROLL
    for (int j = 0; j < piece_rows; ++j) {
      row own = solved_row(held, j, piece, k);
      values[j] = own.right[0];
      if constexpr (Bordered) values[j] -= own.right[1] * line.border_unknown;
    }
    BKMA_UNROLL
    for (int j = 0; j < piece_rows; ++j) {
      const index i = piece * piece_rows + j;
      if (i < inner)
        line.solution[i * strides[4]] = line.failed != 0 ? not_a_number<T>() : values[j];
    }
  }

  line_table<const T> lower;
  line_table<const T> diag;
  line_table<const T> upper;
  line_table<const T> right;
  line_table<T> solution;
  line_table<std::int32_t> failed;
  /// Along the first five.
  index strides[5];
  index lines;
  /// Rows of a line, without its border.
  index inner;
  index pieces;
  bool own_neighbour;
};

}  // namespace bkma::detail
