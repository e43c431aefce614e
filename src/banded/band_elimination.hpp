// Gaussian elimination of a banded matrix with row exchanges, by one thread. It keeps a window of
// the rows that wait to become pivot rows. In step j, row j joins the window, and unknown
// j - lower leaves it.
//
// A periodic matrix is taken in the order 0, n - 1, 1, n - 2, ..., which turns its ring into a band
// that is twice as wide.
#pragma once

#include "band_matrix.hpp"

namespace bkma::detail {

/// A window has `lower + 1` rows of `width` entries, each followed by its right-hand side. One more
/// row has the largest value that went into each column, which its rounding error follows.
struct window_shape {
  BKMA_DETAIL_INLINE constexpr index values() const { return index{lower + 2} * (width + 1); }

  int lower;
  int width;
};

inline window_shape window_for(const band_layout& layout) {
  const auto side = [&](int diagonals) {
    const int reach = layout.periodic ? 2 * greater(layout.lower, layout.upper) : diagonals;
    return static_cast<int>(greater<index>(lesser<index>(reach, layout.size - 1), 1));
  };
  return {side(layout.lower), side(layout.lower) + side(layout.upper) + 1};
}

template <class T>
struct band_window {
  BKMA_FN int lower() const { return shape.lower; }
  BKMA_FN int width() const { return shape.width; }
  BKMA_FN T& operator()(int row, int column) const {
    return values[index{row} * (shape.width + 1) + column];
  }

  T* values;
  window_shape shape;
};

/// A window for a matrix with up to two diagonals on each side, or for a periodic tridiagonal one.
/// All loops over it have constant lengths, so it can stay in registers.
template <class T>
struct small_window {
  BKMA_DETAIL_INLINE static constexpr int lower() { return 2; }
  BKMA_DETAIL_INLINE static constexpr int width() { return 5; }
  BKMA_DETAIL_INLINE T& operator()(int row, int column) { return values[row][column]; }

  T values[lower() + 2][width() + 1];
};

/// Where the j-th unknown in the order of elimination lies on its line.
BKMA_FN index place_in_order(const band_layout& layout, index j) {
  if (!layout.periodic) return j;
  return j % 2 == 0 ? j / 2 : layout.size - 1 - j / 2;
}

/// Adds the entries of the j-th row to a row in memory, where `diagonal` points at the place of the
/// diagonal entry. In a short periodic matrix, several entries may fall on one place.
template <class T>
BKMA_FN void add_row(T* diagonal, const band_layout& layout,
                     const band_sides<span<const T>>& stored, index j) {
  if (j >= layout.size) return;
  const index row = place_in_order(layout, j);
  for (int offset = -layout.lower; offset <= layout.upper; ++offset) {
    if (!layout.has(row, offset)) continue;
    index column = layout.column_of(row, offset);
    if (layout.periodic) column = lesser(2 * column, 2 * (layout.size - column) - 1);
    diagonal[column - j] += layout.entry(stored, row, offset);
  }
}

/// Divides the row that has joined by its largest entry, so that rows of any size can be compared.
/// Returns the factor.
template <template <class> class Window, class T>
BKMA_DETAIL_INLINE T balance_last_row(Window<T>& window) {
  real_of<T> largest = pivot_test<real_of<T>>::least_normal;
  for (int c = 0; c < window.width(); ++c)
    largest = greater(largest, magnitude(window(window.lower(), c)));
  const T scale = 1 / largest;
  for (int c = 0; c <= window.width(); ++c) window(window.lower(), c) *= scale;
  return scale;
}

template <class T>
struct chosen_pivot {
  /// The row of the window that it came from.
  int row;
  /// NaN if the matrix is singular.
  T inverse;
  bool is_lost;
};

/// Eliminates the window's first unknown. The pivot row is then the first, divided by its pivot,
/// and each other row starts with the multiple of it that was taken away.
template <template <class> class Window, class T>
BKMA_DETAIL_INLINE chosen_pivot<T> eliminate_first(Window<T>& window,
                                                   const pivot_test<real_of<T>>& pivots) {
  const int sizes = window.lower() + 1;
  // An exchange is slow and fills the band, so the first row stays unless another is far better.
  real_of<T> best = 4 * magnitude(window(0, 0));
  int chosen = 0;
  for (int r = 1; r < sizes; ++r) {
    chosen = magnitude(window(r, 0)) > best ? r : chosen;
    best = greater(best, magnitude(window(r, 0)));
  }
  // Every row is visited, since indexing by `chosen` would take a small window out of registers.
  if (chosen > 0) {
    for (int r = 1; r < sizes; ++r) {
      for (int c = 0; c <= window.width(); ++c) {
        const T first = window(0, c);
        const T other = window(r, c);
        window(0, c) = r == chosen ? other : first;
        window(r, c) = r == chosen ? first : other;
      }
    }
  }
  const bool is_lost = pivots.is_lost(magnitude(window(0, 0)), magnitude(window(sizes, 0)));
  const T inverse = is_lost ? not_a_number<T>() : 1 / window(0, 0);
  for (int c = 1; c <= window.width(); ++c) {
    const T term = window(0, c) *= inverse;
    real_of<T> largest = magnitude(window(sizes, c));
    for (int r = 1; r < sizes; ++r) {
      const T taken = window(r, 0) * term;
      window(r, c) -= taken;
      largest = greater(largest, magnitude(taken));
    }
    window(sizes, c) = largest;
  }
  return {chosen, inverse, is_lost};
}

/// Drops the window's first row and column, and clears its last for the next row.
template <class Window>
BKMA_DETAIL_INLINE void slide(Window& window) {
  const int last = window.lower();
  const int width = window.width();
  for (int r = 0; r < last; ++r) {
    for (int c = 0; c < width; ++c) window(r, c) = c + 1 < width ? window(r + 1, c + 1) : 0;
    window(r, width) = window(r + 1, width);
  }
  for (int c = 0; c <= width; ++c) {
    window(last, c) = 0;
    window(last + 1, c) = c + 1 < width ? window(last + 1, c + 1) : 0;
  }
}

}  // namespace bkma::detail
