// The planner against the limits of cards that this machine need not have.
#include "../support/random_case.hpp"

namespace {

using bkma::index;
using bkma::detail::pattern;
using bkma::detail::request;
using bkma::detail::step_needs;

constexpr index kib = 1024;
constexpr index gib = kib * kib * kib;
constexpr index grid = INT32_MAX;

// gpu, units, memory, cache, sub-group, threads a group and a unit, groups a unit and a launch,
// registers, on-chip bytes a group and a unit, reserved.
const std::pair<const char*, bkma::device_limits> cards[] = {
    {"h100",
     {true, 132, 80 * gib, 50 * kib* kib, 32, 1024, 2048, 32, grid, 65536, 227 * kib, 228 * kib,
      kib}},
    {"h100_under_sycl",
     {true, 132, 80 * gib, 50 * kib* kib, 32, 256, 2048, 32, grid, 65536, 48 * kib, 228 * kib,
      kib}},
    {"mi300",
     {true, 304, 192 * gib, 256 * kib* kib, 64, 1024, 2048, 32, grid, 131072, 64 * kib, 64 * kib,
      0}},
    {"intel_max",
     {true, 128, 128 * gib, 408 * kib* kib, 16, 1024, 1024, 64, grid, 131072, 128 * kib, 128 * kib,
      0}},
    {"small",
     {true, 4, 4 * gib, 512 * kib, 32, 256, 1024, 16, 65535, 32768, 16 * kib, 16 * kib, 0}},
    {"cpu", {false, 16, 64 * gib, 1024 * kib}}};

const step_needs short_shift{.kind = pattern::map, .line_bytes = 56, .reach = 7, .margin = 3};
const step_needs any_shift{.kind = pattern::map, .line_bytes = 56, .margin = 3};
const step_needs scan{.kind = pattern::sweep, .state_bytes = 8, .summary_bytes = 16};

class planner_test : public testing::TestWithParam<std::pair<const char*, bkma::device_limits>> {
 protected:
  static const bkma::device_limits& limits() { return GetParam().second; }

  static std::optional<bkma::plan_summary> plan(const bkma::dims& shape,
                                                const bkma::detail::plain_list<step_needs>& steps,
                                                const bkma::plan_options& options = {},
                                                index element_bytes = 8) {
    using bkma::detail::column_rule;
    const bkma::dims strides = bkma::detail::row_major_strides(shape, element_bytes);
    const bkma::detail::folding folded(
        shape, 1, strides, strides, limits().gpu ? column_rule::interleaved : column_rule::nearest);
    request job{
        folded.sizes(), element_bytes, {folded.fold(strides)}, {folded.fold(strides)}, true, steps,
        limits(),       options};
    job.has_overlapping_kernel =
        steps.size() == 1 ? steps[0].kind == pattern::map : steps[0].fades.points > 0;
    const auto summary_of = [](const auto& planned) {
      return planned ? std::optional(planned->summary) : std::nullopt;
    };
    if (limits().gpu) return summary_of(bkma::detail::gpu::choose_sizing(job));
    const auto overlapping =
        steps.size() > 1 ? bkma::detail::cpu::choose_overlapping_sizing(job) : std::nullopt;
    return overlapping ? summary_of(overlapping)
                       : summary_of(bkma::detail::cpu::choose_sizing(job));
  }

