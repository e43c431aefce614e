#include "../support/random_case.hpp"

namespace {

/// What std::mdspan and Kokkos::View have in common, but for the name of the pointer.
struct column_major {
  static constexpr std::size_t rank() { return 2; }
  static std::size_t extent(std::size_t axis) { return axis == 0 ? 2 : 3; }
  static std::size_t stride(std::size_t axis) { return axis == 0 ? 1 : 2; }
  float* values;
};

struct like_mdspan : column_major {
  float* data_handle() const { return values; }
};

struct like_kokkos : column_major {
  float* data() const { return values; }
};

TEST(view_test, takes_strided_arrays_of_other_libraries) {
  std::vector<float> values(6);
  for (const bkma::view<float>& seen :
       {bkma::view_of(like_mdspan{{values.data()}}), bkma::view_of(like_kokkos{{values.data()}})}) {
    EXPECT_EQ(seen.data(), values.data());
    EXPECT_EQ(seen.shape(), (bkma::dims{2, 3}));
    EXPECT_EQ(seen.strides(), (bkma::dims{1, 2}));
  }
  EXPECT_EQ(bkma::view_of(values).shape(), bkma::dims{6});
}

TEST(view_test, has_at_most_eight_axes) {
  expect_error(bkma::error_kind::invalid_argument, "at most 8 axes",
               [] { bkma::dims{1, 1, 1, 1, 1, 1, 1, 1, 1}; });
}

TEST(view_test, folded_lines_lie_where_their_coordinates_say) {
  using bkma::detail::column_rule;
  for_random_cases(bkma::queue("cpu"), {}, [](random_case& given) {
    const random_layout layout(given.random, given.shape);
    for (const column_rule rule : {column_rule::interleaved, column_rule::nearest}) {
      const bkma::detail::folding folded(given.shape, given.axis, layout.strides, layout.strides,
                                         rule);
      const auto sizes = folded.sizes();
      const auto strides = folded.fold(layout.strides);
      const auto numbering = folded.numbering();
      ASSERT_EQ(sizes.lines(), given.lines());
      for (bkma::index line = 0; line < sizes.lines(); ++line) {
        const bkma::index number = bkma::line_info(numbering, sizes.length, line).number();
        ASSERT_EQ(layout.first + strides.slab(line / sizes.columns) +
                      line % sizes.columns * strides.column,
                  layout.position(given.axis, number, 0));
      }
    }
  });
}

TEST(arithmetic_test, divisors_agree_with_division) {
  generator random(2);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int round = 0; round < 100000; ++round) {
    const bkma::index by = between(random, 1, bkma::index{1} << between(random, 0, 40));
    const bkma::index number = round % 2 == 0
                                   ? between(random, 0, bkma::index{1} << between(random, 0, 60))
                                   : UINT32_MAX - round;
    bkma::index quotient = number;
    ASSERT_EQ(bkma::detail::divisor(by).take_digit(quotient), number % by);
    ASSERT_EQ(quotient, number / by);
    const auto small = static_cast<int>(number % (1 << 20));
    ASSERT_EQ(bkma::detail::small_divisor(by % 2048 + 1).quotient(small), small / (by % 2048 + 1));
  }
}

}  // namespace
