// The cases of the census: each is an operator with an element type, and its reference.
#pragma once

#include "operators.hpp"
#include "trial.hpp"

#include <limits>

namespace census {

template <class T, class Limiter, double (*ReferenceLimiter)(double)>
outcome try_advection(const bkma::queue& on, const layout& array) {
  constexpr double courant = 0.375;
  return trial<T>(on, array).measure(
      bkma::map_step(limited_advection<T, Limiter>{courant}, bkma::periodic),
      [](const reference::line& old, line_place) {
        return reference::advection(old, courant, ReferenceLimiter);
      });
}

template <class T, template <class> class Filter, int Rank>
outcome try_rank_filter(const bkma::queue& on, const layout& array) {
  return trial<T>(on, array).measure(
      bkma::map_step(Filter<T>{}, bkma::nearest), [](const reference::line& old, line_place) {
        return reference::rank_filter(old, 2 * Filter<T>::reach + 1, Rank);
      });
}

template <class T>
outcome try_cumulative_maximum(const bkma::queue& on, const layout& array) {
  return trial<T>(on, array).measure(
      bkma::sweep_step(cumulative_maximum<T>{std::numeric_limits<T>::lowest()}, bkma::forward),
      [](const reference::line& old, line_place) { return reference::cumulative_maximum(old); });
}

template <class T>
outcome try_moving_average(const bkma::queue& on, const layout& array) {
  bkma::array<T> weights = random_array<T>(on, array.shape(), {2, 0.01, 0.5});
  const auto expected = [&](const reference::line& old, line_place at) {
    return reference::moving_average(old, read_line(on, bkma::view_of(weights), at));
  };
  const auto step = bkma::sweep_step(bkma::recurrence<T>(moving_average<T>{}), bkma::forward,
                                     bkma::per_point(weights));
  return trial<T>(on, array).measure(step, expected, /*arrays_moved=*/3);
}

template <class T>
outcome try_peak_follower(const bkma::queue& on, const layout& array) {
  const auto expected = [](const reference::line& old, line_place) {
    return reference::peak_follower(old, std::is_integral_v<T>);
  };
  return trial<T>(on, array).measure(bkma::sweep_step(peak_follower<T>{}, bkma::forward), expected);
}

template <class T>
outcome try_softmax(const bkma::queue& on, const layout& array) {
  return trial<T>(on, array).measure(
      bkma::for_each_step(softmax<T>{}),
      [](const reference::line& old, line_place) { return reference::softmax(old); });
}

struct element_type {
  const char* name;
  bkma::index bytes;
};

inline constexpr element_type uint8{"uint8", 1};
inline constexpr element_type int16{"int16", 2};
inline constexpr element_type float32{"float32", 4};
inline constexpr element_type float64{"float64", 8};

struct operator_case {
  const char* family;
  const char* what;
  element_type type;
  outcome (*run)(const bkma::queue&, const layout&);
};

/// The draws take these in turn, so a change to the list changes every seed's calls.
inline std::vector<operator_case> all_cases() {
  return {
      {"limiter", "minmod", float32, try_advection<float, minmod, reference::minmod>},
      {"limiter", "van Leer", float64, try_advection<double, van_leer, reference::van_leer>},
      {"median", "3 points", uint8, try_rank_filter<std::uint8_t, median_of_3, 1>},
      {"median", "3 points", float32, try_rank_filter<float, median_of_3, 1>},
      {"median", "5 points", uint8, try_rank_filter<std::uint8_t, median_of_5, 2>},
      {"median", "5 points", int16, try_rank_filter<std::int16_t, median_of_5, 2>},
      {"median", "5 points", float64, try_rank_filter<double, median_of_5, 2>},
      {"window_maximum", "15 points", uint8, try_rank_filter<std::uint8_t, window_maximum, 14>},
      {"window_maximum", "15 points", int16, try_rank_filter<std::int16_t, window_maximum, 14>},
      {"window_maximum", "15 points", float32, try_rank_filter<float, window_maximum, 14>},
      {"cumulative_maximum", "", uint8, try_cumulative_maximum<std::uint8_t>},
      {"cumulative_maximum", "", float64, try_cumulative_maximum<double>},
      {"moving_average", "", float32, try_moving_average<float>},
      {"moving_average", "", float64, try_moving_average<double>},
      {"peak_follower", "", int16, try_peak_follower<std::int16_t>},
      {"peak_follower", "", float32, try_peak_follower<float>},
      {"softmax", "", float32, try_softmax<float>},
      {"softmax", "", float64, try_softmax<double>},
  };
}

}  // namespace census
