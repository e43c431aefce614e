#include "built_in.hpp"

#include <bkma/ops/signal_parts.hpp>

BKMA_LIBRARY_SUITE(convolution_test);

namespace {

using bkma::index;
using enum bkma::schedule;

TEST_P(convolution_test, a_correlation_matches_the_reference) {
  for_random_cases(queue(), {tiled, streamed, spilled}, [&](random_case& given) {
    const index width = between(given.random, 1, 33);
    const index origin = between(given.random, -(width / 2), (width - 1) / 2);
    const auto outside = random_boundary<double>(given.random, true);
    guarded_array<double> weights(queue(), given.random, {width}, 0);
    check_lines<float>(given, bkma::correlate1d{weights.view(), outside, origin},
                       [&](index, const auto& old) {
                         return textbook::filtered(old, numbers_of(weights, 0, width),
                                                   -(width / 2) - origin, outside);
                       });
  });
}

TEST_P(convolution_test, a_layer_matches_the_reference) {
  for_random_cases(queue(), {}, [&](random_case& given) {
    generator& random = given.random;
    const index groups = between(random, 1, 2);
    const index inputs = between(random, 1, 3) * between(random, 1, 3);
    const index outputs = given.in_place ? inputs : between(random, 1, 9);
    const index taps = between(random, 1, 4);
    const index dilation = between(random, 1, 2);
    const index span = (taps - 1) * dilation;
    const index n = given.length() + span;
    guarded_array<double> weight(queue(), random, {groups * outputs, inputs, taps}, 2);
    guarded_array<double> bias(queue(), random, {groups * outputs}, 0);
    const index before = between(random, 0, span);
    const bkma::conv1d layer{weight.view(),
                             bias.view(),
                             between(random, 2, 5) / 2,
                             before,
                             between(random, 0, span - before),
                             dilation,
                             groups,
                             random_boundary<double>(random, true),
                             bkma::activation::silu};
    const bkma::dims shape{2, groups * inputs, n};
    const bkma::dims result = layer.output_shape(shape);
    generator same_layouts = random;
    guarded_array<double> planned_x(queue(), same_layouts, shape, 2, 5, 6);
    guarded_array<double> planned_y(queue(), same_layouts, result, 2, 5, 6);
    guarded_array<double> x(queue(), random, shape, 2);
    guarded_array<double> separate(queue(), random, result, 2);
    guarded_array<double>& y = given.in_place ? x : separate;
    const auto lines_of = [&](guarded_array<double>& from, guarded_array<double>& to) {
      return bkma::lines(from.view(), bkma::view(to.view().data(), result, to.view().strides()), 2);
    };
    bkma::make_plan(queue(), lines_of(planned_x, given.in_place ? planned_x : planned_y), layer)
        .run(lines_of(x, y));
    planned_x.check();
    planned_y.check();
    for (index line = 0; line < 2 * groups * outputs; ++line) {
      const index channel = line % (groups * outputs);
      textbook::numbers sums(static_cast<std::size_t>(result[2]), bias.old(0, channel));
      for (index k = 0; k < inputs; ++k) {
        textbook::add_taps(sums, numbers_of(x, line / outputs * inputs + k, n),
                           numbers_of(weight, channel * inputs + k, taps), -before, layer.outside,
                           layer.stride, dilation);
      }
      for (index i = 0; const long double sum : sums)
        y.expect(line, i++, static_cast<double>(textbook::silu(sum)));
    }
    x.check(1e-13);
    separate.check(1e-13);
  });
}

/// A causal layer whose channels are adjacent in memory.
template <class T>
void check_channels_last(const bkma::queue& on, generator& random, index channels, index dilation,
                         bkma::activation activation) {
  constexpr index taps = 3;
  constexpr index batch = 3;
  const index length = between(random, 1, 300);
  const auto values = [&](index count) {
    std::vector<double> drawn(static_cast<std::size_t>(count));
    for (double& value : drawn) value = static_cast<T>(uniform(random, -2, 2));
    return drawn;
  };
  const std::vector<double> old = values(batch * length * channels);
  const std::vector<double> weights = values(channels * taps);
  const std::vector<double> bias = values(channels);
  bkma::array<T> x(on, {std::ssize(old)}, std::vector<T>(old.begin(), old.end()));
  const bkma::view layer(x.data(), {batch, channels, length}, {length * channels, 1, channels});
  bkma::run(on, bkma::lines(layer, 2),
            bkma::conv1d{.weight = {weights, {channels, 1, taps}},
                         .bias = bias,
                         .pad_before = (taps - 1) * dilation,
                         .dilation = dilation,
                         .groups = channels,
                         .activation = activation});
  const std::vector<T> found = x.to_vector();
  const auto at = [](const auto& all, index k) { return all[static_cast<std::size_t>(k)]; };
  for (index k = 0; k < std::ssize(old); ++k) {
    double sum = at(bias, k % channels);
    for (index back = 0; back < taps && back * dilation <= k / channels % length; ++back)
      sum += at(weights, (k % channels + 1) * taps - 1 - back) *
             at(old, k - back * dilation * channels);
    if (activation == bkma::activation::relu) sum = std::max(sum, 0.0);
    if (activation == bkma::activation::silu) sum /= 1 + std::exp(-sum);
    ASSERT_NEAR(at(found, k), sum, 100 * std::numeric_limits<T>::epsilon())
        << "element " << k << " of " << to_string(layer.shape()) << ", dilation " << dilation;
  }
}

TEST_P(convolution_test, a_depthwise_layer_may_have_its_channels_last) {
  using enum bkma::activation;
  generator random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (const index channels : {2, 5, 21, 100}) {
    for (const bkma::activation activation : {none, relu, silu}) {
      check_channels_last<float>(queue(), random, channels, between(random, 1, 3), activation);
      check_channels_last<double>(queue(), random, channels, 1 + 9 * between(random, 0, 1),
                                  activation);
    }
  }
}

TEST_P(convolution_test, a_depthwise_layer_needs_no_batch_axis) {
  bkma::array<double> x(queue(), {2, 3}, std::vector<double>{1, 2, 3, 4, 5, 6});
  bkma::run(queue(), bkma::lines(x, 1),
            bkma::conv1d{.weight = {{1, 10, 100, 1000}, {2, 1, 2}}, .pad_before = 1, .groups = 2});
  EXPECT_EQ(x.to_vector(), (std::vector<double>{10, 21, 32, 4000, 5400, 6500}));
}

TEST_P(convolution_test, sums_of_16_bits_are_made_in_float) {
  // In bfloat16, 256 + 1 is 256.
  std::vector<bkma::bfloat16> values(300, bkma::bfloat16(1));
  bkma::array<bkma::bfloat16> x(queue(), {300}, values);
  bkma::run(queue(), bkma::lines(x, 0), bkma::correlate1d{{256, 1, 1, 1, 1}});
  bkma::run(queue(), bkma::lines(x, 0), bkma::cumsum{});
  EXPECT_EQ(static_cast<float>(x.to_vector()[0]), 260);
  EXPECT_EQ(static_cast<float>(x.to_vector()[255]), 260 * 256);
}

TEST_P(convolution_test, a_short_window_of_16_bits_may_start_anywhere_in_a_word) {
  generator random(11);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  // Sums of such numbers are exact.
  const auto small_numbers = [&](index count) {
    textbook::numbers all(static_cast<std::size_t>(count));
    for (auto& each : all) each = static_cast<long double>(between(random, -2, 2));
    return all;
  };
  constexpr index n = 67;
  for (const index dilation : {1, 2}) {
    for (index taps = 1; (taps - 1) * dilation <= 18; ++taps) {
      const index span = (taps - 1) * dilation;
      for (index before = 0; before <= span; ++before) {
        const textbook::numbers old = small_numbers(n);
        const textbook::numbers weights = small_numbers(taps);
        std::vector<bkma::bfloat16> values;
        for (const auto each : old) values.emplace_back(static_cast<float>(each));
        bkma::array<bkma::bfloat16> x(queue(), {1, n}, values);
        bkma::run(queue(), bkma::lines(x, 1),
                  bkma::conv1d{
                      .weight = {std::vector<double>(weights.begin(), weights.end()), {1, 1, taps}},
                      .pad_before = before,
                      .pad_after = span - before,
                      .dilation = dilation,
                      .activation = bkma::activation::relu});
        textbook::numbers expected(old.size());
        textbook::add_taps(expected, old, weights, -before, bkma::constant(0.0), 1, dilation);
        for (auto& sum : expected) sum = std::max(sum, 0.0L);
        textbook::numbers found;
        for (const bkma::bfloat16 each : x.to_vector()) found.push_back(static_cast<float>(each));
        ASSERT_EQ(found, expected) << taps << " taps, " << dilation << " apart, from " << -before;
      }
    }
  }
}

TEST_P(convolution_test, resampling_matches_its_definition) {
  for_random_cases(queue(), {}, [&](random_case& given) {
    generator& random = given.random;
    const index up = between(random, 1, 5);
    const index down = between(random, 1, 5);
    const index taps = between(random, 1, 24);
    const index lead = between(random, 0, taps - 1);
    std::vector<double> weights(static_cast<std::size_t>(taps));
    for (double& weight : weights) weight = uniform(random, -1, 1);
    const index results = ((given.length() - 1) * up + taps - 1 - lead) / down + 1;
    guarded_array<float> x(queue(), random, given.shape, given.axis);
    guarded_array<float> y(queue(), random, given.with_length(results), given.axis);
    for (index line = 0; line < given.lines(); ++line) {
      // Resampling is a strided convolution of the line with `up - 1` zeros after each point.
      textbook::numbers stretched(static_cast<std::size_t>(given.length() * up));
      for (index i = 0; i < given.length(); ++i)
        stretched[static_cast<std::size_t>(i * up)] = x.old(line, i);
      textbook::numbers sums(static_cast<std::size_t>(results));
      textbook::add_taps(sums, stretched, {weights.begin(), weights.end()}, lead,
                         bkma::constant(0.0), down, /*dilation=*/-1);
      for (index m = 0; const long double sum : sums) y.expect(line, m++, static_cast<float>(sum));
    }
    bkma::make_plan(queue(), bkma::lines(x.view(), y.view(), given.axis),
                    bkma::detail::resample{weights, up, down, lead})
        .run();
    y.check(1e-5);
    x.check();
  });
}

TEST_P(convolution_test, tables_count_as_scratch) {
  bkma::array<float> x(queue(), {4, 100});
  const bkma::conv1d layer{.weight = {std::vector<double>(16, 1), {4, 4, 1}}};
  const index bytes = bkma::preview(queue(), bkma::lines(x, 1), {}, layer).scratch_bytes;
  EXPECT_GE(bytes, 16 * sizeof(float));
  EXPECT_EQ(bkma::make_plan(queue(), bkma::lines(x, 1), layer).summary().scratch_bytes, bytes);
  expect_error(bkma::error_kind::out_of_memory, "budget has 10 bytes",
               [&] { bkma::make_plan(queue(), bkma::lines(x, 1), {.scratch_budget = 10}, layer); });
}

}  // namespace
