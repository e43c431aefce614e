// The operands that go beyond one value a point: `neighbours`, `nearby`, `point_result`,
// `point_update` and `point_scratch`.
#include "operators.hpp"

BKMA_DEVICE_SUITE(point_operands_test);

namespace point_operators {

using namespace shared_operators;  // NOLINT(google-build-using-namespace)
using bkma::index;
using enum bkma::schedule;

TEST_P(point_operands_test, one_map_advances_two_fields_from_the_neighbours_of_a_third) {
  for_random_cases(queue(), {tiled, streamed, spilled}, [&](random_case& given) {
    guarded_lines<double> data(queue(), given);
    wave_operands wave(queue(), given);
    bkma::make_plan(queue(), data.lines(), given.options, wave.step()).run();
    wave.check(given, data);
  });
}

/// A running sum of both the line and `other`, which also changes `other`. Its pieces are
/// summarised by `step`, whose change must then be dropped.
struct sum_of_two {
  BKMA_FN int start() const { return 0; }
  BKMA_FN int step(int& sum, int x, index /*i*/, int& other) const {
    sum += x + other;
    other = 3 * other + sum;
    return sum;
  }
  BKMA_FN int combine(int first, int second) const { return first + second; }
};

TEST_P(point_operands_test, a_sweep_in_pieces_updates_each_point_once) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    guarded_lines<int> data(queue(), given, -1000, 1000);
    guarded_array<int> other(queue(), given.random, given.shape, given.axis, -1000, 1000);
    bkma::make_plan(
        queue(), data.lines(), given.options,
        bkma::sweep_step(sum_of_two{}, bkma::backward, bkma::point_update(other.view())))
        .run();
    for (index line = 0; line < given.lines(); ++line) {
      int sum = 0;
      for (index i = given.length() - 1; i >= 0; --i) {
        data.expect(line, i, sum += data.old(line, i) + other.old(line, i));
        other.expect(line, i, 3 * other.old(line, i) + sum);
      }
    }
    data.check();
    other.check();
  });
}

/// A running sum of the line and of some of its neighbours in `other`, with a second result. Those
/// two are narrower than the line, so their words start in other places than its own.
struct sum_with_nearby {
  BKMA_FN index start() const { return 0; }
  BKMA_FN index step(index& sum, index x, index /*i*/, bkma::nearby_values<short, -3, 2> other,
                     short& doubled) const {
    sum += x + other[-3] + 2 * other[-1] + 3 * other[0] + 5 * other[2];
    doubled = static_cast<short>(2 * x - other[1]);
    return sum;
  }
  BKMA_FN index combine(index first, index second) const { return first + second; }
};

TEST_P(point_operands_test, a_sweep_reads_nearby_values_and_gives_a_second_result) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    const index n = given.length();
    const bool repeats = given.random() % 8 == 0;
    guarded_lines<index> data(queue(), given, -1000, 1000);
    guarded_array<short> other(queue(), given.random, given.with_length(repeats ? 1 : n),
                               given.axis, -1000, 1000);
    guarded_array<short> doubled(queue(), given.random, given.shape, given.axis, -9, 9);
    bkma::make_plan(
        queue(), data.lines(), given.options,
        bkma::sweep_step(sum_with_nearby{}, bkma::backward, bkma::nearby<-3, 2>(other.view()),
                         bkma::point_result(doubled.view())))
        .run();
    for (index line = 0; line < given.lines(); ++line) {
      const auto at = [&](index i) {
        return i < 0 || i >= n ? 0 : other.old(line, repeats ? 0 : i);
      };
      index sum = 0;
      for (index i = n - 1; i >= 0; --i) {
        sum += data.old(line, i) + at(i - 3) + 2 * at(i - 1) + 3 * at(i) + 5 * at(i + 2);
        data.expect(line, i, sum);
        doubled.expect(line, i, static_cast<short>(2 * data.old(line, i) - at(i + 1)));
      }
    }
    data.check();
    other.check();
    doubled.check();
  });
}

/// Forgets at once, so a long line is cut into segments that warm up.
struct difference_of_nearby {
  bkma::fading fades{1};
  BKMA_FN double start() const { return 0; }
  BKMA_FN double step(double& last, double x, index /*i*/,
                      bkma::nearby_values<double, -1, 1> other) const {
    const double before = last;
    last = x;
    return before + other[1] - 2 * other[-1];
  }
};

TEST_P(point_operands_test, nearby_values_cross_the_segments_of_a_sweep_that_fades) {
  for_random_cases(queue(), {streamed}, [&](random_case& given) {
    const index n = given.length();
    guarded_lines<double> data(queue(), given);
    guarded_array<double> other(queue(), given.random, given.shape, given.axis);
    bkma::make_plan(
        queue(), data.lines(), given.options,
        bkma::sweep_step(difference_of_nearby{}, bkma::forward, bkma::nearby<-1, 1>(other.view())))
        .run();
    for (index line = 0; line < given.lines(); ++line) {
      for (index i = 0; i < n; ++i) {
        const double behind = i > 0 ? data.old(line, i - 1) - 2 * other.old(line, i - 1) : 0;
        data.expect(line, i, behind + (i + 1 < n ? other.old(line, i + 1) : 0));
      }
    }
    data.check(1e-14);
  });
}

