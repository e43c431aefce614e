// The Thomas algorithm for lines with one matrix: it is factorised once, and each line is two
// sweeps. If the matrix needs row exchanges, the sweeps change nothing, and a last pass solves.
#include "../common/split_solves.hpp"
#include "factorise_in_parts.hpp"
#include "pivoted_elimination.hpp"

namespace bkma::detail {
namespace {

template <class T>
struct factors {
  elimination<T>* forward;
  T* backward;
  /// The solution for the border's column; then the last row's lower, upper and inverse pivot.
  T* border;
  /// Whether the matrix needs row exchanges.
  bool* exchanges;
  /// Whether the sweeps forget within `factorise_part::fade_rows`.
  bool* fades;
};

template <class T>
struct factorise {
  /// The sweeps multiply their factors over pieces of a line. Past this, that may overflow.
  static constexpr T most_gain = 0x1p60;

  using row = matrix_row<T>;
  using piece = pivot_run<T>;

  BKMA_FN void operator()(auto& team, index /*item*/, span<row> rows, span<piece> pieces) const {
    if (accepts_parts(team)) return;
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
    const bool doubt = guess_pivots(team, pivots, rows, pieces, piece_rows, 0, inner);
    team.once([&] {
      *tables.exchanges = doubt && find_pivots<true>(pivots, rows, 0, inner, T{0}).unsafe;
    });
    const index gaining = team.sum(inner - 1, [&](index i) { return index{gain_at(rows, i) > 1}; });
    team.once([&] {
      *failed = 0;
      *tables.exchanges = *tables.exchanges || (gaining > 0 && gains_too_much(rows, inner)) ||
                          (bordered && !solve_border(rows, inner));
    });
    const bool idle = *tables.exchanges;
    team.loop(n, [&](index i) {
      // The border's right-hand side passes through both sweeps.
      row own = i < inner && !idle ? rows[i] : row{0, 1, 0, 0};
      tables.forward[i] = {i > 0 && !idle ? 0 - own.lower * rows[i - 1].inverse_pivot : 0,
                           own.inverse_pivot};
      tables.backward[i] = 0 - own.upper * own.inverse_pivot;
      if (bordered && i < inner) tables.border[i] = own.border;
    });
    if (bordered && idle) team.loop(3, [&](index k) { tables.border[inner + k] = k < 2 ? 0 : 1; });
  }

  /// Whether the items before this one have already filled the tables.
  BKMA_FN bool accepts_parts(auto& team) const {
    if (parts == 0) return false;
    const bool sure = team.sum(parts, [&](index k) {
      return index{reports[k].run.unsafe ||
                   (k > 0 && reports[k].run.entering != reports[k - 1].run.leaving)};
    }) == 0;
    const bool fades =
        sure && team.sum(parts, [&](index k) { return index{!reports[k].fades}; }) == 0;
    team.once([&] {
      *tables.fades = fades;
      *tables.exchanges = false;
      *failed = 0;
    });
    return sure;
  }

  /// Whether a sweep's factors over any run of rows multiply to more than `most_gain`.
  BKMA_FN static bool gains_too_much(span<row> rows, index inner) {
    T down = 1;
    T up = 1;
    T most = 1;
    for (index i = 0; i + 1 < inner; ++i) {
      down = greater<T>(1, down * std::fabs(rows[i + 1].lower * rows[i].inverse_pivot));
      up = greater<T>(1, up * std::fabs(rows[i].upper * rows[i].inverse_pivot));
      most = greater(most, greater(down, up));
    }
    return most > most_gain;
  }

  /// False if the last pivot is unsafe.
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
    return !pivots.is_unsafe(last.diag, taken) && !pivots.swamps(last.diag, last.upper * z);
  }

  void for_each_address(auto& visit) const { visit(lower, diag, upper); }

  span<const T> lower;
  span<const T> diag;
  span<const T> upper;
  bool periodic;
  pivot_test<T> pivots;
  factors<T> tables;
  std::int32_t* failed;
  const part_report<T>* reports;
  index parts;
  index piece_rows = pivots_in_piece(diag.size());
};

/// Both of these do nothing unless the matrix needs row exchanges.
template <class T, int Band>
struct factorise_with_exchanges {
  BKMA_FN void operator()(auto& team, index /*item*/) const {
    if (!*exchanges) return;
    team.once([&] {
      pivoted_elimination<T, Band> matrix = given;
      for (index j = 0; j < count; ++j) steps[j] = matrix.next(j);
      *failed = matrix.singular() ? 1 : 0;
    });
  }

  void for_each_address(auto& visit) const { visit(given); }

