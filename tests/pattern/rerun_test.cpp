// A plan that runs on other arrays than those it was made for.
#include "operators.hpp"

BKMA_DEVICE_SUITE(rerun_test);

namespace rerun_operators {

using namespace shared_operators;  // NOLINT(google-build-using-namespace)
using bkma::index;
using enum bkma::schedule;

/// An array with the layout of another, which starts at the beginning of an allocation.
/// Guarded arrays are often less aligned than that.
class stand_in {
 public:
  stand_in(const bkma::queue& on, generator& random, const bkma::view<const double>& like)
      : shape_(like.shape()), strides_(like.strides()), memory_(on, {extent()}) {
    for (index k = 0; k < memory_.size(); ++k) before_.push_back(uniform(random, -1, 1));
    memory_.copy_from(before_);
  }

  bkma::view<double> view() { return {memory_.data() + reach(-1), shape_, strides_}; }
  void expect_untouched() const { EXPECT_TRUE(memory_.to_vector() == before_); }

 private:
  /// The elements before the first one if `sign` is -1, and those after it if it is 1.
  index reach(index sign) const {
    index elements = 0;
    for (int axis = 0; axis < shape_.rank(); ++axis)
      elements += std::max<index>(0, sign * strides_[axis] * (shape_[axis] - 1));
    return elements;
  }
  index extent() const { return reach(-1) + 1 + reach(1); }

