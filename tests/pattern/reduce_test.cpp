#include "operators.hpp"

BKMA_DEVICE_SUITE(reduce_test);

namespace reduce_operators {

using namespace shared_operators;  // NOLINT(google-build-using-namespace)
using bkma::index;
using enum bkma::schedule;

/// h = a h + x, from 3, with no way to combine pieces.
struct horner {
  BKMA_FN double start() const { return 3; }
  BKMA_FN void step(double& h, double x, index /*i*/, double a) const { h = a * h + x; }
  BKMA_FN void finish(double h, double& last) const { last = h; }
};

bkma::view<const double> read_only(const bkma::view<double>& array) { return array; }

/// Few different values, so that sums are exact and a line has its peak more than once.
guarded_array<double> whole_numbers(const bkma::queue& on, random_case& given,
                                    const bkma::dims& shape) {
  return {on, given.random, shape, given.axis, [&] { return between(given.random, -9, 9); }};
}

/// The arrays that `sum_and_peak` writes.
struct peak_results {
  peak_results(const bkma::queue& on, random_case& given)
      : sums(on, given.random, given.with_length(1), given.axis),
        places(on, given.random, given.with_length(1), given.axis, -99, -9) {}

  auto step() {
    return bkma::reduce_step(sum_and_peak{}, bkma::line_output(sums.view()),
                             bkma::line_output(places.view()));
  }

  void expect(index line, const std::vector<long double>& values) {
    sums.expect(line, 0, static_cast<double>(std::accumulate(values.begin(), values.end(), 0.0L)));
    const auto place = std::ranges::max_element(values) - values.begin();
    places.expect(line, 0, values.empty() ? -1 : static_cast<int>(place));
  }

  void check() const {
    sums.check();
    places.check();
  }

  guarded_array<double> sums;
  guarded_array<int> places;
};

TEST_P(reduce_test, one_pass_gives_several_results_and_a_separate_output_gets_a_copy) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    guarded_lines<double> data(queue(), given, [&] { return between(given.random, -9, 9); });
    peak_results results(queue(), given);
    const bkma::plan plan = bkma::make_plan(queue(), data.lines(), given.options, results.step());
    EXPECT_EQ(plan.summary().passes, 1);
    plan.run();
    for (index line = 0; line < given.lines(); ++line) {
      results.expect(line, values_of(data, line, given.length()));
      for (index i = 0; i < given.length(); ++i) data.expect(line, i, data.old(line, i));
    }
    results.check();
    data.check();
  });
}

TEST_P(reduce_test, a_serial_reduce_reads_a_const_array_that_may_also_be_its_operand) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    guarded_array<double> data(queue(), given.random, given.shape, given.axis, 0.99, 0.999);
    guarded_array<double> other(queue(), given.random, given.shape, given.axis, 0.99, 0.999);
    guarded_array<double>& factors = given.in_place ? other : data;
    guarded_array<double> last(queue(), given.random, given.with_length(1), given.axis);
    bkma::make_plan(queue(), bkma::lines(read_only(data.view()), given.axis), given.options,
                    bkma::reduce_step(horner{}, bkma::per_point(factors.view()),
                                      bkma::line_output(last.view())))
        .run();
    for (index line = 0; line < given.lines(); ++line) {
      long double h = 3;
      for (index i = 0; i < given.length(); ++i) h = factors.old(line, i) * h + data.old(line, i);
      last.expect(line, 0, static_cast<double>(h));
    }
    last.check(1e-10);
    data.check();
  });
}

TEST_P(reduce_test, the_input_may_have_zero_strides) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    guarded_array<double> data = whole_numbers(queue(), given, given.shape);
    peak_results results(queue(), given);
    // Either each line repeats its first point, or all lines are the first line.
    const bool along = given.in_place;
    bkma::dims strides = data.view().strides();
    for (int axis = 0; axis < strides.rank(); ++axis) {
      if ((axis == given.axis) == along) strides[axis] = 0;
    }
    const bkma::view<double> repeated(data.view().data(), given.shape, strides);
    bkma::make_plan(queue(), bkma::lines(repeated, given.axis), given.options, results.step())
        .run();
    for (index line = 0; line < given.lines(); ++line) {
      std::vector<long double> values = values_of(data, 0, given.length());
      if (along) std::ranges::fill(values, data.old(line, 0));
      results.expect(line, values);
    }
    results.check();
    data.check();
  });
}

