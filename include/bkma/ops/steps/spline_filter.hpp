// The B-spline prefilter. Each pole z takes two sweeps, y = z y + (1 - z) x forward and backward.
// Most keep y / (1 - z) as their state, so that warming up and summarising need no second product.
#pragma once

#include <bkma/core/fading.hpp>
#include <bkma/ops/affine.hpp>

namespace bkma::detail {

/// The power of a pole that is lost to rounding.
template <class T>
index horizon_of(T pole) {
  constexpr T rounding = sizeof(T) == sizeof(float) ? T(0x1p-24) : T(0x1p-53);
  index points = 0;
  // NOLINTNEXTLINE(cert-flp30-c,bugprone-float-loop-counter): the count is what is wanted.
  for (T power = 1; std::fabs(power) > rounding; power *= pole) ++points;
  return points;
}

template <class T>
struct pole_sweep : affine_algebra<T> {
  BKMA_FN T step(T& y, T x, index /*i*/) const { return (1 - z) * (y = z * y + x); }
  BKMA_FN affine<T> summarise(T x, index /*i*/) const { return {z, x}; }

  T z;
  fading fades = {};
};

template <class T>
pole_sweep<T> sweep_of_pole(double pole) {
  return {{}, static_cast<T>(pole), {horizon_of(static_cast<T>(pole))}};
}

template <class T>
struct periodic_pole_sweep : pole_sweep<T> {
  BKMA_FN T close(affine<T> whole) const { return whole.shift / (1 - whole.scale); }
};

/// The sweeps of two poles in one direction, as one. They commute with those in the other direction
/// on a line that has no ends.
template <class T>
struct periodic_pole_pair {
  struct state {
    T first;
    T second;
  };

  /// Each pole's own map, and what the first's state adds to the second's.
  struct piece {
    affine<T> first;
    affine<T> second;
    T across;
  };

  BKMA_FN state start() const { return {0, 0}; }
  BKMA_FN bool is_finite(const state& y) const { return std::isfinite(y.second); }

  BKMA_FN T step(state& y, T x, index /*i*/) const {
    y.first = z1 * y.first + x;
    y.second = z2 * y.second + y.first;
    return (1 - z1) * (1 - z2) * y.second;
  }

  BKMA_FN piece summarise(T x, index /*i*/) const { return {{z1, x}, {z2, x}, z1}; }

  BKMA_FN state advance(const state& y, const piece& run) const {
    return {run.first(y.first), run.second(y.second) + run.across * y.first};
  }

  BKMA_FN piece combine(const piece& one, const piece& two) const {
    state left = advance({one.first.shift, one.second.shift}, two);
    return {{two.first.scale * one.first.scale, left.first},
            {two.second.scale * one.second.scale, left.second},
            two.across * one.first.scale + two.second.scale * one.across};
  }

  BKMA_FN state close(const piece& whole) const {
    const T first = whole.first.shift / (1 - whole.first.scale);
    return {first, (whole.second.shift + whole.across * first) / (1 - whole.second.scale)};
  }

  T z1;
  T z2;
  fading fades;
};

/// The smaller pole makes the memory of the larger less than a point longer.
template <class T>
periodic_pole_pair<T> sweep_of_poles(double larger, double smaller) {
  const auto z1 = static_cast<T>(larger);
  return {z1, static_cast<T>(smaller), {horizon_of(z1) + 1}};
}

/// The last forward value, altered so that the backward sweep may start from zero.
template <class T>
BKMA_FN T turned_round(T z, T last, T before_last, boundary_mode mode) {
  return mode == mirror ? (last + z * before_last) / (1 - z * z) : last / (1 - z);
}

/// The forward sweep of a line that turns round. What enters it is the line's own start, reversed.
template <class T>
struct turning_pole_sweep {
  struct piece {
    BKMA_FN affine<T> forwards() const { return {scale, forward}; }
    BKMA_FN affine<T> backwards() const { return {scale, backward}; }

    T scale;
    /// The state after the piece, from zero, when it is swept each way.
    T forward;
    T backward;
    T first;
    T last;
  };

  BKMA_FN T start() const { return 0; }

  BKMA_FN T step(T& y, T x, index i) const {
    const T before = y;
    y = z * y + (1 - z) * x;
    // Factors, and not results, are chosen: lanes then have no branch.
    const bool last = i == last_point;
    return (last ? from_last : 1) * y + (last ? from_before : 0) * before;
  }

  BKMA_FN piece summarise(T x, index /*i*/) const {
    const T term = (1 - z) * x;
    return {z, term, term, term, term};
  }

  BKMA_FN T advance(T y, const piece& run) const { return run.forwards()(y); }

  BKMA_FN piece combine(const piece& one, const piece& two) const {
    affine<T> forwards = compose(one.forwards(), two.forwards());
    return {forwards.scale, forwards.shift, compose(two.backwards(), one.backwards()).shift,
            one.first, two.last};
  }

  BKMA_FN T close(const piece& whole) const {
    if (mode == reflect)
      return (whole.backward + whole.scale * whole.forward) / (1 - whole.scale * whole.scale);
    // One period of the mirrored line has each end value once.
    const T half = whole.scale / z;
    const T period =
        whole.backward + half * (whole.forward - whole.last) - half * half * whole.first;
    return (period / (1 - half * half) - whole.first) / z;
  }

  T z;
  boundary_mode mode;
  index last_point;
  T from_last = turned_round<T>(z, 1, 0, mode);
  T from_before = turned_round<T>(z, 0, 1, mode);
};

}  // namespace bkma::detail
