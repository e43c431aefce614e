#include "../support/devices.hpp"

#include <array>
#include <numbers>

BKMA_DEVICE_SUITE(vegas_test);

namespace vegas_integrands {

using bkma::index;
using bkma::vegas_result;

/// A peak in five dimensions, whose place and height depend on the item's number.
struct peak {
  BKMA_FN static double centre(index number) { return 0.3 + 0.1 * static_cast<double>(number % 5); }
  BKMA_FN double width() const { return sharp ? 0.04 : 0.3; }

  BKMA_FN double operator()(const double* x, index item) const {
    const index number = first + item;
    if (number == spoilt && x[0] > 0.9) return poison;
    double squares = 0;
    for (int d = 0; d < 5; ++d) squares += (x[d] - centre(number)) * (x[d] - centre(number));
    return height * static_cast<double>(number + 1) * std::exp(squares / (-2 * width() * width()));
  }

  double integral(index number) const {
    const double scale = width() * std::numbers::sqrt2;
    const double side = std::erf(centre(number) / scale) + std::erf((1 - centre(number)) / scale);
    return height * static_cast<double>(number + 1) *
           std::pow(side * scale / (2 * std::numbers::inv_sqrtpi), 5);
  }

  bool sharp = false;
  double height = 1;
  index first = 0;
  index spoilt = -1;
  double poison = 0;
};

/// Item 0 is zero, item 1 a constant, and item 2 has a pole at each end: its integral is -4.
struct odd_ones {
  BKMA_FN double operator()(const double* x, index item) const {
    return item < 2 ? 3.0 * static_cast<double>(item) : 2 * std::log(x[0] * (1 - x[0]));
  }
  BKMA_FN std::uint64_t key(index /*item*/) const { return own_key; }

