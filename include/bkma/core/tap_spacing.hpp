#pragma once

#include <bkma/core/config.hpp>

namespace bkma {

/// As the member `spacing` beside an operator's `weight`: weight k multiplies the value that is
/// k times `points` into the window, as in a dilated convolution.
struct tap_spacing {
  index points = 1;
};

}  // namespace bkma
