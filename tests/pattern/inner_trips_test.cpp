// The trips that a composite step adds may have other types, lines and arrays than its call has.
#include "operators.hpp"

BKMA_DEVICE_SUITE(inner_trips_test);

namespace inner_trips_operators {

using namespace shared_operators;  // NOLINT(google-build-using-namespace)
using bkma::index;
using numbers = std::vector<double>;

auto differ() { return bkma::map_step(difference{}, bkma::nearest); }
auto add_up() { return bkma::sweep_step(running_sum<double>{}, bkma::backward); }

auto measure(const bkma::view<double>& sums, const bkma::view<int>& places) {
  return bkma::reduce_step(sum_and_peak{}, bkma::line_output(sums), bkma::line_output(places));
}

auto leap(const bkma::view<double>& force, const bkma::view<double>& velocity) {
  return bkma::map_step(leapfrog{}, bkma::boundary<double>(bkma::nearest),
                        bkma::neighbours(force, bkma::boundary<double>(bkma::nearest)),
                        bkma::point_update(velocity));
}

/// A composite step that each test writes for itself.
struct composite {
  using is_step = void;
  template <class T>
  using steps =
      bkma::step_list<decltype(differ()), decltype(measure({nullptr, {}}, {nullptr, {}}))>;

  void add_to(bkma::recipe& work, const bkma::line_set<double>& lines) const { add(work, lines); }

