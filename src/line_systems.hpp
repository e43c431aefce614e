// Lines that each have their own tridiagonal matrix, and the algebra of their rows. A solver's item
// is a few neighbouring lines.
#pragma once

#include "tridiagonal.hpp"

namespace bkma::detail {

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

template <class T>
BKMA_FN T inverse_pivot(T diagonal, T taken, system_line<T>& line) {
  if (is_lost(diagonal, taken)) line.failed = 1;
  return 1 / (diagonal - taken);
}

/// Solves a row whose neighbours are solved.
template <class Row>
BKMA_FN Row between(Row own, const Row& before, const Row& after) {
  own.subtract_right(own.before, before);
  own.subtract_right(own.after, after);
  return own;
}

template <class T, int Sides>
BKMA_FN T unknown(const system_line<T>& line, const unit_row<T, Sides>& solved) {
  T value = solved.right[0];
  if constexpr (Sides > 1) value -= solved.right[1] * line.border_unknown;
  return line.failed != 0 ? not_a_number<T>() : value;
}

template <class T, bool Bordered>
struct line_systems {
  using row = unit_row<T, Bordered ? 2 : 1>;

  /// Fills in an item's lines, and returns how many it has.
  BKMA_FN index find(auto& team, index item, span<system_line<T>> own) const {
    const index count = lesser(own.size(), lines - item * own.size());
    team.loop(count, [&](index k) {
      const index n = item * own.size() + k;
      own[k] = {&lower[n][0], &diag[n][0], &upper[n][0], &right[n][0], &solution[n][0], 0, 0};
    });
    return count;
  }

  BKMA_FN void report(auto& team, index item, span<system_line<T>> own, index count) const {
    if (failed.empty()) return;
    team.loop(count, [&](index k) { failed[item * own.size() + k][0] = own[k].failed; });
  }

  /// Not yet divided by its diagonal.
  BKMA_FN row row_at(const system_line<T>& line, index i) const {
    return {line.lower[i * strides[0]], line.upper[i * strides[2]], {line.right[i * strides[3]]}};
  }

  BKMA_FN T diagonal_at(const system_line<T>& line, index i) const {
    return line.diag[i * strides[1]];
  }
  BKMA_FN T& solution_at(const system_line<T>& line, index i) const {
    return line.solution[i * strides[4]];
  }

  /// A term that reaches outside the inner rows.
  BKMA_FN void take_corner(T& corner, [[maybe_unused]] row& own, T& diagonal) const {
    if constexpr (Bordered) own.right[1] += corner;
    if (own_neighbour) diagonal += corner;
    corner = 0;
  }

  /// From the last and first inner rows, once those are solved.
  BKMA_FN void solve_border(system_line<T>& line, const row& last, const row& first) const {
    row own = between(row_at(line, inner), last, first);
    line.border_unknown =
        own.right[0] * inverse_pivot(diagonal_at(line, inner), 0 - own.right[1], line);
    solution_at(line, inner) = line.failed != 0 ? not_a_number<T>() : line.border_unknown;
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
  bool own_neighbour;
};

}  // namespace bkma::detail
