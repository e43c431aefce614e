// What each operator should make of one line, in FP64 on the host. No code is shared with them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numeric>
#include <vector>

namespace census::reference {

using line = std::vector<double>;

/// The limiters in Sweby's form, as functions of the ratio of two neighbouring differences.
inline double minmod(double ratio) { return std::clamp(ratio, 0.0, 1.0); }
inline double van_leer(double ratio) { return (ratio + std::abs(ratio)) / (1 + std::abs(ratio)); }

/// The line is periodic.
inline line advection(line values, double courant, double (*limiter)(double)) {
  const std::size_t n = values.size();
  line flux(n);
  for (std::size_t i = 0; i < n; ++i) {
    const double behind = values[i] - values[(i + n - 1) % n];
    const double ahead = values[(i + 1) % n] - values[i];
    const double slope = ahead == 0 ? 0 : limiter(behind / ahead) * ahead;
    flux[i] = courant * (values[i] + 0.5 * (1 - courant) * slope);
  }
  for (std::size_t i = 0; i < n; ++i) values[i] += flux[(i + n - 1) % n] - flux[i];
  return values;
}

/// The value with so many below it in each centred window. The end points repeat outside the line.
inline line rank_filter(line values, std::ptrdiff_t width, std::ptrdiff_t rank) {
  line padded(width / 2, values.front());
  padded.insert(padded.end(), values.begin(), values.end());
  padded.insert(padded.end(), width / 2, values.back());
  for (std::ptrdiff_t i = 0; i < std::ssize(values); ++i) {
    line window(padded.begin() + i, padded.begin() + i + width);
    std::ranges::sort(window);
    values[i] = window[rank];
  }
  return values;
}

inline line cumulative_maximum(line values) {
  for (std::size_t i = 1; i < values.size(); ++i) values[i] = std::max(values[i - 1], values[i]);
  return values;
}

inline line moving_average(line values, const line& weights) {
  double average = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    average += weights[i] * (values[i] - average);
    values[i] = average;
  }
  return values;
}

inline line peak_follower(line values, bool in_integers) {
  double level = 0;
  for (double& value : values) {
    const double rate = std::abs(value) > level ? 1.0 / 2 : 1.0 / 64;
    const double change = rate * (std::abs(value) - level);
    level += in_integers ? std::trunc(change) : change;
    value = level;
  }
  return values;
}

inline line softmax(line values) {
  for (double& value : values) value = std::exp(value);
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  for (double& value : values) value /= total;
  return values;
}

}  // namespace census::reference
