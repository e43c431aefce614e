#include "operators.hpp"

BKMA_DEVICE_SUITE(sweep_test);

namespace sweep_operators {

using namespace shared_operators;  // NOLINT(google-build-using-namespace)
using bkma::index;
using enum bkma::schedule;

/// The state that leaves the line is the one that entered it.
struct periodic_recurrence : recurrence {
  BKMA_FN double close(affine whole) const { return whole.shift / (1 - whole.scale); }
};

template <class Op, bkma::direction Way>
void check_recurrence(const bkma::queue& on, random_case& given, bkma::direction_tag<Way> way) {
  constexpr bool closed = std::is_same_v<Op, periodic_recurrence>;
  const index n = given.length();
  guarded_lines<double> data(on, given);
  // Factors near 1, so that a mistake in any piece is still seen at the end of the line.
  guarded_array<double> factors(on, given.random, given.shape, given.axis, 0.99, 0.999);
  guarded_array<double> last(on, given.random, given.with_length(1), given.axis);
  bkma::make_plan(
      on, data.lines(), given.options,
      bkma::sweep_step(Op{}, way, bkma::per_point(factors.view()), bkma::line_output(last.view())))
      .run();
  for (index line = 0; line < given.lines(); ++line) {
    long double gain = 1;
    const auto sweep_from = [&](long double h) {
      for (index k = 0; k < n; ++k) {
        const index i = Way == bkma::direction::forward ? k : n - 1 - k;
        h = factors.old(line, i) * h + data.old(line, i);
        gain *= factors.old(line, i);
        data.expect(line, i, static_cast<double>(h));
      }
      return h;
    };
    const long double from_zero = sweep_from(0);
    last.expect(line, 0,
                static_cast<double>(closed ? sweep_from(from_zero / (1 - gain)) : from_zero));
  }
  data.check(1e-10);
  last.check(1e-10);
}

TEST_P(sweep_test, a_serial_sweep_matches_the_reference) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    check_recurrence<serial_recurrence>(queue(), given, bkma::backward);
  });
}

TEST_P(sweep_test, pieces_combine_in_order) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    check_recurrence<recurrence>(queue(), given, bkma::forward);
  });
}

TEST_P(sweep_test, a_closure_makes_the_line_periodic) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    check_recurrence<periodic_recurrence>(queue(), given, bkma::backward);
  });
}

TEST_P(sweep_test, a_state_can_be_its_own_summary) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    guarded_lines<int> data(queue(), given, -1000, 1000);
    bkma::make_plan(queue(), data.lines(), given.options,
                    bkma::sweep_step(running_sum<int>{}, bkma::forward))
        .run();
    for (index line = 0; line < given.lines(); ++line) {
      int sum = 0;
      for (index i = 0; i < given.length(); ++i) data.expect(line, i, sum += data.old(line, i));
    }
    data.check();
  });
}

TEST_P(sweep_test, an_operand_may_repeat_itself_along_any_axes) {
  for_random_cases(queue(), {streamed}, [&](random_case& given) {
    guarded_lines<double> data(queue(), given);
    guarded_array<double> all_factors(queue(), given.random, given.shape, given.axis, 0.9, 1.0);
    guarded_array<double> last(queue(), given.random, given.with_length(1), given.axis);
    bkma::dims own = given.shape;
    for (int axis = 0; axis < own.rank(); ++axis)
      own[axis] = between(given.random, 0, 1) == 0 ? 1 : own[axis];
    const bkma::view factors(all_factors.view().data(), own, all_factors.view().strides());
    bkma::make_plan(queue(), data.lines(), given.options,
                    bkma::sweep_step(recurrence{}, bkma::forward, bkma::per_point(factors),
                                     bkma::line_output(last.view())))
        .run();
    for (index line = 0; line < given.lines(); ++line) {
      index own_line = 0;
      for (index axis = own.rank() - 1, rest = line, inner = 1; axis >= 0; --axis) {
        const auto which = static_cast<int>(axis);
        if (which == given.axis) continue;
        own_line += rest % given.shape[which] % own[which] * inner;
        rest /= given.shape[which];
        inner *= given.shape[which];
      }
      double h = 0;
      for (index i = 0; i < given.length(); ++i)
        data.expect(line, i,
                    h = all_factors.old(own_line, i % own[given.axis]) * h + data.old(line, i));
    }
    data.check(1e-11);
  });
}