  std::function<void(bkma::recipe&, const bkma::line_set<double>&)> add;
};

bkma::view<double> part_of(bkma::array<double>& whole, index first, index count) {
  return {whole.data() + first, {count}};
}

TEST_P(inner_trips_test, what_changes_read_only_lines_on_chip_is_never_stored) {
  bkma::array<double> x(queue(), {4}, numbers{1, 2, 3, 4});
  bkma::array<double> sum(queue(), {1});
  bkma::array<int> place(queue(), {1});
  const composite sum_differences{[&](bkma::recipe& work, const auto& lines) {
    work.add(bkma::lines(lines.input(), 0), differ(),
             measure(bkma::view_of(sum), bkma::view_of(place)));
  }};
  bkma::run(queue(), bkma::lines(x, 0), sum_differences, add_up());
  EXPECT_EQ(sum.to_vector(), numbers{11.5});
  EXPECT_EQ(x.to_vector(), (numbers{10, 9, 7, 4}));
}

TEST_P(inner_trips_test, a_trip_in_another_type_keeps_apart_from_its_neighbours) {
  bkma::array<double> x(queue(), {4}, numbers{1.25, 2, 3, 4});
  const composite add_up_floats{[](bkma::recipe& work, const auto& lines) {
    work.add(bkma::working_in<float>(lines), bkma::sweep_step(running_sum<float>{}, bkma::forward));
  }};
  bkma::run(queue(), bkma::lines(x, 0), add_up_floats, add_up());
  EXPECT_EQ(x.to_vector(), (numbers{21, 19.75, 16.5, 10.25}));
}

TEST_P(inner_trips_test, a_converted_chain_needs_no_room_for_a_long_line) {
  const bkma::dims shape{100'000'000};
  const auto lines = bkma::lines(bkma::view<const std::int16_t>(nullptr, shape),
                                 bkma::view<double>(nullptr, shape), 0);
  const composite differences{[](bkma::recipe& work, const auto& own) { work.add(own, differ()); }};
  EXPECT_LT(bkma::preview(queue(), lines, {}, differences).scratch_bytes, shape[0] / 10);
}

TEST_P(inner_trips_test, a_converted_chain_may_shorten_its_lines) {
  const bkma::array<std::int16_t> input(queue(), {4}, std::vector<std::int16_t>{2, 4, 8, 16});
  bkma::array<double> output(queue(), {2});
  bkma::run(queue(), bkma::lines(input, output, 0),
            composite{[](bkma::recipe& work, const auto& lines) { work.add(lines, differ()); }});
  EXPECT_EQ(output.to_vector(), (numbers{7, 15}));
}

TEST_P(inner_trips_test, the_arrays_of_one_trip_may_not_overlap_even_inside_an_argument) {
  bkma::array<double> x(queue(), {4}, numbers{1, 2, 3, 4});
  bkma::array<double> field(queue(), {8}, numbers(8, 1));
  const composite shares_a_field{[&](bkma::recipe& work, const auto& lines) {
    work.declare("the field", bkma::view_of(field));
    work.add(lines, leap(part_of(field, 0, 4), part_of(field, 3, 4)));
  }};
  const composite reverses{[&](bkma::recipe& work, const auto& lines) {
    work.add(bkma::lines(bkma::view<const double>(x.data() + 3, {4}, {-1}), lines.output(), 0),
             differ());
  }};
  for (const composite& step : {shares_a_field, reverses}) {
    expect_error(bkma::error_kind::invalid_argument, "overlaps",
                 [&] { bkma::run(queue(), bkma::lines(x, 0), step); });
  }
  EXPECT_EQ(x.to_vector(), (numbers{1, 2, 3, 4}));
}

TEST_P(inner_trips_test, an_array_that_reaches_past_a_declared_one_is_an_argument_of_its_own) {
  bkma::array<double> x(queue(), {4}, numbers{1, 2, 3, 4});
  bkma::array<double> force(queue(), {5}, numbers(5, 1));
  bkma::array<double> velocity(queue(), {4}, numbers(4, 0));
  const composite step{[&](bkma::recipe& work, const auto& lines) {
    for (const index count : {1, 1, 2})
      work.declare("force", bkma::view<const double>(part_of(force, 0, count)));
    work.add(lines, leap(part_of(force, 1, 4), bkma::view_of(velocity)));
  }};
  expect_error(bkma::error_kind::invalid_argument, "the plan has 4 arrays", [&] {
    bkma::make_plan(queue(), bkma::lines(x, 0), step).run(bkma::lines(x, 0), force, velocity);
  });
}

/// Gives its line's value to a sum across lines.
struct contribute {
  BKMA_FN void operator()(auto& team, index /*item*/, double value, double& term) const {
    team.once([&] { term = value; });
  }
};

TEST_P(inner_trips_test, a_sum_that_prepares_a_table_is_ready_for_the_next_that_does) {
  bkma::array<double> x(queue(), {1}, numbers{0});
  const bkma::array<double> terms(queue(), {3}, numbers{1, 2, 4});
  const composite step{[&](bkma::recipe& work, const auto& lines) {
    const bkma::view<double> sum = work.table<double>({1});
    const bkma::view<double> twice = work.table<double>({1});
    work.prepare(3, contribute{}, bkma::per_line(terms), bkma::line_sum(sum));
    work.prepare(2, contribute{}, bkma::per_line(sum), bkma::line_sum(twice));
    work.add(bkma::lines(twice, lines.output(), 0), add_up());
  }};
  bkma::run(queue(), bkma::lines(x, 0), step);
  EXPECT_EQ(x.to_vector(), numbers{14});
}

TEST_P(inner_trips_test, empty_arrays_may_be_given_to_a_plan) {
  bkma::array<double> none(queue(), {2, 0});
  bkma::array<double> sums(queue(), {2}, numbers{5, 5});
  bkma::array<double> other_sums(queue(), {2}, numbers{5, 5});
  bkma::array<int> places(queue(), {2});
  const composite step{[&](bkma::recipe& work, const auto& lines) {
    work.add(lines, leap(bkma::view_of(none), bkma::view_of(none)));
    work.add(lines, measure(bkma::view_of(sums), bkma::view_of(places)));
  }};
  bkma::make_plan(queue(), bkma::lines(none, 1), step)
      .run(bkma::lines(none, 1), none, none, other_sums, places);
  EXPECT_EQ(other_sums.to_vector(), (numbers{0, 0}));
  EXPECT_EQ(sums.to_vector(), (numbers{5, 5}));
}

}  // namespace inner_trips_operators
