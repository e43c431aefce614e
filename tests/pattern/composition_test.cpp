#include "operators.hpp"

#include "../../examples/tridiagonal.hpp"

#include <numeric>

BKMA_DEVICE_SUITE(composition_test);

namespace composed_operators {

using bkma::index;
using shared_operators::difference;
using shared_operators::differences;
using enum bkma::schedule;

struct subtract_mean {
  BKMA_FN void operator()(auto& team, bkma::span<double> line) const {
    const double mean =
        team.sum(line.size(), [&](index i) { return line[i]; }) / static_cast<double>(line.size());
    team.loop(line.size(), [&](index i) { line[i] -= mean; });
  }
};

TEST_P(composition_test, all_three_patterns_compose) {
  for_random_cases(queue(), {tiled, streamed, spilled}, [&](random_case& given) {
    const auto first = random_boundary<double>(given.random);
    const auto second = random_boundary<double>(given.random);
    guarded_lines<double> data(queue(), given);
    const bkma::plan plan =
        bkma::make_plan(queue(), data.lines(), given.options, bkma::map_step(difference{}, first),
                        bkma::sweep_step(shared_operators::running_sum<double>{}, bkma::backward),
                        bkma::for_each_step(subtract_mean{}), bkma::map_step(difference{}, second));
    if (given.options.schedule != automatic && !is_cramped(queue())) {
      EXPECT_EQ(plan.summary().passes, given.options.schedule == tiled ? 1 : 4);
    }
    plan.run();
    for (index line = 0; line < given.lines(); ++line) {
      std::vector<long double> values;
      for (index i = 0; i < given.length(); ++i) values.push_back(data.old(line, i));
      values = differences(values, first);
      std::partial_sum(values.rbegin(), values.rend(), values.rbegin());
      const long double mean = std::accumulate(values.begin(), values.end(), 0.0L) / given.length();
      for (long double& value : values) value -= mean;
      values = differences(values, second);
      for (index i = 0; i < given.length(); ++i)
        data.expect(line, i, static_cast<double>(values[static_cast<std::size_t>(i)]));
    }
    data.check(1e-11);
  });
}

/// On a GPU each map's results slide back along the tile, if its lines are this long for their
/// lanes.
TEST_P(composition_test, maps_that_feed_steps_match_their_reference) {
  for_random_cases(queue(), {}, [&](random_case& given) {
    given.shape = {between(given.random, 1, 3), between(given.random, 150, 300),
                   between(given.random, 1, 9)};
    given.axis = 1;
    const index most_lanes = queue().limits().gpu && queue().limits().threads_per_group < 3 ? 2 : 3;
    given.options = {.lanes = between(given.random, 1, most_lanes)};
    const auto ends = random_boundary<double>(given.random);
    guarded_lines<double> data(queue(), given);
    bkma::make_plan(queue(), data.lines(), given.options, bkma::map_step(difference{}, ends),
                    bkma::map_step(difference{}, ends),
                    bkma::sweep_step(shared_operators::running_sum<double>{}, bkma::forward))
        .run();
    for (index line = 0; line < given.lines(); ++line) {
      std::vector<long double> values;
      for (index i = 0; i < given.length(); ++i) values.push_back(data.old(line, i));
      values = differences(differences(values, ends), ends);
      std::partial_sum(values.begin(), values.end(), values.begin());
      for (index i = 0; const long double value : values)
        data.expect(line, i++, static_cast<double>(value));
    }
    data.check(1e-10);
  });
}

struct translate {
  BKMA_FN std::int16_t operator()(auto old, index i) const { return table[old[i]]; }

