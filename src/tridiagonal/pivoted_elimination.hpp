// Gaussian elimination with row exchanges, for the lines whose pivots the fast solvers cannot use.
// One thread walks a line.
//
// A periodic line is taken in the order 0, n - 1, 1, n - 2, ..., which turns its ring into a band
// of two diagonals on each side. Exchanges then stay among neighbours, and so does their growth.
#pragma once

#include "tridiagonal.hpp"

namespace bkma::detail {

/// What the elimination of one unknown leaves. `Band` is the number of diagonals on each side.
template <class T, int Band>
struct elimination_step {
  /// What the last of the waiting rows was divided by when it joined them.
  T row_size;
  /// Which of the waiting rows was chosen.
  int exchange;
  /// NaN if the matrix is singular.
  T pivot;
  /// The multiples of the chosen row that were taken from the others.
  T below[Band];
  /// The chosen row's terms for the next unknowns, over the pivot.
  T after[2 * Band];
};

/// Where the j-th unknown in the order of elimination lies on a line of n points.
template <int Band>
BKMA_FN index place_on_line(index j, index n) {
  if constexpr (Band == 1) return j;
  return j % 2 == 0 ? j / 2 : n - 1 - j / 2;
}

/// Exchanges the first of `values` with another. Constant indices keep them in registers.
template <int Band, class V>
BKMA_FN void bring_first(V* values, int chosen) {
  BKMA_UNROLL
  for (int k = 1; k <= Band; ++k) {
    if (k != chosen) continue;
    V first = values[0];
    values[0] = values[k];
    values[k] = first;
  }
}

/// Gives the steps of a line's elimination, in order. It takes n + Band of them: in the first Band,
/// rows only join those that wait, and nothing is eliminated.
template <class T, int Band>
class pivoted_elimination {
  static constexpr int width = 2 * Band + 1;

  struct row {
    T terms[width];
    /// The largest value that went into each term, which its rounding error follows.
    T sizes[width];
  };

 public:
  BKMA_FN pivoted_elimination(span<const T> lower, span<const T> diag, span<const T> upper,
                              bool periodic, const pivot_test<T>& pivots)
      : lower_(lower), diag_(diag), upper_(upper), periodic_(periodic), pivots_(pivots) {}

  void for_each_address(auto& visit) const { visit(lower_, diag_, upper_); }

  BKMA_FN bool singular() const { return singular_; }

  /// Step `joining` admits that row, and eliminates unknown `joining - Band`.
  BKMA_FN elimination_step<T, Band> next(index joining) {
    elimination_step<T, Band> step{admit(joining), 0, 1, {}, {}};
    if (joining >= Band) {
      step.exchange = best_row();
      bring_first<Band>(rows_, step.exchange);
      const bool lost = pivots_.is_lost(rows_[0].terms[0], rows_[0].sizes[0]);
      singular_ = singular_ || lost;
      step.pivot = lost ? not_a_number<T>() : rows_[0].terms[0];
      BKMA_UNROLL
      for (int m = 1; m < width; ++m) step.after[m - 1] = rows_[0].terms[m] / step.pivot;
    }
    BKMA_UNROLL
    for (int k = 0; k < Band; ++k) {
      step.below[k] = rows_[k + 1].terms[0];
      rows_[k] = {};
      BKMA_UNROLL
      for (int m = 1; m < width; ++m) {
        const T taken = step.below[k] * step.after[m - 1];
        rows_[k].terms[m - 1] = rows_[k + 1].terms[m] - taken;
        rows_[k].sizes[m - 1] = greater<T>(rows_[k + 1].sizes[m], std::fabs(taken));
      }
    }
    return step;
  }

 private:
  /// Dividing each row by its largest term makes subnormal and huge matrices like any other.
  BKMA_FN T admit(index j) {
    row& own = rows_[Band];
    own = {};
    const index n = diag_.size();
    if (j >= n) return 1;
    const index i = place_on_line<Band>(j, n);
    const T given[] = {i > 0 || periodic_ ? lower_[i] : 0, diag_[i],
                       i + 1 < n || periodic_ ? upper_[i] : 0};
    const T largest =
        std::fmax(std::fmax(std::fabs(given[0]), std::fabs(given[1])), std::fabs(given[2]));
    if (largest == 0) return 1;
    BKMA_UNROLL
    for (int side = 0; side < 3; ++side) {
      const index neighbour = i + side - 1 < 0 ? n - 1 : (i + side - 1 == n ? 0 : i + side - 1);
      const index column = Band == 1 ? neighbour : lesser(2 * neighbour, 2 * (n - neighbour) - 1);
      // The comparison gives an infinite diagonal its limit.
      const T term =
          std::fabs(given[side]) == largest ? T(given[side] < 0 ? -1 : 1) : given[side] / largest;
      BKMA_UNROLL
      for (int m = 0; m < width; ++m) {
        if (m != column - j + Band) continue;
        own.terms[m] += term;
        own.sizes[m] = greater<T>(own.sizes[m], std::fabs(term));
      }
    }
    return largest;
  }

  /// The row whose other terms are smallest beside its pivot, since those are what it adds to the
  /// rest. The first row stays where it does little harm, so that a triangular matrix stays one.
  BKMA_FN int best_row() const {
    int best = 0;
    T least = 0;
    bool found = false;
    BKMA_UNROLL
    for (int k = 0; k <= Band; ++k) {
      if (pivots_.is_lost(rows_[k].terms[0], rows_[k].sizes[0])) continue;
      T growth = std::fabs(rows_[k].terms[0]);
      BKMA_UNROLL
      for (int m = 1; m < width; ++m) growth = greater<T>(growth, std::fabs(rows_[k].terms[m]));
      growth /= std::fabs(rows_[k].terms[0]);
      if (found && !(growth < least)) continue;
      found = true;
      best = k;
      least = growth;
    }
    return best;
  }

  span<const T> lower_;
  span<const T> diag_;
  span<const T> upper_;
  bool periodic_;
  pivot_test<T> pivots_;
  row rows_[Band + 1] = {};
  bool singular_ = false;
};

/// Solves one line, whose `right` may be its `solution`. `step_at(j)` is asked for the steps in
/// order, and after all of them `term_after(j, m)` for `after[m]` of the step that eliminated j.
template <int Band, class T, class StepAt, class TermAfter>
BKMA_FN void solve_by_steps(span<const T> right, span<T> solution, const StepAt& step_at,
                            const TermAfter& term_after) {
  const index n = right.size();
  T waiting[Band + 1] = {};
  for (index j = 0; j < n + Band; ++j) {
    elimination_step<T, Band> step = step_at(j);
    waiting[Band] = j < n ? right[place_on_line<Band>(j, n)] / step.row_size : 0;
    bring_first<Band>(waiting, step.exchange);
    const T y = waiting[0] / step.pivot;
    if (j >= Band) solution[place_on_line<Band>(j - Band, n)] = y;
    BKMA_UNROLL
    for (int k = 0; k < Band; ++k) waiting[k] = waiting[k + 1] - step.below[k] * y;
  }
  T later[2 * Band] = {solution[place_on_line<Band>(n - 1, n)]};
  for (index j = n - 2; j >= 0; --j) {
    T& unknown = solution[place_on_line<Band>(j, n)];
    T x = unknown;
    BKMA_UNROLL
    for (int m = 2 * Band - 1; m >= 0; --m) {
      x -= term_after(j, m) * later[m];
      later[m] = later[m > 0 ? m - 1 : 0];
    }
    unknown = later[0] = x;
  }
}

}  // namespace bkma::detail
