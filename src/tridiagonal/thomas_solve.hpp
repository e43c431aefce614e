// The Thomas algorithm, as an operator for `for_each`. It suits a team that has a line for each
// member or SIMD lane.
#pragma once

#include "line_systems.hpp"

namespace bkma::detail {

template <class T>
struct thomas_solve {
  using row = unit_row<T>;
  static constexpr team_kind suits = team_kind::solo;
  /// Rows of each plane after the segment's own, which keep its first row.
  static constexpr index extra_rows = 1;

  /// Scratch has a plane for each term, in which the item's lines are side by side. An eliminated
  /// row takes its own terms' places.
  struct held_rows {
    BKMA_FN T& at(int term, index i, index k) const { return planes.at(term, i * lines + k); }
    BKMA_FN row get(index i, index k) const { return planes.get(i * lines + k); }
    BKMA_FN void set(index i, index k, const row& own) const { planes.set(i * lines + k, own); }

    row_planes<T, index> planes;
    index lines;
    index rows;
  };

  BKMA_FN void operator()(auto& team, index item, span<T> values, span<run_ends<T>> ends) const {
    item_segment mine = systems.segment_of(item);
    held_rows held{{&values[0], values.size() / plane_of::all_terms}, mine.lines, mine.rows};
    const index last = held.rows - 1;
    stage(team, mine, held);
    eliminate(team, held, systems.periodic || systems.task == solve_task::condense_segments);
    team.loop(held.lines, [&](index k) {
      ends[k] = systems.settle(
          mine, k, [&] { return condensed_run<T>{held.get(held.rows, k), held.get(last, k)}; });
      held.at(plane_of::right, last, k) = ends[k].last;
      // The diagonal's plane is free by now.
      held.at(plane_of::diag, 0, k) = ends[k].before;
    });
    if (systems.task == solve_task::condense_segments) return;
    for (index i = last - 1; i >= 0; --i) {
      team.loop(held.lines, [&](index k) {
        held.at(plane_of::right, i, k) = held.get(i, k).solved(held.at(plane_of::diag, 0, k),
                                                               held.at(plane_of::right, i + 1, k));
      });
    }

    // An unsafe line keeps its right-hand side, which may lie where its solution goes.
    team.copy(
        held.lines, held.rows, [&](index k) { return systems.rows_in(systems.solution, mine, k); },
        [&](index k) {
          return ends[k].unsafe
                     ? systems.rows_in(systems.terms[plane_of::right], mine, k)
                     : span<const T>(&held.at(plane_of::right, 0, k), held.rows, held.lines);
        });
    if (systems.task != solve_task::whole_lines) return;
    team.loop(held.lines, [&](index k) {
      if (!ends[k].unsafe) return systems.report(mine.first_line + k, false);
      solve_with_exchanges(held, mine.first_line, k);
    });
  }

  /// Out of line, so that it is not compiled again for each instruction set.
  __attribute__((noinline)) BKMA_FN void solve_with_exchanges(const held_rows& held,
                                                              index first_line, index k) const {
    systems.solve_with_exchanges(first_line + k, &held.at(0, 0, k), held.lines, held.planes.plane);
  }

  BKMA_FN void stage(auto& team, const item_segment& mine, const held_rows& held) const {
    BKMA_DETAIL_SCALAR
    for (int term = 0; term < plane_of::all_terms; ++term) {
      team.copy(
          held.lines, held.rows,
          [&](index k) { return span<T>(&held.at(term, 0, k), held.rows, held.lines); },
          [&](index k) { return systems.rows_in(systems.terms[term], mine, k); });
    }
    team.loop(held.lines, [&](index k) {
      if (systems.starts_matrix(mine)) held.at(plane_of::lower, 0, k) = 0;
      if (systems.ends_matrix(mine)) held.at(plane_of::upper, held.rows - 1, k) = 0;
    });
  }

  BKMA_FN void eliminate(auto& team, const held_rows& held, bool keeps_first) const {
    team.loop(held.lines, [&](index k) {
      held.set(0, k, held.get(0, k).over_pivot(systems.pivots, held.at(plane_of::diag, 0, k), 0));
      held.set(held.rows, k, condensed_run<T>{}.first);
    });
    for (index i = 1; i < held.rows; ++i) {
      team.loop(held.lines, [&](index k) {
        row next = held.get(i, k);
        const T taken = next.eliminate_before(held.get(i - 1, k));
        held.set(i, k, next.over_pivot(systems.pivots, held.at(plane_of::diag, i, k), taken));
      });
      if (!keeps_first) continue;
      team.loop(held.lines, [&](index k) {
        row first = held.get(held.rows, k);
        first.reach_past(held.get(i - 1, k));
        held.set(held.rows, k, first);
      });
    }
  }

  void for_each_address(auto& visit) const { visit(systems); }

  line_systems<T> systems;
};

}  // namespace bkma::detail
