// The Thomas algorithm, as an operator for `for_each`. It has half the partitioned solve's
// arithmetic, and suits a team that has a line for each member or SIMD lane.
#pragma once

#include "line_systems.hpp"

namespace bkma::detail {

template <class T, bool Bordered>
struct thomas_solve {
  using row = typename line_systems<T, Bordered>::row;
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

  BKMA_FN void operator()(auto& team, index item, span<system_line<T>> own, span<T> values,
                          span<T> lost) const {
    const index count = systems.find(team, item, own);
    const index n = systems.inner;
    item_rows held{&values[0], values.size() / planes, count};
    stage(team, held, own);
    team.loop(count, [&](index k) { lost[k] = 0; });
    const auto divide = [&](index i, index k, const row& next, T taken) {
      const T middle = held.at(diagonal, i, k);
      lost[k] += is_lost(middle, taken) ? T{1} : T{0};
      held.set(i, k, next.scaled(1 / (middle - taken)));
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
    team.loop(count, [&](index k) {
      own[k].failed = lost[k] > 0 ? 1 : 0;
      if constexpr (Bordered) systems.solve_border(own[k], held.get(n - 1, k), held.get(0, k));
      if (!Bordered && own[k].failed == 0) return;
      for (index i = 0; i < n; ++i) held.at(right, i, k) = unknown(own[k], held.get(i, k));
    });
    team.copy(
        count, n, [&](index k) { return span<T>(own[k].solution, n, systems.strides[4]); },
        [&](index k) { return span<const T>(&held.at(right, 0, k), n, count); });
    systems.report(team, item, own, count);
  }

  BKMA_FN void stage(auto& team, const item_rows& held, span<system_line<T>> own) const {
    const index n = systems.inner;
    const auto fill = [&](term which, const T* system_line<T>::* start) {
      team.copy(
          held.count, n, [&](index k) { return span<T>(&held.at(which, 0, k), n, held.count); },
          [&](index k) { return span<const T>(own[k].*start, n, systems.strides[which]); });
    };
    fill(before, &system_line<T>::lower);
    fill(diagonal, &system_line<T>::diag);
    fill(after, &system_line<T>::upper);
    fill(right, &system_line<T>::right);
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

  line_systems<T, Bordered> systems;
};

}  // namespace bkma::detail
