// Factorises a long matrix in many items at once. A pivot soon forgets those far before it, so each
// piece of rows guesses what enters it from a short run-up. If every guess is exact, these are the
// pivots of one pass. The matrices for which that is in doubt are left to a single item.
#pragma once

#include "tridiagonal.hpp"

#include <bkma/ops/steps/lists.hpp>

namespace bkma::detail {

/// Short pieces finish soonest while there are threads for all of them. A very long matrix has more
/// pieces than that, and long ones then spend less on their run-ups.
constexpr index pivots_in_piece(index rows) { return rows < 65536 ? 8 : 64; }
/// Enough to forget all 53 bits where the diagonal is 2.4 times its neighbours, or more.
inline constexpr index run_up_rows = 32;

template <class T>
struct matrix_row {
  T lower;
  T diag;
  T upper;
  T border;
  T inverse_pivot = 1;
};

/// A run of rows: what its first and the next run's first diagonal lose to the rows before.
template <class T>
struct pivot_run {
  T entering;
  T leaving;
  bool unsafe;
};

/// Each pivot waits for the one before, so nothing else is on that chain: not even its load.
template <bool Stores, class T>
BKMA_FN pivot_run<T> find_pivots(const pivot_test<T>& pivots, span<matrix_row<T>> rows, index first,
                                 index last, T entering) {
  pivot_run<T> found{entering, entering, false};
  T diagonal = rows[first].diag;
  T above = rows[first].upper;
  for (index i = first; i < last; ++i) {
    const matrix_row<T>& next = rows[lesser(i + 1, rows.size() - 1)];
    const T below = next.lower;
    const T next_diagonal = next.diag;
    const T next_above = next.upper;
    found.unsafe |= pivots.is_unsafe(diagonal, found.leaving);
    const T inverse = 1 / (diagonal - found.leaving);
    if constexpr (Stores) rows[i].inverse_pivot = inverse;
    // In this order, no product of two coefficients can overflow.
    found.leaving = below * (above * inverse);
    diagonal = next_diagonal;
    above = next_above;
  }
  return found;
}

/// Finds the pivots of the first `count` rows from row `first` on, piece by piece. Returns whether
/// any is unsafe or rests on a wrong guess, apart from the first piece's.
template <class T>
BKMA_FN bool guess_pivots(auto& team, const pivot_test<T>& pivots, span<matrix_row<T>> rows,
                          span<pivot_run<T>> pieces, index piece_rows, index first, index count) {
  const index in_pieces = divide_up(count - first, piece_rows);
  team.loop(in_pieces, [&](index k) {
    const index begin = first + k * piece_rows;
    const T guess =
        find_pivots<false>(pivots, rows, greater<index>(0, begin - run_up_rows), begin, T{0})
            .leaving;
    pieces[k] = find_pivots<true>(pivots, rows, begin, lesser(begin + piece_rows, count), guess);
  });
  return team.sum(in_pieces, [&](index k) {
    return index{pieces[k].unsafe || (k > 0 && pieces[k].entering != pieces[k - 1].leaving)};
  }) > 0;
}

/// The larger of the factors that the two sweeps have between rows i and i + 1.
template <class T>
BKMA_FN T gain_at(span<matrix_row<T>> rows, index i) {
  return greater<T>(std::fabs(rows[i + 1].lower), std::fabs(rows[i].upper)) *
         std::fabs(rows[i].inverse_pivot);
}

/// What an item has found for its part of the rows.
template <class T>
struct part_report {
  /// `unsafe` stands for any doubt.
  pivot_run<T> run;
  bool fades;
};

/// For a matrix that is not periodic.
template <class T>
struct factorise_part {
  static constexpr index own_rows = 512;
  /// The sweeps fade if they forget within this many rows. That takes factors of about 0.5.
  static constexpr index fade_rows = 8 * sizeof(T);
  /// Whether they do is tested on runs that start this many rows apart.
  static constexpr index test_spacing = 8;

  /// An item also finds the pivots of a piece before its own rows, and of a fade after them.
  index held_rows() const { return run_up_rows + piece_rows + own_rows + fade_rows + 1; }

  BKMA_FN void operator()(auto& team, index item, span<matrix_row<T>> room,
                          span<pivot_run<T>> pieces) const {
    const index n = diag.size();
    const index own = item == 0 ? 0 : run_up_rows + piece_rows;
    const index origin = item * own_rows - own;
    span<matrix_row<T>> rows(&room[0], lesser(own + own_rows + fade_rows + 1, n - origin), 1);
    team.loop(rows.size(), [&](index k) {
      const index i = origin + k;
      rows[k] = matrix_row<T>{i > 0 ? lower[i] : 0, diag[i], i + 1 < n ? upper[i] : 0, 0};
    });
    const auto first = greater<index>(own - piece_rows, 0);
    const index end = lesser(own + own_rows, rows.size());
    bool doubt = guess_pivots(team, pivots, rows, pieces, piece_rows, first, rows.size());
    doubt = doubt || team.sum(rows.size() - 1 - own,
                              [&](index k) { return index{!(gain_at(rows, own + k) <= 1)}; }) > 0;
    const index remembering = team.sum(divide_up(end - own, test_spacing), [&](index k) {
      return index{remembers(rows, own + k * test_spacing)};
    });
    team.loop(end - own, [&](index k) {
      const matrix_row<T>& row = rows[own + k];
      forward[origin + own + k] = {
          own + k > 0 ? 0 - row.lower * rows[own + k - 1].inverse_pivot : 0, row.inverse_pivot};
      backward[origin + own + k] = 0 - row.upper * row.inverse_pivot;
    });
    team.once([&] {
      reports[item] = {{pieces[(own - first) / piece_rows].entering,
                        pieces[(end - 1 - first) / piece_rows].leaving, doubt},
                       remembering == 0};
    });
  }

  /// Whether the sweeps keep more than rounding of a state over the rows from `first` on. No factor
  /// is above 1, and any `fade_rows` rows hold one of the runs that are tested.
  BKMA_FN static bool remembers(span<matrix_row<T>> rows, index first) {
    const index last = first + fade_rows - test_spacing;
    if (last >= rows.size()) return false;
    T gain = 1;
    for (index i = first; i < last; ++i) gain *= gain_at(rows, i);
    return !(gain <= rounding);
  }

  void for_each_address(auto& visit) const { visit(lower, diag, upper); }

  static constexpr T rounding = std::numeric_limits<T>::epsilon() / 2;
  span<const T> lower;
  span<const T> diag;
  span<const T> upper;
  pivot_test<T> pivots;
  elimination<T>* forward;
  T* backward;
  part_report<T>* reports;
  index piece_rows = pivots_in_piece(diag.size());
};

}  // namespace bkma::detail
