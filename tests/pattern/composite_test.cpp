// Steps that are written as other steps, with tables that the plan owns.
#include "operators.hpp"

BKMA_DEVICE_SUITE(composite_test);

namespace composite_operators {

using namespace shared_operators;  // NOLINT(google-build-using-namespace)
using bkma::index;
using enum bkma::schedule;

/// Writes `*scale` times a byte to the first point of each line of `to`. Neither is an operand.
struct scale_bytes {
  BKMA_FN void operator()(auto& team, index item, std::uint8_t from) const {
    team.once([&] { to[item][0] = *scale * from; });
  }

  void for_each_address(const auto& visit) const { visit(scale, to); }

  const double* scale;
  bkma::line_table<double> to;
};

/// Multiplies each point by an entry of a table, counted from the table's end.
struct weigh {
  static constexpr index reach = 0;
  BKMA_FN double operator()(auto old, index i) const {
    return old[i] * weights[count - 1 - i % count];
  }

  const double* weights;
  index count;
};

using weigh_step = decltype(bkma::map_step(weigh{}, bkma::nearest));
using difference_step = decltype(bkma::map_step(difference{}, bkma::nearest));

/// Weighs the lines with `scale` times `bytes`, or takes their differences if it has no bytes.
struct weigh_or_differ {
  using is_step = void;
  template <class T>
  using steps = bkma::step_list<bkma::one_of<weigh_step, difference_step>>;

  void add_to(bkma::recipe& work, const bkma::line_set<double>& lines) const {
    work.declare("the scale", scale);
    if (runs != nullptr) work.afterwards([counter = runs] { ++*counter; });
    if (bytes.empty()) return work.add(lines, bkma::map_step(difference{}, bkma::nearest));
    const index count = std::ssize(bytes);
    const bkma::view<const std::uint8_t> held = work.table_of(bytes);
    const bkma::view<double> weights = work.table<double>({count, 1});
    work.add(lines, bkma::map_step(weigh{weights.data(), count}, bkma::nearest));
    // It runs before the map, although it is listed after it.
    work.prepare(count, scale_bytes{scale.data(), {weights, 1}}, bkma::per_line(held));
  }

  std::vector<long double> reference(std::vector<long double> values, double factor) const {
    if (bytes.empty()) return differences(values, bkma::nearest);
    for (std::size_t k = 0; k < values.size(); ++k)
      values[k] *= factor * bytes[bytes.size() - 1 - k % bytes.size()];
    return values;
  }

  std::vector<std::uint8_t> bytes;
  bkma::view<const double> scale;
  int* runs = nullptr;
};

std::vector<std::uint8_t> random_bytes(generator& random, index count) {
  std::vector<std::uint8_t> bytes(static_cast<std::size_t>(count));
  for (std::uint8_t& each : bytes) each = static_cast<std::uint8_t>(between(random, 1, 255));
  return bytes;
}

/// A `weigh_or_differ` that makes either choice.
struct random_composite {
  random_composite(const bkma::queue& on, generator& random)
      : scale(on, random, {1}, 0, 0.002, 0.004),
        step{random_bytes(random, between(random, 0, 2) * between(random, 1, 20)), scale.view()} {}

  std::vector<long double> reference(const std::vector<long double>& values) const {
    return step.reference(values, scale.old(0));
  }

  guarded_array<double> scale;
  weigh_or_differ step;
};

template <class Array>
void expect_line(Array& array, index line, const std::vector<long double>& values) {
  for (std::size_t k = 0; k < values.size(); ++k)
    array.expect(line, static_cast<index>(k), static_cast<double>(values[k]));
}

std::vector<long double> summed_backward(std::vector<long double> values) {
  std::partial_sum(values.rbegin(), values.rend(), values.rbegin());
  return values;
}

auto sum_backward() { return bkma::sweep_step(running_sum<double>{}, bkma::backward); }

TEST_P(composite_test, tables_of_any_size_reach_the_device) {
  for (const index count : {1, 3, 1791, 1793, 5001, 65537}) {
    // NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp)
    random_case given{generator(1), {std::min<index>(count, 6000)}};
    random_composite composite(queue(), given.random);
    composite.step.bytes = random_bytes(given.random, count);
    guarded_lines<double> data(queue(), given);
    // The plan must not refer to the step, which is a temporary.
    const bkma::plan plan = bkma::make_plan(queue(), data.lines(), weigh_or_differ(composite.step));
    EXPECT_GE(plan.summary().scratch_bytes, 9 * count);
    plan.run();
    expect_line(data, 0, composite.reference(values_of(data, 0, given.length())));
    data.check(1e-15);
  }
}

TEST_P(composite_test, a_chain_takes_one_trip_if_it_fits_and_is_right_if_not) {
  for_random_cases(queue(), {tiled, streamed, spilled}, [&](random_case& given) {
    guarded_lines<double> data(queue(), given);
    const random_composite first(queue(), given.random);
    const random_composite last(queue(), given.random);
    const bkma::plan plan = bkma::make_plan(queue(), data.lines(), given.options, first.step,
                                            sum_backward(), last.step);
    if (given.options.schedule != automatic && !is_cramped(queue())) {
      EXPECT_EQ(plan.summary().passes, given.options.schedule == tiled ? 1 : 3);
    }
    EXPECT_EQ(to_string(bkma::preview(queue(), data.lines(), given.options, first.step,
                                      sum_backward(), last.step)),
              to_string(plan.summary()));
    plan.run();
    for (index line = 0; line < given.lines(); ++line) {
      const auto values = first.reference(values_of(data, line, given.length()));
      expect_line(data, line, last.reference(summed_backward(values)));
    }
    data.check(1e-11);
  });
}

TEST_P(composite_test, a_chain_may_read_another_element_type) {
  for_random_cases(queue(), {tiled, streamed, spilled}, [&](random_case& given) {
    guarded_array<std::int16_t> input(queue(), given.random, given.shape, given.axis, -999, 999);
    guarded_array<double> output(queue(), given.random, given.shape, given.axis);
    const random_composite composite(queue(), given.random);
    const bkma::plan plan =
        bkma::make_plan(queue(), bkma::lines(input.view(), output.view(), given.axis),
                        given.options, composite.step);
    if (given.options.schedule == tiled && !is_cramped(queue())) {
      EXPECT_EQ(plan.summary().passes, 1);
    }
    plan.run();
    for (index line = 0; line < given.lines(); ++line)
      expect_line(output, line, composite.reference(values_of(input, line, given.length())));
    output.check(1e-12);
    input.check();
  });
}

/// Writes `scale` times `byte` to the first point of each line, once another step has run.
struct then_mark {
  using is_step = void;

