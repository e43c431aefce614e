// Inputs that plain arithmetic gets wrong. The Python tests have more; these also force schedules.
#include "built_in.hpp"

#include <numbers>

BKMA_LIBRARY_SUITE(precision_test);

namespace {

using bkma::index;
using enum bkma::schedule;

/// A Butterworth low-pass with all its gain in the first section. `corner` is in radians a point.
std::vector<double> butterworth(index sections, double corner) {
  const double t = std::tan(corner / 2);
  std::vector<double> sos;
  double gain = 1;
  for (index k = 0; k < sections; ++k) {
    const double damping = 2 * std::cos(std::numbers::pi * static_cast<double>(2 * k + 1) /
                                        static_cast<double>(4 * sections));
    const double a0 = 1 + damping * t + t * t;
    gain *= t * t / a0;
    for (const double term :
         {1.0, 2.0, 1.0, 1.0, 2 * (t * t - 1) / a0, (1 - damping * t + t * t) / a0})
      sos.push_back(term);
  }
  for (std::size_t k = 0; k < 3; ++k) sos[k] *= gain;
  return sos;
}

TEST_P(precision_test, sharp_and_steep_filters_of_floats_match_the_reference) {
  // These need FP64 delays, a gain that FP32 cannot hold, and FP64 between the sections.
  for (const auto& [sections, corner] :
       {std::pair<index, double>{2, 1e-3}, {10, 5e-3}, {40, 0.3}}) {
    const std::vector<double> sos = butterworth(sections, corner);
    const bkma::array<double> held(queue(), {sections, 6}, sos);
    const textbook::numbers expected = textbook::sections_applied(textbook::numbers(6000, 1), sos);
    for (const bkma::coefficients& given :
         {bkma::coefficients(sos, {sections, 6}), bkma::coefficients(held)}) {
      bkma::array<float> x(queue(), {6000}, std::vector<float>(6000, 1));
      bkma::array<double> states(queue(), {sections, 2});
      bkma::run(queue(), bkma::lines(bkma::view(x.data(), {2500}), 0),
                bkma::sosfilt{.sos = given, .zf = bkma::view_of(states)});
      bkma::run(queue(), bkma::lines(bkma::view(x.data() + 2500, {3500}), 0),
                bkma::sosfilt{given, states});
      const std::vector<float> found = x.to_vector();
      for (std::size_t i = 0; i < found.size(); ++i)
        ASSERT_NEAR(found[i], static_cast<double>(expected[i]), 1e-4)
            << sections << " sections, point " << i;
    }
  }
}

TEST_P(precision_test, like_terms_do_not_drift_under_any_plan) {
  for (const bkma::plan_options& options :
       {bkma::plan_options{}, {.schedule = streamed, .lanes = 1, .segments = 1}}) {
    bkma::array<float> x(queue(), {20000}, std::vector(20000, 0.1F));
    bkma::make_plan(queue(), bkma::lines(x, 0), options, bkma::cumsum{}).run();
    EXPECT_FLOAT_EQ(x.to_vector().back(), 2000);
  }
}

TEST_P(precision_test, factors_may_multiply_past_the_range_while_the_state_does_not) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    // The state swings between 2^1000 and 2^-1000.
    std::vector<double> factors;
    std::vector<double> expected;
    for (index i = 0; i < given.length(); ++i) {
      factors.push_back((i + 2) % 8 < 4 ? 0x1p500 : 0x1p-500);
      expected.push_back(i == 0 ? 0x1p500 : expected.back() * factors.back());
    }
    std::vector<double> values(factors.size());
    values[0] = expected[0];
    bkma::array<double> x(queue(), {given.length()}, values);
    bkma::make_plan(queue(), bkma::lines(x, 0), given.options, bkma::linear_recurrence{factors})
        .run();
    EXPECT_TRUE(x.to_vector() == expected);

    x.copy_from(std::vector<double>(factors.size()));
    bkma::make_plan(queue(), bkma::lines(x, 0), given.options, bkma::linear_recurrence{1e200})
        .run();
    EXPECT_TRUE(x.to_vector() == std::vector<double>(factors.size()));
  });
}

