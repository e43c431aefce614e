#include "../support/random_case.hpp"

BKMA_DEVICE_SUITE(for_each_test);

namespace for_each_operators {

using bkma::index;
using enum bkma::schedule;

/// Uses every phase: reverses the line through scratch, takes its running sum, and subtracts its
/// largest value, a number of times that differs between neighbouring lines.
struct every_phase {
  BKMA_FN void operator()(auto& team, bkma::span<index> line, bkma::span<char> marks, index bias,
                          bkma::span<index> copy, index& total) const {
    const index n = line.size();
    const auto larger = [](index a, index b) { return a < b ? b : a; };
    const index largest = team.reduce(n, index{-1000000}, [&](index i) { return line[i]; }, larger);
    team.loop(n, [&](index i) { copy[n - 1 - i] = line[i]; });
    team.once([&] { marks[2] = static_cast<char>(team.line().number() % 3); });
    team.scan(
        n, index{0}, [&](index i) { return copy[i]; }, [](index a, index b) { return a + b; },
        [&](index i, index sum) { line[i] = sum + bias; });
    for (int round = 0; round < marks[2]; ++round)
      team.loop(n, [&](index i) { line[i] -= largest; });
    const index sum = team.sum(n, [&](index i) { return line[i]; });
    team.once([&] { total = sum; });
  }
};

TEST_P(for_each_test, phases_match_the_reference) {
  for_random_cases(queue(), {tiled, spilled}, [&](random_case& given) {
    const index n = given.length();
    guarded_lines<index> data(queue(), given, -1000, 1000);
    guarded_array<index> biases(queue(), given.random, given.with_length(1), given.axis, -9, 9);
    guarded_array<index> totals(queue(), given.random, given.with_length(1), given.axis);
    bkma::make_plan(
        queue(), data.lines(), given.options,
        bkma::for_each_step(every_phase{}, bkma::scratch<char>(3), bkma::per_line(biases.view()),
                            bkma::scratch<index>(n), bkma::line_output(totals.view())))
        .run();
    for (index line = 0; line < given.lines(); ++line) {
      index largest = data.old(line, 0);
      for (index i = 0; i < n; ++i) largest = std::max(largest, data.old(line, i));
      index sum = biases.old(line) - line % 3 * largest;
      index total = 0;
      for (index i = 0; i < n; ++i) {
        data.expect(line, i, sum += data.old(line, n - 1 - i));
        total += sum;
      }
      totals.expect(line, 0, total);
    }
    data.check();
    totals.check();
  });
}

/// Adds (1 + 3 given) / 2 to the whole rows of a line, by way of each phase that takes rows.
struct row_phases {
  index rows;

