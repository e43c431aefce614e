// The rest of VEGAS, in which a team has one integral: its first grid, the second half of each
// iteration, and its result.
#pragma once

#include <bkma/core/line.hpp>
#include <bkma/ops/vegas/state.hpp>

namespace bkma::detail::vegas {

struct start_evenly {
  BKMA_FN void operator()(auto& team, index item) const {
    team.loop(all.dimensions, tuned::bins + 1, [&](index dimension, index edge) {
      all.edges_of(item)[dimension * (tuned::bins + 1) + edge] =
          static_cast<double>(edge) / tuned::bins;
    });
    team.once([&] { all.progresses[item] = {0, true}; });
  }

  wave all;
};

/// Gathers the slices, and moves the edges so that each bin has an equal share of importance.
struct adapt_grid {
  BKMA_FN void operator()(auto& team, index item, span<double> factors, span<double> squares,
                          span<double> importance, span<double> old_edges) const {
    if (!all.progresses[item].finite) return;
    const moments* slices = all.slice_moments + item * all.slices;
    const double largest = team.reduce(
        all.slices, 0.0, [&](index k) { return slices[k].largest; },
        [](double a, double b) { return greater(a, b); });
    moments whole = team.sum(all.slices, [&](index k) { return slices[k]; });
    team.once([&] { record(item, whole, is_finite(largest)); });
    const bool last = iteration + 1 == all.options.warm_up + all.options.iterations;
    if (last || largest == 0 || !is_finite(largest) || all.options.adaptation == 0) return;

    double* edges = all.edges_of(item);
    team.loop(old_edges.size(), [&](index k) { old_edges[k] = edges[k]; });
    team.loop(all.slices, [&](index k) {
      factors[k] = slices[k].largest / largest * (slices[k].largest / largest);
    });
    team.loop(squares.size(), [&](index cell) {
      double sum = 0;
      for (index k = 0; k < all.slices; ++k)
        sum += factors[k] * all.histogram_of(item * all.slices + k)[cell];
      squares[cell] = sum;
    });
    // Every dimension's histogram has this total.
    const double total = whole.deviations + whole.count * whole.mean * whole.mean;
    team.loop(all.dimensions, tuned::bins, [&](index dimension, index bin) {
      const double* row = &squares[dimension * tuned::bins];
      const double smoothed = row[greater<index>(bin - 1, 0)] + 6 * row[bin] +
                              row[lesser<index>(bin + 1, tuned::bins - 1)];
      importance[dimension * tuned::bins + bin] = damped(smoothed / (8 * total));
    });
    team.loop(all.dimensions, [&](index dimension) {
      const index first = dimension * (tuned::bins + 1);
      share_out(&importance[dimension * tuned::bins], whole.nonzero, &old_edges[first],
                edges + first);
    });
  }

  BKMA_FN void record(index item, const moments& whole, bool finite) const {
    progress& state = all.progresses[item];
    state = {state.nonzero_points + static_cast<index>(finite ? whole.nonzero : 0), finite};
    if (iteration < all.options.warm_up) return;
    all.estimates[item * all.options.iterations + iteration - all.options.warm_up] = {
        whole.largest * whole.mean,
        whole.largest * std::sqrt(whole.deviations / (whole.count * (whole.count - 1)))};
  }

  /// Lepage's compression of a bin's share, which keeps the grid from chasing noise.
  BKMA_FN double damped(double share) const {
    return share > 0 ? std::pow((share - 1) / std::log(share), all.options.adaptation) : 0;
  }

  BKMA_FN static void share_out(const double* importance, double hits, const double* old_edges,
                                double* edges) {
    double total = 0;
    for (int bin = 0; bin < tuned::bins; ++bin) total += importance[bin];
    // A bin that no point hit need not be empty, least of all when few points hit any.
    const double least =
        total / tuned::bins * (tuned::least_importance + tuned::doubted_hits / hits);
    const double each = total / tuned::bins + least;
    int bin = 0;
    double into_bin = 0;
    for (int edge = 1; edge < tuned::bins; ++edge) {
      for (into_bin += each; bin + 1 < tuned::bins && into_bin >= importance[bin] + least; ++bin)
        into_bin -= importance[bin] + least;
      edges[edge] = old_edges[bin] +
                    (old_edges[bin + 1] - old_edges[bin]) * (into_bin / (importance[bin] + least));
    }
  }

  wave all;
  int iteration;
};

/// Iterations have equal weights. Weighting them by their own errors would bias the mean, as one
/// that misses a peak has both a low value and a low error.
struct average_iterations {
  BKMA_FN void operator()(auto& team, index item, vegas_result& result) const {
    team.once([&] {
      progress state = all.progresses[item];
      const double nan = __builtin_nan("");
      result = state.finite ? average(all.estimates + item * all.options.iterations)
                            : vegas_result{nan, nan, nan, 0, false};
      result.nonzero_points = state.nonzero_points;
    });
  }

  BKMA_FN vegas_result average(const estimate* each) const {
    const int n = all.options.iterations;
    double mean = 0;
    double unit = 0;
    for (int k = 0; k < n; ++k) {
      mean += each[k].value / n;
      unit = greater(unit, each[k].error);
    }
    if (unit == 0) return {mean, 0, 0, 0, true};
    double variances = 0;
    double scatter = 0;
    for (int k = 0; k < n; ++k) {
      variances += each[k].error / unit * (each[k].error / unit);
      scatter += (each[k].value - mean) / unit * ((each[k].value - mean) / unit);
    }
    return {mean, unit * std::sqrt(variances) / n, n > 1 ? scatter / (variances / n) / (n - 1) : 0,
            0, true};
  }

  wave all;
};

}  // namespace bkma::detail::vegas
