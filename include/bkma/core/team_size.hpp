#pragma once

#include <bkma/core/config.hpp>

namespace bkma {

/// As the member `members` of a for_each over items: the size of a GPU's team that its items have
/// work for. It is a hint, and the operator must be right with any team.
struct team_size {
  /// 0 leaves it to the planner.
  index threads = 0;
};

/// As a for_each operator's member `touches`: it reads or writes about this many points of each
/// line. If they are few, a CPU does not copy strided lines for it. The number never changes a
/// result.
struct point_count {
  index points = 0;
};

}  // namespace bkma
