#include "built_in.hpp"

#include <numbers>
#include <numeric>

namespace {

using bkma::index;
using enum bkma::schedule;
using enum bkma::interpolation;

class lagrange_shift_test : public on_library_device {
 protected:
  std::vector<double> shifted(std::vector<double> line, double by,
                              bkma::boundary<double> outside = bkma::periodic,
                              int degree = 5) const {
    bkma::array<double> x(queue(), {std::ssize(line)}, line);
    const bkma::array<double> shift(queue(), {}, std::vector{by});
    bkma::run(queue(), bkma::lines(x, 0), bkma::shift{shift, lagrange, degree, outside});
    x.copy_to(line);
    return line;
  }

  template <class T>
  void check_every_degree() const {
    for (const int degree : {1, 3, 5, 7}) {
      for_random_cases(queue(), {tiled, streamed, spilled}, [&](random_case& given) {
        const bool per_point = between(given.random, 0, 1) == 0;
        check_lagrange<T>(queue(), given, degree, per_point,
                          [&](auto shifts, auto outside, double most) {
                            bkma::boundary<double> in_fp64 = outside.mode;
                            in_fp64.value = outside.value;
                            return bkma::shift{shifts, lagrange, degree, in_fp64, most};
                          });
      });
    }
  }
};

INSTANTIATE_TEST_SUITE_P(on, lagrange_shift_test, testing::Values(BKMA_LIBRARY_DEVICES),
                         [](const auto& each) { return each.param; });

TEST_P(lagrange_shift_test, doubles_match_the_formula) { check_every_degree<double>(); }
TEST_P(lagrange_shift_test, floats_match_the_formula) { check_every_degree<float>(); }

TEST_P(lagrange_shift_test, the_period_is_the_length) {
  for (const int degree : {1, 3, 5, 7}) {
    EXPECT_EQ(shifted({1, 2, 3, 4, 5}, 3, bkma::periodic, degree),
              (std::vector<double>{3, 4, 5, 1, 2}));
  }
}

TEST_P(lagrange_shift_test, shifts_may_be_of_any_size) {
  // 2^200 is 1 modulo 5, and 2^40 too.
  for (const double huge : {0x1p40, 0x1p200}) {
    EXPECT_EQ(shifted({1, 2, 3, 4, 5}, huge), (std::vector<double>{5, 1, 2, 3, 4}));
    EXPECT_EQ(shifted({1, 2, 3, 4, 5}, -huge), (std::vector<double>{2, 3, 4, 5, 1}));
    EXPECT_EQ(shifted({1, 2, 3}, huge, bkma::nearest), (std::vector<double>{1, 1, 1}));
    EXPECT_EQ(shifted({1, 2, 3}, -huge, bkma::nearest), (std::vector<double>{3, 3, 3}));
    EXPECT_EQ(shifted({1, 2, 3}, huge, bkma::constant(7)), (std::vector<double>{7, 7, 7}));
  }
}

TEST_P(lagrange_shift_test, the_error_is_within_the_theoretical_bound) {
  constexpr index n = 64;
  const double step = 2 * std::numbers::pi / n;
  std::vector<double> wave;
  for (index i = 0; i < n; ++i) wave.push_back(std::sin(step * static_cast<double>(i)));
  // Half-way between the nodes: the product of the distances to them, times step^k / k!.
  double bound = 1;
  for (const int degree : {1, 3, 5, 7}) {
    bound *= degree * degree / 4.0 * step * step / (degree * (degree + 1));
    const std::vector<double> found = shifted(wave, 2.5, bkma::periodic, degree);
    double worst = 0;
    for (std::size_t i = 0; i < n; ++i)
      worst = std::max(worst, std::abs(found[i] - std::sin(step * (static_cast<double>(i) - 2.5))));
    EXPECT_LE(worst, bound) << "degree " << degree;
    EXPECT_GE(worst, 0.9 * bound) << "degree " << degree;
  }
}

TEST_P(lagrange_shift_test, lines_around_the_on_chip_limit_roll) {
  const bkma::array<double> one(queue(), {1}, std::vector{1.0});
  for (const index n : {6143, 6144, 6145, 30000, 1000000}) {
    for (const double most : {HUGE_VAL, 1.0}) {
      std::vector<double> values(static_cast<std::size_t>(8 * n));
      std::iota(values.begin(), values.end(), 0);
      bkma::array<double> x(queue(), {8, n}, values);
      bkma::run(queue(), bkma::lines(x, -1), bkma::shift{one, lagrange, 5, bkma::periodic, most});
      for (auto line = values.begin(); line != values.end(); line += n)
        std::rotate(line, line + n - 1, line + n);
      EXPECT_TRUE(x.to_vector() == values) << n << " points, max_shift " << most;
    }
  }
}

TEST_P(lagrange_shift_test, bad_options_are_refused) {
  bkma::array<double> x(queue(), {4});
  const auto refuses = [&](const char* words, const bkma::shift& step) {
    expect_error(bkma::error_kind::invalid_argument, words,
                 [&] { bkma::run(queue(), bkma::lines(x, 0), step); });
  };
  refuses("1, 3, 5 or 7", {.by = 0.0, .method = lagrange, .degree = 4});
  refuses("max_shift", {.by = 0.0, .max_shift = -1});
  refuses("max_shift", {.by = 0.0, .max_shift = NAN});
}

BKMA_LIBRARY_SUITE(spline_test);

TEST_P(spline_test, a_periodic_shift_matches_the_reference) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    guarded_array<double> shifts(queue(), given.random, given.with_length(1), given.axis, -5, 5);
    check_lines<double>(
        given, bkma::shift{.by = shifts.view(), .max_shift = 5},
        [&](index line, const auto& old) { return textbook::cubic_shift(old, shifts.old(line)); });
  });
}

