#include "../support/references.hpp"

#include <numeric>

BKMA_DEVICE_SUITE(map_test);

namespace map_operators {

using bkma::index;
using enum bkma::schedule;

/// Every tap differs, so a reversed or displaced window shows.
struct ramp_filter {
  index reach;
  BKMA_FN float operator()(auto old, index i) const {
    float sum = 0;
    for (index k = -reach; k <= reach; ++k) sum += static_cast<float>(k + reach + 1) * old[i + k];
    return sum;
  }
};

TEST_P(map_test, a_run_time_reach_matches_the_reference) {
  for_random_cases(queue(), {tiled, streamed, spilled}, [&](random_case& given) {
    const index reach = between(given.random, 0, 20);
    const auto outside = random_boundary<float>(given.random, true);
    guarded_lines<float> data(queue(), given);
    bkma::make_plan(queue(), data.lines(), given.options,
                    bkma::map_step(ramp_filter{reach}, outside))
        .run();
    for (index line = 0; line < given.lines(); ++line) {
      const reference_line old = old_line(data, line, given.length(), outside);
      for (index i = 0; i < given.length(); ++i) {
        long double sum = 0;
        for (index k = -reach; k <= reach; ++k) sum += (k + reach + 1) * old(i + k);
        data.expect(line, i, static_cast<float>(sum));
      }
    }
    data.check(2e-3);
  });
}

/// Its window is known when compiling, so a GPU picks it from whole words.
struct mixed_bytes {
  static constexpr index reach = 3;
  BKMA_FN std::uint8_t operator()(auto old, index i) const {
    return static_cast<std::uint8_t>(old[i - 3] + 2 * old[i] + 5 * old[i + 2] + i);
  }
};

TEST_P(map_test, a_constant_reach_on_bytes_matches_the_reference) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    guarded_lines<std::uint8_t> data(queue(), given, 0, 255);
    bkma::make_plan(queue(), data.lines(), given.options,
                    bkma::map_step(mixed_bytes{}, bkma::periodic))
        .run();
    const index n = given.length();
    for (index line = 0; line < given.lines(); ++line) {
      const auto old = [&](index i) { return data.old(line, (i + 3 * n) % n); };
      for (index i = 0; i < n; ++i)
        data.expect(line, i,
                    static_cast<std::uint8_t>(old(i - 3) + 2 * old(i) + 5 * old(i + 2) + i));
    }
    data.check();
  });
}

struct weighted_ramp {
  BKMA_FN float start() const { return 3; }
  BKMA_FN float weight(index k) const { return static_cast<float>(k + 1); }
  BKMA_FN float finish(float sum) const { return sum / 2; }
  index width;
  index offset;
  index reach;
  bkma::tap_spacing spacing;
};

template <class T>
void check_weights(const bkma::queue& on, random_case& given) {
  const index width = between(given.random, 1, 20);
  const index offset = between(given.random, -20, 3);
  const index points =
      between(given.random, 0, 1) == 0 ? given.length() : between(given.random, 0, given.length());
  const auto outside = random_boundary<T>(given.random, true);
  guarded_lines<T> data(on, given, -20, 20);
  const auto all = data.lines();
  const bkma::view start(all.output().data(), given.with_length(points), all.output().strides());
  const index drawn = between(given.random, -3, 5);
  // The widest spacing is a whole word of the narrowest type.
  const index spacing = drawn == 5 ? 8 : std::max<index>(1, drawn);
  const weighted_ramp op{width, offset, std::max(-offset, offset + width - 1), {spacing}};
  bkma::make_plan(on, bkma::lines(all.input(), start, given.axis), given.options,
                  bkma::map_step(op, outside))
      .run();
  for (index line = 0; line < given.lines(); ++line) {
    const reference_line old = old_line(data, line, given.length(), outside);
    for (index i = 0; i < points; ++i) {
      long double sum = 3;
      for (index k = 0; k * spacing < width; ++k) sum += (k + 1) * old(i + offset + k * spacing);
      data.expect(line, i, static_cast<T>(sum / 2));
    }
  }
  data.check(1e-3);
}

TEST_P(map_test, weights_are_summed_into_an_output_that_may_be_shorter) {
  for_random_cases(queue(), {tiled, streamed, spilled}, [&](random_case& given) {
    check_weights<float>(queue(), given);
    check_weights<std::int16_t>(queue(), given);
  });
}

/// Each line has weights of its own, and every seventh may have another offset.
struct ramp_per_line {
  struct on_line {
    BKMA_FN double start() const { return first; }
    BKMA_FN double weight(index k) const { return first + static_cast<double>(k); }
    index offset;
    double first;
  };
  BKMA_FN on_line prepare(bkma::line_info line) const {
    return {line.number() % 7 == 6 ? other_offset : -2, static_cast<double>(line.number() % 11)};
  }
  index other_offset;
  index width = 5;
  index reach = 4;
};

