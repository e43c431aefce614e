// What a sweep declares if its state forgets. See docs/patterns.md.
#pragma once

#include <bkma/core/boundary.hpp>

namespace bkma {

/// As a sweep operator's member `fades`: after this many points, the state that entered them has
/// no effect beyond rounding.
struct fading {
  /// The same, but only in runs where `*holds` is true. That flag is on the queue's device.
  static constexpr fading only_if(const bool* holds, index points) { return {points, true, holds}; }

  /// `bkma::unbounded` if the sweep never forgets.
  index points = unbounded;
  bool is_conditional = false;
  const bool* holds = nullptr;
};

/// For `recipe::add`: the steps work on lines that go on beyond their ends, by the boundary of the
/// map that is the last step. If `padding` is not 0, the boundary gives only that many points on
/// each side, and the padded line then turns round by `turn`.
struct extension {
  index padding = 0;
  boundary_mode turn = mirror;
};

}  // namespace bkma
