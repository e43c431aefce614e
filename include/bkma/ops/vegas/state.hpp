// What a VEGAS call is asked, what it gives, and what it keeps on the device between launches.
#pragma once

#include <bkma/core/arithmetic.hpp>

#include <cmath>

namespace bkma {

/// How many points `vegas` takes, and which random numbers.
struct vegas_options {
  /// The points in each iteration of each integral: 2 to 2^31.
  index points = 10000;
  /// The iterations that only adapt the grid: up to 1000.
  int warm_up = 4;
  /// The iterations that are averaged: 1 to 1000. The grid goes on adapting.
  int iterations = 6;
  /// How boldly the grid moves, from 0 (never) to 2: Lepage's alpha.
  double adaptation = 1;
  /// The seed of the random numbers.
  std::uint64_t seed = 0;
  /// The key of the first item; the next has this plus 1, and so on. An item's random numbers
  /// depend only on the seed and its key. If the integrand has a function `key(item)`, that gives
  /// the keys instead.
  std::uint64_t first_key = 0;
};

/// What `vegas` finds for one integral.
struct vegas_result {
  /// The estimate of the integral.
  double value;
  /// The standard deviation of that estimate.
  double error;
  /// Chi-squared for each degree of freedom, of the iterations about their mean. If it is far above
  /// 1, do not trust the error.
  double chi2_per_dof;
  /// The number of points at which the integrand was not zero, warm-up included.
  index nonzero_points;
  /// If false, the integrand gave a NaN or an infinity, and the three figures are NaN.
  bool finite;
};

namespace detail::vegas {

/// Results depend on these, so unlike the planner's constants they are part of the method.
namespace tuned {

/// On each axis of a grid. A power of two, so that a random word's high bits are its bin.
inline constexpr index bins = 64;
/// The samples that a team holds on chip at once.
inline constexpr index round_points = 1024;
/// Members that fill the histogram of one axis. More would take the chip's memory from other teams.
inline constexpr index tally_ways = 8;
/// Enough for one integral to fill a GPU, and few enough for one team to gather them.
inline constexpr index most_slices = 1024;
/// In flight, so that the last teams of a launch leave little of the device idle.
inline constexpr index slices_per_unit = 64;
/// Every bin has this share of the mean importance, and more until this many points are not zero.
inline constexpr double least_importance = 0.01;
inline constexpr double doubted_hits = 10;

}  // namespace tuned

/// The moments of some samples, in units of the largest, so that no square underflows.
struct moments {
  /// Those of both sets together.
  BKMA_FN moments operator+(const moments& other) const {
    const double unit = greater(largest, other.largest);
    const double total = count + other.count;
    if (unit == 0) return {0, total, 0, 0, 0};
    const double mine = largest / unit;
    const double theirs = other.largest / unit;
    const double gap = other.mean * theirs - mean * mine;
    return {unit, total, mean * mine + gap * (other.count / total),
            deviations * mine * mine + other.deviations * theirs * theirs +
                gap * gap * (count * other.count / total),
            nonzero + other.nonzero};
  }

  /// Infinite if a sample was not finite.
  double largest;
  double count;
  double mean;
  /// The sum of their squares.
  double deviations;
  double nonzero;
};

BKMA_FN bool is_finite(double value) { return std::fabs(value) <= __DBL_MAX__; }

struct estimate {
  double value;
  double error;
};

struct progress {
  index nonzero_points;
  bool finite;
};

/// The integrals that are in flight. Each iteration's points are cut into slices, in a way that
/// depends on their number alone, so that a result does not depend on its batch.
struct wave {
  BKMA_FN double* edges_of(index item) const {
    return edges + item * dimensions * (tuned::bins + 1);
  }
  BKMA_FN float* histogram_of(index slice) const {
    return histograms + slice * dimensions * tuned::bins;
  }

  vegas_options options;
  int dimensions;
  index slices;
  index slice_points;
  index first_item;
  /// For each item.
  double* edges;
  estimate* estimates;
  progress* progresses;
  /// For each slice. A histogram sums squares, in units of the square of the slice's largest.
  moments* slice_moments;
  float* histograms;
};

}  // namespace detail::vegas
}  // namespace bkma
