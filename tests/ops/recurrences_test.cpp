#include "built_in.hpp"

BKMA_LIBRARY_SUITE(recurrences_test);

namespace {

using bkma::index;
using enum bkma::schedule;

TEST_P(recurrences_test, scans_match_the_reference) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    check_lines<double>(given, bkma::linear_recurrence{0.99},
                        [](index, const auto& old) { return textbook::recurrence(old, 0.99); });
    check_lines<float>(given, bkma::cumsum{.reverse = true}, [](index, const auto& old) {
      const textbook::numbers sums = textbook::recurrence({old.rbegin(), old.rend()}, 1);
      return textbook::numbers(sums.rbegin(), sums.rend());
    });
  });
}

TEST_P(recurrences_test, factors_keep_their_order_across_segments) {
  bkma::array<double> x(queue(), {4}, std::vector<double>{1, 2, 3, 4});
  const bkma::plan plan =
      bkma::make_plan(queue(), bkma::lines(x, 0), {.schedule = streamed, .chunk = 1, .segments = 4},
                      bkma::linear_recurrence{{.5, 2, 3, .25}});
  EXPECT_EQ(plan.summary().segments, 4);
  plan.run();
  EXPECT_EQ(x.to_vector(), (std::vector<double>{1, 4, 15, 7.75}));
}

TEST_P(recurrences_test, sections_match_the_reference) {
  const std::vector<double> sos{0.5, 1,    0.5, 1, -1.05, 0.3, 0.2, -0.4, 0.1,
                                2,   -2.6, 1.3, 1, 0.5,   0,   1,   -0.5, 0};
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    check_lines<double>(given, bkma::sosfilt{{sos, {3, 6}}}, [&](index, const auto& old) {
      return textbook::sections_applied(old, sos);
    });
  });
}

TEST_P(recurrences_test, poles_near_one_survive_being_cut_into_segments) {
  // A high-pass filter with its corner at 5 Hz in 44.1 kHz.
  const std::vector<double> sos{0.9994964F, -2 * 0.9994964F, 0.9994964F,
                                1,          -1.9989926F,     0.99899304F};
  generator random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::vector<float> values(200'000);
  for (float& value : values) value = static_cast<float>(between(random, -1000, 1000)) / 1000;
  const textbook::numbers expected =
      textbook::sections_applied({values.begin(), values.end()}, sos);
  bkma::array<float> x(queue(), {std::ssize(values)}, values);
  bkma::make_plan(queue(), bkma::lines(x, 0), {.segments = 40}, bkma::sosfilt{{sos, {1, 6}}}).run();
  values = x.to_vector();
  for (std::size_t i = 0; i < values.size(); ++i)
    ASSERT_NEAR(values[i], static_cast<double>(expected[i]), 0.02) << "point " << i;
}

TEST_P(recurrences_test, solves_match_the_reference) {
  for_random_cases(queue(), {}, [&](random_case& given) {
    const bool shared = between(given.random, 0, 1) == 0;
    const bool periodic = between(given.random, 0, 1) == 0;
    const index n = given.length();
    const auto band = [&](double low, double high) {
      return guarded_array<double>(queue(), given.random, shared ? bkma::dims{n} : given.shape,
                                   shared ? 0 : given.axis, low, high);
    };
    auto lower = band(-1, 1);
    auto diag = band(2.7, 3);
    auto upper = band(-1, 1);
    check_lines<double>(given,
                        bkma::solve_tridiagonal{lower.view(), diag.view(), upper.view(), periodic},
                        [&](index line, const auto& old) {
                          const auto own = [&](const auto& array) {
                            return numbers_of(array, shared ? 0 : line, n);
                          };
                          return textbook::solved(own(lower), own(diag), own(upper), old,
                                                  periodic ? bkma::boundary<double>(bkma::periodic)
                                                           : bkma::constant(0));
                        });
  });
}

TEST_P(recurrences_test, terms_may_be_plain_numbers) {
  for_random_cases(queue(), {}, [&](random_case& given) {
    // A plan can tell from the first that no pivot is zero, and must look for one in the second.
    const double lower = between(given.random, 0, 1) == 0 ? 1 : -2.5;
    const bool periodic = between(given.random, 0, 1) == 0;
    check_lines<double>(
        given, bkma::solve_tridiagonal{lower, 4.0, 0.5, periodic}, [&](index, const auto& old) {
          const auto band = [&](double term) { return textbook::numbers(old.size(), term); };
          return textbook::solved(
              band(lower), band(4), band(0.5), old,
              periodic ? bkma::boundary<double>(bkma::periodic) : bkma::constant(0));
        });
  });
}

TEST_P(recurrences_test, a_zero_pivot_sets_the_status_of_its_line) {
  bkma::array<double> x(queue(), {3, 2}, std::vector<double>(6, 3));
  bkma::array<std::int32_t> status(queue(), {3});
  bkma::solve_tridiagonal step{1.0, {{2, 1, 2}, {3, 1}}, 1.0, false, false, bkma::view_of(status)};
  bkma::run(queue(), bkma::lines(x, 1), step);
  EXPECT_EQ(status.to_vector(), (std::vector<std::int32_t>{0, 1, 0}));
  EXPECT_DOUBLE_EQ(x.to_vector()[1], 1);
  EXPECT_TRUE(std::isnan(x.to_vector()[2]));

  step.diag = 1.0;
  step.check = true;
  expect_error(bkma::error_kind::zero_pivot, "line [0, :]",
               [&] { bkma::run(queue(), bkma::lines(x, 1), step); });
  EXPECT_EQ(status.to_vector(), (std::vector<std::int32_t>{1, 1, 1}));
}

}  // namespace