TEST_P(reduce_test, a_map_before_a_reduce_leaves_a_const_array_as_it_is) {
  for_random_cases(queue(), {tiled, streamed, spilled}, [&](random_case& given) {
    guarded_array<double> data = whole_numbers(queue(), given, given.shape);
    peak_results results(queue(), given);
    bkma::boundary<double> outside = random_boundary<double>(given.random, true);
    outside.value = 5;
    bkma::make_plan(queue(), bkma::lines(read_only(data.view()), given.axis), given.options,
                    bkma::map_step(difference{}, outside), results.step())
        .run();
    for (index line = 0; line < given.lines(); ++line)
      results.expect(line, differences(values_of(data, line, given.length()), outside));
    results.check();
    data.check();
  });
}

TEST_P(reduce_test, lines_of_no_points_finish_their_first_state) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    const bkma::view<const double> empty(nullptr, given.with_length(0));
    const auto all = bkma::lines(empty, given.axis);
    peak_results results(queue(), given);
    if (given.in_place) {
      bkma::make_plan(queue(), all, given.options, results.step()).run();
    } else {
      bkma::make_plan(queue(), all, given.options, bkma::map_step(difference{}, bkma::periodic),
                      results.step())
          .run();
    }
    for (index line = 0; line < given.lines(); ++line) results.expect(line, {});
    results.check();
  });
}

/// The results of a `line_sum` over a random subset of the other axes.
class sums_across_lines {
 public:
  sums_across_lines(const bkma::queue& on, random_case& given)
      : lines_(given.with_length(1)),
        kept_(some_of(given.random, lines_)),
        axis_(given.axis),
        array_(on, given.random, kept_, given.axis),
        sums_(static_cast<std::size_t>(array_.view().size())) {}

  /// With all axes, or else without the lines' own and any leading ones of extent 1.
  bkma::view<double> view(bool all_axes) {
    const bkma::view<double> full = array_.view();
    bkma::dims shape;
    bkma::dims strides;
    for (int axis = 0; axis < kept_.rank(); ++axis) {
      if (!all_axes && (axis == axis_ || (kept_[axis] == 1 && shape.rank() == 0))) continue;
      shape.push_back(kept_[axis]);
      strides.push_back(full.strides()[axis]);
    }
    return {full.data(), shape, strides};
  }

  void add(index line, long double term) {
    index place = 0;
    index weight = 1;
    for (int axis = lines_.rank() - 1; axis >= 0; --axis) {
      place += line % lines_[axis] % kept_[axis] * weight;
      weight *= kept_[axis];
      line /= lines_[axis];
    }
    array_.expect(place, 0, static_cast<double>(sums_[static_cast<std::size_t>(place)] += term));
  }

  void check(double tolerance = 0) const { array_.check(tolerance); }

 private:
  static bkma::dims some_of(generator& random, bkma::dims shape) {
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (between(random, 0, 1) == 0) shape[axis] = 1;
    }
    return shape;
  }

  bkma::dims lines_;
  bkma::dims kept_;
  int axis_;
  guarded_array<double> array_;
  std::vector<long double> sums_;
};

TEST_P(reduce_test, a_reduce_sums_across_any_axes) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    if (between(given.random, 0, 9) == 0) given.shape[given.axis] = 0;
    guarded_array<double> data = whole_numbers(queue(), given, given.shape);
    guarded_array<double> factors(queue(), given.random, given.shape, given.axis, 0.99, 0.999);
    sums_across_lines sums(queue(), given);
    bkma::make_plan(queue(), bkma::lines(read_only(data.view()), given.axis), given.options,
                    bkma::reduce_step(horner{}, bkma::per_point(factors.view()),
                                      bkma::line_sum(sums.view(given.in_place))))
        .run();
    for (index line = 0; line < given.lines(); ++line) {
      long double h = 3;
      for (index i = 0; i < given.length(); ++i) h = factors.old(line, i) * h + data.old(line, i);
      sums.add(line, h);
    }
    sums.check(1e-10);
  });
}

