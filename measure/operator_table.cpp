#include "operator_table.hpp"

#include "operator_trial.hpp"

namespace bkma::bench {

#ifdef BKMA_BENCH_NO_OPERATORS
std::vector<operator_row> operator_table(const queue& /*on*/) { return {}; }
#else
namespace {

using textbook::numbers;

constexpr random_field small_weights{4, -0.3, 0.3};

template <class T>
measurement filter_trial(trial<T>& test, index width) {
  const auto weights = test.template operand<accumulator_t<T>>({width}, small_weights);
  return test.measure(correlate1d{weights}, [&](index line) {
    return textbook::filtered(test.old_line(line), sample(small_weights, 0, width), -width / 2,
                              reflect);
  });
}

enum class layer_kind : std::uint8_t { valid, same, causal_depthwise };

template <class T>
measurement layer_trial(trial<T>& test, index taps, layer_kind kind) {
  const bool depthwise = kind == layer_kind::causal_depthwise;
  const index channels = test.shape()[1];
  const index inputs = depthwise ? 1 : channels;
  conv1d layer{test.template operand<accumulator_t<T>>({channels, inputs, taps}, small_weights)};
  if (kind == layer_kind::same) layer.pad_before = layer.pad_after = taps / 2;
  if (depthwise) {
    layer.pad_before = taps - 1;
    layer.groups = channels;
    layer.activation = activation::silu;
  }
  const index points = layer.output_shape(test.shape())[2];
  return test.measure(layer, [&](index line) {
    numbers sums(static_cast<std::size_t>(points));
    for (index k = 0; k < inputs; ++k) {
      textbook::add_taps(sums, test.old_line(line - line % inputs + k),
                         sample(small_weights, (line % channels * inputs + k) * taps, taps),
                         -layer.pad_before, layer.outside);
    }
    if (depthwise) std::ranges::transform(sums, sums.begin(), textbook::silu);
    return sums;
  });
}

measurement shift_trial(trial<double>& test) {
  constexpr random_field shifts{2, -4, 4};
  dims one_a_line = test.shape();
  one_a_line[test.axis()] = 1;
  return test.measure(
      shift{.by = test.operand<double>(one_a_line, shifts), .max_shift = 4},
      [&](index line) { return textbook::cubic_shift(test.old_line(line), shifts(line)); });
}

measurement solve_trial(trial<double>& test, bool shared) {
  const random_field bands[] = {{5, -1, -0.5}, {6, 2.7, 3}, {7, -1, -0.5}};
  const index n = test.shape()[test.axis()];
  const auto band = [&](int k) {
    return test.operand<double>(shared ? dims{n} : test.shape(), bands[k]);
  };
  return test.measure(solve_tridiagonal{band(0), band(1), band(2), false, false}, [&](index line) {
    const auto own = [&](int k) {
      return shared ? sample(bands[k], 0, n) : test.line_of(bands[k], line);
    };
    return textbook::solved(own(0), own(1), own(2), test.old_line(line), constant(0));
  });
}

template <class T>
measurement sum_trial(trial<T>& test) {
  return test.measure(cumsum{},
                      [&](index line) { return textbook::recurrence(test.old_line(line), 1); });
}

measurement sections_trial(trial<double>& test) {
  const std::vector<double> sos{0.05, 0.1, 0.05, 1, -1.05, 0.3, 0.1, 0.2, 0.1, 1, -1.32, 0.63};
  return test.measure(sosfilt{coefficients(sos, {2, 6})}, [&](index line) {
    return textbook::sections_applied(test.old_line(line), sos);
  });
}

class row_list {
 public:
  explicit row_list(bool card) : card_(card) {}

  template <class T, class... Terms>
  void add(const std::string& work, dims shape, int axis, measurement (*run)(trial<T>&, Terms...),
           std::type_identity_t<Terms>... terms) {
    if (!card_) shape[axis == 0 && shape[1] > 2 ? 1 : 0] /= 4;
    const char* dtype = sizeof(T) == 8 ? "float64" : (sizeof(T) == 4 ? "float32" : "bfloat16");
    std::string name = detail::concat(work, "/", dtype, "/");
    for (const index extent : shape) name += detail::concat(extent, "x");
    name.back() = '/';
    rows.push_back({detail::concat(name, "axis", axis), dtype, shape,
                    [=](const queue& on, const plan_options& options) {
                      trial<T> test(on, shape, axis, options);
                      return run(test, terms...);
                    }});
  }

  std::vector<operator_row> rows;

 private:
  bool card_;
};

}  // namespace

std::vector<operator_row> operator_table(const queue& on) {
  using detail::concat;
  using enum layer_kind;
  row_list list(is_card(on));
  const dims cube{512, 512, 512};
  for (const int axis : {2, 1, 0}) {
    for (const index width : {3, 11, 31}) {
      if (width < 31)
        list.add(concat("correlate1d-", width), cube, axis, filter_trial<double>, width);
      list.add(concat("correlate1d-", width), {512, 512, 1024}, axis, filter_trial<float>, width);
    }
    list.add("spline-shift", cube, axis, shift_trial);
    list.add("solve-shared", cube, axis, solve_trial, true);
    list.add("solve-per-line", cube, axis, solve_trial, false);
    list.add("cumsum", cube, axis, sum_trial<double>);
    list.add("sosfilt-2", cube, axis, sections_trial);
  }
  for (const index width : {3, 11, 31})
    list.add(concat("correlate1d-", width), {16384, 16384}, 0, filter_trial<float>, width);
  list.add("cumsum", {index{1} << 27, 2}, 0, sum_trial<float>);
  for (const index taps : {3, 11})
    list.add(concat("conv1d-valid-", taps), {262144, 1, 1024}, 2, layer_trial<float>, taps, valid);
  list.add("conv1d-depthwise-4", {16, 4096, 2048}, 2, layer_trial<float>, 4, causal_depthwise);
  list.add("conv1d-depthwise-4", {16, 4096, 2048}, 2, layer_trial<bfloat16>, 4, causal_depthwise);
  for (const auto& [channels, taps] : {std::pair<index, index>{4, 3}, {16, 5}, {64, 3}})
    list.add(concat("conv1d-same-", taps), {262144 / channels, channels, 1024}, 2,
             layer_trial<float>, taps, same);
  // Batch, channels, length, taps.
  for (const dims& row :
       {dims{16384, 1, 512, 3}, dims{1024, 1, 512, 3}, dims{32768, 9, 128, 3},
        dims{16384, 6, 256, 5}, dims{16384, 3, 512, 5}, dims{16384, 1, 1024, 11}}) {
    list.add(concat("conv1d-latency-", row[3]), {row[0], row[1], row[2]}, 2, layer_trial<double>,
             row[3], valid);
  }
  return list.rows;
}
#endif

}  // namespace bkma::bench
