// Built-in operators along a split axis.
#include "split_case.hpp"

namespace split_cases {

TEST(split_operators_test, filters_and_scans) {
  for_split_cases(11, 10, [](const split_case& given, dice& random) {
    const bkma::correlate1d filter{random.numbers(random.between(1, 12)), random.boundary()};
    given.check(random, filter, bkma::cumsum{.reverse = random.between(0, 1) == 0});
  });
}

TEST(split_operators_test, a_recurrence_takes_the_factors_of_its_block) {
  for_split_cases(12, 6, [](const split_case& given, dice& random) {
    auto f = given.make(random.numbers(size_of(given.shape)));
    auto a = given.make(random.numbers(size_of(given.shape)));
    const bool reverse = random.between(0, 1) == 0;
    bkma::run(own_queue(), given.lines_of(f), bkma::linear_recurrence{a.local, reverse});
    bkma::run(own_queue(), bkma::lines(f.whole, given.axis),
              bkma::linear_recurrence{a.whole, reverse});
    given.expect_alike(f);
  });
}

TEST(split_operators_test, shifts_by_periodic_splines_and_by_lagrange) {
  for_split_cases(13, 16, [](const split_case& given, dice& random) {
    const index points = random.between(0, 1) == 0 ? 1 : -1;
    auto f = given.make(random.numbers(size_of(given.shape)));
    auto by = given.make(
        random.numbers(points == 1 ? given.line_count() : size_of(given.shape), -4, 4), points);
    bkma::shift step{.by = by.local, .degree = random.between(0, 1) == 0 ? 3 : 5, .max_shift = 4};
    if (random.between(0, 1) == 0) {
      step.method = bkma::interpolation::lagrange;
      step.outside = random.boundary();
    }
    bkma::run(own_queue(), given.lines_of(f), step);
    step.by = by.whole;
    bkma::run(own_queue(), bkma::lines(f.whole, given.axis), step);
    given.expect_alike(f);
  });
}

TEST(split_operators_test, spline_filters) {
  for_split_cases(14, 8, [](const split_case& given, dice& random) {
    const bkma::boundary_mode ends[] = {bkma::mirror, bkma::reflect, bkma::periodic};
    given.check(random, bkma::spline_filter1d{static_cast<int>(random.between(1, 5)),
                                              ends[random.between(0, 2)]});
  });
}

TEST(split_operators_test, tridiagonal_solves) {
  for_split_cases(15, 12, [](const split_case& given, dice& random) {
    // The weaker diagonal is too weak for the plan to know that it needs no row exchanges.
    const double least = random.between(0, 1) == 0 ? 1.95 : 3;
    given.check(random,
                bkma::solve_tridiagonal{random.numbers(given.length()),
                                        random.numbers(given.length(), least, 4),
                                        random.numbers(given.length()), random.between(0, 1) == 0});
  });
}

TEST(split_operators_test, banded_solves) {
  for_split_cases(16, 12, [](const split_case& given, dice& random) {
    const auto side = static_cast<int>(random.between(1, 4));
    std::vector<double> ab = random.numbers((2 * side + 1) * given.length());
    for (index i = 0; i < given.length(); ++i)
      ab[static_cast<std::size_t>(side * given.length() + i)] = 2 * side + 1;
    const bool wraps = random.between(0, 1) == 0 && given.length() > 3 * index{side};
    given.check(random,
                bkma::solve_banded{side, side, {ab, {2 * side + 1, given.length()}}, wraps});
  });
}

TEST(split_operators_test, an_iir_filter_with_its_states) {
  for_split_cases(17, 6, [](const split_case& given, dice& random) {
    const bkma::coefficients sos({0.2, 0.4, 0.2, 1, -0.4, 0.2, 1, 0.5, 0.1, 1, 0.3, 0.4}, {2, 6});
    given.check(random, bkma::sosfilt{sos});

    auto f = given.make(random.numbers(size_of(given.shape)));
    auto last = given.make(random.numbers(2 * given.line_count()), 2);
    const auto step = [](const bkma::view<double>& states) {
      dims shape{1};
      dims strides{0};
      for (const index extent : states.shape()) shape.push_back(extent);
      for (const index stride : states.strides()) strides.push_back(stride);
      return bkma::sosfilt{.sos = {{0.2, 0.4, 0.2, 1, -0.4, 0.2}, {1, 6}},
                           .zf = bkma::view(states.data(), shape, strides)};
    };
    bkma::run(own_queue(), given.lines_of(f), step(last.local));
    bkma::run(own_queue(), bkma::lines(f.whole, given.axis), step(bkma::view_of(last.whole)));
    given.expect_alike(f);
    given.expect_alike(last);
  });
}

}  // namespace split_cases
