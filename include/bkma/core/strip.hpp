// What an operator tells `team.strips`. See docs/patterns.md.
#pragma once

#include <bkma/core/config.hpp>

namespace bkma {

/// The body keeps `Held` sets of values of type T. A strip has as many points as then fit a
/// member's registers.
template <class T, int Held>
struct strip_of {};

/// A strip may read this many points past its row's last.
inline constexpr index strip_overhang = 256;

}  // namespace bkma
