#pragma once

#include "phase_block.hpp"

namespace vlasov {

/// df/dt + v df/dx = 0, as a shift of every line along x, and then in 2D2V along y.
plans plan_streaming(const plasma_case& run, const species& kind, const phase_block& values);

}  // namespace vlasov
