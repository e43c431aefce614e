// Steps along two axes. Each call is compared with its steps run one after the other, which other
// tests compare with references.
#include "operators.hpp"

BKMA_DEVICE_SUITE(along_test);

namespace along_operators {

using namespace shared_operators;  // NOLINT(google-build-using-namespace)
using bkma::index;

/// Its width is not a constant, and its weights differ from line to line.
struct ramp_filter {
  struct on_line {
    BKMA_FN double weight(index k) const { return 0.01 * static_cast<double>(k + label); }
    index offset;
    index label;
  };

  BKMA_FN on_line prepare(bkma::line_info line) const { return {-reach, line.number() % 3}; }

  index width;
  index reach;
};

struct reversed {
  BKMA_FN double operator()(auto old, index i) const { return old[old.size() - i]; }
};

/// A recurrence whose factors are in a table.
template <int Values>
struct tabled_recurrence : bkma::detail::affine_algebra<double> {
  struct row {
    double values[Values];
  };

  BKMA_FN bkma::affine<double> summarise(double x, index i) const {
    return {table[i].values[0], x * table[i].values[Values - 1]};
  }
  BKMA_FN double step(double& y, double x, index i) const {
    return y = table[i].values[0] * y + x * table[i].values[Values - 1];
  }

  bkma::point_table<row> table;
};

template <int Values>
auto random_table(const bkma::queue& on, generator& random, index length) {
  using row = typename tabled_recurrence<Values>::row;
  std::vector<row> rows(static_cast<std::size_t>(length));
  for (row& each : rows) {
    for (double& value : each.values) value = uniform(random, -1, 1);
  }
  return bkma::array<row>(on, {length}, rows);
}

struct subtract {
  static constexpr index reach = 0;
  BKMA_FN double operator()(auto old, index i) const { return old[i] - *value; }
  const double* value;
};

/// Subtracts the sum of the last line from all of them.
struct subtract_last_sum {
  using is_step = void;

  void add_to(bkma::recipe& work, const bkma::line_set<double>& lines) const {
    bkma::dims each_line = lines.input().shape();
    each_line[lines.axis()] = 1;
    const bkma::view<double> sums = work.table<double>(each_line);
    work.add(lines, bkma::reduce_step(sum_and_peak{}, bkma::line_output(sums),
                                      bkma::line_output(work.table<int>(each_line))));
    work.add(bkma::output_in_place(lines),
             bkma::map_step(subtract{sums.data() + sums.size() - 1}, bkma::nearest));
  }
};

struct plane_case {
  /// Planes are large enough to be worth a pass on a CPU, or else small.
  plane_case(const bkma::queue& on, generator& random) {
    const index most = on.limits().gpu || between(random, 0, 3) == 0 ? 40 : 70;
    const index planes = on.limits().gpu ? between(random, 1, 9) : 4 * on.limits().units;
    shape = {between(random, 1, 2), between(random, most - 38, most), between(random, 1, 2),
             between(random, most - 38, most)};
    shape[between(random, 0, 1) == 0 ? 0 : 2] = planes;
    if (between(random, 0, 1) == 0) std::swap(one, other);
  }

