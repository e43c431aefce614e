// Tridiagonal solves with a matrix for each line, on lines that fit an item and on ones that do
// not.
#include "built_in.hpp"

namespace {

using bkma::index;

BKMA_LIBRARY_SUITE(line_solve_test);

/// Lines along axis 1, whose matrices start diagonally dominant.
class line_systems {
 public:
  line_systems(const bkma::dims& shape, bool periodic)
      : shape_(shape),
        periodic_(periodic),
        lower_(drawn(-1, 1)),
        diag_(drawn(2.001, 2.1)),
        upper_(drawn(-1, 1)),
        right_(drawn(-1, 1)) {
    for (index line = 0; !periodic && line < lines(); ++line)
      lower_[at(line, 0)] = upper_[at(line, length() - 1)] = std::nan("");
  }

  index lines() const { return shape_[0] * shape_[2]; }
  index length() const { return shape_[1]; }

  void set_row(index line, index i, double lower, double diag, double upper) {
    lower_[at(line, i)] = lower;
    diag_[at(line, i)] = diag;
    upper_[at(line, i)] = upper;
  }

  /// Returns each line's status.
  std::vector<std::int32_t> solve(const bkma::queue& on, const bkma::plan_options& options = {}) {
    const bkma::array<double> lower(on, shape_, lower_);
    const bkma::array<double> diag(on, shape_, diag_);
    const bkma::array<double> upper(on, shape_, upper_);
    bkma::array<double> x(on, shape_, right_);
    bkma::array<std::int32_t> status(
        on, {shape_[0], shape_[2]},
        std::vector<std::int32_t>(static_cast<std::size_t>(lines()), 7));
    bkma::make_plan(
        on, bkma::lines(x, 1), options,
        bkma::solve_tridiagonal{bkma::view_of(lower), bkma::view_of(diag), bkma::view_of(upper),
                                periodic_, false, bkma::view_of(status)})
        .run();
    found_ = x.to_vector();
    return status.to_vector();
  }

  void expect_solved(index line, double tolerance = 1e-12) const {
    for (index i = 0; i < length(); ++i) {
      long double left = diag_[at(line, i)] * found_[at(line, i)];
      if (i > 0 || periodic_) left += lower_[at(line, i)] * found_[at(line, i - 1)];
      if (i + 1 < length() || periodic_) left += upper_[at(line, i)] * found_[at(line, i + 1)];
      ASSERT_LE(std::abs(left - right_[at(line, i)]), tolerance)
          << "line " << line << ", row " << i;
    }
  }

  void expect_all_nan(index line) const {
    for (index i = 0; i < length(); ++i) ASSERT_TRUE(std::isnan(found_[at(line, i)])) << i;
  }

 private:
  std::vector<double> drawn(double low, double high) {
    std::vector<double> values(static_cast<std::size_t>(lines() * length()));
    for (double& value : values) value = uniform(random_, low, high);
    return values;
  }

  std::size_t at(index line, index i) const {
    const index row = line / shape_[2] * length() + (i + length()) % length();
    return static_cast<std::size_t>(row * shape_[2] + line % shape_[2]);
  }

  generator random_{11};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  bkma::dims shape_;
  bool periodic_;
  std::vector<double> lower_;
  std::vector<double> diag_;
  std::vector<double> upper_;
  std::vector<double> right_;
  std::vector<double> found_;
};

std::vector<bkma::dims> shapes() {
  return {{5, 37, 1}, {2, 601, 3}, {3, 33001, 1}, {2, 9001, 3}, {1, 4099, 21}};
}

TEST_P(line_solve_test, each_line_gets_its_own_treatment) {
  for (const bkma::dims& shape : shapes()) {
    for (const bool periodic : {false, true}) {
      SCOPED_TRACE(to_string(shape) + (periodic ? " periodic" : ""));
      line_systems systems(shape, periodic);
      const index middle = systems.length() / 2;
      // Line 1 needs an exchange of rows, and line 2 is singular.
      systems.set_row(1, middle, 0, 0, 1);
      systems.set_row(1, middle + 1, 1, 0, 0.5);
      systems.set_row(2, middle, 0, 0, 0);
      std::vector<std::int32_t> expected(static_cast<std::size_t>(systems.lines()));
      expected[2] = 1;
      EXPECT_EQ(systems.solve(queue()), expected);
      systems.expect_all_nan(2);
      for (index line = 0; line < systems.lines(); ++line) {
        if (line != 2) systems.expect_solved(line);
      }
    }
  }
}

TEST_P(line_solve_test, rows_far_apart_may_depend_on_each_other) {
  for (const bkma::dims& shape : shapes()) {
    for (const bool periodic : {false, true}) {
      SCOPED_TRACE(to_string(shape) + (periodic ? " periodic" : ""));
      line_systems systems(shape, periodic);
      for (index i = 0; i < systems.length(); ++i) {
        systems.set_row(0, i, -1, 2.00001, -1);
        systems.set_row(1, i, -1, 2, -1);
      }
      // On a ring, the second difference of a constant is zero.
      EXPECT_EQ(systems.solve(queue())[1], periodic ? 1 : 0);
      systems.expect_solved(0, 1e-9);
      if (!periodic) systems.expect_solved(1, 1e-7);
    }
  }
}

TEST_P(line_solve_test, a_budget_too_small_for_segments_still_solves) {
  line_systems systems({1, 2051, 90}, true);
  systems.solve(queue(), {.scratch_budget = 80000});
  for (index line = 0; line < systems.lines(); ++line) systems.expect_solved(line);
}

}  // namespace
