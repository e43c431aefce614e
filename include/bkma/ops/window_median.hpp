// The median of a window, for an operator of `map` that has a `width` and an `offset`.
#pragma once

#include <bkma/core/config.hpp>

namespace bkma::detail {

/// NaNs are skipped, and a window with fewer than `least` other values gives NaN. It needs no
/// memory: each pass over the window counts the values on both sides of a guess, and narrows the
/// range that holds the median (Torben Mogensen's method).
template <class T>
struct window_median {
  struct sides {
    int below = 0;
    int above = 0;
    T nearest_below = -INFINITY;
    T nearest_above = INFINITY;
  };

  BKMA_FN T operator()(const auto& window, index /*i*/) const {
    const auto width = static_cast<int>(window.size());
    int count = 0;
    T low = INFINITY;
    T high = -INFINITY;
    for (int k = 0; k < width; ++k) {
      const T value = window[k];
      count += std::isnan(value) ? 0 : 1;
      low = value < low ? value : low;
      high = value > high ? value : high;
    }
    if (count < least) return NAN;
    // How many values come before the lower of the two in the middle, and after the higher.
    const int outer = (count - 1) / 2;
    // On a line with a trend, the middle point is close.
    const T middle = window[width / 2];
    for (T guess = std::isnan(middle) ? low : middle;; guess = between(low, high)) {
      const sides found = sides_of(guess, window, width);
      if (found.below >= count - outer) {
        high = found.nearest_below;
      } else if (found.above >= count - outer) {
        low = found.nearest_above;
      } else {
        // Each of the two is the guess, or its neighbour on one side.
        const bool has_guess = found.below + found.above < count;
        const T lower = found.below > outer ? found.nearest_below
                                            : (has_guess ? guess : found.nearest_above);
        const T higher = found.above > outer ? found.nearest_above
                                             : (has_guess ? guess : found.nearest_below);
        return lower == higher ? lower : lower / 2 + higher / 2;
      }
    }
  }

  /// With an infinite end, trying that end takes one pass to be rid of it.
  BKMA_FN static T between(T low, T high) {
    if (std::isinf(low)) return low;
    const T half_way = low / 2 + high / 2;
    return half_way < low ? low : (half_way > high ? high : half_way);
  }

  BKMA_FN static sides sides_of(T guess, const auto& window, int width) {
    sides found;
    for (int k = 0; k < width; ++k) {
      const T value = window[k];
      const T if_below = value < guess ? value : -INFINITY;
      const T if_above = value > guess ? value : INFINITY;
      found.below += value < guess ? 1 : 0;
      found.above += value > guess ? 1 : 0;
      found.nearest_below = if_below > found.nearest_below ? if_below : found.nearest_below;
      found.nearest_above = if_above < found.nearest_above ? if_above : found.nearest_above;
    }
    return found;
  }

  index least;
};

}  // namespace bkma::detail