TEST_P(precision_test, a_float_state_survives_any_decay_that_leaves_it_in_range) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    // The state halves from near the top of the range to near its bottom, and then doubles back.
    const index fall = between(given.random, 100, 250);
    std::vector<double> factors;
    std::vector<float> expected;
    for (index i = 0; i < given.length(); ++i) {
      factors.push_back(i / fall % 2 == 0 ? -0.5 : 2);
      expected.push_back(i == 0 ? 0x1.8p125F
                                : expected.back() * static_cast<float>(factors.back()));
    }
    std::vector<float> values(factors.size());
    values[0] = expected[0];
    bkma::array<float> x(queue(), {given.length()}, values);
    const bkma::array<float> held(queue(), {given.length()},
                                  std::vector<float>(factors.begin(), factors.end()));
    bkma::make_plan(queue(), bkma::lines(x, 0), given.options, bkma::linear_recurrence{held}).run();
    EXPECT_TRUE(x.to_vector() == expected);
  });
}

TEST_P(precision_test, a_recurrence_of_small_whole_numbers_is_exact_in_16_bits) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    // The factors start at any place in a word, and so may or may not lie as the lines do.
    const index lead = between(given.random, 0, 1) * between(given.random, 0, 7);
    const bkma::dims shape{given.lines(), given.length()};
    const bool reverse = between(given.random, 0, 1) == 0;
    const auto draw = [&](index count, index most) {
      std::vector<bkma::bfloat16> drawn;
      for (index k = 0; k < count; ++k)
        drawn.emplace_back(static_cast<float>(between(given.random, -most, most)));
      return drawn;
    };
    const std::vector<bkma::bfloat16> factors = draw(lead + shape[0] * shape[1], 1);
    const std::vector<bkma::bfloat16> old = draw(shape[0] * shape[1], 3);
    const bkma::array<bkma::bfloat16> held(queue(), {std::ssize(factors)}, factors);
    bkma::array<bkma::bfloat16> x(queue(), shape, old);
    bkma::make_plan(queue(), bkma::lines(x, 1), given.options,
                    bkma::linear_recurrence{bkma::view(held.data() + lead, shape), reverse})
        .run();
    const std::vector<bkma::bfloat16> found = x.to_vector();
    float state = 0;
    for (std::size_t taken = 0; taken < old.size(); ++taken) {
      const std::size_t k = reverse ? old.size() - 1 - taken : taken;
      if (static_cast<index>(taken) % shape[1] == 0) state = 0;
      state = static_cast<float>(factors[k + static_cast<std::size_t>(lead)]) * state +
              static_cast<float>(old[k]);
      ASSERT_EQ(static_cast<float>(found[k]), state) << "element " << k;
    }
  });
}

TEST_P(precision_test, any_matrix_is_solved_with_a_small_residual) {
  for_random_cases(queue(), {}, [&](random_case& given) {
    const bool shared = between(given.random, 0, 1) == 0;
    const bool periodic = between(given.random, 0, 1) == 0;
    const index n = given.length();
    const index lines = between(given.random, 1, 9);
    const auto draw = [&](index count, double tiny) {
      std::vector<double> values;
      for (index k = 0; k < count * n; ++k)
        values.push_back(uniform(given.random, -1, 1) *
                         (k % n > 1 && between(given.random, 0, 9) == 0 ? tiny : 1));
      return values;
    };
    const bkma::dims bands{shared ? 1 : lines, n};
    const std::vector<double> lower = draw(bands[0], 1);
    const std::vector<double> diag = draw(bands[0], 1e-13);
    const std::vector<double> upper = draw(bands[0], 1);
    const std::vector<double> right = draw(lines, 1);
    bkma::array<double> x(queue(), {lines, n}, right);
    bkma::run(queue(), bkma::lines(x, 1),
              bkma::solve_tridiagonal{{lower, bands}, {diag, bands}, {upper, bands}, periodic});
    const std::vector<double> found = x.to_vector();
    const auto outside = periodic ? bkma::boundary<double>(bkma::periodic) : bkma::constant(0);
    for (index line = 0; line < lines; ++line) {
      const textbook::numbers own(found.begin() + line * n, found.begin() + (line + 1) * n);
      long double largest = 1;
      for (const long double value : own) largest = std::max(largest, std::abs(value));
      for (index i = 0; i < n; ++i) {
        const auto row = static_cast<std::size_t>(shared ? i : line * n + i);
        const long double left = lower[row] * textbook::at(own, i - 1, outside) +
                                 diag[row] * textbook::at(own, i, outside) +
                                 upper[row] * textbook::at(own, i + 1, outside);
        ASSERT_LE(std::abs(left - right[static_cast<std::size_t>(line * n + i)]), 1e-12 * largest)
            << "line " << line << ", row " << i;
      }
    }
  });
}