  bkma::dims shape;
  int one = 1;
  int other = 3;
};

std::vector<double> on_host(const bkma::queue& on, const bkma::view<double>& values) {
  bkma::array<double> dense(on, values.shape());
  bkma::copy(on, values, dense);
  return dense.to_vector();
}

void expect_near(const std::vector<double>& found, const std::vector<double>& expected) {
  for (std::size_t k = 0; k < found.size(); ++k)
    ASSERT_NEAR(found[k], expected[k], 1e-12 * std::max(1.0, std::abs(expected[k]))) << k;
}

/// `together(lines)` returns a plan, and `apart(array)` runs the same steps. Returns the passes.
template <class Together, class Apart>
index check(const bkma::queue& on, generator& random, const plane_case& given,
            const Together& together, const Apart& apart) {
  SCOPED_TRACE(to_string(given.shape));
  guarded_array<double> input(on, random, given.shape, given.one);
  guarded_array<double> output(on, random, given.shape, given.one);
  const bool in_place = between(random, 0, 1) == 0;
  const bkma::view<double> results = (in_place ? input : output).view();
  bkma::array<double> expected(on, given.shape);
  bkma::copy(on, input.view(), expected);
  const bkma::plan plan = together(bkma::lines(input.view(), results, given.one));
  plan.run();
  apart(bkma::view_of(expected));
  expect_near(on_host(on, results), expected.to_vector());
  (in_place ? output : input).check();
  return plan.summary().passes;
}

TEST_P(along_test, maps_of_each_kind) {
  generator random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  index fused = 0;
  for (int number = 0; number < 24; ++number) {
    const plane_case given(queue(), random);
    const index reach = between(random, 0, 25);
    const auto first = bkma::map_step(difference{}, random_boundary<double>(random, true));
    const auto second = bkma::map_step(ramp_filter{between(random, 1, 2 * reach + 1), reach},
                                       random_boundary<double>(random, true));
    const auto third = bkma::map_step(reversed{}, random_boundary<double>(random, true));
    fused += 1 == check(
                      queue(), random, given,
                      [&](const auto& lines) {
                        return bkma::make_plan(queue(), lines, first,
                                               bkma::along(given.other, second), third);
                      },
                      [&](const bkma::view<double>& f) {
                        bkma::run(queue(), bkma::lines(f, given.one), first);
                        bkma::run(queue(), bkma::lines(f, given.other), second);
                        bkma::run(queue(), bkma::lines(f, given.one), third);
                      });
  }
  if (!is_cramped(queue())) {
    EXPECT_GT(fused, 3);
  }
}

TEST_P(along_test, sweeps_and_a_reduce_with_their_operands) {
  generator random(2);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  index fused = 0;
  for (int number = 0; number < 24; ++number) {
    const plane_case given(queue(), random);
    guarded_array<double> a(queue(), random, given.shape, 0);
    guarded_array<double> b(queue(), random, given.shape, 0);
    bkma::dims each_line = given.shape;
    each_line[given.other] = 1;
    bkma::array<double> sums(queue(), each_line);
    bkma::array<int> places(queue(), each_line);
    const auto first =
        bkma::sweep_step(serial_recurrence{}, bkma::forward, bkma::per_point(a.view()));
    const auto second = bkma::sweep_step(recurrence{}, bkma::backward, bkma::per_point(b.view()));
    const auto third =
        bkma::reduce_step(sum_and_peak{}, bkma::line_output(sums), bkma::line_output(places));
    fused +=
        1 == check(
                 queue(), random, given,
                 [&](const auto& lines) {
                   return bkma::make_plan(queue(), lines, first, bkma::along(given.other, second),
                                          bkma::along(given.other - 4, third));
                 },
                 [&](const bkma::view<double>& f) {
                   const std::vector<double> found_sums = sums.to_vector();
                   const std::vector<int> found_places = places.to_vector();
                   bkma::run(queue(), bkma::lines(f, given.one), first);
                   bkma::run(queue(), bkma::lines(f, given.other), second);
                   bkma::run(queue(), bkma::lines(f, given.other), third);
                   expect_near(found_sums, sums.to_vector());
                   EXPECT_EQ(found_places, places.to_vector());
                 });
  }
  if (!is_cramped(queue())) {
    EXPECT_GT(fused, 3);
  }
}

TEST_P(along_test, each_sweep_reads_its_own_table) {
  generator random(5);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  index fused = 0;
  for (int number = 0; number < 16; ++number) {
    const plane_case given(queue(), random);
    const auto narrow = random_table<1>(queue(), random, given.shape[given.one]);
    const auto wide = random_table<2>(queue(), random, given.shape[given.other]);
    const auto other = random_table<1>(queue(), random, given.shape[given.one]);
    const auto first = bkma::sweep_step(tabled_recurrence<1>{{}, {narrow.data()}}, bkma::forward);
    const auto second = bkma::sweep_step(tabled_recurrence<2>{{}, {wide.data()}}, bkma::forward);
    const auto third = bkma::sweep_step(tabled_recurrence<1>{{}, {other.data()}}, bkma::forward);
    fused += 1 == check(
                      queue(), random, given,
                      [&](const auto& lines) {
                        return bkma::make_plan(queue(), lines, first,
                                               bkma::along(given.other, second), third);
                      },
                      [&](const bkma::view<double>& f) {
                        bkma::run(queue(), bkma::lines(f, given.one), first);
                        bkma::run(queue(), bkma::lines(f, given.other), second);
                        bkma::run(queue(), bkma::lines(f, given.one), third);
                      });
  }
  if (!is_cramped(queue())) {
    EXPECT_GT(fused, 2);
  }
}

TEST_P(along_test, the_trips_of_one_composite_step_stay_apart) {
  generator random(4);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int number = 0; number < 6; ++number) {
    const plane_case given(queue(), random);
    const auto second = bkma::map_step(difference{}, bkma::nearest);
    check(
        queue(), random, given,
        [&](const auto& lines) {
          return bkma::make_plan(queue(), lines, subtract_last_sum{},
                                 bkma::along(given.other, second));
        },
        [&](const bkma::view<double>& f) {
          bkma::run(queue(), bkma::lines(f, given.one), subtract_last_sum{});
          bkma::run(queue(), bkma::lines(f, given.other), second);
        });
  }
}

