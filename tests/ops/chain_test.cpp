// Built-in operators beside a user's step. This file holds kernels, so the GPU's compiler builds
// it.
#include "built_in.hpp"

BKMA_LIBRARY_SUITE(chain_test);

namespace chain_operators {

using bkma::index;

struct rise {
  static constexpr index reach = 1;
  BKMA_FN double operator()(auto old, index i) const { return old[i + 1] - 2 * old[i]; }
};

/// Compares a chain with its steps run one after the other, which other tests compare with
/// references.
template <class... Steps>
void check_chain(const bkma::queue& on, random_case& given, const Steps&... steps) {
  random_case same_values = given;
  guarded_array<double> apart(on, same_values.random, given.shape, given.axis);
  (bkma::run(on, bkma::lines(apart.view(), given.axis), steps), ...);
  bkma::array<double> dense(on, given.shape);
  bkma::copy(on, apart.view(), dense);
  const std::vector<double> expected = dense.to_vector();

  guarded_lines<double> data(on, given);
  bkma::run(on, data.lines(), steps...);
  index columns = 1;
  for (int axis = given.axis + 1; axis < given.shape.rank(); ++axis) columns *= given.shape[axis];
  for (index k = 0; const double value : expected) {
    data.expect(k / columns / given.length() * columns + k % columns, k / columns % given.length(),
                value);
    ++k;
  }
  data.check(1e-11);
}

template <class... Steps>
void expect_one_pass_and_equal_values(const bkma::queue& on, const Steps&... steps) {
  bkma::array<double> short_lines(on, {64, 3, 48});
  EXPECT_EQ(bkma::make_plan(on, bkma::lines(short_lines, 2), steps...).summary().passes, 1);
  for_random_cases(on, {}, [&](random_case& given) { check_chain(on, given, steps...); });
}

auto users_step() { return bkma::map_step(rise{}, bkma::mirror); }

TEST_P(chain_test, scans_join_a_map_between_them) {
  expect_one_pass_and_equal_values(queue(), bkma::cumsum{.reverse = true}, users_step(),
                                   bkma::linear_recurrence{0.5});
}

TEST_P(chain_test, filters_join_a_map_between_them) {
  const std::vector<double> sos{0.5, 1, 0.5, 1, -1.05, 0.3};
  expect_one_pass_and_equal_values(queue(), bkma::correlate1d{{1, -2, 0.5}}, users_step(),
                                   bkma::sosfilt{{sos, {1, 6}}});
}

TEST_P(chain_test, a_solve_and_a_shift_join_a_map_between_them) {
  expect_one_pass_and_equal_values(queue(), bkma::solve_tridiagonal{1.0, 4.0, 1.0, true},
                                   users_step(), bkma::shift{.by = 0.3});
}

TEST_P(chain_test, a_filter_and_a_solve_share_a_pass_along_two_axes) {
  const bkma::dims shape{4 * queue().limits().units, 47, 52};
  generator random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::vector<double> values(static_cast<std::size_t>(shape[0] * shape[1] * shape[2]));
  for (double& value : values) value = uniform(random, -1, 1);
  bkma::array<double> found(queue(), shape, values);
  bkma::array<double> expected(queue(), shape, values);
  const bkma::correlate1d filter{{1, -2, 0.5, 3}};
  // A periodic solve ends with a for_each, which on a GPU needs a pass along one axis.
  for (const bool wraps : {false, true}) {
    const bkma::solve_tridiagonal solve{1.0, 4.0, 1.0, wraps};
    const bkma::plan both =
        bkma::make_plan(queue(), bkma::lines(found, 2), filter, bkma::along(1, solve));
    both.run();
    bkma::run(queue(), bkma::lines(expected, 2), filter);
    bkma::run(queue(), bkma::lines(expected, 1), solve);
    if (!is_cramped(queue())) {
      EXPECT_EQ(both.summary().passes, wraps && queue().limits().gpu ? 2 : 1);
    }
    const std::vector<double> right = expected.to_vector();
    for (std::size_t k = 0; const double value : found.to_vector())
      ASSERT_NEAR(value, right[k++], 1e-12);
  }
}

struct drift {
  BKMA_FN double operator()(double point, index i, double speed) const {
    return point - speed * static_cast<double>(1 + i % 3);
  }
};

TEST_P(chain_test, feet_from_a_function_give_what_an_array_of_them_does) {
  const bkma::dims shape{6, 30};
  bkma::spline through{.ends = bkma::spline_ends::periodic, .period = 40};
  for (index i = 0; i < shape[1]; ++i)
    through.grid.push_back(std::pow(static_cast<double>(i), 1.05));
  std::vector<double> values;
  std::vector<double> feet;
  const std::vector<double> speeds{0, 0.5, -1.2, 3, 17, -50};
  for (const double speed : speeds) {
    for (index i = 0; const double point : through.grid) {
      values.push_back(std::sin(point + speed));
      feet.push_back(point - speed * static_cast<double>(1 + i++ % 3));
    }
  }
  const bkma::array<double> of_lines(queue(), {6}, speeds);
  bkma::array<double> found(queue(), shape, values);
  bkma::array<double> expected(queue(), shape, values);
  const bkma::plan advect =
      bkma::make_plan(queue(), bkma::lines(found, 1), users_step(),
                      bkma::interpolate_at(through, drift{}, bkma::per_line(of_lines)));
  advect.run();
  bkma::run(queue(), bkma::lines(expected, 1), users_step());
  bkma::run(queue(), bkma::lines(expected, 1), bkma::interpolate{through, {feet, shape}});
  EXPECT_EQ(advect.summary().passes, 1);
  const std::vector<double> right = expected.to_vector();
  for (std::size_t k = 0; const double value : found.to_vector())
    EXPECT_NEAR(value, right[k++], 1e-12);
}

}  // namespace chain_operators
