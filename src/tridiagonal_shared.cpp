// The Thomas algorithm for lines with one matrix: it is factorised once, and each line is two
// sweeps.
#include "tridiagonal.hpp"

#include <bkma/ops/recurrence.hpp>
#include <bkma/pattern/sweep.hpp>

namespace bkma::detail {
namespace {

inline constexpr index pivots_in_piece = 8;
/// Enough to forget all 53 bits where the diagonal is 2.4 times its neighbours, or more.
inline constexpr index run_up_rows = 32;

/// Side by side, so that a step loads them together.
template <class T>
struct alignas(2 * sizeof(T)) elimination {
  T from_previous;
  T inverse_pivot;
};

template <class T>
struct factors {
  elimination<T>* forward;
  T* backward;
  /// The solution for the border's column; then the last row's lower, upper and inverse pivot.
  T* border;
};

template <class T>
struct factorise {
  struct row {
    T lower;
    T diag;
    T upper;
    T border;
    T inverse_pivot = 1;
  };

  /// A run of rows: what its first and the next run's first diagonal lose to the rows before.
  struct piece {
    T entering;
    T leaving;
    bool lost;
  };

  BKMA_FN void operator()(auto& team, index /*item*/, span<row> rows, span<piece> pieces) const {
    const index n = rows.size();
    const bool bordered = periodic && n > 1;
    const index inner = bordered ? n - 1 : n;
    team.loop(n, [&](index i) {
      row own{lower[i], diag[i], upper[i], 0};
      if (i == 0) own = {0, own.diag, own.upper, periodic ? own.lower : 0};
      if (i == inner - 1) own = {own.lower, own.diag, 0, own.border + (periodic ? own.upper : 0)};
      if (n == 1) own.diag += own.border;
      rows[i] = own;
    });
    // A pivot soon forgets those far before it, so each piece guesses what enters it from a short
    // run-up. If every guess is exact, these are the pivots of one pass, with none of its waiting.
    const index count = divide_up(inner, pivots_in_piece);
    team.loop(count, [&](index k) {
      const index first = k * pivots_in_piece;
      const T guess = pass<false>(rows, greater<index>(0, first - run_up_rows), first, 0).leaving;
      pieces[k] = pass<true>(rows, first, lesser(first + pivots_in_piece, inner), guess);
    });
    const index doubts = team.sum(count, [&](index k) {
      return index{pieces[k].lost || (k > 0 && pieces[k].entering != pieces[k - 1].leaving)};
    });
    team.once([&] {
      bool lost = doubts > 0 && pass<true>(rows, 0, inner, 0).lost;
      if (bordered) lost = solve_border(rows, inner) || lost;
      if (lost) rows[0].inverse_pivot = not_a_number<T>();
      *failed = lost ? 1 : 0;
    });
    team.loop(n, [&](index i) {
      // The border's right-hand side passes through both sweeps.
      row own = i < inner ? rows[i] : row{0, 1, 0, 0};
      tables.forward[i] = {i > 0 ? 0 - own.lower * rows[i - 1].inverse_pivot : 0,
                           own.inverse_pivot};
      tables.backward[i] = 0 - own.upper * own.inverse_pivot;
      if (bordered && i < inner) tables.border[i] = own.border;
    });
  }

  /// Each pivot waits for the one before, so nothing else is on that chain: not even its load.
  template <bool Stores>
  BKMA_FN piece pass(span<row> rows, index first, index last, T entering) const {
    piece found{entering, entering, false};
    T diagonal = rows[first].diag;
    T above = rows[first].upper;
    for (index i = first; i < last; ++i) {
      const row& next = rows[lesser(i + 1, rows.size() - 1)];
      const T below = next.lower;
      const T next_diagonal = next.diag;
      const T next_above = next.upper;
      found.lost |= pivots.is_lost(diagonal, found.leaving);
      const T inverse = 1 / (diagonal - found.leaving);
      if constexpr (Stores) rows[i].inverse_pivot = inverse;
      // In this order, no product of two coefficients can overflow.
      found.leaving = below * (above * inverse);
      diagonal = next_diagonal;
      above = next_above;
    }
    return found;
  }

