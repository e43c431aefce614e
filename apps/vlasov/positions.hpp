// Loops on the device over what has a value for each position, and is small beside a distribution.
#pragma once

#include "decomposition.hpp"

#include <bkma/pattern/for_each.hpp>

namespace vlasov {

struct pair {
  double x;
  double y;
};

template <class Body>
struct in_groups {
  static constexpr index group = 128;

  BKMA_FN void operator()(auto& team, index item) const {
    const index left = count - item * group;
    team.loop(left < group ? left : group, [&](index i) { body(item * group + i); });
  }

  index count;
  Body body;
  bkma::team_size members{group};
};

/// Runs `body(k)` for each k below the count.
template <class Body>
void for_each_index(const bkma::queue& on, index count, const Body& body) {
  constexpr index group = in_groups<Body>::group;
  bkma::for_each(on, bkma::items((count + group - 1) / group), in_groups<Body>{count, body});
}

/// The positions of a process's box among all, which are numbered in row-major order.
struct position_block {
  /// Of the box's k-th.
  BKMA_FN index number_of(index k) const {
    return (x + k / columns) * all_columns + y + k % columns;
  }

  /// The reverse, or -1 for a position outside the box.
  BKMA_FN index place_of(index number) const {
    const index row = number / all_columns - x;
    const index column = number % all_columns - y;
    return row >= 0 && row < rows && column >= 0 && column < columns ? row * columns + column : -1;
  }

  index x;
  index y;
  index rows;
  index columns;
  index all_columns;
};

inline position_block positions_of(const box& place, const plasma_case& run) {
  const auto& [x, y, vx, vy] = place.on;
  return {x.first, y.first, x.count, y.count, run.y.points};
}

}  // namespace vlasov
