#include <bkma/logistic.hpp>

#include <gtest/gtest.h>

namespace {

template <class Half>
void check_rounding(unsigned infinity) {
  const auto value = [](unsigned bits) {
    return static_cast<float>(bkma::detail::same_bits<Half>(static_cast<std::uint16_t>(bits)));
  };
  for (unsigned bits = 0; bits + 1 < infinity; ++bits) {
    const float middle = value(bits) + (value(bits + 1) - value(bits)) / 2;
    ASSERT_EQ(Half(-value(bits)).bits, bits | 0x8000U);
    ASSERT_EQ(Half(std::nextafter(middle, 0.F)).bits, bits);
    ASSERT_EQ(Half(middle).bits, bits + bits % 2);
    ASSERT_EQ(Half(std::nextafter(middle, INFINITY)).bits, bits + 1);
  }
  EXPECT_EQ(static_cast<float>(Half(1.5F)), 1.5F);
  EXPECT_EQ(Half(3.4e38F).bits, infinity);
  EXPECT_EQ(value(infinity), INFINITY);
  EXPECT_TRUE(std::isnan(static_cast<float>(Half(NAN))));
}

TEST(half_test, every_float16_rounds_to_the_nearest_even) { check_rounding<bkma::float16>(0x7c00); }
TEST(half_test, every_bfloat16_rounds_to_the_nearest_even) {
  check_rounding<bkma::bfloat16>(0x7f80);
}

TEST(logistic_test, keeps_its_error_bound_in_fp64) {
  for (int step = -70700; step <= 70700; ++step) {
    const double x = step / 100.1;
    const long double exact = 1 / (1 + std::exp(-static_cast<long double>(x)));
    ASSERT_LE(std::fabs(bkma::logistic(x) / exact - 1), 0x1p-50) << x;
  }
  EXPECT_EQ(bkma::logistic(-HUGE_VAL), 0);
  EXPECT_EQ(bkma::logistic(1e300), 1);
  EXPECT_TRUE(std::isnan(bkma::logistic(double{NAN})));
}

TEST(logistic_test, keeps_its_error_bound) {
  for (int k = -8700; k < 20000; ++k) {
    const float x = static_cast<float>(k) / 100;
    const double exact = bkma::logistic(static_cast<double>(x));
    ASSERT_NEAR(bkma::logistic(x), exact, exact * (4 + std::fabs(x)) * 0x1p-23) << x;
  }
  EXPECT_EQ(bkma::logistic(-1e30F), 0);
  EXPECT_EQ(bkma::logistic(INFINITY), 1);
  EXPECT_TRUE(std::isnan(bkma::logistic(NAN)));
}

}  // namespace
