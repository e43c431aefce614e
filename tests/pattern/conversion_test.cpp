// Lines whose input, working and output types differ.
#include "operators.hpp"

BKMA_DEVICE_SUITE(conversion_test);

namespace conversion_operators {

using namespace shared_operators;  // NOLINT(google-build-using-namespace)
using bkma::float16;
using bkma::index;
using enum bkma::schedule;

/// Takes the line's first value from all its points, and gives the sum of the old line.
struct subtract_first {
  BKMA_FN void operator()(auto& team, bkma::span<double> line, double& sum) const {
    const double total = team.sum(line.size(), [&](index i) { return line[i]; });
    const double first = team.sum(1, [&](index i) { return line[i]; });
    team.loop(line.size(), [&](index i) { line[i] -= first; });
    team.once([&] { sum = total; });
  }
};

/// Lines from float16 to bytes that work in double. The values are multiples of a quarter, so all
/// arithmetic is exact and many results are ties. Many others are out of range.
class halves_to_bytes {
 public:
  halves_to_bytes(const bkma::queue& on, random_case& given, index output_length, bool finite)
      : axis_(given.axis),
        length_(given.length()),
        output_length_(output_length),
        input_(on, given.random, given.shape, given.axis,
               [&] {
                 const index odd = finite ? 3 : between(given.random, 0, 60);
                 if (odd < 3) return odd == 0 ? NAN : (odd == 1 ? INFINITY : -INFINITY);
                 return static_cast<float>(between(given.random, -480, 480)) / 4;
               }),
        output_(on, given.random, given.with_length(output_length), given.axis, -100, 100) {}

  auto lines() {
    return bkma::working_in<double>(bkma::lines(input_.view(), output_.view(), axis_));
  }

  std::vector<long double> old(index line) const { return values_of(input_, line, length_); }

  void expect(index line, const std::vector<long double>& values) {
    for (index i = 0; i < output_length_; ++i) {
      const long double value = values[static_cast<std::size_t>(i)];
      const long double held = std::isnan(value) ? 0 : std::clamp(value, -128.0L, 127.0L);
      output_.expect(line, i, static_cast<std::int8_t>(std::nearbyint(held)));
    }
  }

  void check() const { output_.check(); }

 private:
  int axis_;
  index length_;
  index output_length_;
  guarded_array<float16> input_;
  guarded_array<std::int8_t> output_;
};

bkma::boundary<double> exact_boundary(generator& random) {
  bkma::boundary<double> outside = random_boundary<double>(random, true);
  // No float16 and no byte holds this value.
  outside.value = 100 + 0x1p-10;
  return outside;
}

TEST_P(conversion_test, a_map_rounds_and_saturates_into_an_output_that_may_be_shorter) {
  for_random_cases(queue(), {tiled, streamed, spilled}, [&](random_case& given) {
    const index n = given.length();
    halves_to_bytes data(queue(), given, given.in_place ? n : between(given.random, 0, n), false);
    const bkma::boundary<double> outside = exact_boundary(given.random);
    bkma::make_plan(queue(), data.lines(), given.options, bkma::map_step(difference{}, outside))
        .run();
    for (index line = 0; line < given.lines(); ++line)
      data.expect(line, differences(data.old(line), outside));
    data.check();
  });
}

TEST_P(conversion_test, a_for_each_works_in_the_working_type_and_sums_across_lines) {
  for_random_cases(queue(), {tiled, spilled}, [&](random_case& given) {
    halves_to_bytes data(queue(), given, given.length(), true);
    guarded_array<double> total(queue(), given.random, {1}, 0);
    bkma::make_plan(queue(), data.lines(), given.options,
                    bkma::for_each_step(subtract_first{}, bkma::line_sum(total.view())))
        .run();
    long double sum = 0;
    for (index line = 0; line < given.lines(); ++line) {
      std::vector<long double> values = data.old(line);
      sum = std::accumulate(values.begin(), values.end(), sum);
      const long double first = values[0];
      for (long double& value : values) value -= first;
      data.expect(line, values);
    }
    total.expect(0, 0, static_cast<double>(sum));
    data.check();
    total.check();
  });
}

TEST_P(conversion_test, values_are_not_rounded_between_steps) {
  for_random_cases(queue(), {tiled, streamed, spilled}, [&](random_case& given) {
    halves_to_bytes data(queue(), given, given.length(), true);
    const bkma::boundary<double> outside = exact_boundary(given.random);
    bkma::make_plan(queue(), data.lines(), given.options,
                    bkma::sweep_step(running_sum<double>{}, bkma::backward),
                    bkma::map_step(difference{}, outside))
        .run();
    for (index line = 0; line < given.lines(); ++line) {
      std::vector<long double> values = data.old(line);
      std::partial_sum(values.rbegin(), values.rend(), values.rbegin());
      data.expect(line, differences(values, outside));
    }
    data.check();
  });
}

TEST_P(conversion_test, a_sweep_into_float16_carries_its_state_in_float) {
  for_random_cases(queue(), {tiled, streamed}, [&](random_case& given) {
    guarded_array<std::int8_t> input(queue(), given.random, given.shape, given.axis, -60, 127);
    guarded_array<std::uint16_t> bits(queue(), given.random, given.shape, given.axis, 0, 999);
    const bkma::view output(reinterpret_cast<float16*>(bits.view().data()), given.shape,
                            bits.view().strides());
    const bkma::line_set<float, std::int8_t, float16> all =
        bkma::lines(input.view(), output, given.axis);
    bkma::make_plan(queue(), all, given.options,
                    bkma::sweep_step(running_sum<float>{}, bkma::forward))
        .run();
    for (index line = 0; line < given.lines(); ++line) {
      int sum = 0;
      for (index i = 0; i < given.length(); ++i)
        bits.expect(line, i, float16(static_cast<float>(sum += input.old(line, i))).bits);
    }
    bits.check();
    input.check();
  });
}

TEST_P(conversion_test, a_copy_converts) {
  for_random_cases(queue(), {}, [&](random_case& given) {
    guarded_array<std::int16_t> from(queue(), given.random, given.shape, given.axis, -3e4, 3e4);
    guarded_array<double> to(queue(), given.random, given.shape, given.axis);
    bkma::copy(queue(), from.view(), to.view());
    for (index line = 0; line < given.lines(); ++line) {
      for (index i = 0; i < given.length(); ++i) to.expect(line, i, from.old(line, i));
    }
    to.check();
  });
}

TEST_P(conversion_test, an_array_cannot_change_its_type_in_place) {
  bkma::array<double> x(queue(), {8});
  const bkma::view<const std::int16_t> same_memory(reinterpret_cast<std::int16_t*>(x.data()), {8});
  expect_error(bkma::error_kind::invalid_argument, "the output overlaps the input",
               [&] { bkma::copy(queue(), same_memory, x); });
}

}  // namespace conversion_operators
