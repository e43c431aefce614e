// Sweeps that fade: on segments and chunks they give what they give on whole lines, NaNs included.
#include "../support/devices.hpp"
#include "../support/random_case.hpp"

#include <bkma/bkma.hpp>

#include <cmath>
#include <vector>

BKMA_DEVICE_SUITE(fading_test);

namespace fading_operators {

using bkma::index;
using enum bkma::schedule;

/// 2^-4 to this power is under FP64's rounding, and one point fewer would show.
constexpr index horizon = 14;
constexpr double pole = 0x1p-4;

/// Has no `combine`. What it adds depends on the position, so that a wrong one shows.
struct leak {
  BKMA_FN double start() const { return 0.5; }
  BKMA_FN double step(double& y, double x, index i, double a) const {
    return y = a * y + x + 0.001 * static_cast<double>(i);
  }
  bkma::fading fades{horizon};
};

struct smooth {
  BKMA_FN double start() const { return 0; }
  BKMA_FN double step(double& y, double x, index /*i*/) const { return y = z * y + x; }
  BKMA_FN bkma::affine<double> summarise(double x, index /*i*/) const { return {z, x}; }
  BKMA_FN double advance(double y, bkma::affine<double> piece) const { return piece(y); }
  BKMA_FN auto combine(bkma::affine<double> first, bkma::affine<double> second) const {
    return compose(first, second);
  }
  double z = pole;
  bkma::fading fades{horizon};
};

struct periodic_smooth : smooth {
  BKMA_FN double close(bkma::affine<double> whole) const { return whole.shift / (1 - whole.scale); }
};

struct lopsided {
  static constexpr index reach = 2;
  BKMA_FN double operator()(auto old, index i) const { return old[i - 1] - 2 * old[i + 2]; }
};

using values = std::vector<double>;

double at(const values& line, index i, const bkma::boundary<double>& outside) {
  const index inside = bkma::detail::point_inside(i, std::ssize(line), outside.mode);
  return inside < 0 ? outside.value : line[static_cast<std::size_t>(inside)];
}

values smoothed(values line, bool backward, double z = pole) {
  double y = 0;
  for (std::size_t k = 0; k < line.size(); ++k) {
    double& x = line[backward ? line.size() - 1 - k : k];
    x = y = z * y + x;
  }
  return line;
}

values mapped(const values& line, const bkma::boundary<double>& outside) {
  values results;
  for (index i = 0; i < std::ssize(line); ++i)
    results.push_back(at(line, i - 1, outside) - 2 * at(line, i + 2, outside));
  return results;
}

/// One point in some hundreds is NaN in a third of the cases.
guarded_lines<double> lines_with_gaps(const bkma::queue& on, random_case& given) {
  const bool has_gaps = between(given.random, 0, 2) == 0;
  return {on, given, [&] {
            const bool gap = has_gaps && between(given.random, 0, given.length()) == 0;
            return gap ? NAN : uniform(given.random, -1, 1);
          }};
}

void expect_lines(guarded_lines<double>& data, const random_case& given,
                  const std::function<values(index line, values)>& right) {
  for (index line = 0; line < given.lines(); ++line) {
    values old;
    for (index i = 0; i < given.length(); ++i) old.push_back(data.old(line, i));
    const values results = right(line, old);
    for (index i = 0; i < given.length(); ++i)
      data.expect(line, i, results[static_cast<std::size_t>(i)]);
  }
  data.check(1e-14);
}

bkma::boundary<double> any_boundary(random_case& given) {
  const auto mode = static_cast<bkma::boundary_mode>(between(given.random, 0, 4));
  if (mode == bkma::boundary_mode::constant) return bkma::constant(0.25);
  return mode;
}

template <bkma::direction Way>
void check_lone_sweep(const bkma::queue& on, random_case& given, bkma::direction_tag<Way> way) {
  guarded_lines<double> data = lines_with_gaps(on, given);
  guarded_array<double> factors(on, given.random, given.shape, given.axis, 0.9 * pole, pole);
  // The planner may then fill a tile with the segments of one line.
  if (between(given.random, 0, 1) == 0) {
    given.options.columns = given.options.slabs = given.options.lanes = 0;
    given.options.segments = between(given.random, 2, 40);
  }
  bkma::make_plan(on, data.lines(), given.options,
                  bkma::sweep_step(leak{}, way, bkma::per_point(factors.view())))
      .run();
  expect_lines(data, given, [&](index line, values old) {
    double y = 0.5;
    for (index k = 0; k < given.length(); ++k) {
      const index i = Way == bkma::direction::forward ? k : given.length() - 1 - k;
      double& x = old[static_cast<std::size_t>(i)];
      x = y = factors.old(line, i) * y + x + 0.001 * static_cast<double>(i);
    }
    return old;
  });
}

TEST_P(fading_test, segments_of_a_lone_sweep_warm_up) {
  for_random_cases(queue(), {streamed}, [&](random_case& given) {
    if (between(given.random, 0, 1) == 0) return check_lone_sweep(queue(), given, bkma::forward);
    check_lone_sweep(queue(), given, bkma::backward);
  });
}

TEST_P(fading_test, one_long_line_is_shared_among_threads) {
  const bkma::view<double> line(nullptr, {1 << 20});
  const bkma::plan_summary planned = bkma::preview(
      queue(), bkma::lines(line, 0), {},
      bkma::sweep_step(leak{}, bkma::forward, bkma::per_point(bkma::view<double>(nullptr, {1}))));
  EXPECT_GE(planned.segments, queue().limits().units);
  EXPECT_LT(planned.scratch_bytes, 8 * (1 << 20) / 50);
}

TEST_P(fading_test, sweeps_both_ways_and_a_map_stream_together) {
  for_random_cases(queue(), {streamed, streamed}, [&](random_case& given) {
    guarded_lines<double> data = lines_with_gaps(queue(), given);
    const bkma::boundary<double> outside = any_boundary(given);
    const bkma::plan plan = bkma::make_plan(
        queue(), data.lines(), given.options, bkma::sweep_step(smooth{}, bkma::forward),
        bkma::sweep_step(smooth{}, bkma::backward), bkma::map_step(lopsided{}, outside));
    plan.run();
    if (outside.mode != bkma::periodic && !is_cramped(queue())) {
      EXPECT_EQ(plan.summary().passes, 1);
    }
    expect_lines(data, given, [&](index, const values& old) {
      return mapped(smoothed(smoothed(old, false), true), outside);
    });
  });
}

TEST_P(fading_test, a_nan_spreads_only_the_way_that_the_sweeps_go) {
  for_random_cases(queue(), {streamed, streamed}, [&](random_case& given) {
    guarded_lines<double> data = lines_with_gaps(queue(), given);
    if (between(given.random, 0, 1) == 0) {
      const auto down = bkma::sweep_step(smooth{}, bkma::backward);
      bkma::make_plan(queue(), data.lines(), given.options, down, down).run();
      return expect_lines(data, given, [](index, const values& old) {
        return smoothed(smoothed(old, true), true);
      });
    }
    bkma::make_plan(queue(), data.lines(), given.options, bkma::sweep_step(smooth{}, bkma::forward),
                    bkma::map_step(lopsided{}, bkma::nearest))
        .run();
    expect_lines(data, given, [](index, const values& old) {
      return mapped(smoothed(old, false), bkma::nearest);
    });
  });
}

/// Both sweeps and the map, on a line that goes on by `source` for longer than any state lasts.
values on_endless_line(const values& old, const std::function<double(index)>& source) {
  const index more = 3 * horizon;
  values longer;
  for (index i = -more; i < std::ssize(old) + more; ++i) longer.push_back(source(i));
  longer = mapped(smoothed(smoothed(longer, false), true), bkma::nearest);
  return {longer.begin() + more, longer.end() - more};
}

struct extended_steps {
  using is_step = void;
  void add_to(bkma::recipe& recipe, const bkma::line_set<double>& lines) const {
    const auto up = bkma::sweep_step(periodic_smooth{}, bkma::forward);
    const auto down = bkma::sweep_step(periodic_smooth{{pole, back}}, bkma::backward);
    if (!beyond) return recipe.add(lines, up, down, bkma::map_step(lopsided{}, outside));
    recipe.add(lines, *beyond, up, down, bkma::map_step(lopsided{}, outside));
  }
  bkma::boundary<double> outside;
  std::optional<bkma::extension> beyond;
  bkma::fading back{horizon};
};

TEST_P(fading_test, closed_sweeps_wrap_round_the_line) {
  for_random_cases(queue(), {streamed, streamed}, [&](random_case& given) {
    guarded_lines<double> data = lines_with_gaps(queue(), given);
    bkma::make_plan(queue(), data.lines(), given.options,
                    extended_steps{bkma::periodic, std::nullopt})
        .run();
    expect_lines(data, given, [](index, const values& old) {
      return on_endless_line(old, [&](index i) { return at(old, i, bkma::periodic); });
    });
  });
}

TEST_P(fading_test, a_nan_comes_round_a_line_that_is_swept_one_way) {
  values line(60, 1);
  line[40] = NAN;
  const auto up = bkma::sweep_step(periodic_smooth{}, bkma::forward);
  for (const bkma::schedule which : {streamed, automatic}) {
    bkma::array<double> x(queue(), {60}, line);
    bkma::make_plan(queue(), bkma::lines(x, 0), {.schedule = which}, up, up).run();
    for (const double value : x.to_vector()) ASSERT_TRUE(std::isnan(value));
  }
}

TEST_P(fading_test, a_boundary_extends_the_line_for_all_the_steps) {
  for_random_cases(queue(), {streamed, tiled}, [&](random_case& given) {
    guarded_lines<double> data = lines_with_gaps(queue(), given);
    const bkma::boundary<double> outside = any_boundary(given);
    const bkma::extension beyond{3 * between(given.random, 0, 1), bkma::reflect};
    bkma::make_plan(queue(), data.lines(), given.options, extended_steps{outside, beyond}).run();
    expect_lines(data, given, [&](index, const values& old) {
      values padded;
      for (index i = -beyond.padding; i < given.length() + beyond.padding; ++i)
        padded.push_back(at(old, i, outside));
      return on_endless_line(old, [&](index i) {
        return beyond.padding > 0 ? at(padded, i + beyond.padding, beyond.turn)
                                  : at(old, i, outside);
      });
    });
  });
}

TEST_P(fading_test, a_line_is_extended_only_for_sweeps_that_fade) {
  bkma::array<double> x(queue(), {8});
  expect_error(bkma::error_kind::invalid_argument, "always fade", [&] {
    bkma::run(queue(), bkma::lines(x, 0), extended_steps{bkma::mirror, bkma::extension{}, {}});
  });
  expect_error(bkma::error_kind::invalid_argument, "less than 0",
               [&] { bkma::sweep(queue(), bkma::lines(x, 0), smooth{pole, {-2}}, bkma::forward); });
}

TEST_P(fading_test, a_flag_on_the_device_chooses_the_exact_way) {
  for_random_cases(queue(), {streamed}, [&](random_case& given) {
    guarded_lines<double> data = lines_with_gaps(queue(), given);
    const bool fades = between(given.random, 0, 1) == 0;
    const bkma::array<std::uint8_t> flag(queue(), {1}, std::vector<std::uint8_t>{fades});
    const smooth op{fades ? pole : 0.5,
                    bkma::fading::only_if(reinterpret_cast<const bool*>(flag.data()), horizon)};
    bkma::make_plan(queue(), data.lines(), given.options, bkma::sweep_step(op, bkma::backward),
                    bkma::sweep_step(op, bkma::backward))
        .run();
    expect_lines(data, given, [&](index, const values& old) {
      return smoothed(smoothed(old, true, op.z), true, op.z);
    });
  });
}

}  // namespace fading_operators
