// Bad arguments give an error that names the cause, before anything is written.
#include "../support/devices.hpp"

#include <numeric>

namespace argument_operators {

using bkma::index;
using enum bkma::error_kind;

struct doubled {
  BKMA_FN double operator()(auto old, index i, auto... /*operands*/) const { return 2 * old[i]; }
};

class arguments_test : public on_device {
 protected:
  /// `call` gets 24 elements on the device.
  void expect_refusal(bkma::error_kind kind, const std::string& words,
                      const std::function<void(double*)>& call) const {
    std::vector<double> values(24);
    std::iota(values.begin(), values.end(), 1);
    bkma::array<double> x(queue(), {24}, values);
    expect_error(kind, words, [&] { call(x.data()); });
    EXPECT_EQ(x.to_vector(), values);
  }

  void run(const bkma::line_set<double>& lines, const bkma::plan_options& options = {}) const {
    bkma::make_plan(queue(), lines, options, bkma::map_step(doubled{}, bkma::periodic)).run();
  }
};

INSTANTIATE_TEST_SUITE_P(on, arguments_test, testing::ValuesIn(device_names()),
                         [](const auto& each) { return each.param; });

TEST_P(arguments_test, in_place_means_in_place) {
  bkma::array<double> x(queue(), {3}, std::vector<double>{1, 1, 1});
  run(bkma::lines(x, x, 0));
  EXPECT_EQ(x.to_vector(), (std::vector<double>{2, 2, 2}));
}

TEST_P(arguments_test, interleaved_arrays_do_not_overlap) {
  bkma::array<double> x(queue(), {6}, std::vector<double>{1, 0, 2, 0, 3, 0});
  run(bkma::lines(bkma::view(x.data(), {3}, {2}), bkma::view(x.data() + 1, {3}, {2}), 0));
  EXPECT_EQ(x.to_vector(), (std::vector<double>{1, 2, 2, 4, 3, 6}));
}

TEST_P(arguments_test, an_empty_array_is_a_no_op) {
  for (const bkma::dims& shape : {bkma::dims{0, 4, 2}, bkma::dims{3, 0, 2}, bkma::dims{3, 4, 0}}) {
    bkma::array<double> x(queue(), shape);
    const bkma::plan plan =
        bkma::make_plan(queue(), bkma::lines(x, 1), bkma::map_step(doubled{}, bkma::periodic));
    plan.run();
    EXPECT_EQ(plan.summary().groups, 0);
  }
}

TEST_P(arguments_test, bad_shapes_are_refused) {
  using bkma::view;
  expect_refusal(invalid_argument, "axis 2 does not exist",
                 [&](double* x) { run(bkma::lines(view(x, {4, 6}), 2)); });
  expect_refusal(invalid_argument, "axis -3 does not exist",
                 [&](double* x) { run(bkma::lines(view(x, {4, 6}), -3)); });
  expect_refusal(invalid_argument, "negative extent",
                 [&](double* x) { run(bkma::lines(view(x, {4, -6}), 0)); });
  expect_refusal(invalid_argument, "overflows",
                 [&](double* x) { run(bkma::lines(view(x, {1LL << 32, 1LL << 32}), 0)); });
  expect_refusal(invalid_argument, "overflow",
                 [&](double* x) { run(bkma::lines(view(x, {4, 6}, {INT64_MIN, 1}), 0)); });
  expect_refusal(invalid_argument, "output has shape (3, 4)",
                 [&](double* x) { run(bkma::lines(view(x, {4, 3}), view(x + 12, {3, 4}), 0)); });
  expect_refusal(invalid_argument, "null pointer",
                 [&](double*) { run(bkma::lines(view<double>(nullptr, {4}), 0)); });
}

TEST_P(arguments_test, overlaps_are_refused) {
  using bkma::view;
  expect_refusal(invalid_argument, "zero or overlapping strides (0, 1)",
                 [&](double* x) { run(bkma::lines(view(x, {4, 6}, {0, 1}), 1)); });
  expect_refusal(invalid_argument, "overlapping strides (5, 1)",
                 [&](double* x) { run(bkma::lines(view(x, {4, 6}, {5, 1}), 1)); });
  expect_refusal(invalid_argument, "the output overlaps the input",
                 [&](double* x) { run(bkma::lines(view(x, {12}), view(x + 11, {12}), 0)); });
  expect_refusal(invalid_argument, "the output overlaps the input",
                 [&](double* x) { run(bkma::lines(view(x, {4, 4}), view(x, {4, 4}, {1, 4}), 0)); });
}

TEST_P(arguments_test, bad_operands_are_refused) {
  const auto with = [&](double* x, const bkma::view<double>& operand) {
    bkma::map(queue(), bkma::lines(bkma::view(x, {3, 4}), 1), doubled{}, bkma::periodic,
              bkma::per_point(operand));
  };
  expect_refusal(invalid_argument, "the array overlaps operand 1",
                 [&](double* x) { with(x, {x + 10, {4}}); });
  expect_refusal(invalid_argument, "operand 1 has shape (3)",
                 [&](double* x) { with(x, {x + 12, {3}}); });
  expect_refusal(invalid_argument, "operand 1 has shape (1, 3, 4)",
                 [&](double* x) { with(x, {x + 12, {1, 3, 4}}); });
}

TEST_P(arguments_test, bad_plan_options_are_refused) {
  const auto with = [&](const bkma::plan_options& options) {
    return [&, options](double* x) { run(bkma::lines(bkma::view(x, {24}), 0), options); };
  };
  expect_refusal(out_of_memory, "scratch budget has 100 bytes",
                 with({.scratch_budget = 100, .schedule = bkma::schedule::spilled}));
  expect_refusal(invalid_argument, "cannot be streamed",
                 with({.schedule = bkma::schedule::streamed}));
  expect_refusal(invalid_argument, "negative", with({.chunk = -1}));
}

TEST_P(arguments_test, an_array_past_the_memory_is_refused) {
  expect_error(out_of_memory, "use a smaller shape",
               [&] { bkma::array<double>(queue(), {1 << 20, 1 << 20, 64}); });
}

// nvcc takes no lambda from a private member function, which a test's body is.
void add_previous(const bkma::queue& on, bkma::array<double>& x, double weight) {
  bkma::map(
      on, bkma::lines(x, 0),
      BKMA_LAMBDA(bkma::line<double> old, index i) { return old[i] + weight * old[i - 1]; },
      bkma::periodic);
}

struct calls_maths {
  BKMA_FN double operator()(auto old, index i) const { return std::sin(old[i]) + std::exp(old[i]); }
};

TEST_P(arguments_test, an_operator_may_call_the_maths_library) {
  const std::vector<double> values{-1e5, -7, 0.25, 3};
  bkma::array<double> x(queue(), {4}, values);
  bkma::map(queue(), bkma::lines(x, 0), calls_maths{}, bkma::periodic);
  const std::vector<double> found = x.to_vector();
  for (std::size_t k = 0; k < values.size(); ++k)
    EXPECT_NEAR(found[k], std::sin(values[k]) + std::exp(values[k]), 1e-13);
}

TEST_P(arguments_test, a_lambda_is_an_operator) {
  bkma::array<double> x(queue(), {4}, std::vector<double>{1, 2, 4, 8});
  add_previous(queue(), x, 10);
  EXPECT_EQ(x.to_vector(), (std::vector<double>{81, 12, 24, 48}));
}

}  // namespace argument_operators
