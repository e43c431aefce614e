// What lines that are too long for an item need between and after the two passes of their solver.
#pragma once

#include "line_systems.hpp"

namespace bkma::detail {

/// Solves for the joints of the condensed segments. An item takes `width` lines.
template <class T>
struct join_segments {
  BKMA_FN void operator()(auto& team, index item) const {
    const index first = item * width;
    joint_tree<T, index> tree =
        systems.joints(first, static_cast<int>(lesser(width, systems.lines - first)));
    tree.reduce(team);
    team.loop(tree.lines, [&](index k) {
      tree.set_ends(k, systems.close(first + k, tree.whole(k)));
      systems.report(first + k, false);
    });
    tree.substitute(team);
  }

  void for_each_address(auto& visit) const { visit(systems); }

  line_systems<T> systems;
  index width;
};

/// Solves the lines that the second pass has left as they were, with a member for each.
template <class T>
struct solve_unsafe_lines {
  BKMA_FN void operator()(auto& team, index item, span<T> spare) const {
    const index each = divide_up(systems.lines, shares.items);
    const index first = item * each;
    const auto count = clamped<index>(systems.lines - first, 0, each);
    if (team.sum(count, [&](index k) { return index{systems.joints(first).is_unsafe(k)}; }) == 0)
      return;
    team.loop(shares.width, [&](index member) {
      for (index line = first + member; line < first + count; line += shares.width) {
        if (systems.joints(line).is_unsafe(0)) {
          systems.solve_with_exchanges(line, &spare[member], systems.spare_terms() * shares.width,
                                       shares.width);
        }
      }
    });
  }

  void for_each_address(auto& visit) const { visit(systems); }

  line_systems<T> systems;
  line_shares shares;
};

}  // namespace bkma::detail
