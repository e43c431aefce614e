#pragma once

#include <bkma/core/config.hpp>

namespace bkma {

/// Spreads the weights of a map apart, as in a dilated convolution. If the operator has a member
/// `bkma::tap_spacing spacing{d}` beside its `weight`, then `weight(k)` multiplies
/// `old[i + offset + k * d]`.
struct tap_spacing {
  /// The distance between the points that neighbouring weights multiply.
  index points = 1;
};

}  // namespace bkma
