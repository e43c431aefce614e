// Weighted sums of neighbouring points, as operators for `map`.
#pragma once

#include <bkma/core/line.hpp>

namespace bkma {

/// The new value at i is the sum of weights[k] old[i + offset + k].
template <class T, int Width>
struct taps {
  static_assert(Width > 0, "a filter has at least one weight");

  template <class Window>
  BKMA_FN T operator()(const Window& old, index /*i*/) const {
    T sum = weights[0] * old[0];
    for (int k = 1; k < Width; ++k) sum += weights[k] * old[k];
    return sum;
  }

  index offset;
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

/// The same weights on every line, centred on the point: `stencil(1., -2., 1.)`.
template <class... Weights>
auto stencil(Weights... weights) {
  static_assert(sizeof...(Weights) % 2 == 1, "a centred stencil has an odd number of weights");
  using T = std::common_type_t<Weights...>;
  return detail::centred_stencil<T, sizeof...(Weights)>{{static_cast<T>(weights)...}};
}

/// Each line has its own `taps<T, Width>`, which `make_taps` returns for the line's operands.
template <int Width, class MakeTaps>
auto filter(const MakeTaps& make_taps, index reach = unbounded) {
  return detail::filter_per_line<Width, MakeTaps>{make_taps, reach};
}

}  // namespace bkma
