#pragma once

#include "phase_block.hpp"

namespace vlasov {

/// One step of Lenard and Bernstein's df/dt = rate d/dv . (v f + df/dv temperature / mass), by an
/// implicit solve along each axis of velocity. There are no plans if the species does not collide.
plans plan_collisions(const plasma_case& run, const species& kind, const phase_block& values);

}  // namespace vlasov
