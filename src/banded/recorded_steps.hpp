// For a shared matrix that cannot be swept: one thread eliminates it with row exchanges and records
// its steps, and a thread for each line repeats them. Both do nothing if the sweeps have served.
#pragma once

#include "band_elimination.hpp"

namespace bkma::detail {

/// Each unknown has a record of numbers: the factor of its own row, the inverse of its pivot, the
/// multiples that were taken from the rows below, and the pivot row's other entries.
struct recorded_steps {
  BKMA_DETAIL_INLINE index pitch() const { return 1 + shape.lower + shape.width; }

  window_shape shape;
};

template <class T>
struct record_steps : recorded_steps {
  BKMA_FN void operator()(auto& team, index /*item*/, span<T> values) const {
    team.once([&] {
      findings[finding::singular_row] = -1;
      if (findings[finding::needs_exchanges] != 0) record({&values[0], shape});
    });
  }

  BKMA_FN void record(band_window<T> window) const {
    for (index k = 0; k < shape.values(); ++k) window.values[k] = 0;
    for (index j = 0; j < layout.size + shape.lower; ++j, slide(window)) {
      add_row(&window(shape.lower, shape.lower), layout, stored, j);
      if (j < layout.size) steps[j * pitch()] = balance_last_row(window);
      const index unknown = j - shape.lower;
      if (unknown < 0) continue;
      chosen_pivot<T> pivot = eliminate_first(window, pivots);
      if (pivot.is_lost && findings[finding::singular_row] < 0)
        findings[finding::singular_row] = place_in_order(layout, unknown);
      exchanges[unknown] = pivot.row;
      T* own = steps + unknown * pitch();
      own[1] = pivot.inverse;
      for (int r = 1; r <= shape.lower; ++r) own[1 + r] = window(r, 0);
      for (int c = 1; c < shape.width; ++c) own[1 + shape.lower + c] = window(0, c);
    }
  }

  void for_each_address(auto& visit) const { visit(stored); }

  band_layout layout;
  band_sides<span<const T>> stored;
  T* steps;
  index* exchanges;
  index* findings;
  pivot_test<real_of<T>> pivots{layout.size};
};

template <class T>
struct repeat_steps : recorded_steps {
  BKMA_FN void operator()(auto& team, index item) const {
    if (findings[finding::needs_exchanges] == 0) return;
    for (index first = item * shares.width; first < count; first += shares.items * shares.width)
      team.loop(lesser(shares.width, count - first), [&](index k) { solve(lines[first + k]); });
  }

  BKMA_FN void solve(span<T> line) const {
    const index n = layout.size;
    const auto x = [&](index j) -> T& { return line[place_in_order(layout, j)]; };
    for (index j = 0; j < n; ++j) x(j) *= steps[j * pitch()];
    for (index j = 0; j < n; ++j) {
      const T* own = steps + j * pitch();
      const T y = x(j + exchanges[j]) * own[1];
      x(j + exchanges[j]) = x(j);
      x(j) = y;
      for (int r = 1; r <= shape.lower && j + r < n; ++r) x(j + r) -= own[1 + r] * y;
    }
    for (index j = n - 2; j >= 0; --j) {
      const T* after = steps + j * pitch() + 1 + shape.lower;
      T sum = x(j);
      for (int c = 1; c < shape.width && j + c < n; ++c) sum -= after[c] * x(j + c);
      x(j) = sum;
    }
  }

  void for_each_address(auto& visit) const { visit(lines); }

  band_layout layout;
  const T* steps;
  const index* exchanges;
  const index* findings;
  line_table<T> lines;
  index count;
  line_shares shares;
};

}  // namespace bkma::detail
