// Lines that each have their own tridiagonal matrix, and the algebra of their rows. A solver's item
// is a few neighbouring lines.
#pragma once

#include "pivoted_elimination.hpp"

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

  static constexpr int band = Bordered ? 2 : 1;

  BKMA_FN index lines_of(index item) const { return lesser(width, lines - item * width); }

  /// An unsafe pivot's inverse is NaN, which the elimination carries to the line's last row.
  BKMA_FN T inverse_pivot(T diagonal, T taken) const {
    return 1 / (diagonal - taken) + (pivots.is_unsafe(diagonal, taken) ? not_a_number<T>() : 0);
  }

  /// Takes the row that was eliminated last. Its terms do not depend on the right-hand side.
  BKMA_FN static bool met_unsafe_pivot(const row& last) { return std::isnan(last.after); }

  /// A term that reaches outside the inner rows.
  BKMA_FN void take_corner(T& corner, [[maybe_unused]] row& own, T& diagonal) const {
    if constexpr (Bordered) own.right[1] += corner;
    if (own_neighbour) diagonal += corner;
    corner = 0;
  }

  struct border_unknown {
    T value;
    bool unsafe;
  };

  /// From the last and first inner rows, once those are solved.
  BKMA_FN border_unknown solve_border(index line, const row& last, const row& first) const {
    row own =
        between(row{lower[line][inner], upper[line][inner], {right[line][inner]}}, last, first);
    const T diagonal = diag[line][inner];
    // Two large terms may cancel.
    const bool unsafe = pivots.is_unsafe(diagonal, 0 - own.right[1]) ||
                        pivots.swamps(diagonal, own.before * last.right[1]);
    return {own.right[0] / (diagonal + own.right[1]), unsafe};
  }

  /// A line's last phase. If it is `unsafe`, its right-hand side is intact, and it is solved here
  /// with row exchanges. `spare(j, m)` gives 2 `band` values of scratch for each inner row.
  template <class Spare>
  BKMA_FN void finish_line(index line, bool unsafe, const Spare& spare) const {
    bool singular = false;
    if (unsafe) {
      pivoted_elimination<T, band> matrix(lower[line], diag[line], upper[line],
                                          Bordered || own_neighbour, pivots);
      const auto step_at = [&](index j) {
        elimination_step<T, band> step = matrix.next(j);
        BKMA_UNROLL
        for (int m = 0; m < 2 * band; ++m) {
          if (within(j - band, inner)) spare(j - band, m) = step.after[m];
        }
        return step;
      };
      solve_by_steps<band>(right[line], solution[line], step_at, spare);
      singular = matrix.singular();
    }
    if (!failed.empty()) failed[line][0] = singular ? 1 : 0;
  }

  void for_each_address(auto& visit) const { visit(lower, diag, upper, right, solution); }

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
