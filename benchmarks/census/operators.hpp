// Operators as a user would first write them. Do not tune them: the census measures what the
// library makes of plain code.
#pragma once

#include <bkma/bkma.hpp>

#include <cmath>

namespace census {

template <class T>
BKMA_FN T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
BKMA_FN T larger(T a, T b) {
  return a < b ? b : a;
}

template <class T>
BKMA_FN T middle(T a, T b, T c) {
  return larger(smaller(a, b), smaller(larger(a, b), c));
}

struct minmod {
  template <class T>
  BKMA_FN T operator()(T left, T right) const {
    if (left * right <= 0) return 0;
    return left > 0 ? smaller(left, right) : larger(left, right);
  }
};

struct van_leer {
  template <class T>
  BKMA_FN T operator()(T left, T right) const {
    return left * right > 0 ? 2 * left * right / (left + right) : 0;
  }
};

/// One upwind step of advection to the right, with limited slopes.
template <class T, class Limiter>
struct limited_advection {
  static constexpr bkma::index reach = 2;
  T courant;

  BKMA_FN T right_face(T before, T here, T after) const {
    return here + (1 - courant) / 2 * Limiter{}(here - before, after - here);
  }

  BKMA_FN T operator()(auto old, bkma::index i) const {
    const T inflow = right_face(old[i - 2], old[i - 1], old[i]);
    const T outflow = right_face(old[i - 1], old[i], old[i + 1]);
    return old[i] - courant * (outflow - inflow);
  }
};

template <class T>
struct median_of_3 {
  static constexpr bkma::index reach = 1;

  BKMA_FN T operator()(auto old, bkma::index i) const {
    return middle<T>(old[i - 1], old[i], old[i + 1]);
  }
};

template <class T>
struct median_of_5 {
  static constexpr bkma::index reach = 2;

  /// Neither the least nor the greatest of the four neighbours is needed for the median.
  BKMA_FN T operator()(auto old, bkma::index i) const {
    const T low = larger(smaller<T>(old[i - 2], old[i - 1]), smaller<T>(old[i + 1], old[i + 2]));
    const T high = smaller(larger<T>(old[i - 2], old[i - 1]), larger<T>(old[i + 1], old[i + 2]));
    return middle<T>(low, old[i], high);
  }
};

template <class T>
struct window_maximum {
  static constexpr bkma::index reach = 7;

  BKMA_FN T operator()(auto old, bkma::index i) const {
    T best = old[i - reach];
    for (bkma::index k = 1 - reach; k <= reach; ++k) best = larger<T>(best, old[i + k]);
    return best;
  }
};

template <class T>
struct cumulative_maximum {
  T lowest;

  BKMA_FN T start() const { return lowest; }
  BKMA_FN T step(T& best, T x, bkma::index /*i*/) const { return best = larger(best, x); }
  BKMA_FN T combine(T first, T second) const { return larger(first, second); }
};

/// For `bkma::recurrence`: an exponential moving average, in which each point has its own weight.
template <class T>
struct moving_average {
  BKMA_FN bkma::affine<T> operator()(T x, bkma::index /*i*/, T weight) const {
    return {1 - weight, weight * x};
  }
};

/// A signal's envelope, which rises fast and falls slowly. It is not linear, so has no `combine`.
template <class T>
struct peak_follower {
  BKMA_FN T start() const { return 0; }
  BKMA_FN T step(T& level, T x, bkma::index /*i*/) const {
    const auto gap = (x < 0 ? -x : x) - level;
    return level = static_cast<T>(level + (gap > 0 ? gap / 2 : gap / 64));
  }
};

template <class T>
struct softmax {
  BKMA_FN void operator()(auto& team, bkma::span<T> line) const {
    const bkma::index n = line.size();
    const T top = team.reduce(
        n, static_cast<T>(-HUGE_VAL), [&](bkma::index i) { return line[i]; },
        [](T a, T b) { return larger(a, b); });
    team.loop(n, [&](bkma::index i) { line[i] = std::exp(line[i] - top); });
    const T total = team.sum(n, [&](bkma::index i) { return line[i]; });
    team.loop(n, [&](bkma::index i) { line[i] /= total; });
  }
};

}  // namespace census
