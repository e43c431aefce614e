// What an operator tells `team.strips`. See docs/teams.md.
#pragma once

#include <bkma/core/config.hpp>

namespace bkma {

/// An argument of `team.strips` in a `for_each`. A strip is as many points of a row as one thread
/// can keep in registers. This says that the body keeps `Held` values of type `T` for each point,
/// from which bkma finds the strip's length.
template <class T, int Held>
struct strip_of {};

/// A strip may read this many points past the end of its row, so leave that room in scratch.
inline constexpr index strip_overhang = 256;

}  // namespace bkma
