// The medians of sliding windows. NaNs are skipped, and a window with fewer than `least` other
// values gives NaN.
#pragma once

#include <bkma/core/line.hpp>

namespace bkma::detail {

template <class T>
BKMA_FN T half_way(T lower, T higher) {
  return lower == higher ? lower : lower / 2 + higher / 2;
}

/// For a `map` on a GPU, which takes each window apart from the others. It needs no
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
        const T lower =
            found.below > outer ? found.nearest_below : (has_guess ? guess : found.nearest_above);
        const T higher =
            found.above > outer ? found.nearest_above : (has_guess ? guess : found.nearest_below);
        return half_way(lower, higher);
      }
    }
  }

  /// With an infinite end, trying that end takes one pass to be rid of it.
  BKMA_FN static T between(T low, T high) {
    if (std::isinf(low)) return low;
    const T middle = half_way(low, high);
    return middle < low ? low : (middle > high ? high : middle);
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

/// For a `for_each` on a CPU. It keeps the window's values in order, and one pass in vectors takes
/// out the oldest and puts in the newest. A missing value stands last, as an infinity.
template <class T>
struct sliding_median {
  static constexpr int burst = 16;

  /// `room` has 3 * (width + 2 * burst) elements.
  BKMA_FN void operator()(auto& team, span<T> line, index before, index width, index least,
                          span<T> room) const {
    const index part = room.size() / 3;
    T* recent = &room[0];
    T* sorted = &room[part + 1];
    T* next = &room[2 * part + 1];
    team.loop(room.size(), [&](index k) { room[k] = k < part ? T(NAN) : T(INFINITY); });
    team.once([&] {
      // No comparison picks this, so nothing comes before the first.
      sorted[-1] = next[-1] = NAN;
      const index after = width - 1 - before;
      index count = 0;
      for (index i = 0, oldest = 0; i < line.size() + after; ++i) {
        const T leaving = recent[oldest];
        const T entering = recent[oldest] = i < line.size() ? line[i] : T(NAN);
        oldest = oldest + 1 == width ? 0 : oldest + 1;
        count += index{std::isnan(leaving)} - index{std::isnan(entering)};
        replace(sorted, next, width, or_last(leaving), or_last(entering));
        T* const fresh = next;
        next = sorted;
        sorted = fresh;
        if (i >= after) {
          line[i - after] =
              count < least ? T(NAN) : half_way(sorted[(count - 1) / 2], sorted[count / 2]);
        }
      }
    });
  }

  BKMA_FN static T or_last(T value) { return value < T(INFINITY) ? value : T(INFINITY); }

  BKMA_FN static void replace(const T* __restrict sorted, T* __restrict next, index width,
                              T leaving, T entering) {
    for (index first = 0; first < width; first += burst) {
      for (index k = first; k < first + burst; ++k) {
        const T below = sorted[k - 1];
        const T own = sorted[k];
        const T above = sorted[k + 1];
        // These would be at k - 1 and at k, once the one has left.
        const T lower = below >= leaving ? own : below;
        const T higher = own < leaving ? own : above;
        const T capped = entering < higher ? entering : higher;
        next[k] = lower > capped ? lower : capped;
      }
    }
  }
};

}  // namespace bkma::detail
