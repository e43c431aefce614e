#pragma once

#include <bkma/core/config.hpp>

namespace bkma {

/// A hint for a `for_each` over `items`. A member `bkma::team_size members{64}` asks a GPU for
/// teams of 64 threads, because an item has no work for more. The operator must be right with a
/// team of any size.
struct team_size {
  /// The threads in a team, or 0 to leave that to the planner.
  index threads = 0;
};

/// A hint for a `for_each` over lines. A member `bkma::point_count touches{4}` says that the
/// operator reads or writes only about 4 points of each line. If they are few, a CPU does not copy
/// strided lines for it. The number never changes a result.
struct point_count {
  /// About how many points of each line the operator uses.
  index points = 0;
};

}  // namespace bkma
