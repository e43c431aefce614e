// The compiled library's operator, called from a file that a host compiler built.
#include "../support/references.hpp"

#include <numbers>
#include <numeric>

namespace {

using bkma::index;
using enum bkma::schedule;

class lagrange_shift_test : public on_device {
 protected:
  bkma::queue open() const override {
    return bkma::library_queue(GetParam() == "cpu" ? "cpu" : BKMA_TEST_LIBRARY_DEVICE);
  }

  std::vector<double> shifted(std::vector<double> line, double by,
                              bkma::boundary<double> outside = bkma::periodic,
                              int degree = 5) const {
    bkma::array<double> x(queue(), {std::ssize(line)}, line);
    const bkma::array<double> shift(queue(), {}, std::vector{by});
    bkma::run(queue(), bkma::lines(x, 0),
              bkma::lagrange_shift(bkma::per_line(shift), outside, {.degree = degree}));
    x.copy_to(line);
    return line;
  }

  template <class T>
  void check_every_degree() const {
    for (const int degree : {1, 3, 5, 7}) {
      for_random_cases(queue(), {tiled, streamed, spilled}, [&](random_case& given) {
        const bool per_point = between(given.random, 0, 1) == 0;
        check_lagrange<T>(
            queue(), given, degree, per_point, [&](auto shifts, auto outside, double most) {
              return per_point
                         ? bkma::lagrange_shift(bkma::per_point(shifts), outside, {degree, most})
                         : bkma::lagrange_shift(bkma::per_line(shifts), outside, {degree, most});
            });
      });
    }
  }
};

INSTANTIATE_TEST_SUITE_P(on, lagrange_shift_test, testing::Values("cpu", "library_device"),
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
    for (const bkma::lagrange_options& options :
         {bkma::lagrange_options{}, bkma::lagrange_options{.max_shift = 1}}) {
      std::vector<double> values(static_cast<std::size_t>(8 * n));
      std::iota(values.begin(), values.end(), 0);
      bkma::array<double> x(queue(), {8, n}, values);
      bkma::run(queue(), bkma::lines(x, -1),
                bkma::lagrange_shift(bkma::per_line(one), bkma::periodic, options));
      for (auto line = values.begin(); line != values.end(); line += n)
        std::rotate(line, line + n - 1, line + n);
      EXPECT_TRUE(x.to_vector() == values) << n << " points, max_shift " << options.max_shift;
    }
  }
}

TEST_P(lagrange_shift_test, bad_options_are_refused) {
  const bkma::array<double> one(queue(), {1});
  const auto refuses = [&](const char* words, const bkma::lagrange_options& options) {
    expect_error(bkma::error_kind::invalid_argument, words,
                 [&] { bkma::lagrange_shift(bkma::per_line(one), bkma::periodic, options); });
  };
  refuses("1, 3, 5 or 7", {.degree = 4});
  refuses("max_shift", {.max_shift = -1});
  refuses("max_shift", {.max_shift = NAN});
}

}  // namespace