  void add_to(bkma::recipe& work, const bkma::line_set<double>& lines) const {
    work.add(lines, before);
    const index count = lines.output().size() / lines.output().shape()[lines.axis()];
    work.follow(count, scale_bytes{before.scale.data(), {lines.output(), lines.axis()}},
                bkma::per_line(work.table_of(std::vector{byte})));
  }

  weigh_or_differ before;
  std::uint8_t byte;
};

TEST_P(composite_test, nested_steps_and_what_follows_them_move_with_the_arrays) {
  for_random_cases(queue(), {tiled, streamed, spilled}, [&](random_case& given) {
    generator same_layout = given.random;
    guarded_lines<double> data(queue(), given);
    std::swap(same_layout, given.random);
    guarded_lines<double> planned(queue(), given, 5, 6);
    const random_composite composite(queue(), given.random);
    guarded_array<double> scale(queue(), given.random, {1}, 0, 0.005, 0.006);
    bkma::make_plan(queue(), planned.lines(), given.options, then_mark{composite.step, 7})
        .run(data.lines(), scale.view());
    for (index line = 0; line < given.lines(); ++line) {
      expect_line(data, line,
                  composite.step.reference(values_of(data, line, given.length()), scale.old(0)));
      data.expect(line, 0, 7 * scale.old(0));
    }
    data.check(1e-14);
    planned.check();
  });
}

TEST_P(composite_test, the_host_is_called_once_for_each_run) {
  random_case given{generator(2), {3, 20}, 1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  guarded_lines<double> data(queue(), given);
  random_composite composite(queue(), given.random);
  int runs = 0;
  composite.step.runs = &runs;
  bkma::preview(queue(), data.lines(), {}, composite.step);
  const bkma::plan plan = bkma::make_plan(queue(), data.lines(), composite.step);
  EXPECT_EQ(runs, 0);
  plan.run();
  plan.run(data.lines());
  EXPECT_EQ(runs, 2);
  queue().wait();
}

TEST_P(composite_test, tables_count_against_the_budget_and_declared_arrays_are_checked) {
  random_case given{generator(3), {3, 20}, 1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  guarded_lines<double> data(queue(), given);
  weigh_or_differ step{random_bytes(given.random, 1000), {nullptr, {1}}};
  const bkma::line_set<double> nowhere = bkma::lines(bkma::view<double>(nullptr, {3, 20}), 1);
  const index bytes = bkma::preview(queue(), nowhere, {}, step).scratch_bytes;
  EXPECT_GE(bytes, 9000);
  EXPECT_EQ(bkma::preview(queue(), nowhere, {.scratch_budget = bytes}, step).scratch_bytes, bytes);
  expect_error(bkma::error_kind::out_of_memory, "tables need at least 9000 bytes",
               [&] { bkma::make_plan(queue(), data.lines(), {.scratch_budget = 8999}, step); });
  expect_error(bkma::error_kind::invalid_argument, "the scale has a null pointer",
               [&] { bkma::run(queue(), data.lines(), step); });
  step.scale = {data.lines().output().data(), {1}};
  expect_error(bkma::error_kind::invalid_argument, "the array overlaps the scale",
               [&] { bkma::run(queue(), data.lines(), step); });
  data.check();
}

template <bkma::team_kind Teams>
struct written_for {
  static constexpr bkma::team_kind suits = Teams;
};

/// Asks what the queue's teams suit, and adds no work.
struct ask_teams {
  using is_step = void;

  static void add_to(bkma::recipe& work, const bkma::line_set<double>& /*lines*/) {
    const bool gpu = work.queue().limits().gpu;
    EXPECT_EQ(work.suits<written_for<bkma::team_kind::wide>>(), gpu);
    EXPECT_EQ(work.suits<written_for<bkma::team_kind::solo>>(), !gpu);
    EXPECT_TRUE(work.suits<scale_bytes>());
  }
};

TEST_P(composite_test, a_step_can_ask_which_operator_suits_the_queue) {
  random_case given{generator(4), {3, 20}, 1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  guarded_lines<double> data(queue(), given);
  bkma::run(queue(), data.lines(), ask_teams{});
  data.check();
}

}  // namespace composite_operators
