// A filter of any width on each line, which correlate1d and depthwise layers share.
#pragma once

#include "../common/coefficients.hpp"

namespace bkma::detail {

template <class Real>
struct fir_terms {
  /// Broadcasts against the lines, with the taps along their axis.
  view<const Real> weights;
  /// From a point to its first tap.
  index offset;
  /// One for each line.
  std::optional<view<const Real>> bias = std::nullopt;
  bkma::activation activation = bkma::activation::none;
  index dilation = 1;
};

/// Sums in Real, which is `accumulator_t<T>`, or FP64 if there is no activation or dilation.
template <class T, class Real>
void add_fir(recipe& passes, const line_set<T>& lines, const fir_terms<Real>& given,
             const boundary<double>& outside);

}  // namespace bkma::detail