TEST_P(reduce_test, a_sweep_sums_across_any_axes) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    // A sweep never visits lines of no points, so they add nothing.
    if (between(given.random, 0, 9) == 0) given.shape[given.axis] = 0;
    guarded_lines<double> data(queue(), given);
    guarded_array<double> factors(queue(), given.random, given.shape, given.axis, 0.99, 0.999);
    sums_across_lines sums(queue(), given);
    bkma::make_plan(queue(), data.lines(), given.options,
                    bkma::sweep_step(recurrence{}, bkma::forward, bkma::per_point(factors.view()),
                                     bkma::line_sum(sums.view(between(given.random, 0, 1) == 0))))
        .run();
    for (index line = 0; line < given.lines(); ++line) {
      long double h = 0;
      for (index i = 0; i < given.length(); ++i) {
        h = factors.old(line, i) * h + data.old(line, i);
        data.expect(line, i, static_cast<double>(h));
      }
      sums.add(line, h);
    }
    sums.check(1e-10);
    data.check(1e-10);
  });
}

/// Sums the values as lines of one point each, to a result with no axes.
double total_of(const bkma::queue& on, const std::vector<double>& values) {
  const bkma::array<double> x(on, {std::ssize(values), 1}, values);
  bkma::array<double> total(on, {}, std::vector<double>{7});
  bkma::array<int> places(on, {std::ssize(values)});
  bkma::reduce(on, bkma::lines(x, 1), sum_and_peak{}, bkma::line_sum(total),
               bkma::line_output(places));
  return total.to_vector()[0];
}

TEST_P(reduce_test, a_sum_of_many_lines_keeps_what_rounding_would_lose) {
  generator random(3);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::vector<double> values;
  double small_terms = 0;
  for (int k = 0; k < (slow() ? 3000 : 100000); ++k) {
    const double large = uniform(random, 1e16, 1e17);
    const auto term = static_cast<double>(between(random, 1, 3));
    values.insert(values.end(), {large, -large, term});
    small_terms += term;
  }
  std::ranges::shuffle(values, random);
  EXPECT_EQ(total_of(queue(), values), small_terms);
}

TEST_P(reduce_test, a_sum_gives_the_same_bits_each_time) {
  generator random(4);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::vector<double> values;
  for (int k = 0; k < (slow() ? 1500 : 50000); ++k) {
    // They cancel over more digits than a compensated sum has, so the order shows in the result.
    const double term = std::exp(uniform(random, -100, 100));
    values.insert(values.end(), {term, -term});
  }
  std::ranges::shuffle(values, random);
  const double first = total_of(queue(), values);
  for (int again = 0; again < 3; ++again) EXPECT_EQ(total_of(queue(), values), first);
}

TEST_P(reduce_test, a_sum_keeps_infinities_and_is_zero_for_no_lines) {
  EXPECT_EQ(total_of(queue(), {1, HUGE_VAL, 2}), HUGE_VAL);
  EXPECT_EQ(total_of(queue(), {-1e308, -1e308, 2}), -HUGE_VAL);
  EXPECT_TRUE(std::isnan(total_of(queue(), {HUGE_VAL, 1, -HUGE_VAL})));
  EXPECT_TRUE(std::isnan(total_of(queue(), {1, NAN})));
  EXPECT_EQ(total_of(queue(), {}), 0);
}

TEST_P(reduce_test, results_of_the_wrong_shape_or_place_are_refused) {
  bkma::array<double> x(queue(), {2, 3, 4});
  bkma::array<double> spare(queue(), {24});
  bkma::array<int> places(queue(), {2, 4});
  const auto expect_refused = [&](const std::string& words, const bkma::view<double>& sums) {
    expect_error(bkma::error_kind::invalid_argument, words, [&] {
      bkma::reduce(queue(), bkma::lines(x, 1), sum_and_peak{}, bkma::line_sum(sums),
                   bkma::line_output(places));
    });
  };
  for (const bkma::dims& shape : {bkma::dims{2}, {3, 4}, {2, 3, 4}, {1, 2, 1, 4}})
    expect_refused("a line_sum has shape " + to_string(shape), {spare.data(), shape});
  expect_refused("operand 1 overlaps the array", {x.data() + 5, {4}});
  expect_refused("operand 1 has zero or overlapping strides", {spare.data(), {4}, {0}});
}

}  // namespace reduce_operators
