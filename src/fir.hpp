// A filter of any width on each line, which correlate1d and depthwise layers share.
#pragma once

#include "recipe.hpp"

#include <bkma/backend/logistic.hpp>

namespace bkma::detail {

/// For relu and silu.
template <class Real>
BKMA_FN Real activated(activation which, Real x) {
  if (which == activation::silu) return x * logistic(x);
  return x < 0 ? 0 : x;
}

template <class Real>
struct fir_terms {
  /// Broadcasts against the lines, with the taps along their axis.
  view<const Real> weights;
  /// From a point to its first tap.
  index offset;
  /// One for each line.
  std::optional<view<const Real>> bias = std::nullopt;
  bkma::activation activation = bkma::activation::none;
};

/// Sums in Real, which is `accumulator_t<T>`, or FP64 if there is no activation.
template <class T, class Real>
void add_fir(recipe& passes, const line_set<T>& lines, const fir_terms<Real>& terms,
             const boundary<double>& outside);

}  // namespace bkma::detail