  static bkma::plan_summary plan_one(const bkma::dims& shape, const step_needs& step,
                                     const bkma::plan_options& options = {}) {
    return plan(shape, {step}, options)
        .value_or(bkma::plan_summary{.schedule = bkma::schedule::automatic});
  }
};

INSTANTIATE_TEST_SUITE_P(for, planner_test, testing::ValuesIn(cards), [](const auto& each) {
  return each.param.first; });

TEST_P(planner_test, a_gpu_parts_steps_whose_whole_lines_would_leave_a_sweep_few_threads) {
  const step_needs serial{.kind = pattern::sweep, .point_operands = true, .state_bytes = 16};
  const index long_line = limits().on_chip_bytes_per_group / 8 / 16;
  const index length = limits().gpu ? long_line : 256;
  EXPECT_EQ(plan({1 << 20, length, 1}, {serial, scan}).has_value(), !limits().gpu);
  EXPECT_TRUE(plan({2, length, 1}, {serial, scan}).has_value());
  EXPECT_TRUE(plan({1 << 20, length, 1}, {scan, scan}).has_value());
}

TEST_P(planner_test, every_plan_is_within_the_limits_and_the_budget) {
  generator random(3);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto any_size = [&](index bits) {
    return between(random, 1, index{1} << between(random, 0, bits));
  };
  for (int round = 0; round < 5000; ++round) {
    const bkma::dims shape{any_size(20), any_size(22), any_size(12)};
    const index reach = any_size(12);
    const step_needs kinds[] = {
        short_shift,
        any_shift,
        scan,
        {.kind = pattern::map, .reach = reach, .margin = reach},
        {.kind = pattern::map, .reach = reach, .folds_windows = true, .margin = reach},
        {.kind = pattern::sweep, .state_bytes = 8, .summary_bytes = 8},
        {.kind = pattern::sweep, .state_bytes = 64},
        {.kind = pattern::for_each,
         .scratch_bytes = 16 * any_size(18),
         .longest_scratch = any_size(18)}};
    const index element_bytes = between(random, 1, 24);
    const index budget = index{256} << 20;
    SCOPED_TRACE(bkma::detail::concat("round ", round, ", shape ", to_string(shape)));
    const auto planned = plan(shape, {kinds[round % 8]}, {.scratch_budget = budget}, element_bytes)
                             .value_or(bkma::plan_summary{});
    ASSERT_LE(planned.scratch_bytes, budget);
    ASSERT_GT(planned.groups, 0);
    ASSERT_LE(planned.threads, limits().gpu ? limits().threads_per_group : limits().units);
    ASSERT_EQ(planned.threads % limits().subgroup_size, 0);
    ASSERT_TRUE(!limits().gpu || planned.on_chip_bytes <= limits().on_chip_bytes_per_group);
  }
}

TEST_P(planner_test, a_short_reach_takes_under_one_percent_of_the_array) {
  for (const bkma::dims& shape :
       {bkma::dims{16384, 16384, 1}, bkma::dims{128, 16384, 128}, bkma::dims{1, 1024, 262144},
        bkma::dims{256, 1048576, 1}, bkma::dims{16777216, 16, 1}, bkma::dims{645, 645, 645},
        bkma::dims{4, 1048576, 64}, bkma::dims{1, index{1} << 33, 1}}) {
    const bkma::plan_summary planned = plan_one(shape, short_shift);
    EXPECT_NE(planned.schedule, bkma::schedule::spilled) << to_string(shape);
    EXPECT_LT(100 * planned.scratch_bytes, 8 * shape[0] * shape[1] * shape[2]) << to_string(shape);
    EXPECT_GE(planned.groups, limits().units) << to_string(shape);
  }
}

TEST_P(planner_test, the_schedule_follows_the_line) {
  EXPECT_EQ(plan_one({4096, 64, 1}, any_shift).schedule, bkma::schedule::tiled);
  EXPECT_EQ(plan_one({256, 1 << 20, 1}, short_shift).schedule, bkma::schedule::streamed);
  EXPECT_EQ(plan_one({256, 1 << 20, 1}, any_shift).schedule, bkma::schedule::spilled);
  EXPECT_GE(plan_one({1, 131072, 64}, {.kind = pattern::map, .reach = 2003, .margin = 3}).groups,
            limits().gpu ? limits().units : 8);
  EXPECT_GT(plan_one({1, 1 << 24, 2}, scan).segments, 1);
  EXPECT_TRUE(plan({4096, 256, 1}, {scan, scan, any_shift}));
  EXPECT_FALSE(plan({4, 1 << 24, 1}, {scan, scan, any_shift}));
}

TEST_P(planner_test, a_long_reach_on_wide_rows_streams) {
  const step_needs dilated{.kind = pattern::map, .line_bytes = 40, .reach = 112, .margin = 112};
  const bkma::plan_summary planned = plan_one({16, 16384, 512}, dilated);
  const bool has_room = !limits().gpu || limits().on_chip_bytes_per_group >= 64 * kib;
  EXPECT_EQ(planned.schedule, has_room ? bkma::schedule::streamed : bkma::schedule::spilled);
}

TEST_P(planner_test, a_streamed_tile_takes_most_of_what_its_group_may_have) {
  const index share =
      std::min(limits().on_chip_bytes_per_group, limits().on_chip_bytes_per_unit / 2);
  const bkma::plan_summary planned = plan_one({50, 1 << 16, 777}, short_shift);
  EXPECT_GE(planned.on_chip_bytes, share * 2 / 3) << to_string(planned);
}

TEST_P(planner_test, a_plan_counts_its_trips_through_memory) {
  EXPECT_EQ(plan_one({256, 1 << 20, 1}, short_shift).round_trips, 1);
  EXPECT_EQ(plan_one({256, 1 << 20, 1}, any_shift).round_trips, 2);
  const bkma::plan_summary summarised = plan_one({1, 1 << 24, 2}, scan);
  EXPECT_EQ(summarised.round_trips, 1.5);
  EXPECT_NE(to_string(summarised).find("1.50 through memory, because the lines are read once more"),
            std::string::npos);
}

TEST_P(planner_test, fading_sweeps_and_a_map_take_one_pass_and_under_two_percent) {
  step_needs up = scan;
  up.fades = {28};
  step_needs down = up;
  down.backward = true;
  // On a very small chip, full rows of so long an overlap do not fit, and it has to be asked for.
  const bool cramped = limits().gpu && limits().on_chip_bytes_per_group < 64 * kib;
  const bkma::plan_options options{.schedule = cramped ? bkma::schedule::streamed
                                                       : bkma::schedule::automatic};
  for (const bkma::dims& shape : {bkma::dims{256, 1048576, 1}, bkma::dims{1, 1048576, 256},
                                  bkma::dims{128, 16384, 128}, bkma::dims{37, 200003, 35}}) {
    const bkma::plan_summary planned =
        plan(shape, {up, down, short_shift}, options).value_or(bkma::plan_summary{});
    EXPECT_EQ(planned.schedule, bkma::schedule::streamed) << to_string(shape);
    EXPECT_LT(50 * planned.scratch_bytes, 8 * shape[0] * shape[1] * shape[2]) << to_string(shape);
  }
}

TEST_P(planner_test, a_line_past_the_budget_is_refused) {
  expect_error(bkma::error_kind::out_of_memory, "budget has 1000000 bytes",
               [] { plan_one({256, 1 << 20, 1}, any_shift, {.scratch_budget = 1000000}); });
}

}  // namespace
