// Cyclic reduction of the system that neighbouring condensed runs leave: one row for each joint.
//
// Joints are counted back from the last, which is 0. Level l eliminates the odd multiples of 2^l,
// so the last joint is the root, and every other has a neighbour after it. One that has none before
// it keeps its term for the unknown before all the runs.
#pragma once

#include "unit_row.hpp"

namespace bkma::detail {

/// `count` runs on each of `lines` lines.
template <class T, class I>
struct joint_tree {
  using row = unit_row<T>;

  BKMA_FN row joint(int back, index k) const { return runs.last(count - 1 - back, k); }

  BKMA_FN void reduce(auto& team) const {
    if (count == 1) return;
    team.loop(count - 1, lines, [&](index number, index k) {
      row own = runs.last(number, k);
      const T taken = own.eliminate_after(runs.first(number + 1, k));
      runs.set_last(number, k, own.over_pivot(pivots, 1, taken));
    });
    for (int level = 0; (count - 1) >> level > 0; ++level) {
      team.loop(((count - 1) >> (level + 1)) + 1, lines, [&](index kept, index k) {
        const int gap = 1 << level;
        const int back = 2 * gap * static_cast<int>(kept);
        row own = joint(back, k);
        T taken = back + gap < count ? own.eliminate_before(joint(back + gap, k)) : 0;
        if (back > 0) taken += own.eliminate_after(joint(back - gap, k));
        runs.set_last(count - 1 - back, k, own.over_pivot(pivots, 1, taken));
      });
    }
  }

  /// All the runs as one, after `reduce`. The first row reaches the root by the joints that have no
  /// neighbour before them.
  BKMA_FN condensed_run<T> whole(index k) const {
    row first = runs.first(0, k);
    for (int back = count - 1; back > 0; back &= back - 1) first.reach_past(joint(back, k));
    return {first, joint(0, k)};
  }

  /// The ends of all the runs take the place of the root's row.
  BKMA_FN void set_ends(index k, const run_ends<T>& all) const {
    runs.set_last(count - 1, k, {all.before, all.unsafe ? not_a_number<T>() : 0, all.last});
  }

  /// Takes the ends of all the runs, and finds those of each.
  BKMA_FN void substitute(auto& team) const {
    int level = 0;
    while ((count - 1) >> level > 0) ++level;
    while (--level >= 0) {
      team.loop((((count - 1) >> level) + 1) / 2, lines, [&](index solved, index k) {
        const int gap = 1 << level;
        const int back = gap * (2 * static_cast<int>(solved) + 1);
        row own = joint(back, k);
        own.right = own.solved(back + gap < count ? joint(back + gap, k).right : joint(0, k).before,
                               joint(back - gap, k).right);
        runs.set_last(count - 1 - back, k, own);
      });
    }
  }

  BKMA_FN run_ends<T> ends_of(index number, index k) const {
    return {number > 0 ? runs.last(number - 1, k).right : joint(0, k).before,
            runs.last(number, k).right, is_unsafe(k)};
  }

  BKMA_FN bool is_unsafe(index k) const { return joint(0, k).is_unsafe(); }

  run_planes<T, I> runs;
  int count;
  int lines;
  const pivot_test<T>& pivots;
};

}  // namespace bkma::detail