  pivoted_elimination<T, Band> given;
  const bool* exchanges;
  elimination_step<T, Band>* steps;
  index count;
  std::int32_t* failed;
};

template <class T, int Band>
struct solve_with_exchanges {
  BKMA_FN void operator()(auto& team, index item) const {
    if (!*exchanges) return;
    for (index first = item * shares.width; first < count; first += shares.items * shares.width) {
      team.loop(lesser(shares.width, count - first), [&](index k) {
        span<T> x = lines[first + k];
        solve_by_steps<Band>(
            span<const T>(&x[0], x.size(), x.stride()), x, [&](index j) { return steps[j]; },
            [&](index j, int m) { return steps[j + Band].after[m]; });
      });
    }
  }

  void for_each_address(auto& visit) const { visit(lines); }

  const bool* exchanges;
  const elimination_step<T, Band>* steps;
  line_table<T> lines;
  index count;
  line_shares shares;
};

template <int Band, class T>
void add_exchanging_passes(recipe& passes, const line_set<T>& lines, const factorise<T>& matrix) {
  const index n = matrix.diag.size();
  const index count = lines.output().size() / n;
  const bool* exchanges = matrix.tables.exchanges;
  if (passes.own_points(lines.axis())) return refuse_exchanges_on_split_lines(passes, exchanges);
  auto* steps = passes.table<elimination_step<T, Band>>({n + Band}).data();
  passes.prepare(1, factorise_with_exchanges<T, Band>{
                        {matrix.lower, matrix.diag, matrix.upper, matrix.periodic, matrix.pivots},
                        exchanges,
                        steps,
                        n + Band,
                        matrix.failed});
  const line_shares shares = passes.share(count, 0);
  passes.follow(shares.items, solve_with_exchanges<T, Band>{
                                  exchanges, steps, {lines.output(), lines.axis()}, count, shares});
}

}  // namespace

template <class T>
void add_shared_solve(
    recipe& passes, const line_set<T>& lines, const tridiagonal_terms<T>& terms,
    std::int32_t* failed) {  // NOLINT(readability-non-const-parameter): a kernel sets it
  const int axis = lines.axis();
  const index n = lines.input().shape()[axis];
  const bool bordered = terms.periodic && n > 1;
  const factors<T> tables{passes.table<elimination<T>>({n}).data(), passes.table<T>({n}).data(),
                          passes.table<T>({bordered ? n + 2 : 0}).data(),
                          passes.table<bool>({1}).data(), passes.table<bool>({1}).data()};
  using part = factorise_part<T>;
  // Shorter lines fit on chip whole, and one item factorises them as quickly as several.
  const index parts = !terms.periodic && n > part::own_rows / 2 ? divide_up(n, part::own_rows) : 0;
  auto* reports = passes.table<part_report<T>>({parts}).data();
  const auto first_line = [&](const view<const T>& array) {
    return span<const T>(array.data(), n, array.strides()[axis]);
  };
  const factorise<T> matrix{first_line(terms.lower),
                            first_line(terms.diag),
                            first_line(terms.upper),
                            terms.periodic,
                            pivot_test<T>(n),
                            tables,
                            failed,
                            reports,
                            parts};
  fading fades;
  if (parts > 0) {
    const part each{matrix.lower,   matrix.diag,     matrix.upper, matrix.pivots,
                    tables.forward, tables.backward, reports};
    passes.prepare(parts, each, scratch<matrix_row<T>>(each.held_rows()),
                   scratch<pivot_run<T>>(divide_up(each.held_rows(), each.piece_rows)));
    fades = fading::only_if(tables.fades, part::fade_rows);
  }
  passes.prepare(1, matrix, scratch<typename factorise<T>::row>(n),
                 scratch<typename factorise<T>::piece>(divide_up(n, matrix.piece_rows)));
  const auto down = sweep_step(eliminate<T>{{}, {tables.forward}, fades}, forward);
  const auto up = sweep_step(substitute<T>{{}, {tables.backward}, fades}, backward);
  if (bordered) {
    passes.add(lines, down, up, for_each_step(add_border<T>{tables.border}));
    if (!terms.dominant) add_exchanging_passes<2>(passes, lines, matrix);
  } else {
    passes.add(lines, down, up);
    if (!terms.dominant) add_exchanging_passes<1>(passes, lines, matrix);
  }
}

template void add_shared_solve(recipe&, const line_set<double>&, const tridiagonal_terms<double>&,
                               std::int32_t*);
template void add_shared_solve(recipe&, const line_set<float>&, const tridiagonal_terms<float>&,
                               std::int32_t*);

}  // namespace bkma::detail
