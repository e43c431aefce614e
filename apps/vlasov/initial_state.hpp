#pragma once

#include "processes.hpp"

namespace vlasov {

/// Sets the rows of the `held` positions to the populations' Maxwellians, times 1 + amplitude cos
/// kx. In 2D2V, amplitude cos ky is added to that factor.
void set_initial_state(const bkma::queue& on, const plasma_case& run,
                       const bkma::view<double>& rows, block held);

}  // namespace vlasov
