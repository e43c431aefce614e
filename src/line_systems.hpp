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

/// Solves a row whose neighbours are solved.
template <class Row>
BKMA_FN Row between(Row own, const Row& before, const Row& after) {
  own.subtract_right(own.before, before);
  own.subtract_right(own.after, after);
  return own;
}

template <class T, bool Bordered>
struct line_systems {
  using row = unit_row<T, Bordered ? 2 : 1>;

  /// An item's first phase. Returns how many lines it has.
  BKMA_FN index open(auto& team, index item) const {
    const index count = lesser(width, lines - item * width);
    if (!failed.empty()) team.loop(count, [&](index k) { failed[item * width + k][0] = 0; });
    return count;
  }

  /// A lost pivot's inverse is NaN, which the elimination then spreads over the whole line.
  BKMA_FN T inverse_pivot(T diagonal, T taken, bool& lost) const {
    const bool this_one = pivots.is_lost(diagonal, taken);
    lost |= this_one;
    return 1 / (diagonal - taken) + (this_one ? not_a_number<T>() : 0);
  }

  BKMA_FN void report(index line, bool lost) const {
    if (lost && !failed.empty()) failed[line][0] = 1;
  }

  /// A term that reaches outside the inner rows.
  BKMA_FN void take_corner(T& corner, [[maybe_unused]] row& own, T& diagonal) const {
    if constexpr (Bordered) own.right[1] += corner;
    if (own_neighbour) diagonal += corner;
    corner = 0;
  }

  /// Writes and returns the border's unknown, from the last and first inner rows once those are
  /// solved.
  BKMA_FN T solve_border(index line, const row& last, const row& first) const {
    row own =
        between(row{lower[line][inner], upper[line][inner], {right[line][inner]}}, last, first);
    bool lost = false;
    const T inverse = inverse_pivot(diag[line][inner], 0 - own.right[1], lost);
    report(line, lost);
    return solution[line][inner] = own.right[0] * inverse;
  }

  line_table<const T> lower;
  line_table<const T> diag;
  line_table<const T> upper;
  line_table<const T> right;
  line_table<T> solution;
  line_table<std::int32_t> failed;
  index lines;
  /// Rows of a line, without its border.
  index inner;
  bool own_neighbour;
  pivot_test<T> pivots;
  /// Lines of a full item.
  index width = 1;
};

}  // namespace bkma::detail
