#pragma once

#include <bkma/logistic.hpp>

namespace bkma {

/// The function that `conv1d` applies to each of its sums.
enum class activation : std::uint8_t {
  /// The sum is left as it is.
  none,
  /// max(x, 0).
  relu,
  /// x / (1 + e^-x).
  silu
};

namespace detail {

/// For relu and silu.
template <class Real>
BKMA_FN Real activated(activation which, Real x) {
  if (which == activation::silu) return x * logistic(x);
  return x < 0 ? 0 : x;
}

/// Calls use(function), with a function of a sum that no longer asks which activation it is.
template <class Real, class Use>
BKMA_FN void choose_activation(activation which, const Use& use) {
  if (which == activation::silu) return use([](Real x) { return activated(activation::silu, x); });
  if (which == activation::relu) return use([](Real x) { return activated(activation::relu, x); });
  use([](Real x) { return x; });
}

}  // namespace detail
}  // namespace bkma
