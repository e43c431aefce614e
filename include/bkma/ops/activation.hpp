#pragma once

#include <bkma/logistic.hpp>

namespace bkma {

enum class activation : std::uint8_t { none, relu, silu };

namespace detail {

/// For relu and silu.
template <class Real>
BKMA_FN Real activated(activation which, Real x) {
  if (which == activation::silu) return x * logistic(x);
  return x < 0 ? 0 : x;
}

}  // namespace detail
}  // namespace bkma
