// The Thomas algorithm, as an operator for `for_each`. It has half the partitioned solve's
// arithmetic, and suits a team that has a line for each member or SIMD lane.
#pragma once

#include "line_systems.hpp"

namespace bkma::detail {

template <class T, bool Bordered>
struct thomas_solve {
  using row = typename line_systems<T, Bordered>::row;
  static constexpr team_kind suits = team_kind::solo;
  /// Scratch has a plane for each of these, in which the item's lines are side by side.
  enum term : std::uint8_t { before, diagonal, after, right, border };
  static constexpr index planes = Bordered ? 5 : 4;

  struct item_rows {
    BKMA_FN T& at(term which, index i, index k) const {
      return values[which * plane + i * count + k];
    }

    BKMA_FN row get(index i, index k) const {
      row own{at(before, i, k), at(after, i, k), {at(right, i, k)}};
      if constexpr (Bordered) own.right[1] = at(border, i, k);
      return own;
    }

    BKMA_FN void set(index i, index k, const row& own) const {
      at(after, i, k) = own.after;
      at(right, i, k) = own.right[0];
      if constexpr (Bordered) at(border, i, k) = own.right[1];
    }

    T* values;
    index plane;
    index count;
  };

  BKMA_FN void operator()(auto& team, index item, span<T> values, span<bool> unsafe) const {
    const index count = systems.lines_of(item);
    const index first = item * systems.width;
    const index n = systems.inner;
    item_rows held{&values[0], values.size() / planes, count};
    stage(team, held, first);
    const auto divide = [&](index i, index k, const row& next, T taken) {
      held.set(i, k, next.scaled(systems.inverse_pivot(held.at(diagonal, i, k), taken)));
    };
    team.loop(count, [&](index k) { divide(0, k, held.get(0, k), 0); });
    for (index i = 1; i < n; ++i) {
      team.loop(count, [&](index k) {
        row next = held.get(i, k);
        const T taken = next.eliminate_before(held.get(i - 1, k));
        divide(i, k, next, taken);
      });
    }
    for (index i = n - 2; i >= 0; --i) {
      team.loop(count, [&](index k) {
        row solved = held.get(i, k);
        solved.subtract_right(solved.after, held.get(i + 1, k));
        held.set(i, k, solved);
      });
    }
    team.loop(count, [&](index k) { unsafe[k] = systems.met_unsafe_pivot(held.get(n - 1, k)); });
    if constexpr (Bordered) {
      // The diagonal's plane is free by now.
      team.loop(count, [&](index k) {
        auto last = systems.solve_border(first + k, held.get(n - 1, k), held.get(0, k));
        held.at(diagonal, 0, k) = last.value;
        unsafe[k] = unsafe[k] || last.unsafe;
        if (!unsafe[k]) systems.solution[first + k][n] = last.value;
      });
      team.loop(n, count, [&](index i, index k) {
        held.at(right, i, k) -= held.at(border, i, k) * held.at(diagonal, 0, k);
      });
    }
    // An unsafe line keeps its right-hand side, which may lie where its solution goes.
    if (team.sum(count, [&](index k) { return index{unsafe[k]}; }) > 0) {
      team.loop(n, count, [&](index i, index k) {
        if (unsafe[k]) held.at(right, i, k) = systems.right[first + k][i];
      });
    }
    team.copy(
        count, n, [&](index k) { return systems.solution[first + k]; },
        [&](index k) { return span<const T>(&held.at(right, 0, k), n, count); });
    team.loop(count, [&](index k) { finish_line(held, first, k, unsafe[k]); });
  }

  /// Out of line, so that the exchange of rows is not compiled again for each instruction set.
  __attribute__((noinline)) BKMA_FN void finish_line(const item_rows& held, index first, index k,
                                                     bool unsafe) const {
    systems.finish_line(first + k, unsafe,
                        [&](index j, int m) -> T& { return held.at(static_cast<term>(m), j, k); });
  }

  BKMA_FN void stage(auto& team, const item_rows& held, index first_line) const {
    const index n = systems.inner;
    const line_table<const T>* sources[] = {&systems.lower, &systems.diag, &systems.upper,
                                            &systems.right};
    BKMA_DETAIL_SCALAR
    for (int which = before; which <= right; ++which) {
      team.copy(
          held.count, n,
          [&](index k) { return span<T>(&held.at(static_cast<term>(which), 0, k), n, held.count); },
          [&](index k) { return (*sources[which])[first_line + k]; });
    }
    if constexpr (Bordered)
      team.loop(n, held.count, [&](index i, index k) { held.at(border, i, k) = 0; });
    team.loop(held.count, [&](index k) {
      row first = held.get(0, k);
      systems.take_corner(first.before, first, held.at(diagonal, 0, k));
      held.set(0, k, first);
      row last = held.get(n - 1, k);
      systems.take_corner(last.after, last, held.at(diagonal, n - 1, k));
      held.set(n - 1, k, last);
    });
  }

  void for_each_address(auto& visit) const { visit(systems); }

  line_systems<T, Bordered> systems;
};

}  // namespace bkma::detail
