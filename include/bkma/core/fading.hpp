// What a sweep declares if its state forgets. See docs/sweeps.md.
#pragma once

#include <bkma/core/boundary.hpp>

namespace bkma {

/// Declares that a sweep forgets, as a stable filter does. Give the operator a member
/// `bkma::fading fades{53}` if, after 53 points, the state that entered them has no effect beyond
/// rounding.
///
/// bkma can then start anywhere on a line, by running the sweep over that many earlier points
/// first. So one long line runs in parallel with no `combine`. If the number is too small, the
/// results are wrong. See docs/sweeps.md#sweeps-that-fade.
struct fading {
  /// A fade that holds only in the runs in which `*holds` is true. That flag is in the memory of
  /// the queue's device, and must stay there as long as the plan.
  static constexpr fading only_if(const bool* holds, index points) { return {points, true, holds}; }

  /// The number of points after which a state is forgotten, or `bkma::unbounded` if it never is.
  index points = unbounded;
  /// Whether the fade came from `only_if`.
  bool is_conditional = false;
  /// The flag that `only_if` was given.
  const bool* holds = nullptr;
};

/// For `recipe::add`: the steps work on lines that go on beyond their ends, by the boundary of the
/// map that is the last step. See docs/composition.md#extending-lines.
struct extension {
  /// If this is not 0, the boundary gives only this many points on each side.
  index padding = 0;
  /// How a padded line goes on beyond its padding: `bkma::mirror` or `bkma::reflect`.
  boundary_mode turn = mirror;
};

}  // namespace bkma
