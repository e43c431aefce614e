// A convolution layer whose taps or outputs lie far apart, as an operator for `for_each`. It reads
// each tap where it lies, so its scratch holds only results. An item is a chunk of the outputs of
// one group of channels of one batch entry.
#pragma once

#include "fir.hpp"

namespace bkma::detail {

template <class T>
struct convolve_sparsely {
  using Real = accumulator_t<T>;

  BKMA_FN void operator()(auto& team, index item, span<T> results) const {
    const index problem = item / segments;
    const index first = item % segments * chunk;
    const index points = lesser(chunk, output[0].size() - first);
    team.loop(outputs, points,
              [&](index k, index i) { results[k * chunk + i] = result(problem, k, first + i); });
    team.loop(outputs, points, [&](index k, index i) {
      output[problem * outputs + k][first + i] = results[k * chunk + i];
    });
  }

  BKMA_FN T result(index problem, index output_in_group, index i) const {
    const index channel = problem % groups * outputs + output_in_group;
    Real sum = bias.empty() ? 0 : bias[0][channel];
    for (index k = 0; k < inputs; ++k) {
      span<const T> old = input[problem * inputs + k];
      span<const Real> taps = weights[channel * inputs + k];
      for (index tap = 0; tap < taps.size(); ++tap) {
        index at = i * stride + tap * dilation - pad_before;
        if (!within(at, old.size())) at = point_inside(at, old.size(), outside.mode);
        sum += taps[tap] * (at < 0 ? outside.value : static_cast<Real>(old[at]));
      }
    }
    return static_cast<T>(activation == activation::none ? sum : activated(activation, sum));
  }

  void for_each_address(auto& visit) const { visit(input, output, weights, bias); }

  line_table<const T> input;
  line_table<T> output;
  line_table<const Real> weights;
  line_table<const Real> bias;
  boundary<Real> outside;
  bkma::activation activation;
  index groups;
  /// Channels of one group.
  index inputs;
  index outputs;
  index stride;
  index dilation;
  index pad_before;
  index chunk;
  index segments;
};

}  // namespace bkma::detail
