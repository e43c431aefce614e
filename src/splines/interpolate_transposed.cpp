// The transpose of `interpolate`: its steps in reverse, each transposed. One thread walks each
// line, so that sums have a fixed order.
#include "../common/complex_lines.hpp"
#include "spline_plan.hpp"

namespace bkma::detail {
namespace {

/// Calls `op(line number)` for all lines.
template <class Op>
struct each_line {
  BKMA_FN void operator()(auto& team, index item) const {
    for (index first = item * shares.width; first < count; first += shares.items * shares.width)
      team.loop(lesser(shares.width, count - first), [&](index k) { op(first + k); });
  }

  void for_each_address(auto& visit) const { visit(op); }

  Op op;
  index count;
  line_shares shares;
};

/// Adds each value to the coefficients that its position reads.
template <class T, class P>
struct spread_over_coefficients {
  BKMA_FN void operator()(index line) const {
    span<const T> own = values[line];
    span<const P> at = positions[line];
    span<T> sums = results[line];
    for (index k = 0; k < sums.size(); ++k) sums[k] = 0;
    for (index i = 0; i < own.size(); ++i) {
      P x = at[i];
      T weights[highest_degree + 1];
      const int cell = tables.locate(x, weights[0]);
      if (cell < 0) continue;
      find_weights(weights, degree, tables.derivative, [&](int level, int j) {
        return tables.share(level, cell - degree + j, x, level <= tables.derivative);
      });
      for (int j = 0; j <= degree; ++j) {
        tables.for_each_term(cell - tables.before + j, [&](int source, T weight) {
          sums[source < 0 ? points + ~source : source] += weight * weights[j] * own[i];
        });
      }
    }
  }

  void for_each_address(auto& visit) const { visit(values, positions, results); }

  spline_tables<T, P> tables;
  int degree;
  index points;
  line_table<const T> values;
  line_table<const P> positions;
  line_table<T> results;
};

template <class T>
struct return_to_end_derivatives {
  BKMA_FN void operator()(index line) const {
    span<T> sums = results[line];
    const index given = sums.size() - points;
    for (index k = 0; k < ends.touches.points * given; ++k)
      sums[points + k % given] -= ends.weights[k] * sums[ends.places[k / given]];
  }

  void for_each_address(auto& visit) const { visit(results); }

  subtract_end_derivatives<T> ends;
  index points;
  line_table<T> results;
};

template <class T>
void add_transposed(recipe& passes, const line_set<T>& lines, const spline& spline,
                    const coefficients& at) {
  check_shapes_but_for_length(lines);
  const view<T>& output = lines.output();
  const int axis = lines.axis();
  const index points = std::ssize(spline.grid);
  const spline_basis basis(spline, points);
  if (output.shape()[axis] != points + std::ssize(basis.derivatives) || lines.in_place())
    refuse("the output is another array, with a place for each grid point and end derivative");
  if (output.size() == 0) return;
  const lines_in_memory_order order(output, axis);
  const index count = output.size() / output.shape()[axis];
  const line_shares shares = passes.share(count, 0);
  const auto on_each_line = [&]<class Op>(const Op& op) {
    passes.follow(shares.items, each_line<Op>{op, count, shares});
  };
  with_position_type<T>(passes, at, [&]<class P>(P) {
    const view<const P> all = read_positions<P>(passes, at, lines.input().shape(), axis);
    on_each_line(spread_over_coefficients<T, P>{tables_for<T, P>(passes, basis, spline, true),
                                                basis.degree, points, order.table(lines.input()),
                                                order.table(all), order.table(output)});
  });
  add_band_solve(passes, bkma::lines(sliced(output, axis, 0, points), axis),
                 factorise_spline<T>(passes, basis, points, true));
  if (basis.derivatives.empty()) return;
  on_each_line(
      return_to_end_derivatives<T>{end_terms_for<T>(passes, basis), points, order.table(output)});
}

}  // namespace

template <class T>
void interpolate_transposed::add_to(recipe& passes, const line_set<T>& lines) const {
  add_transposed(passes, known_lines<real_of<T>>(lines).lines, spline, at);
}

template void interpolate_transposed::add_to(recipe&, const line_set<complex<double>>&) const;
template void interpolate_transposed::add_to(recipe&, const line_set<complex<float>>&) const;
template void interpolate_transposed::add_to(recipe&, const line_set<double>&) const;
template void interpolate_transposed::add_to(recipe&, const line_set<float>&) const;

}  // namespace bkma::detail
