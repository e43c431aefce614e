#include "../support/references.hpp"

#include <numeric>

BKMA_DEVICE_SUITE(combined_windows_test);

namespace window_operators {

using bkma::index;
using enum bkma::schedule;

constexpr std::uint32_t base = 0x9e3779b1;

BKMA_FN std::uint32_t digit_of(float x) { return x > 0 ? 0x85ebca6b : 0xc2b2ae35; }
BKMA_FN float centred(std::uint32_t number) { return static_cast<float>(number >> 22U) - 511; }

/// The window's signs as the digits of a number, modulo 2^32. Each of them, and their order, shows
/// in the number's highest bits.
struct window_as_digits {
  struct digits {
    std::uint32_t value;
    std::uint32_t power;
  };

  BKMA_FN digits start() const { return {0, 1}; }
  BKMA_FN digits summarise(float x) const { return {digit_of(x), base}; }
  BKMA_FN digits combine(digits first, digits second) const {
    return {first.value * second.power + second.value, first.power * second.power};
  }
  BKMA_FN float finish(digits all) const { return centred(all.value); }

  index width;
  index offset;
  index reach;
};

/// The windows of odd lines start at `other_offset`.
struct offset_per_line {
  BKMA_FN window_as_digits prepare(bkma::line_info line) const {
    return {width, line.number() % 2 == 1 ? other_offset : offset, reach};
  }

  index width;
  index offset;
  index other_offset;
  index reach;
};

window_as_digits random_window(generator& random, index least, index most) {
  const index width = between(random, least, most);
  const index offset = between(random, -width - 2, 3);
  return {width, offset, std::max(-offset, offset + width - 1)};
}

std::vector<float> expected(const reference_line& old, index length, index offset, index width) {
  std::uint32_t number = 0;
  std::uint32_t power = 1;
  const auto digit = [&](index i) { return digit_of(static_cast<float>(old(offset + i))); };
  for (index k = 0; k < width; ++k, power *= base) number = number * base + digit(k);
  std::vector<float> results;
  for (index i = 0; i < length; ++i) {
    results.push_back(centred(number));
    number = number * base + digit(i + width) - power * digit(i);
  }
  return results;
}

void check_window(const bkma::queue& on, random_case& given, const window_as_digits& op) {
  const auto outside = random_boundary<float>(given.random, true);
  guarded_lines<float> data(on, given);
  bkma::make_plan(on, data.lines(), given.options, bkma::map_step(op, outside)).run();
  for (index line = 0; line < given.lines(); ++line) {
    const reference_line old = old_line(data, line, given.length(), outside);
    for (index i = 0; const float value : expected(old, given.length(), op.offset, op.width))
      data.expect(line, i++, value);
  }
  data.check(0);
}

TEST_P(combined_windows_test, windows_are_combined_in_order) {
  for_random_cases(queue(), {tiled, streamed, spilled}, [&](random_case& given) {
    const index most = between(given.random, 0, 1) == 0 ? 15 : 41;
    check_window(queue(), given, random_window(given.random, 1, most));
  });
}

TEST_P(combined_windows_test, wide_windows_are_combined_through_several_levels) {
  for_random_cases(queue(), {spilled}, [&](random_case& given) {
    const window_as_digits op = random_window(given.random, 100, given.lines() > 10 ? 200 : 1200);
    // There is then no room for a tree.
    if (given.options.schedule == spilled && op.width % 8 == 0 && queue().limits().gpu)
      given.options.scratch_budget = given.length() * index{sizeof(float)};
    check_window(queue(), given, op);
  });
}

TEST_P(combined_windows_test, a_few_long_lines_and_many_short_ones_fill_the_vectors) {
  const bkma::dims shapes[] = {{1, 9001, 1}, {1, 4000, 3}, {37, 150, 1}, {9, 300, 2}, {2, 700, 21}};
  for (std::uint64_t seed = 0; seed < 3 * std::size(shapes); ++seed) {
    random_case given{generator(seed), shapes[seed / 3], 1, seed % 2 == 0};
    check_window(queue(), given, random_window(given.random, 4, seed % 3 == 0 ? 12 : 200));
  }
}

TEST_P(combined_windows_test, one_map_feeds_another_with_an_offset_for_each_line) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    const window_as_digits first = random_window(given.random, 1, 30);
    const offset_per_line second{between(given.random, 1, 22), -20, -1, 20};
    const auto outside = random_boundary<float>(given.random, true);
    guarded_lines<float> data(queue(), given);
    bkma::make_plan(queue(), data.lines(), given.options, bkma::map_step(first, outside),
                    bkma::map_step(second, outside))
        .run();
    const index n = given.length();
    for (index line = 0; line < given.lines(); ++line) {
      const std::vector<float> between_maps =
          expected(old_line(data, line, n, outside), n, first.offset, first.width);
      const reference_line old =
          extended([&](index i) { return between_maps[static_cast<std::size_t>(i)]; }, n, outside);
      const index offset = line % 2 == 1 ? second.other_offset : second.offset;
      for (index i = 0; const float value : expected(old, n, offset, second.width))
        data.expect(line, i++, value);
    }
    data.check(0);
  });
}

TEST_P(combined_windows_test, a_line_that_breaks_the_reach_keeps_its_values) {
  for (const bkma::schedule forced : {tiled, streamed, spilled}) {
    std::vector<float> values(80);
    std::iota(values.begin(), values.end(), 0);
    bkma::array<float> x(queue(), {2, 40}, values);
    expect_error(bkma::error_kind::broken_reach, "reach", [&] {
      bkma::make_plan(queue(), bkma::lines(x, 1), {.schedule = forced},
                      bkma::map_step(offset_per_line{21, -10, 1000, 10}, bkma::periodic))
          .run();
      queue().wait();
    });
    const std::vector<float> found = x.to_vector();
    EXPECT_TRUE(std::equal(found.begin() + 40, found.end(), values.begin() + 40));
  }
}

}  // namespace window_operators
