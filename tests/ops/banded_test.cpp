// Banded solves, whose right-hand sides are made from known solutions.
#include "built_in.hpp"

namespace {

using bkma::index;
using enum bkma::schedule;

BKMA_LIBRARY_SUITE(banded_test);

enum class matrices : std::uint8_t { on_host, shared, per_line };

/// The diagonal dominates, or else the matrix is such a one with its rows exchanged in pairs.
template <class T>
void check_banded(const bkma::queue& on, random_case& given, matrices kind) {
  const index n = given.length();
  const bool exchanged = between(given.random, 0, 3) == 0;
  const int widths[] = {0, 1, 1, 2, 2, 2, 3, 6};
  const int lower = widths[between(given.random, exchanged ? 1 : 0, 7)];
  const int upper = widths[between(given.random, exchanged ? 1 : 0, 7)];
  const bool periodic = between(given.random, 0, 1) == 0;
  const bool transposed = between(given.random, 0, 1) == 0;
  const index diagonals = lower + upper + 1;
  const index count = kind == matrices::per_line ? given.lines() : 1;

  // Lines are contiguous here, in row-major order.
  std::vector<double> ab;
  for (index k = 0; k < diagonals * count * n; ++k) {
    const index j = k % n;
    const index largest = exchanged && (j ^ 1) < n ? (j ^ 1) - j : 0;
    const double boost =
        k / (count * n) - upper == largest ? 2.0 * static_cast<double>(diagonals) : 0;
    ab.push_back(static_cast<T>(uniform(given.random, -1, 1) + boost));
  }
  bkma::dims shape{diagonals};
  bkma::dims strides{count * n};
  for (int axis = 0; axis < given.shape.rank(); ++axis) {
    shape.push_back(count > 1 || axis == given.axis ? given.shape[axis] : 1);
    strides.push_back(1);
  }
  for (index axis = given.shape.rank(), stride = n; axis > 0; --axis) {
    if (axis - 1 == given.axis) continue;
    strides[static_cast<int>(axis)] = stride;
    stride *= shape[static_cast<int>(axis)];
  }
  const bkma::array<T> stored(on, {std::ssize(ab)}, std::vector<T>(ab.begin(), ab.end()));
  const bkma::solve_banded solve{
      lower,
      upper,
      kind == matrices::on_host ? bkma::coefficients(ab, {diagonals, n})
                                : bkma::coefficients(bkma::view(stored.data(), shape, strides)),
      periodic,
      true,
      transposed};

  guarded_lines<T> data(on, given);
  bkma::make_plan(on, data.lines(), given.options, solve).run();
  bkma::array<T> dense(on, given.shape);
  copy_by_library<T>(on, data.lines().output(), bkma::view_of(dense));
  const std::vector<T> found = dense.to_vector();
  index columns = 1;
  for (int axis = given.axis + 1; axis < given.shape.rank(); ++axis) columns *= given.shape[axis];
  for (index line = 0; line < given.lines(); ++line) {
    const auto x = [&](index i) {
      return found[static_cast<std::size_t>((line / columns * n + i) * columns + line % columns)];
    };
    std::vector<double> product(static_cast<std::size_t>(n));
    for (index k = 0; k < diagonals * n; ++k) {
      const index j = k % n;
      const index row = j + k / n - upper;
      if (!periodic && (row < 0 || row >= n)) continue;
      const index i = (row % n + n) % n;
      const double entry = ab[static_cast<std::size_t>((k / n * count + line % count) * n + j)];
      product[static_cast<std::size_t>(transposed ? j : i)] += entry * x(transposed ? i : j);
    }
    for (index i = 0; const double value : product) {
      ASSERT_NEAR(value, data.old(line, i), 100 * std::numeric_limits<T>::epsilon())
          << "line " << line << ", row " << i << ", bands " << lower << " and " << upper;
      data.expect(line, i, x(i));
      ++i;
    }
  }
  data.check();
}

TEST_P(banded_test, a_matrix_on_the_host_matches_its_reference) {
  for_random_cases(queue(), {}, [&](random_case& given) {
    check_banded<double>(queue(), given, matrices::on_host);
    check_banded<float>(queue(), given, matrices::on_host);
  });
}

TEST_P(banded_test, a_matrix_on_the_device_matches_its_reference) {
  for_random_cases(queue(), {}, [&](random_case& given) {
    check_banded<double>(queue(), given, matrices::shared);
  });
}

TEST_P(banded_test, a_matrix_for_each_line_matches_its_reference) {
  for_random_cases(queue(), {}, [&](random_case& given) {
    check_banded<double>(queue(), given, matrices::per_line);
    check_banded<float>(queue(), given, matrices::per_line);
  });
}

TEST_P(banded_test, a_long_line_takes_one_pass_if_the_sweeps_fade) {
  const bkma::view<double> line(nullptr, {index{1} << 18});
  const bkma::solve_banded solve{2, 2, {0.1, -0.3, 2, 0.4, 0.1}};
  EXPECT_EQ(bkma::preview(queue(), bkma::lines(line, 0), {}, solve).passes, 1);
}

TEST_P(banded_test, a_plan_runs_on_other_matrices) {
  for (const index count : {1, 2}) {
    const auto size = static_cast<std::size_t>(3 * count);
    const bkma::array<double> planned(queue(), {1, count, 3}, std::vector<double>(size, 2));
    const bkma::array<double> other(queue(), {1, count, 3}, std::vector<double>(size, 4));
    bkma::array<double> x(queue(), {2, 3}, std::vector<double>(6, 1));
    bkma::array<double> y(queue(), {2, 3}, std::vector<double>(6, 1));
    bkma::make_plan(queue(), bkma::lines(x, 1), bkma::solve_banded{0, 0, planned})
        .run(bkma::lines(y, 1), other);
    EXPECT_EQ(y.to_vector(), std::vector<double>(6, 0.25));
    EXPECT_EQ(x.to_vector(), std::vector<double>(6, 1));
  }
}

}  // namespace