  bkma::lookup_table<std::int16_t> table;
};

/// The arrays end where their memory does, and not on a whole word, for a memory checker to see.
TEST_P(composition_test, look_ups_match_their_reference) {
  for_random_cases(queue(), {tiled, spilled}, [&](random_case& given) {
    const index size = between(given.random, 1, 300);
    std::vector<std::int16_t> entries;
    std::vector<std::int16_t> values;
    std::vector<std::int16_t> expected;
    for (index k = 0; k < size; ++k) entries.push_back(static_cast<std::int16_t>(given.random()));
    for (index k = 0; k < given.lines() * given.length(); ++k) {
      values.push_back(static_cast<std::int16_t>(between(given.random, 0, size - 1)));
      expected.push_back(entries[static_cast<std::size_t>(values.back())]);
    }
    const bkma::array<std::int16_t> table(queue(), {size}, entries);
    bkma::array<std::int16_t> data(queue(), given.shape, values);
    bkma::make_plan(queue(), bkma::lines(data, given.axis), given.options,
                    bkma::map_step(translate{{table.data(), size}}, bkma::nearest))
        .run();
    EXPECT_EQ(data.to_vector(), expected);
  });
}

struct negate_ends {
  BKMA_FN void operator()(auto& team, bkma::span<double> line) const {
    team.loop(line.size() < touches.points ? line.size() : touches.points,
              [&](index k) { line[k % 2 == 0 ? k / 2 : line.size() - 1 - k / 2] *= -1; });
  }

  bkma::point_count touches{8};
};

/// On a CPU the sweeps share a copy of the lines, which `negate_ends` may work on too.
void check_sweeps_between_other_steps(const bkma::queue& on, random_case& given) {
  const auto ends = random_boundary<double>(given.random);
  const shared_operators::running_sum<double> sum;
  guarded_lines<double> data(on, given);
  bkma::make_plan(on, data.lines(), given.options, bkma::map_step(difference{}, ends),
                  bkma::sweep_step(sum, bkma::forward), bkma::sweep_step(sum, bkma::backward),
                  bkma::for_each_step(negate_ends{}))
      .run();
  for (index line = 0; line < given.lines(); ++line) {
    std::vector<long double> values;
    for (index i = 0; i < given.length(); ++i) values.push_back(data.old(line, i));
    values = differences(values, ends);
    std::partial_sum(values.begin(), values.end(), values.begin());
    std::partial_sum(values.rbegin(), values.rend(), values.rbegin());
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] *= i < 4 || i + 4 >= values.size() ? -1 : 1;
    for (index i = 0; i < given.length(); ++i)
      data.expect(line, i, static_cast<double>(values[static_cast<std::size_t>(i)]));
  }
  data.check(1e-12 * static_cast<double>(given.length() * given.length()));
}

TEST_P(composition_test, sweeps_may_lie_between_other_steps) {
  for_random_cases(queue(), {tiled},
                   [&](random_case& given) { check_sweeps_between_other_steps(queue(), given); });
}

TEST_P(composition_test, a_for_each_may_follow_sweeps_on_points_a_power_of_two_apart) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    random_case given{generator(seed), {2, 40, 256}, 1, seed % 2 == 0, {}};
    check_sweeps_between_other_steps(queue(), given);
  }
}

std::vector<double> solve(const bkma::queue& on, const bkma::dims& shape,
                          const std::vector<double>& right) {
  bkma::array<double> x(on, shape, right);
  const bkma::array<double> pivots(on, {shape[1]}, inverse_pivots(1, 2, 1, shape[1]));
  bkma::run(on, bkma::lines(x, 1), eliminate(1, pivots.data()), substitute(1, pivots.data()));
  return x.to_vector();
}

TEST_P(composition_test, two_sweeps_solve_tiny_systems) {
  for (const double x : solve(queue(), {1, 2}, {3, 3})) EXPECT_DOUBLE_EQ(x, 1);
  EXPECT_EQ(solve(queue(), {1, 1}, {2}), std::vector<double>{1});
  EXPECT_TRUE(solve(queue(), {0, 2}, {}).empty());
  EXPECT_TRUE(solve(queue(), {2, 0}, {}).empty());
}

TEST_P(composition_test, the_same_plan_gives_the_same_bits) {
  generator random(5);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::vector<double> right(std::size_t{6} * 3001);
  for (double& value : right) value = uniform(random, -1, 1);
  EXPECT_TRUE(solve(queue(), {2, 3001, 3}, right) == solve(queue(), {2, 3001, 3}, right));
}

}  // namespace composed_operators
