#pragma once

#include <bkma/core/config.hpp>

namespace bkma::detail {

/// A sum of products, with twice the digits of T. A device need not have a wider type.
template <class T>
struct double_word {
  BKMA_FN void add_product(const double_word& factor, T other) {
    // Not a plain product, which a compiler could fuse with the sum.
    const T product = std::fma(factor.high, other, T{0});
    const T sum = high + product;
    const T added = sum - high;
    const T lost_in_sum = (high - (sum - added)) + (product - added);
    low += lost_in_sum + std::fma(factor.high, other, 0 - product) + factor.low * other;
    high = sum;
  }

  BKMA_FN T rounded() const { return high + low; }

  BKMA_FN double_word normalised() const { return {rounded(), low - (rounded() - high)}; }

  T high;
  T low;
};

}  // namespace bkma::detail