  std::uint64_t own_key = 0;
};

std::vector<vegas_result> integrate(const bkma::queue& on, const peak& integrand, index count,
                                    const bkma::vegas_options& options) {
  bkma::array<vegas_result> results(on, {count});
  bkma::vegas<5>(on, integrand, results, options);
  return results.to_vector();
}

std::vector<vegas_result> integrate(const bkma::queue& on, const odd_ones& integrand) {
  bkma::array<vegas_result> results(on, {3});
  bkma::vegas<1>(on, integrand, results, {.points = 2000, .warm_up = 2, .iterations = 2});
  return results.to_vector();
}

/// To the bit, but for the emulated GPU whose sub-groups, and so sums, change at every launch.
void expect_same(const std::string& device, const vegas_result& one, const vegas_result& other) {
  const double slack = device == "emulated_roomy" ? 1e-6 * one.error : 0;
  EXPECT_NEAR(one.value, other.value, slack);
  EXPECT_NEAR(one.error, other.error, slack);
}

TEST(philox_test, gives_its_authors_known_answers) {
  const auto words = [](bkma::detail::philox_block counter, std::uint64_t key) {
    return std::to_array(bkma::detail::philox(counter, key).words);
  };
  using four = std::array<std::uint32_t, 4>;
  EXPECT_EQ(words({}, 0), (four{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(words({{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}}, 0x299f31d0a4093822),
            (four{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST_P(vegas_test, pulls_have_unit_width) {
  const index count = slow() ? 24 : 400;
  const auto found =
      integrate(queue(), peak{}, count, {.points = 1500, .warm_up = 2, .iterations = 3});
  const auto n = static_cast<double>(count);
  double mean = 0;
  double variance = 0;
  double chi2 = 0;
  for (index item = 0; item < count; ++item) {
    const vegas_result& each = found[static_cast<std::size_t>(item)];
    const double pull = (each.value - peak{}.integral(item)) / each.error;
    mean += pull / n;
    variance += pull * pull / n;
    chi2 += each.chi2_per_dof / n;
    EXPECT_EQ(each.nonzero_points, 5 * 1500);
  }
  EXPECT_NEAR(mean, 0, 3.5 / std::sqrt(n));
  EXPECT_NEAR(std::sqrt(variance), 1, 3.5 / std::sqrt(2 * n));
  EXPECT_NEAR(chi2, 1, 3.5 / std::sqrt(n));
}

TEST_P(vegas_test, the_grid_finds_a_sharp_peak_of_any_height) {
  for (const double height : {1e-250, 1e250}) {
    const peak sharp{.sharp = true, .height = height};
    const vegas_result found = integrate(queue(), sharp, 1, {.points = 5000, .warm_up = 8})[0];
    EXPECT_NEAR(found.value, sharp.integral(0), 4 * found.error);
    // Uniform points would give 0.3.
    EXPECT_LT(found.error, 0.005 * sharp.integral(0));
  }
}

TEST_P(vegas_test, one_integral_spans_many_teams_and_rounds) {
  if (slow()) GTEST_SKIP() << "too many points for an emulated GPU";
  const auto found =
      integrate(queue(), peak{}, 1, {.points = 1100000, .warm_up = 1, .iterations = 1});
  EXPECT_EQ(found[0].nonzero_points, 2200000);
  EXPECT_NEAR(found[0].value, peak{}.integral(0), 4 * found[0].error);
  EXPECT_LT(found[0].error, 1e-3 * found[0].value);
}

TEST_P(vegas_test, results_do_not_depend_on_the_batch) {
  // More slices than are in flight at once.
  const index count = slow() ? 9 : queue().limits().units * 32 + 5;
  bkma::vegas_options options{.points = 1100, .warm_up = 1, .iterations = 2, .seed = 7};
  const auto together = integrate(queue(), peak{}, count, options);
  for (const index item : {index{0}, count - 1}) {
    options.first_key = static_cast<std::uint64_t>(item);
    const vegas_result alone = integrate(queue(), {.first = item}, 1, options)[0];
    expect_same(GetParam(), alone, together[static_cast<std::size_t>(item)]);
  }
  options.seed = 8;
  EXPECT_NE(integrate(queue(), {.first = count - 1}, 1, options)[0].value, together.back().value);
}

TEST_P(vegas_test, zeros_constants_poles_and_own_keys) {
  const auto found = integrate(queue(), odd_ones{});
  EXPECT_TRUE(found[0].finite);
  EXPECT_EQ(std::tuple(found[0].value, found[0].error, found[0].nonzero_points),
            std::tuple(0., 0., 0));
  EXPECT_NEAR(found[1].value, 3, 4 * found[1].error + 1e-14);
  EXPECT_NEAR(found[2].value, -4, 4 * found[2].error);
  EXPECT_LT(found[2].error, 0.02);
  EXPECT_NE(integrate(queue(), odd_ones{1})[2].value, found[2].value);
}

TEST_P(vegas_test, a_value_that_is_not_finite_flags_its_item_only) {
  const bkma::vegas_options options{.points = 1100, .warm_up = 1, .iterations = 1};
  const auto clean = integrate(queue(), peak{}, 3, options);
  for (const double poison : {std::nan(""), -HUGE_VAL}) {
    const auto found = integrate(queue(), {.spoilt = 1, .poison = poison}, 3, options);
    EXPECT_TRUE(!found[1].finite && std::isnan(found[1].value) && std::isnan(found[1].error));
    for (const std::size_t item : {0U, 2U}) {
      EXPECT_TRUE(found[item].finite);
      expect_same(GetParam(), found[item], clean[item]);
    }
  }
}

TEST_P(vegas_test, bad_options_are_refused) {
  const auto refuses = [&](const char* words, const bkma::vegas_options& options) {
    expect_error(bkma::error_kind::invalid_argument, words,
                 [&] { integrate(queue(), peak{}, 1, options); });
  };
  refuses("points", {.points = 1});
  refuses("warm_up", {.warm_up = -1});
  refuses("iterations", {.iterations = 0});
  refuses("adaptation", {.adaptation = std::nan("")});
  EXPECT_TRUE(integrate(queue(), peak{}, 0, {}).empty());
}

}  // namespace vegas_integrands
