#pragma once

#include <bkma/core/config.hpp>

namespace bkma {

/// As the member `members` of a for_each over items: the size of a GPU's team that its items have
/// work for. It is a hint, and the operator must be right with any team.
struct team_size {
  /// 0 leaves it to the planner.
  index threads = 0;
};

}  // namespace bkma