/// The Thomas algorithm for x[i - 1] + diagonal[i] x[i] + upper[i] x[i + 1] = the line's value.
struct eliminate_lower {
  struct row {
    double ratio;
    double solved;
  };

  BKMA_FN row start() const { return {}; }
  BKMA_FN double step(row& above, double x, index /*i*/, double diagonal, float upper,
                      float& kept_upper, double& kept_diagonal, double& fill) const {
    kept_upper = upper;
    kept_diagonal = diagonal;
    fill = above.ratio;
    const double pivot = diagonal - above.ratio;
    above = {upper / pivot, (x - above.solved) / pivot};
    return above.solved;
  }
};

struct substitute_back : recurrence {
  BKMA_FN double step(double& next, double x, index /*i*/, float upper, double diagonal,
                      double fill) const {
    return next = x - upper / (diagonal - fill) * next;
  }
  BKMA_FN affine summarise(double x, index /*i*/, float upper, double diagonal, double fill) const {
    return {-upper / (diagonal - fill), x};
  }
};

/// A batch of systems. Its `point_scratch` differ in element size, so that their planes do.
struct systems {
  systems(const bkma::queue& on, random_case& given)
      : data(on, given),
        diagonal(on, given.random, given.shape, given.axis, 2.5, 4),
        upper(on, given.random, given.shape, given.axis) {}

  auto down() {
    return bkma::sweep_step(eliminate_lower{}, bkma::forward, bkma::per_point(diagonal.view()),
                            bkma::per_point(upper.view()), bkma::point_output(kept_upper),
                            bkma::point_output(kept_diagonal), bkma::point_output(fill));
  }

  auto up() const {
    return bkma::sweep_step(substitute_back{}, bkma::backward, bkma::per_point(kept_upper),
                            bkma::per_point(kept_diagonal), bkma::per_point(fill));
  }

  void check(const random_case& given) {
    for (index line = 0; line < given.lines(); ++line) {
      std::vector<long double> x = values_of(data, line, given.length());
      std::vector<long double> middle = values_of(diagonal, line, given.length());
      const std::vector<long double> right = values_of(upper, line, given.length());
      for (std::size_t k = 1; k < x.size(); ++k) {
        middle[k] -= right[k - 1] / middle[k - 1];
        x[k] -= x[k - 1] / middle[k - 1];
      }
      long double next = 0;
      for (std::size_t k = x.size(); k-- > 0;) {
        next = (x[k] - right[k] * next) / middle[k];
        data.expect(line, static_cast<index>(k), static_cast<double>(next));
      }
    }
    data.check(1e-14);
  }

  guarded_lines<double> data;
  guarded_array<double> diagonal;
  guarded_array<float> upper;
  bkma::point_scratch<float> kept_upper;
  bkma::point_scratch<double> kept_diagonal;
  bkma::point_scratch<double> fill;
};

TEST_P(point_operands_test, scratch_carries_values_from_one_sweep_to_the_next) {
  for_random_cases(queue(), {tiled, streamed, spilled}, [&](random_case& given) {
    systems all(queue(), given);
    const bkma::plan plan =
        bkma::make_plan(queue(), all.data.lines(), given.options, all.down(), all.up());
    if (given.options.schedule == tiled && !is_cramped(queue())) {
      EXPECT_EQ(plan.summary().passes, 1);
    }
    plan.run();
    all.check(given);
  });
}

TEST_P(point_operands_test, scratch_keeps_to_a_budget_of_a_few_lines) {
  for_random_cases(queue(), {streamed}, [&](random_case& given) {
    systems all(queue(), given);
    given.options.scratch_budget = 4096 + between(given.random, 2, 12) * 28 * given.length();
    const bkma::plan plan =
        bkma::make_plan(queue(), all.data.lines(), given.options, all.down(), all.up());
    EXPECT_LE(plan.summary().scratch_bytes, given.options.scratch_budget);
    plan.run();
    all.check(given);
  });
}

TEST_P(point_operands_test, scratch_that_cannot_be_had_or_has_no_values_is_refused) {
  random_case given{generator(1), {2, 200000}, 1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  systems all(queue(), given);
  expect_error(bkma::error_kind::out_of_memory, "the scratch budget has 100000", [&] {
    bkma::make_plan(queue(), all.data.lines(), {.scratch_budget = 100000}, all.down(), all.up());
  });
  const auto down = all.down();
  all.fill = {};
  expect_error(bkma::error_kind::invalid_argument,
               "operand 8 reads a point_scratch that has no values yet",
               [&] { bkma::run(queue(), all.data.lines(), down, all.up()); });
  all.fill = all.kept_diagonal;
  expect_error(bkma::error_kind::invalid_argument,
               "operand 5 is a point_scratch that its step both writes and takes",
               [&] { bkma::run(queue(), all.data.lines(), all.down(), all.up()); });
  all.data.check();
}

}  // namespace point_operators