  BKMA_FN bool solve_border(span<row> rows, index inner) const {
    T z = 0;
    for (index i = 0; i < inner; ++i)
      rows[i].border = z = (rows[i].border - rows[i].lower * z) * rows[i].inverse_pivot;
    for (index i = inner - 2; i >= 0; --i)
      rows[i].border = z = rows[i].border - rows[i].upper * rows[i].inverse_pivot * z;
    row last = rows[inner];
    const T taken = last.lower * rows[inner - 1].border + last.upper * z;
    tables.border[inner] = last.lower;
    tables.border[inner + 1] = last.upper;
    tables.border[inner + 2] = 1 / (last.diag - taken);
    return pivots.is_lost(last.diag, taken);
  }

  span<const T> lower;
  span<const T> diag;
  span<const T> upper;
  bool periodic;
  pivot_test<T> pivots;
  factors<T> tables;
  std::int32_t* failed;
};

/// The state is not yet divided by its pivot, so that a summary reads one factor and not two.
template <class T>
struct eliminate {
  BKMA_FN T start() const { return 0; }
  BKMA_FN affine<T> summarise(T x, index i) const { return {rows[i].from_previous, x}; }
  BKMA_FN T advance(T y, const affine<T>& piece) const { return piece.scale * y + piece.shift; }

  BKMA_FN affine<T> combine(const affine<T>& first, const affine<T>& second) const {
    return {second.scale * first.scale, advance(first.shift, second)};
  }

  BKMA_FN T step(T& y, T x, index i) const {
    elimination<T> row = rows[i];
    y = row.from_previous * y + x;
    return y * row.inverse_pivot;
  }

  const elimination<T>* rows;
  /// This one, and the way back's.
  index table_bytes;
};

template <class T>
struct substitute {
  BKMA_FN affine<T> operator()(T y, index i) const { return {from_next[i], y}; }

  const T* from_next;
};

template <class T>
struct add_border {
  BKMA_FN void operator()(auto& team, span<T> x) const {
    const index inner = x.size() - 1;
    const T* row = border + inner;
    const T last = (x[inner] - row[0] * x[inner - 1] - row[1] * x[0]) * row[2];
    team.loop(x.size(), [&](index i) { x[i] = i < inner ? x[i] - border[i] * last : last; });
  }

  const T* border;
};

}  // namespace

template <class T>
void add_shared_solve(
    recipe& passes, const line_set<T>& lines, const tridiagonal_terms<T>& terms,
    std::int32_t* failed) {  // NOLINT(readability-non-const-parameter): a kernel sets it
  const int axis = lines.axis();
  const index n = lines.input().shape()[axis];
  const bool bordered = terms.periodic && n > 1;
  const factors<T> tables{passes.table<elimination<T>>({n}).data(), passes.table<T>({n}).data(),
                          passes.table<T>({bordered ? n + 2 : 0}).data()};
  const auto first_line = [&](const view<const T>& array) {
    return span<const T>(array.data(), n, array.strides()[axis]);
  };
  passes.prepare(
      1,
      factorise<T>{first_line(terms.lower), first_line(terms.diag), first_line(terms.upper),
                   terms.periodic, pivot_test<T>(n), tables, failed},
      scratch<typename factorise<T>::row>(n),
      scratch<typename factorise<T>::piece>(divide_up(n, pivots_in_piece)));
  const auto down = sweep_step(eliminate<T>{tables.forward, 3 * n * index{sizeof(T)}}, forward);
  const auto up = sweep_step(recurrence<T>(substitute<T>{tables.backward}), backward);
  if (bordered) return passes.add(lines, down, up, for_each_step(add_border<T>{tables.border}));
  passes.add(lines, down, up);
}

template void add_shared_solve(recipe&, const line_set<double>&, const tridiagonal_terms<double>&,
                               std::int32_t*);
template void add_shared_solve(recipe&, const line_set<float>&, const tridiagonal_terms<float>&,
                               std::int32_t*);

}  // namespace bkma::detail