TEST_P(spline_test, a_shift_can_start_from_the_coefficients) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    const index whole = between(given.random, -4, 4);
    // The cubic B-spline, half a cell from its middle and one and a half.
    const textbook::numbers weights{1.0L / 48, 23.0L / 48, 23.0L / 48, 1.0L / 48};
    check_lines<double>(
        given,
        bkma::shift{.by = static_cast<double>(whole) + 0.5, .max_shift = 5, .prefilter = false},
        [&](index, const auto& old) {
          return textbook::filtered(old, weights, -whole - 2,
                                    bkma::boundary<double>(bkma::periodic));
        });
  });
}

TEST_P(spline_test, a_padded_line_is_interpolated_through_its_points) {
  for_random_cases(queue(), {tiled, spilled}, [&](random_case& given) {
    const auto outside = between(given.random, 0, 1) == 0 ? bkma::boundary<double>(bkma::nearest)
                                                          : bkma::constant(2);
    const index by = between(given.random, -8, 8);
    const auto degree = static_cast<int>(3 + 2 * between(given.random, 0, 1));
    check_lines<double>(
        given, bkma::shift{static_cast<double>(by), spline, degree, outside},
        [&](index, const auto& old) { return textbook::filtered(old, {1}, -by, outside); });
  });
}

TEST_P(spline_test, a_bounded_shift_gives_what_an_unbounded_one_does) {
  // With no bound, each line is staged whole and padded, as SciPy does it.
  for_random_cases(queue(), {streamed}, [&](random_case& given) {
    const auto outside = random_boundary<double>(given.random, true);
    const auto degree = static_cast<int>(3 + 2 * between(given.random, 0, 1));
    const bkma::array<double> by(queue(), {}, std::vector{uniform(given.random, -9, 9)});
    check_lines<double>(
        given, bkma::shift{by, spline, degree, outside, 9}, [&](index, const auto& old) {
          bkma::array<double> line(queue(), {given.length()},
                                   std::vector<double>(old.begin(), old.end()));
          bkma::run(queue(), bkma::lines(line, 0), bkma::shift{by, spline, degree, outside});
          const std::vector<double> shifted = line.to_vector();
          return textbook::numbers(shifted.begin(), shifted.end());
        });
  });
}

TEST_P(spline_test, the_prefilter_matches_the_reference) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    const auto outside =
        std::array{bkma::mirror, bkma::reflect, bkma::periodic}[given.random() % 3];
    check_lines<float>(given, bkma::spline_filter1d{3, outside}, [&](index, const auto& old) {
      return textbook::cubic_coefficients(old, outside);
    });
  });
}

}  // namespace
