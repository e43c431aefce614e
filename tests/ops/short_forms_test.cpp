#include "../support/references.hpp"

BKMA_DEVICE_SUITE(short_forms_test);

namespace short_forms {

using bkma::index;
using enum bkma::schedule;

struct placed_pair {
  BKMA_FN bkma::taps<double, 2> operator()(int offset, double weight) const {
    return {offset, {weight, 3}};
  }
};

struct damped {
  BKMA_FN auto operator()(double x, index i, double a) const {
    return bkma::affine{a, x * x + static_cast<double>(i % 3)};
  }
};

TEST_P(short_forms_test, a_stencil_is_centred) {
  for_random_cases(queue(), {tiled, streamed, spilled}, [&](random_case& given) {
    const auto outside = random_boundary<double>(given.random);
    guarded_lines<double> data(queue(), given);
    bkma::make_plan(queue(), data.lines(), given.options,
                    bkma::map_step(bkma::stencil(1, -2, 0.5, 7, 11), outside))
        .run();
    for (index line = 0; line < given.lines(); ++line) {
      const reference_line old = old_line(data, line, given.length(), outside);
      for (index i = 0; i < given.length(); ++i) {
        data.expect(line, i,
                    static_cast<double>(old(i - 2) - 2 * old(i - 1) + old(i) / 2 + 7 * old(i + 1) +
                                        11 * old(i + 2)));
      }
    }
    data.check(1e-13);
  });
}

TEST_P(short_forms_test, a_filter_takes_each_lines_operands) {
  for_random_cases(queue(), {tiled, streamed, spilled}, [&](random_case& given) {
    const auto outside = random_boundary<double>(given.random);
    guarded_lines<double> data(queue(), given);
    guarded_array<int> offsets(queue(), given.random, given.with_length(1), given.axis, -5, 5);
    guarded_array<double> weights(queue(), given.random, given.with_length(1), given.axis);
    bkma::make_plan(queue(), data.lines(), given.options,
                    bkma::map_step(bkma::filter<2>(placed_pair{}, 5), outside,
                                   bkma::per_line(offsets.view()), bkma::per_line(weights.view())))
        .run();
    for (index line = 0; line < given.lines(); ++line) {
      const reference_line old = old_line(data, line, given.length(), outside);
      for (index i = 0; i < given.length(); ++i) {
        const index first = i + offsets.old(line);
        data.expect(line, i,
                    static_cast<double>(weights.old(line) * old(first) + 3 * old(first + 1)));
      }
    }
    data.check(1e-13);
  });
}

TEST_P(short_forms_test, a_recurrence_runs_in_pieces) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    guarded_lines<double> data(queue(), given);
    guarded_array<double> factors(queue(), given.random, given.shape, given.axis, 0.98, 0.999);
    bkma::make_plan(queue(), data.lines(), given.options,
                    bkma::sweep_step(bkma::recurrence<double>(damped{}), bkma::backward,
                                     bkma::per_point(factors.view())))
        .run();
    for (index line = 0; line < given.lines(); ++line) {
      long double y = 0;
      for (index i = given.length() - 1; i >= 0; --i) {
        y = factors.old(line, i) * y + data.old(line, i) * data.old(line, i) + i % 3;
        data.expect(line, i, static_cast<double>(y));
      }
    }
    data.check(1e-10);
  });
}

TEST_P(short_forms_test, a_copy_takes_any_strides) {
  for_random_cases(queue(), {}, [&](random_case& given) {
    guarded_array<double> from(queue(), given.random, given.shape, given.axis);
    guarded_array<double> to(queue(), given.random, given.shape, given.axis);
    bkma::copy(queue(), from.view(), to.view());
    for (index line = 0; line < given.lines(); ++line) {
      for (index i = 0; i < given.length(); ++i) to.expect(line, i, from.old(line, i));
    }
    to.check();
  });
}

}  // namespace short_forms