TEST_P(precision_test, a_layers_padding_is_not_rounded_to_16_bits) {
  // Depthwise, dense, and with taps far apart.
  for (const auto& [groups, dilation] : {std::pair<index, index>{2, 1}, {1, 1}, {1, 100000}}) {
    bkma::array<bkma::float16> x(queue(), {2, 1}, std::vector(2, bkma::float16(1)));
    const std::vector<double> weight = groups == 2
                                           ? std::vector<double>{1e-5, 1, 1e-5, 1}
                                           : std::vector<double>{1e-5, 1, 0, 0, 0, 0, 1e-5, 1};
    bkma::run(queue(), bkma::lines(x, 1),
              bkma::conv1d{.weight = {weight, {2, 2 / groups, 2}},
                           .pad_before = dilation,
                           .dilation = dilation,
                           .groups = groups,
                           .outside = bkma::constant(1e6)});
    for (const bkma::float16 value : x.to_vector()) EXPECT_EQ(static_cast<float>(value), 11);
  }
}

TEST_P(precision_test, scratch_follows_the_data_and_not_the_arguments) {
  bkma::array<float> x(queue(), {1, 8});
  const auto bytes_of = [&](const auto& lines, const auto& step) {
    return bkma::preview(queue(), lines, {}, step).scratch_bytes;
  };
  const bkma::coefficients taps({1, 2, 3}, {1, 1, 3});
  constexpr index far = 100'000'000;
  EXPECT_LT(bytes_of(bkma::lines(x, 1),
                     bkma::conv1d{.weight = taps, .pad_before = 2 * far, .dilation = far}),
            10000);
  EXPECT_LT(
      bytes_of(bkma::lines(x, bkma::view(x.data(), {1, 3}), 1),
               bkma::conv1d{.weight = taps, .stride = far, .pad_before = far, .pad_after = far}),
      10000);
  for (const auto method : {bkma::interpolation::spline, bkma::interpolation::lagrange}) {
    for (const auto outside : {bkma::periodic, bkma::nearest, bkma::mirror})
      EXPECT_LT(bytes_of(bkma::lines(x, 1), bkma::shift{1e9, method, 3, outside, 1e9}), 10000);
  }
}

TEST_P(precision_test, whole_shifts_turn_round_or_are_filled) {
  for_random_cases(queue(), {}, [&](random_case& given) {
    const auto outside =
        std::array{bkma::mirror, bkma::reflect, bkma::periodic}[given.random() % 3];
    const index by = between(given.random, -8, 8) * (between(given.random, 0, 1) == 0 ? 1 : 21);
    bkma::shift step{static_cast<double>(by),
                     static_cast<bkma::interpolation>(between(given.random, 0, 1)), 5, outside};
    if (between(given.random, 0, 1) == 0) step.fill = 7;
    check_lines<float>(given, step, [&](index, const auto& old) {
      return textbook::filtered(old, {1}, -by,
                                step.fill ? bkma::constant(7) : bkma::boundary<double>(outside));
    });
  });
}

}  // namespace