TEST_P(along_test, small_planes_share_a_tile_and_a_plan_takes_other_arrays) {
  const bkma::dims shape{queue().limits().gpu ? 300 : 256 * queue().limits().units, 5, 9};
  generator random(3);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::vector<double> values(static_cast<std::size_t>(shape[0] * 45));
  for (double& value : values) value = uniform(random, -1, 1);
  bkma::array<double> planned(queue(), shape);
  bkma::array<double> f(queue(), shape, values);
  bkma::array<double> expected(queue(), shape, values);
  const auto step = bkma::map_step(difference{}, bkma::mirror);
  const bkma::plan plan = bkma::make_plan(queue(), bkma::lines(planned, 0), step,
                                          bkma::along(1, step), bkma::along(2, step));
  plan.run(bkma::lines(f, 0));
  for (const int axis : {0, 1, 2}) bkma::run(queue(), bkma::lines(expected, axis), step);
  expect_near(f.to_vector(), expected.to_vector());
  if (!is_cramped(queue())) {
    EXPECT_EQ(plan.summary().passes, 2);
  }
}

TEST_P(along_test, an_input_is_converted_and_a_broken_reach_is_reported) {
  const bkma::dims shape{4 * queue().limits().units, 48, 50};
  bkma::array<double> f(queue(), shape);
  std::vector<std::int16_t> values(static_cast<std::size_t>(f.size()));
  std::iota(values.begin(), values.end(), std::int16_t{0});
  const bkma::array<std::int16_t> raw(queue(), shape, values);
  bkma::array<double> by(queue(), {1}, std::vector{0.5});
  const auto first = bkma::map_step(difference{}, bkma::nearest);
  const auto second =
      bkma::map_step(bkma::lagrange_per_line<double, 3>{4}, bkma::constant(1), bkma::per_line(by));
  const bkma::plan plan =
      bkma::make_plan(queue(), bkma::lines(raw, f, 2), first, bkma::along(1, second));
  plan.run();
  bkma::array<double> expected(queue(), shape, std::vector<double>(values.begin(), values.end()));
  bkma::run(queue(), bkma::lines(expected, 2), first);
  bkma::run(queue(), bkma::lines(expected, 1), second);
  expect_near(f.to_vector(), expected.to_vector());

  by.copy_from(std::vector{9.0});
  expect_error(bkma::error_kind::broken_reach, "reached further", [&] {
    plan.run();
    queue().wait();
  });
  expect_error(bkma::error_kind::invalid_argument, "axis 3 does not exist",
               [&] { bkma::run(queue(), bkma::lines(raw, f, 2), first, bkma::along(3, second)); });
}

}  // namespace along_operators