TEST_P(map_test, lines_keep_their_own_weights_and_offsets) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    const auto outside = random_boundary<double>(given.random, true);
    const ramp_per_line op{between(given.random, 0, 3) == 0 ? 0 : -2};
    guarded_lines<double> data(queue(), given);
    bkma::make_plan(queue(), data.lines(), given.options, bkma::map_step(op, outside)).run();
    for (index line = 0; line < given.lines(); ++line) {
      const reference_line old = old_line(data, line, given.length(), outside);
      const index offset = line % 7 == 6 ? op.other_offset : -2;
      for (index i = 0; i < given.length(); ++i) {
        long double sum = line % 11;
        for (index k = 0; k < op.width; ++k) sum += (line % 11 + k) * old(i + offset + k);
        data.expect(line, i, static_cast<double>(sum));
      }
    }
    data.check(1e-12);
  });
}

TEST_P(map_test, a_window_per_line_matches_the_reference) {
  for_random_cases(queue(), {tiled, streamed, spilled}, [&](random_case& given) {
    check_lagrange<double>(queue(), given, 5, false, [](auto shifts, auto outside, double most) {
      return bkma::map_step(bkma::lagrange_per_line<double, 5>{bkma::lagrange_reach(5, most)},
                            outside, bkma::per_line(shifts));
    });
  });
}

TEST_P(map_test, a_window_per_point_matches_the_reference) {
  for_random_cases(queue(), {tiled, streamed, spilled}, [&](random_case& given) {
    check_lagrange<double>(queue(), given, 3, true, [](auto shifts, auto outside, double most) {
      return bkma::map_step(bkma::lagrange_per_point<double, 3>{bkma::lagrange_reach(3, most)},
                            outside, bkma::per_point(shifts));
    });
  });
}

/// Reads far outside its line, and uses every kind of operand.
struct gather {
  struct on_line {
    BKMA_FN double operator()(auto old, index i, int jump, float& echo) const {
      echo = static_cast<float>(label);
      return scale * old[i + jump] + table[i % table.size()];
    }
    double scale;
    bkma::span<const double> table;
    index label;
  };
  BKMA_FN on_line prepare(bkma::line_info line, double scale,
                          bkma::span<const double> table) const {
    return {scale, table, 100 * line.number() + line.coordinate(0) % 100};
  }
};

TEST_P(map_test, an_operator_with_no_reach_gets_every_operand) {
  for_random_cases(queue(), {tiled, spilled}, [&](random_case& given) {
    const index n = given.length();
    const auto outside = random_boundary<double>(given.random, true);
    guarded_lines<double> data(queue(), given);
    guarded_array<double> scales(queue(), given.random, given.with_length(1), given.axis);
    guarded_array<double> tables(queue(), given.random, given.with_length(3), given.axis);
    guarded_array<int> jumps(queue(), given.random, given.shape, given.axis,
                             [&] { return between(given.random, -3 * n, 3 * n); });
    guarded_array<float> echoes(queue(), given.random, given.shape, given.axis);
    bkma::make_plan(queue(), data.lines(), given.options,
                    bkma::map_step(gather{}, outside, bkma::per_point(jumps.view()),
                                   bkma::per_line(scales.view()), bkma::point_output(echoes.view()),
                                   bkma::whole_line(tables.view())))
        .run();
    for (index line = 0; line < given.lines(); ++line) {
      const reference_line old = old_line(data, line, n, outside);
      const index first_coordinate = given.axis == 0 ? 0 : line / (given.lines() / given.shape[0]);
      for (index i = 0; i < n; ++i) {
        data.expect(line, i,
                    static_cast<double>(scales.old(line) * old(i + jumps.old(line, i)) +
                                        tables.old(line, i % 3)));
        echoes.expect(line, i, static_cast<float>(100 * line + first_coordinate % 100));
      }
    }
    data.check(1e-14);
    echoes.check();
    jumps.check();
  });
}

/// Reads on both sides of the farthest offset that the CPU takes without a check.
struct near_and_far {
  BKMA_FN double operator()(const bkma::line<double>& old, index i, double& total) const {
    total += old[i];
    return old[i - 9] + 2 * old[i - 8] + 3 * old[i + 1] + 4 * old[i + 8] + 5 * old[i + 9];
  }
};

