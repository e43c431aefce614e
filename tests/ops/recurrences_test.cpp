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

TEST_P(recurrences_test, a_long_line_is_filtered_in_segments_that_pass_a_nan_on) {
  // Four equal sections, whose poles amplify each other for long after one alone has faded.
  std::vector<double> sos;
  for (int k = 0; k < 4; ++k) sos.insert(sos.end(), {0.01, 0.02, 0.01, 1, -1.6, 0.64});
  generator random(2);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::vector<double> values(70'001);
  for (double& value : values) value = uniform(random, -1, 1);
  const std::size_t gap = 50'000;
  values[gap] = NAN;
  const textbook::numbers expected =
      textbook::sections_applied({values.begin(), values.end()}, sos);
  bkma::array<double> x(queue(), {std::ssize(values)}, values);
  const bkma::plan plan = bkma::make_plan(queue(), bkma::lines(x, 0), bkma::sosfilt{{sos, {4, 6}}});
  EXPECT_GT(plan.summary().segments, 1);
  plan.run();
  values = x.to_vector();
  for (std::size_t i = 0; i < gap; ++i)
    ASSERT_NEAR(values[i], static_cast<double>(expected[i]), 1e-13) << i;
  for (std::size_t i = gap; i < values.size(); ++i) ASSERT_TRUE(std::isnan(values[i])) << i;
}

TEST(recurrences_on_the_cpu, a_step_after_a_filter_in_segments_is_run_too) {
  constexpr index n = 20'000;
  const bkma::queue cpu = bkma::library_queue("cpu");
  bkma::array<double> x(cpu, {n}, std::vector<double>(n, 1));
  bkma::run(cpu, bkma::lines(x, 0), bkma::sosfilt{{{0.5, 0, 0, 1, -0.5, 0}, {1, 6}}},
            bkma::cumsum{});
  EXPECT_NEAR(x.to_vector().back(), n - 1, 1e-9);
}

TEST_P(recurrences_test, a_long_shared_solve_is_right_whether_or_not_its_matrix_fades) {
  // The first fades. The second's pivots settle but its sweeps remember, and the third does
  // neither.
  for (const double diagonal : {2.7, 2.3, 2.03}) {
    // The longest is factorised in longer pieces.
    for (const auto& [n, only_in_part] :
         {std::pair<index, bool>{1537, false}, {1537, true}, {65613, true}}) {
      const generator random(4);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
      random_case given{
          random, {n, 3}, 0, true, {.schedule = streamed, .chunk = 100, .segments = 2}};
      std::vector<double> diag(static_cast<std::size_t>(n), diagonal);
      for (std::size_t i = 0; only_in_part && i < diag.size(); ++i)
        diag[i] = i / 200 == 5 ? diagonal : 4;
      check_lines<double>(given, bkma::solve_tridiagonal{1.0, diag, 1.0},
                          [&](index, const auto& old) {
                            textbook::numbers x = old;
                            textbook::numbers pivots(diag.begin(), diag.end());
                            for (std::size_t i = 1; i < x.size(); ++i) {
                              pivots[i] -= 1 / pivots[i - 1];
                              x[i] -= x[i - 1] / pivots[i - 1];
                            }
                            for (std::size_t i = x.size(); i-- > 0;)
                              x[i] = (x[i] - (i + 1 < x.size() ? x[i + 1] : 0)) / pivots[i];
                            return x;
                          });
    }
  }
}

TEST_P(recurrences_test, factors_of_zero_reset_a_recurrence) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    std::vector<double> factors;
    for (index i = 0; i < given.length(); ++i)
      factors.push_back(between(given.random, 0, 30) == 0 ? 0 : 0.9375);
    given.shape = {given.lines(), given.length()};
    given.axis = 1;
    check_lines<float>(given, bkma::linear_recurrence{factors}, [&](index, textbook::numbers line) {
      for (std::size_t i = 1; i < line.size(); ++i) line[i] += factors[i] * line[i - 1];
      return line;
    });
  });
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
