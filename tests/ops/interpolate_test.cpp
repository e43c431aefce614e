// Splines on uneven grids. python/tests compares them with SciPy's; here they must be exact for
// polynomials, on every layout.
#include "built_in.hpp"

#include <numbers>

namespace {

using bkma::index;

BKMA_LIBRARY_SUITE(interpolate_test);

std::vector<double> uneven_grid(generator& random, index n) {
  std::vector<double> grid;
  for (index i = 0; i < n; ++i)
    grid.push_back((static_cast<double>(i) + uniform(random, -0.3, 0.3)) / static_cast<double>(n));
  return grid;
}

/// A derivative of (x + line / 100)^degree.
double power(index line, int degree, double x, int order) {
  double factor = 1;
  for (int k = 0; k < order; ++k) factor *= degree - k;
  return factor * std::pow(x + static_cast<double>(line) / 100, degree - order);
}

template <class T>
void check_polynomial(const bkma::queue& on, random_case& given, bool gives_ends) {
  const index n = given.length();
  if (n < 2) return;
  bkma::spline through{.grid = uneven_grid(given.random, n)};
  through.degree = 1 + 2 * static_cast<int>(between(given.random, 0, gives_ends || n > 5 ? 2 : 0));
  for (int order = 1; gives_ends && order <= through.degree / 2; ++order) {
    const auto at_end = [&](double x) {
      std::vector<double> values;
      for (index line = 0; line < given.lines(); ++line)
        values.push_back(power(line, through.degree, x, order));
      return bkma::end_derivative{order, {values, given.with_length(1)}};
    };
    through.ends = bkma::spline_ends::given;
    through.first.push_back(at_end(through.grid.front()));
    through.last.push_back(at_end(through.grid.back()));
  }

  const index length = given.in_place ? n : between(given.random, 0, 2 * n);
  index columns = 1;
  for (int axis = given.axis + 1; axis < given.shape.rank(); ++axis) columns *= given.shape[axis];
  std::vector<T> values;
  for (index k = 0; k < n * given.lines(); ++k) {
    const double x = through.grid[static_cast<std::size_t>(k / columns % n)];
    values.push_back(
        static_cast<T>(power(k / columns / n * columns + k % columns, through.degree, x, 0)));
  }
  const bkma::array<T> input(on, given.shape, values);
  guarded_array<T> output(on, given.random, given.with_length(length), given.axis);
  guarded_array<T> at(on, given.random, given.with_length(length), given.axis, through.grid.front(),
                      through.grid.back());
  if (given.in_place) copy_by_library<T>(on, bkma::view_of(input), output.view());
  const bkma::view<const T> old = given.in_place ? output.view() : bkma::view_of(input);
  bkma::make_plan(on, bkma::lines(old, output.view(), given.axis), given.options,
                  bkma::interpolate{through, at.view()})
      .run();
  for (index k = 0; k < length * given.lines(); ++k) {
    const double x = at.old(k / length, k % length);
    output.expect(k / length, k % length, static_cast<T>(power(k / length, through.degree, x, 0)));
  }
  output.check(1000 * std::numeric_limits<T>::epsilon());
}

TEST_P(interpolate_test, polynomials_match_their_reference) {
  for_random_cases(queue(), {}, [&](random_case& given) {
    check_polynomial<double>(queue(), given, false);
    check_polynomial<float>(queue(), given, false);
  });
}

TEST_P(interpolate_test, polynomials_with_given_ends_match_their_reference) {
  for_random_cases(queue(), {},
                   [&](random_case& given) { check_polynomial<double>(queue(), given, true); });
}

TEST_P(interpolate_test, the_error_of_a_periodic_spline_falls_at_its_order) {
  constexpr double turn = 2 * std::numbers::pi;
  for (const int degree : {1, 3, 5}) {
    const auto error_with = [&](index n) {
      bkma::spline through{.degree = degree, .ends = bkma::spline_ends::periodic, .period = turn};
      std::vector<double> values;
      std::vector<double> at;
      for (index i = 0; i < n; ++i) {
        const double even = turn * static_cast<double>(i) / static_cast<double>(n);
        through.grid.push_back(even + 0.3 * std::sin(even));
        values.push_back(std::cos(through.grid.back()));
      }
      for (int k = 0; k < 1000; ++k) at.push_back(k * 0.0123 - 3);
      const bkma::array<double> line(queue(), {n}, values);
      bkma::array<double> found(queue(), {std::ssize(at)});
      bkma::run(queue(), bkma::lines(line, found, 0), bkma::interpolate{through, at});
      double most = 0;
      for (std::size_t k = 0; const double value : found.to_vector())
        most = std::max(most, std::abs(value - std::cos(at[k++])));
      return most;
    };
    EXPECT_NEAR(std::log2(error_with(24) / error_with(48)), degree + 1, 0.3);
  }
}

TEST_P(interpolate_test, a_plan_takes_other_derivatives_and_positions_in_one_pass) {
  const auto array_of = [&](const std::vector<double>& values) {
    return bkma::array<double>(queue(), {std::ssize(values)}, values);
  };
  bkma::array<double> x = array_of({0, 1, 9});
  const bkma::array<double> planned_slope = array_of({7});
  const bkma::array<double> planned_at = array_of({0, 0, 0});
  const bkma::spline through{.grid = {0, 1, 3},
                             .ends = bkma::spline_ends::given,
                             .first = {{2, 2.0}},
                             .last = {{1, planned_slope}}};
  const bkma::plan plan =
      bkma::make_plan(queue(), bkma::lines(x, 0), bkma::interpolate{through, planned_at});
  const bkma::array<double> slope = array_of({6});
  const bkma::array<double> at = array_of({0.5, 2, 4});
  plan.run(bkma::lines(x, 0), slope, at);
  EXPECT_EQ(plan.summary().passes, 1);
  const double squares[] = {0.25, 4, 16};
  for (std::size_t k = 0; const double value : x.to_vector())
    EXPECT_NEAR(value, squares[k++], 1e-13);
}

}  // namespace