  bkma::dims shape_;
  bkma::dims strides_;
  bkma::array<double> memory_;
  std::vector<double> before_;
};

TEST_P(rerun_test, lines_and_operands_may_move_to_less_aligned_addresses) {
  for_random_cases(queue(), {tiled, streamed, spilled}, [&](random_case& given) {
    guarded_lines<double> data(queue(), given);
    wave_operands wave(queue(), given);
    stand_in input(queue(), given.random, data.lines().input());
    stand_in output(queue(), given.random, data.lines().output());
    stand_in force(queue(), given.random, wave.force.view());
    stand_in velocity(queue(), given.random, wave.velocity.view());
    const auto planned =
        bkma::lines(input.view(), (given.in_place ? input : output).view(), given.axis);
    if (between(given.random, 0, 2) == 0) {
      bkma::make_plan(queue(), planned, given.options, wave.step()).run(data.lines());
    } else {
      bkma::make_plan(queue(), planned, given.options,
                      bkma::map_step(leapfrog{}, wave.outside,
                                     bkma::neighbours(force.view(), wave.force_outside),
                                     bkma::point_update(velocity.view())))
          .run(data.lines(), wave.force.view(), wave.velocity.view());
    }
    wave.check(given, data);
    for (const stand_in* each : {&input, &output, &force, &velocity}) each->expect_untouched();
  });
}

TEST_P(rerun_test, input_and_output_may_swap_and_the_plan_stays_as_it_was) {
  for_random_cases(queue(), {tiled, streamed, spilled}, [&](random_case& given) {
    generator same_layout = given.random;
    guarded_array<double> ping(queue(), given.random, given.shape, given.axis);
    guarded_array<double> pong(queue(), same_layout, given.shape, given.axis, 5, 6);
    const auto outside = random_boundary<double>(given.random, true);
    const bkma::plan plan =
        bkma::make_plan(queue(), bkma::lines(ping.view(), pong.view(), given.axis), given.options,
                        bkma::map_step(difference{}, outside));
    plan.run();
    plan.run(bkma::lines(pong.view(), ping.view(), given.axis));
    plan.run();
    for (index line = 0; line < given.lines(); ++line) {
      const auto second =
          differences(differences(values_of(ping, line, given.length()), outside), outside);
      const auto third = differences(second, outside);
      for (std::size_t k = 0; k < third.size(); ++k) {
        ping.expect(line, static_cast<index>(k), static_cast<double>(second[k]));
        pong.expect(line, static_cast<index>(k), static_cast<double>(third[k]));
      }
    }
    ping.check(1e-14);
    pong.check(1e-14);
  });
}

TEST_P(rerun_test, arrays_that_cannot_stand_in_are_refused_before_any_write) {
  generator random(2);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const bkma::dims shape{6, 6};
  stand_in memory(queue(), random, {nullptr, {8, 6, 6}});
  const auto part = [&](index k) { return bkma::view(memory.view().data() + 36 * k, shape); };
  const auto step =
      bkma::map_step(leapfrog{}, bkma::boundary<double>(bkma::periodic),
                     bkma::neighbours(part(2), bkma::nearest), bkma::point_update(part(3)));
  const bkma::plan in_place = bkma::make_plan(queue(), bkma::lines(part(0), 1), step);
  const bkma::plan separate = bkma::make_plan(queue(), bkma::lines(part(0), part(1), 1), step);
  const auto expect_refused = [](const std::string& words, const bkma::plan& plan,
                                 const auto&... arguments) {
    expect_error(bkma::error_kind::invalid_argument, words, [&] { plan.run(arguments...); });
  };
  using doubles = bkma::view<double>;
  double* const spare = part(4).data();
  const auto good = bkma::lines(part(5), 1);
  const bkma::view<const double> fixed = part(4);
  const bkma::view<index> integers(reinterpret_cast<index*>(spare), shape);
  const doubles transposed(spare, shape, {1, 6});

  expect_refused("the output has shape (5, 6)", in_place, bkma::lines(doubles(spare, {5, 6}), 1));
  expect_refused("the input has shape (6, 7)", separate,
                 bkma::lines(doubles(spare, {6, 7}), part(6), 1));
  expect_refused("operand 1 has shape (6)", in_place, good, doubles(spare, {6}), part(7));
  expect_refused("the array has shape (6, 6) and strides (1, 6)", in_place,
                 bkma::lines(transposed, 1));
  expect_refused("operand 2 has shape (6, 6) and strides (1, 6)", in_place, good, part(6),
                 transposed);
  expect_refused("the array has another element type", in_place, bkma::lines(integers, 1));
  expect_refused("operand 1 has another element type", in_place, good, integers, part(7));
  expect_refused("run along axis 0", in_place, bkma::lines(part(4), 0));
  expect_refused("updated in place", in_place, bkma::lines(part(4), part(5), 1));
  expect_refused("a separate input and output", separate, good);
  expect_refused("has 2 arrays beside its lines, but 1", in_place, good, part(6));
  expect_refused("has 2 arrays beside its lines, but 3", in_place, good, part(6), part(7), fixed);
  expect_refused("the array overlaps operand 1", in_place, bkma::lines(part(2), 1));
  expect_refused("operand 2 overlaps operand 1", in_place, good, part(6), part(6));
  expect_refused("the output overlaps the input", separate,
                 bkma::lines(part(4), doubles(spare + 1, shape), 1));
  expect_refused("the array has a null pointer", in_place, bkma::lines(doubles(nullptr, shape), 1));
  expect_refused("operand 2 has a null pointer", in_place, good, part(6), doubles(nullptr, shape));
  expect_refused("the array is read-only", in_place, bkma::lines(fixed, 1));
  expect_refused("operand 2 is read-only", in_place, good, part(6), fixed);
  memory.expect_untouched();
}

TEST_P(rerun_test, arrays_that_were_interleaved_must_move_together) {
  generator random(3);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  stand_in memory(queue(), random, {nullptr, {64}});
  const auto every_other = [&](index first) {
    return bkma::view(memory.view().data() + first, {8}, {2});
  };
  const bkma::plan plan =
      bkma::make_plan(queue(), bkma::lines(every_other(0), every_other(1), 0),
                      bkma::map_step(difference{}, bkma::boundary<double>(bkma::periodic)));
  expect_error(bkma::error_kind::invalid_argument, "must stay as far apart",
               [&] { plan.run(bkma::lines(every_other(20), every_other(40), 0)); });
  memory.expect_untouched();
  EXPECT_NO_THROW(plan.run(bkma::lines(every_other(20), every_other(21), 0)));
  queue().wait();
}

}  // namespace rerun_operators
