// The built-in operators on lines of std::complex.
#include "built_in.hpp"

#include <complex>

namespace {

using bkma::index;
using wide = std::complex<double>;
using numbers = std::vector<wide>;
using namespace std::complex_literals;

BKMA_LIBRARY_SUITE(complex_test);

/// They are exact in FP32.
numbers random_numbers(generator& random, index count) {
  numbers all;
  for (index k = 0; k < count; ++k)
    all.emplace_back(between(random, -700, 700), between(random, -700, 700));
  for (wide& each : all) each /= 1024;
  return all;
}

/// Point i of a line, in a dense array of the case's shape.
std::size_t place_of(const random_case& given, index line, index i) {
  index columns = 1;
  for (int axis = given.axis + 1; axis < given.shape.rank(); ++axis) columns *= given.shape[axis];
  return static_cast<std::size_t>((line / columns * given.length() + i) * columns + line % columns);
}

/// Expects `mismatch(line, i, old value at, new value at)` to be about 0 at every point.
template <class Real, class Step, class Mismatch>
void check_in(const bkma::queue& on, random_case& given, const Step& step,
              const Mismatch& mismatch) {
  using T = std::complex<Real>;
  const numbers old = random_numbers(given.random, given.lines() * given.length());
  bkma::array<T> input(on, given.shape, std::vector<T>(old.begin(), old.end()));
  bkma::array<T> other(on, given.shape);
  bkma::array<T>& output = given.in_place ? input : other;
  bkma::make_plan(on, bkma::lines(input, output, given.axis), given.options, step).run();
  const std::vector<T> found = output.to_vector();
  for (index line = 0; line < given.lines(); ++line) {
    const auto reader = [&](const auto& all) {
      return [&](index i) {
        return i < 0 || i >= given.length() ? wide() : wide(all[place_of(given, line, i)]);
      };
    };
    for (index i = 0; i < given.length(); ++i) {
      ASSERT_LT(std::abs(mismatch(line, i, reader(old), reader(found))),
                300 * std::numeric_limits<Real>::epsilon())
          << "line " << line << ", point " << i;
    }
  }
}

template <class Step, class Mismatch>
void check(const bkma::queue& on, random_case& given, const Step& step, const Mismatch& mismatch) {
  check_in<double>(on, given, step, mismatch);
  check_in<float>(on, given, step, mismatch);
}

TEST_P(complex_test, filters_match_their_reference) {
  for_random_cases(queue(), {}, [&](random_case& given) {
    const auto with = [&](auto first, auto last, double outside) {
      check(queue(), given, bkma::correlate1d{std::vector{first, last}, bkma::constant(outside)},
            [&](index, index i, auto x, auto y) {
              return first * (i > 0 ? x(i - 1) : outside) + last * x(i) - y(i);
            });
    };
    with(0.5 - 2i, 0.25i, 3);
    with(0.5, -2.0, 3);
    with(0.5, -2.0, 0);
  });
}

TEST_P(complex_test, recurrences_match_their_reference) {
  for_random_cases(queue(), {}, [&](random_case& given) {
    const numbers a = random_numbers(given.random, given.lines() * given.length());
    const bkma::array<wide> factors(queue(), given.shape, a);
    const index back = between(given.random, 0, 1) * 2 - 1;
    check(queue(), given, bkma::linear_recurrence{factors, back > 0},
          [&](index line, index i, auto x, auto y) {
            return a[place_of(given, line, i)] * y(i + back) + x(i) - y(i);
          });
    check(queue(), given, bkma::sosfilt{{numbers{1, 0.5i, 0.25, 2i, 0.5, 0.25i}, {1, 6}}},
          [&](index, index i, auto x, auto y) {
            return x(i) + 0.5i * x(i - 1) + 0.25 * x(i - 2) - 2i * y(i) - 0.5 * y(i - 1) -
                   0.25i * y(i - 2);
          });
  });
}

TEST_P(complex_test, solves_match_their_reference) {
  for_random_cases(queue(), {}, [&](random_case& given) {
    const index n = given.length();
    const bool ring = between(given.random, 0, 1) == 0;
    const auto wrapped = [&](index i) { return ring ? (i + 2 * n) % n : i; };
    numbers diag = random_numbers(given.random, given.lines() * n);
    for (wide& each : diag) each += 4i;
    const bkma::array<wide> own(queue(), given.shape, diag);
    check(queue(), given, bkma::solve_tridiagonal{1.0, own, 0.5 - 1i, ring},
          [&](index line, index i, auto x, auto y) {
            return y(wrapped(i - 1)) + diag[place_of(given, line, i)] * y(i) +
                   (0.5 - 1i) * y(wrapped(i + 1)) - x(i);
          });
    check(queue(), given, bkma::solve_banded{2, 1, numbers{1i, 4, -1, 0.5i}, ring},
          [&](index, index i, auto x, auto y) {
            return 1i * y(wrapped(i + 1)) + 4.0 * y(i) - y(wrapped(i - 1)) +
                   0.5i * y(wrapped(i - 2)) - x(i);
          });
  });
}

TEST_P(complex_test, a_product_of_factors_may_overflow_while_the_state_is_zero) {
  numbers values(40000);
  values.end()[-2] = 1;
  bkma::array<wide> x(queue(), {std::ssize(values)}, values);
  bkma::run(queue(), bkma::lines(x, 0), bkma::linear_recurrence{2i});
  values.back() = 2i;
  EXPECT_EQ(x.to_vector(), values);
}

TEST_P(complex_test, a_singular_line_is_named_and_marked) {
  const auto check_with = [&]<class V>(V two) {
    bkma::array<wide> x(queue(), {3, 1}, numbers(3, 1i));
    const bkma::array<V> diag(queue(), {3, 1}, std::vector<V>{two, 0, two});
    bkma::array<std::int32_t> status(queue(), {3});
    const bkma::solve_tridiagonal solve{0.0, diag, 0.0, false, true, bkma::view_of(status)};
    expect_error(bkma::error_kind::zero_pivot, "line [1, :]",
                 [&] { bkma::run(queue(), bkma::lines(x, 1), solve); });
    EXPECT_EQ(status.to_vector(), (std::vector<std::int32_t>{0, 1, 0}));
    EXPECT_EQ(x.to_vector()[2], 1i / two);
  };
  check_with(2.0);
  check_with(2i);
}

TEST_P(complex_test, a_plan_takes_other_lines_and_states) {
  for (const bkma::coefficients& sos :
       {bkma::coefficients(std::vector<double>{1, 0, 0, 1, -1, 0}, {1, 6}),
        bkma::coefficients(numbers{1, 0, 0, 1, -1, 0}, {1, 6})}) {
    const auto pair = [&](wide first, wide second) {
      return bkma::array<wide>(queue(), {1, 2}, numbers{first, second});
    };
    bkma::array<wide> planned(queue(), {2});
    bkma::array<wide> x(queue(), {2}, numbers{1, 2i});
    const bkma::array<wide> unused = pair(9, 9);
    const bkma::array<wide> entering = pair(1i, 0);
    bkma::array<wide> untouched = pair(7, 7);
    bkma::array<wide> leaving = pair(7, 7);
    bkma::make_plan(queue(), bkma::lines(planned, 0),
                    bkma::sosfilt{sos, unused, bkma::view_of(untouched)})
        .run(bkma::lines(x, 0), entering, leaving);
    EXPECT_EQ(x.to_vector(), (numbers{1.0 + 1i, 1.0 + 3i}));
    EXPECT_EQ(leaving.to_vector(), (numbers{1.0 + 3i, 0}));
    EXPECT_EQ(untouched.to_vector(), numbers(2, 7));
  }
}

TEST_P(complex_test, mistakes_are_refused) {
  bkma::array<double> real(queue(), {5}, std::vector<double>(5, 1));
  const auto refused = [&](const auto& lines, const auto& step, const char* words) {
    expect_error(bkma::error_kind::invalid_argument, words,
                 [&] { bkma::run(queue(), lines, step); });
  };
  refused(bkma::lines(real, 0), bkma::correlate1d{{1i}}, "real ones are needed");
  refused(bkma::lines(real, 0), bkma::solve_banded{0, 0, {1i}}, "real ones are needed");
  const bkma::view pairs(reinterpret_cast<wide*>(real.data()), {2});
  refused(bkma::lines(pairs, 0), bkma::shift{1i}, "real ones are needed");
  refused(bkma::lines(pairs, 0), bkma::shift{{std::vector<double>(2), {2, 1}}},
          "does not broadcast");
  const bkma::view misaligned(reinterpret_cast<wide*>(real.data() + 1), {2});
  refused(bkma::lines(misaligned, 0), bkma::linear_recurrence{1i}, "aligned to 16 bytes");
  EXPECT_EQ(real.to_vector(), std::vector<double>(5, 1));
}

}  // namespace