TEST_P(sweep_test, thousands_of_segments_combine_in_order_and_alike_in_each_run) {
  for (const index width : {1, 8}) {
    // More than a block of blocks in the relay's tree, of either radix.
    const index n = width == 1 ? 2 * 1100 : 2 * 600;
    generator random(5);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
    std::vector<double> values(static_cast<std::size_t>(n * width));
    std::vector<double> factors = values;
    for (double& value : values) value = uniform(random, -1, 1);
    for (double& factor : factors) factor = uniform(random, 0.999, 1.001);
    const bkma::array<double> x(queue(), {n, width}, values);
    const bkma::array<double> a(queue(), {n, width}, factors);
    bkma::array<double> y(queue(), {n, width});
    bkma::array<double> last(queue(), {width});
    const bkma::plan plan = bkma::make_plan(
        queue(), bkma::lines(x, y, 0),
        {.schedule = streamed, .lanes = 2, .chunk = 2, .segments = n},
        bkma::sweep_step(recurrence{}, bkma::forward, bkma::per_point(a), bkma::line_output(last)));
    EXPECT_EQ(plan.summary().round_trips, queue().limits().groups_can_wait ? 1 : 1.5);
    plan.run();
    const std::vector<double> found = y.to_vector();
    const auto stride = static_cast<std::size_t>(width);
    for (std::size_t k = stride; k < values.size(); ++k) {
      values[k] += factors[k] * values[k - stride];
      ASSERT_NEAR(found[k], values[k], 1e-10) << "point " << k;
    }
    plan.run();
    EXPECT_TRUE(y.to_vector() == found);
  }
}

TEST_P(sweep_test, unaligned_lines_convert_between_types_of_one_size) {
  std::vector<int> values(std::size_t{5} * 101);
  std::iota(values.begin(), values.end(), 0);
  const bkma::array<int> x(queue(), {5, 101}, values);
  bkma::array<float> y(queue(), {5, 101});
  bkma::sweep(queue(), bkma::lines(x, y, 1), running_sum<float>{}, bkma::forward);
  for (std::size_t k = 0; k < values.size(); ++k) values[k] += k % 101 == 0 ? 0 : values[k - 1];
  EXPECT_EQ(y.to_vector(), std::vector<float>(values.begin(), values.end()));
}

TEST_P(sweep_test, operands_keep_their_order_across_segments) {
  bkma::array<double> x(queue(), {4}, std::vector<double>{1, 2, 3, 4});
  const bkma::array<double> a(queue(), {4}, std::vector<double>{.5, 2, 3, .25});
  bkma::array<double> last(queue(), {});
  const bkma::plan plan = bkma::make_plan(
      queue(), bkma::lines(x, 0), {.schedule = streamed, .chunk = 1, .segments = 4},
      bkma::sweep_step(recurrence{}, bkma::forward, bkma::per_point(a), bkma::line_output(last)));
  EXPECT_EQ(plan.summary().segments, 4);
  plan.run();
  EXPECT_EQ(x.to_vector(), (std::vector<double>{1, 4, 15, 7.75}));
  EXPECT_EQ(last.to_vector(), std::vector<double>{7.75});
}

TEST_P(sweep_test, few_long_lines_are_summed) {
  const index n = slow() ? 8192 : 1048576;
  for (const index width : {1, 2, 3, 32}) {
    std::vector<int> values(static_cast<std::size_t>(n * width));
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = static_cast<int>(k * k % 11);
    bkma::array<int> x(queue(), {n, width}, values);
    bkma::sweep(queue(), bkma::lines(x, 0), running_sum<int>{}, bkma::forward);
    for (auto k = static_cast<std::size_t>(width); k < values.size(); ++k)
      values[k] += values[k - static_cast<std::size_t>(width)];
    EXPECT_TRUE(x.to_vector() == values) << "width " << width;
  }
}

TEST_P(sweep_test, every_line_is_updated_once_past_a_grid_limit) {
  for (const bkma::dims& shape : {bkma::dims{65537, 4, 1}, bkma::dims{1, 4, 65537}}) {
    std::vector<int> values(std::size_t{65537} * 4);
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = static_cast<int>(k % 1009);
    bkma::array<int> x(queue(), shape, values);
    const bkma::plan_options one_line_a_group{.columns = 1, .slabs = 1, .lanes = 1};
    bkma::make_plan(queue(), bkma::lines(x, 1), slow() ? bkma::plan_options{} : one_line_a_group,
                    bkma::sweep_step(running_sum<int>{}, bkma::forward))
        .run();
    const auto stride = static_cast<std::size_t>(shape[2]);
    for (std::size_t k = 0; k < values.size(); ++k)
      values[k] += k / stride % 4 == 0 ? 0 : values[k - stride];
    EXPECT_TRUE(x.to_vector() == values) << to_string(shape);
  }
}

}  // namespace sweep_operators