TEST_P(map_test, constant_offsets_with_no_reach_match_the_reference) {
  for_random_cases(queue(), {tiled, spilled}, [&](random_case& given) {
    const auto outside = random_boundary<double>(given.random, true);
    guarded_lines<double> data(queue(), given);
    guarded_array<double> totals(queue(), given.random, given.shape, given.axis);
    bkma::make_plan(queue(), data.lines(), given.options,
                    bkma::map_step(near_and_far{}, outside, bkma::point_update(totals.view())))
        .run();
    for (index line = 0; line < given.lines(); ++line) {
      const reference_line old = old_line(data, line, given.length(), outside);
      for (index i = 0; i < given.length(); ++i) {
        data.expect(line, i,
                    static_cast<double>(old(i - 9) + 2 * old(i - 8) + 3 * old(i + 1) +
                                        4 * old(i + 8) + 5 * old(i + 9)));
        totals.expect(line, i, totals.old(line, i) + data.old(line, i));
      }
    }
    data.check(1e-14);
    totals.check(1e-15);
  });
}

/// Of a size that no wide copy divides, and with no default constructor.
template <int Bytes>
struct odd_element {
  BKMA_FN explicit odd_element(double seed) {
    for (int k = 0; k < Bytes; ++k)
      bytes[k] = static_cast<unsigned char>(static_cast<int>(seed * 100) + 100 + k);
  }
  bool operator==(const odd_element&) const = default;
  unsigned char bytes[Bytes];
};

struct take_previous {
  static constexpr index reach = 1;
  BKMA_FN auto operator()(auto old, index i) const { return old[i - 1]; }
};

template <class T>
void check_roll(const bkma::queue& on) {
  for_random_cases(on, {tiled, streamed, spilled}, [&](random_case& given) {
    guarded_lines<T> data(on, given);
    bkma::make_plan(on, data.lines(), given.options,
                    bkma::map_step(take_previous{}, bkma::periodic))
        .run();
    for (index line = 0; line < given.lines(); ++line) {
      for (index i = 0; i < given.length(); ++i)
        data.expect(line, (i + 1) % given.length(), data.old(line, i));
    }
    data.check();
  });
}

TEST_P(map_test, takes_elements_of_two_bytes) { check_roll<odd_element<2>>(queue()); }
TEST_P(map_test, takes_elements_of_eleven_bytes) { check_roll<odd_element<11>>(queue()); }

struct eleven_ones {
  static constexpr index reach = 5;
  BKMA_FN float operator()(auto old, index i) const {
    float sum = 0;
    for (index k = -reach; k <= reach; ++k) sum += old[i + k];
    return sum;
  }
};

TEST_P(map_test, taps_may_wrap_more_than_once) {
  for (const bkma::schedule forced : {automatic, streamed, spilled}) {
    bkma::array<float> x(queue(), {4}, std::vector<float>{0, 1, 2, 3});
    bkma::make_plan(queue(), bkma::lines(x, 0), {.schedule = forced},
                    bkma::map_step(eleven_ones{}, bkma::periodic))
        .run();
    EXPECT_EQ(x.to_vector(), (std::vector<float>{16, 15, 18, 17}));
  }
}

TEST_P(map_test, a_window_may_be_many_periods_wide) {
  for (const index n : {1, 2, 3, 4, 16}) {
    for (index reach = 0; reach < 40; ++reach) {
      std::vector<float> values(static_cast<std::size_t>(n));
      std::iota(values.begin(), values.end(), 1);
      bkma::array<float> x(queue(), {n}, values);
      bkma::map(queue(), bkma::lines(x, 0), ramp_filter{reach}, bkma::periodic);
      for (index i = 0; i < n; ++i) {
        index sum = 0;
        for (index k = -reach; k <= reach; ++k) sum += (k + reach + 1) * ((i + k + 40 * n) % n + 1);
        values[static_cast<std::size_t>(i)] = static_cast<float>(sum);
      }
      ASSERT_EQ(x.to_vector(), values) << "reach " << reach;
    }
  }
}

TEST_P(map_test, reading_past_a_declared_reach_is_reported) {
  for (const bkma::schedule forced : {tiled, streamed, spilled}) {
    std::vector<double> values(64);
    std::iota(values.begin(), values.end(), 0);
    bkma::array<double> x(queue(), {2, 32}, values);
    const bkma::array<double> shifts(queue(), {2}, std::vector<double>{9, 0});
    const bkma::lagrange_per_line<double, 5> shift{bkma::lagrange_reach(5, 2)};
    expect_error(bkma::error_kind::broken_reach, "max_shift", [&] {
      bkma::make_plan(queue(), bkma::lines(x, 1), {.schedule = forced},
                      bkma::map_step(shift, bkma::periodic, bkma::per_line(shifts)))
          .run();
      queue().wait();
    });
    EXPECT_EQ(x.to_vector(), values)
        << "the line that broke its bound keeps its values, and the error is cleared";
  }
}

}  // namespace map_operators