  BKMA_FN void operator()(auto& team, bkma::span<float> line, bkma::span<const float> given,
                          bkma::span<float> copy, bkma::span<float> doubled) const {
    const index columns = line.size() / rows;
    team.copy(
        rows, columns,
        [&](index row) { return bkma::span<float>(&copy[row * columns], columns, 1); },
        [&](index row) {
          return bkma::span<const float>(&given[row * columns], columns, given.stride());
        });
    team.loop(rows, columns, [&](index row, index k) {
      doubled[row * columns + k] = 2 * line[row * columns + k];
    });
    team.strips(rows, columns, bkma::strip_of<float, 2>{}, [&](index row, const auto& strip) {
      using values = typename std::remove_cvref_t<decltype(strip)>::values;
      values sums;
      values other;
      strip.read(other, &copy[row * columns], 1);
      sums.fill(1);
      sums.add_product(3, other);
      strip.read(other, &doubled[row * columns], 1);
      sums.add_product(1, other);
      strip.update(sums, [](float x) { return x / 2; });
      strip.write(sums, &line[row * columns], line.stride());
    });
  }
};

TEST_P(for_each_test, phases_over_rows_reach_every_point_once) {
  // The strips' overhang alone fills the smallest chip, so tiles are left to the planner.
  for_random_cases(queue(), {spilled}, [&](random_case& given) {
    const index n = given.length();
    const index rows = between(given.random, 1, std::min<index>(n, 9));
    guarded_lines<float> data(queue(), given);
    guarded_array<float> other(queue(), given.random, given.shape, given.axis);
    const auto room = bkma::scratch<float>(n + bkma::strip_overhang);
    bkma::make_plan(
        queue(), data.lines(), given.options,
        bkma::for_each_step(row_phases{rows}, bkma::per_point(other.view()), room, room))
        .run();
    for (index line = 0; line < given.lines(); ++line) {
      for (index i = 0; i < n; ++i) {
        const float old = data.old(line, i);
        data.expect(line, i, i < n / rows * rows ? (1 + 3 * other.old(line, i)) / 2 + old : old);
      }
    }
    data.check(1e-6);
  });
}

/// Writes every `step`-th element of its scratch, and sums them backwards.
struct use_scratch {
  index step;
  BKMA_FN void operator()(auto& team, index item, bkma::span<index> room, index& result) const {
    const index count = room.size() / step;
    team.loop(count, [&](index k) { room[k * step] = item + k; });
    const index sum = team.sum(count, [&](index k) { return room[(count - 1 - k) * step]; });
    team.once([&] { result = sum; });
  }
};

void expect_sums(const bkma::array<index>& results, index count) {
  const std::vector<index> found = results.to_vector();
  for (index item = 0; item < results.size(); ++item) {
    ASSERT_EQ(found[static_cast<std::size_t>(item)], count * item + count * (count - 1) / 2)
        << "item " << item;
  }
}

TEST_P(for_each_test, bare_items_get_their_own_scratch) {
  for (const index items : {1, 5, slow() ? 70 : 3000}) {
    for (const index count : {0, 7, 100, 700}) {
      bkma::array<index> results(queue(), {items});
      bkma::for_each(queue(), bkma::items(items), use_scratch{1}, bkma::scratch<index>(count),
                     bkma::line_output(results));
      expect_sums(results, count);
    }
  }
}

TEST_P(for_each_test, a_tile_of_bare_items_is_described_without_points) {
  bkma::array<index> results(queue(), {1});
  const bkma::plan plan = bkma::make_plan(
      queue(), bkma::items(1),
      bkma::for_each_step(use_scratch{1}, bkma::scratch<index>(7), bkma::line_output(results)));
  const std::string words = to_string(plan.summary());
  EXPECT_NE(words.find(" item"), std::string::npos) << words;
  EXPECT_EQ(words.find(" point"), std::string::npos) << words;
}

struct use_scratch_in_small_teams : use_scratch {
  bkma::team_size members{1};
};

TEST_P(for_each_test, an_operator_may_ask_for_small_teams) {
  bkma::array<index> results(queue(), {5});
  auto plan =
      bkma::make_plan(queue(), bkma::items(5),
                      bkma::for_each_step(use_scratch_in_small_teams{{1}},
                                          bkma::scratch<index>(100), bkma::line_output(results)));
  plan.run();
  expect_sums(results, 100);
  if (queue().limits().gpu) {
    EXPECT_EQ(plan.summary().threads, queue().limits().subgroup_size);
  }
}

TEST_P(for_each_test, a_megabyte_an_item_runs_within_the_budget) {
  const index items = slow() ? 300 : 100000;
  const index count = 1000000 / sizeof(index) + 8192;
  bkma::array<index> results(queue(), {items});
  const bkma::plan plan =
      bkma::make_plan(queue(), bkma::items(items), {.scratch_budget = 256'000'000},
                      bkma::for_each_step(use_scratch{1000}, bkma::scratch<index>(count),
                                          bkma::line_output(results)));
  EXPECT_GT(plan.summary().scratch_bytes, 1'000'000);
  EXPECT_LE(plan.summary().scratch_bytes, 256'000'000);
  plan.run();
  expect_sums(results, count / 1000);
}

TEST_P(for_each_test, scratch_past_the_budget_is_refused_with_both_sizes) {
  bkma::array<index> results(queue(), {2}, std::vector<index>{7, 8});
  expect_error(bkma::error_kind::out_of_memory,
               "8388608 bytes of scratch, but the scratch budget has 5000 bytes", [&] {
                 bkma::make_plan(queue(), bkma::items(2), {.scratch_budget = 5000},
                                 bkma::for_each_step(use_scratch{1}, bkma::scratch<index>(1 << 20),
                                                     bkma::line_output(results)))
                     .run();
               });
  EXPECT_EQ(results.to_vector(), (std::vector<index>{7, 8}));
}

}  // namespace for_each_operators
