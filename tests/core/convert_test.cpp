#include <bkma/core/convert.hpp>

#include <gtest/gtest.h>

#include <limits>

namespace {

template <class Integer, class Real>
void check_ends_of_range() {
  using bkma::detail::convert;
  using limits = std::numeric_limits<Integer>;
  const Real past_highest = std::ldexp(Real{1}, limits::digits);
  for (const Real high : {past_highest, past_highest - Real{0.5}, Real{INFINITY}}) {
    EXPECT_EQ(convert<Integer>(high), limits::max()) << high;
    EXPECT_EQ(convert<Integer>(-high), limits::min()) << high;
  }
  const Real inside = std::floor(std::nextafter(past_highest, Real{0}));
  EXPECT_EQ(convert<Integer>(inside), static_cast<Integer>(inside));
  EXPECT_EQ(convert<Integer>(Real{NAN}), Integer{0});
  EXPECT_EQ(convert<Integer>(Real{2.5}), Integer{2});
  EXPECT_EQ(convert<Integer>(Real{3.5}), Integer{4});
  EXPECT_EQ(convert<Integer>(UINT64_MAX), limits::max());
  EXPECT_EQ(convert<Integer>(INT64_MIN), limits::min());
  EXPECT_EQ(convert<Integer>(std::int8_t{-1}), static_cast<Integer>(limits::is_signed ? -1 : 0));
}

TEST(convert, integers_saturate_at_both_ends_of_their_range) {
  check_ends_of_range<std::int8_t, float>();
  check_ends_of_range<std::uint16_t, double>();
  check_ends_of_range<std::int32_t, float>();
  check_ends_of_range<std::uint32_t, float>();
  check_ends_of_range<std::int64_t, double>();
  check_ends_of_range<std::uint64_t, float>();
}

}  // namespace
