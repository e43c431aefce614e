#pragma once

#include "phase_block.hpp"

namespace vlasov {

/// Sets the values to the populations' Maxwellians, times 1 + amplitude cos kx. In 2D2V, amplitude
/// cos ky is added to that factor.
void set_initial_state(const plasma_case& run, const species& kind, const phase_block& values);

}  // namespace vlasov
