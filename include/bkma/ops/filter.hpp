// Weighted sums of neighbouring points, as operators for `map`.
#pragma once

#include <bkma/core/line.hpp>

namespace bkma {

/// The weights of one line, which the function that you give to `filter` returns. The new value at
/// i is the sum of `weights[k] * old[i + offset + k]`.
template <class T, int Width>
struct taps {
  static_assert(Width > 0, "a filter has at least one weight");

  /// The weighted sum of a window. `map` calls this.
  template <class Window>
  BKMA_FN T operator()(const Window& old, index /*i*/) const {
    T sum = weights[0] * old[0];
    for (int k = 1; k < Width; ++k) sum += weights[k] * old[k];
    return sum;
  }

  /// Where the window starts, counted from the point that is computed.
  index offset;
  /// The weight of each point of the window.
  T weights[Width];
};

namespace detail {

template <class T, int Width>
struct centred_stencil {
  static constexpr index reach = Width / 2;

  template <class Old>
  BKMA_FN auto operator()(const Old& old, index i) const {
    auto sum = weights[0] * old[i - reach];
    for (int k = 1; k < Width; ++k) sum += weights[k] * old[i - reach + k];
    return sum;
  }

  T weights[Width];
};

template <int Width, class MakeTaps>
struct filter_per_line {
  using short_form_of = MakeTaps;
  static constexpr index width = Width;

  template <class... Operands>
  BKMA_FN auto prepare(line_info /*line*/, Operands... operands) const {
    auto made = make_taps(operands...);
    static_assert(sizeof made.weights == Width * sizeof made.weights[0],
                  "a filter<Width> needs a function that returns bkma::taps<T, Width>");
    return made;
  }

  MakeTaps make_taps;
  index reach;
};

}  // namespace detail

/// An operator for `map` that takes a weighted sum of an odd number of points, centred on each
/// point. `bkma::stencil(1., -2., 1.)` gives `old[i - 1] - 2 * old[i] + old[i + 1]`.
template <class... Weights>
auto stencil(Weights... weights) {
  static_assert(sizeof...(Weights) % 2 == 1, "a centred stencil has an odd number of weights");
  using T = std::common_type_t<Weights...>;
  return detail::centred_stencil<T, sizeof...(Weights)>{{static_cast<T>(weights)...}};
}

/// An operator for `map` whose weights differ from line to line. `make_taps` is a `BKMA_LAMBDA` or
/// a struct with `operator()`. It takes the line's operands, and returns its `taps<T, Width>`.
///
/// If no window goes further than `reach` from its point, say so: long lines are then faster. See
/// docs/patterns.md#short-forms.
template <int Width, class MakeTaps>
auto filter(const MakeTaps& make_taps, index reach = unbounded) {
  return detail::filter_per_line<Width, MakeTaps>{make_taps, reach};
}

}  // namespace bkma
